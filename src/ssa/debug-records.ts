/** Keeps debug records true while passes move and remove the values that they name. */

import { controlFlowOf } from './control-flow.ts';
import { isInstruction, retainInstructions, retainPhis, withValue } from './ir.ts';
import type { Block, DebugRecord, Instruction, SsaFunction, Value } from './ir.ts';

export function stripRecords(fn: SsaFunction): void {
  for (const block of fn.blocks) for (const position of [...block.instructions, block]) position.records = undefined;
}

export function prependRecords(position: Instruction | Block, records: readonly DebugRecord[] | undefined): void {
  if (records?.length) position.records = records.concat(position.records ?? []);
}

/** Puts in the place of each instruction what `expand` adds to the list that it is given. Records stay in place. */
export function rewriteInstructions(
  block: Block,
  expand: (instruction: Instruction, list: Instruction[]) => void,
): void {
  const { instructions } = block;
  if (instructions.length === 0) return;
  const list: Instruction[] = [];
  let waiting: DebugRecord[] | undefined;
  for (const instruction of instructions) {
    if (instruction.records) {
      if (waiting) for (const record of instruction.records) waiting.push(record);
      else waiting = instruction.records;
      instruction.records = undefined;
    }
    const { length } = list;
    expand(instruction, list);
    if (!waiting || list.length === length) continue;
    const first = list[length];
    first.records = first.records ? waiting.concat(first.records) : waiting;
    waiting = undefined;
  }
  if (waiting) block.records = block.records ? waiting.concat(block.records) : waiting;
  // The old array has lived long, so filling it again leaves the collector nothing to copy.
  if (list.length <= instructions.length) {
    for (let at = 0; at < list.length; at++) instructions[at] = list[at];
    instructions.length = list.length;
    block.instructions = instructions;
  } else block.instructions = list;
}

export const withoutValue = (record: DebugRecord): DebugRecord => withValue(record, undefined);

function forgetValues(records: DebugRecord[] | undefined, isAvailable: (value: Instruction) => boolean): void {
  for (let at = 0; records && at < records.length; at++) {
    const { value } = records[at];
    if (value && isInstruction(value) && !isAvailable(value)) records[at] = withoutValue(records[at]);
  }
}

export function forgetRecordsOf(fn: SsaFunction, values: ReadonlySet<Value>): void {
  const stays = (value: Value) => !values.has(value);
  for (const block of fn.blocks) {
    for (const it of block.instructions) forgetValues(it.records, stays);
    forgetValues(block.records, stays);
  }
}

/** Takes the value from each record at which it is no longer available. */
export function mendRecords(fn: SsaFunction): void {
  if (!fn.blocks.some((block) => block.records ?? block.instructions.some((it) => it.records))) return;
  const flow = controlFlowOf(fn);
  const seen = new Uint8Array(fn.valueCount);
  for (const block of flow.order) {
    const isAvailable = (value: Instruction) => seen[value.id] === 1 && flow.dominates(value.block, block);
    for (const phi of block.phis) seen[phi.id] = 1;
    for (const instruction of block.instructions) {
      forgetValues(instruction.records, isAvailable);
      seen[instruction.id] = 1;
    }
    forgetValues(block.records, isAvailable);
  }
}

/** Removes the phis and instructions whose ids are not marked, and takes them from the records that name them. */
export function removeUnmarked(fn: SsaFunction, marks: Uint8Array): void {
  const isMarked = (it: Instruction) => marks[it.id] === 1;
  const keeps = (it: Instruction) => {
    forgetValues(it.records, isMarked);
    return isMarked(it);
  };
  for (const block of fn.blocks) {
    forgetValues(block.records, isMarked);
    retainPhis(block, isMarked);
    retainInstructions(block, keeps);
  }
}
