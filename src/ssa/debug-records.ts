/** Keeps debug records true while passes move and remove the values that they name. */

import { ControlFlow } from './control-flow.ts';
import { isInstruction, type Block, type DebugRecord, type Instruction, type SsaFunction, type Value } from './ir.ts';

/** Everything that records can stand before: each instruction, and each block's terminator. */
export const positionsOf = (fn: SsaFunction): (Instruction | Block)[] =>
  fn.blocks.flatMap((block) => [...block.instructions, block]);

export function stripRecords(fn: SsaFunction): void {
  for (const position of positionsOf(fn)) position.records &&= undefined;
}

export function prependRecords(position: Instruction | Block, records: readonly DebugRecord[] | undefined): void {
  if (records?.length) position.records = records.concat(position.records ?? []);
}

export const withoutValue = (record: DebugRecord): DebugRecord => ({ ...record, value: undefined });

/** Takes the value from each record at which it is no longer available. */
export function mendRecords(fn: SsaFunction): void {
  if (!fn.blocks.some((block) => block.records ?? block.instructions.some((it) => it.records))) return;
  const flow = new ControlFlow(fn);
  const seen = new Set<Value>();
  for (const block of flow.order) {
    const isAvailable = (value: Value) =>
      !isInstruction(value) || (seen.has(value) && flow.dominates(value.block, block));
    const mend = (record: DebugRecord) => (!record.value || isAvailable(record.value) ? record : withoutValue(record));
    for (const instruction of [...block.phis, ...block.instructions]) {
      instruction.records &&= instruction.records.map(mend);
      seen.add(instruction);
    }
    block.records &&= block.records.map(mend);
  }
}
