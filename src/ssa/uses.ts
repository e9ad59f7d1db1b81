/** Who uses each value, for passes that look forward from a definition. It is a snapshot. */

import { isLiteral, type Block, type Instruction, type SsaFunction, type Value } from './ir.ts';
import { addTo, IdMap } from './tables.ts';

export class Uses {
  private readonly users: IdMap<Value, Instruction[]>;
  /** By id, with the uses by terminators. */
  private readonly counts: Int32Array;

  /** It counts the uses of every value, and lists the users of those for which `isListed` holds. */
  constructor(fn: SsaFunction, isListed: (value: Value) => boolean = () => false) {
    this.users = new IdMap(fn.valueCount);
    const counts = (this.counts = new Int32Array(fn.valueCount));
    const note = (user: Instruction) => {
      for (const operand of user.operands) {
        counts[operand.id]++;
        if (!isLiteral(operand) && isListed(operand)) addTo(this.users, operand, user);
      }
    };
    for (const block of fn.blocks) {
      block.phis.forEach(note);
      block.instructions.forEach(note);
      for (const operand of block.operands) counts[operand.id]++;
    }
  }

  /** Undefined for a value that is newer than the snapshot. */
  countOf({ id }: Value): number | undefined {
    return this.counts[id];
  }

  /** Once for each use, in the order of the function's blocks. */
  usersOf(value: Value): readonly Instruction[] {
    return this.users.get(value) ?? [];
  }

  /** Whether all its uses are by instructions, and `accepts` holds for each. */
  areAll(value: Value, accepts: (user: Instruction) => boolean): boolean {
    const users = this.usersOf(value);
    return users.length === this.countOf(value) && users.every(accepts);
  }
}

export const variablesOf = ([entry]: readonly Block[]) => entry.instructions.filter((it) => it.kind === 'variable');
