/** Removes the instructions on which no effect, branch or result depends. */

import { mendRecords } from '../debug-records.ts';
import { hasEffect, operandsOf, retainInstructions, type SsaFunction, type Value } from '../ir.ts';

export function removeDeadCode(fn: SsaFunction): void {
  const live = new Set<Value>(
    fn.blocks.flatMap((block) => [...block.operands, ...block.instructions.filter(hasEffect)]),
  );
  for (const value of live) for (const operand of operandsOf(value)) live.add(operand);
  for (const block of fn.blocks) {
    block.phis = block.phis.filter((phi) => live.has(phi));
    retainInstructions(block, (instruction) => live.has(instruction));
  }
  mendRecords(fn);
}
