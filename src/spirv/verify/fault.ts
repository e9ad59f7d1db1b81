/** How a check fails. `verifyModule` adds the place. */
import { type BasicBlock, type Instruction, SpirvError } from '../module.ts';

export class Fault extends SpirvError {
  constructor(
    reason: string,
    /** If it is not the instruction being checked. A block stands for its label. */
    readonly culprit: Instruction | BasicBlock | undefined,
  ) {
    super(reason);
  }
}

export function fail(reason: string, culprit?: Instruction | BasicBlock): never {
  throw new Fault(reason, culprit);
}
