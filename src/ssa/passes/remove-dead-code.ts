/** Removes the instructions on which no effect, branch or result depends. */

import { removeUnmarked } from '../debug-records.ts';
import { hasEffect, isInstruction, type Instruction, type SsaFunction, type Value } from '../ir.ts';

export function removeDeadCode(fn: SsaFunction): void {
  const live = new Uint8Array(fn.valueCount);
  const pending: Instruction[] = [];
  const mark = (value: Value) => {
    if (!isInstruction(value) || live[value.id]) return;
    live[value.id] = 1;
    pending.push(value);
  };
  for (const block of fn.blocks) {
    for (const operand of block.operands) mark(operand);
    for (const it of block.instructions) if (hasEffect(it)) mark(it);
  }
  for (let it = pending.pop(); it; it = pending.pop()) for (const operand of it.operands) mark(operand);
  removeUnmarked(fn, live);
}
