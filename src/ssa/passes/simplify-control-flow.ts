/**
 * Turns branches and switches that can go only one way into jumps, drops unreachable blocks, and joins blocks that always
 * follow each other.
 */

import { prependRecords } from '../debug-records.ts';
import { makeJump, moveTerminator, pruneEdges, successorOn } from '../edges.ts';
import { applyReplacements } from '../ir.ts';
import type { Block, SsaFunction } from '../ir.ts';

export function simplifyControlFlow(fn: SsaFunction): void {
  for (const block of fn.blocks) {
    const { operands, successors } = block;
    if (successors.length === 0 || operands.length === 0) continue;
    if (operands[0].kind === 'constant') makeJump(block, successorOn(block, operands[0].value));
    else if (successors.every((next) => next === successors[0])) makeJump(block, successors[0]);
  }
  pruneEdges(fn);
  let hasReplaced = false;
  for (const block of fn.blocks) {
    while (block.successors.length === 1 && block.successors[0].predecessors.length === 1) {
      hasReplaced ||= block.successors[0].phis.length > 0;
      absorbSuccessor(block);
    }
  }
  fn.blocks = fn.blocks.filter((block, at) => at === 0 || block.predecessors.length > 0);
  if (hasReplaced) applyReplacements(fn);
}

/** Appends to `block` its only successor, which has no other predecessor. */
export function absorbSuccessor(block: Block): void {
  const [next] = block.successors;
  for (const phi of next.phis) phi.replacement = phi.operands[0];
  moveInstructions(next, block);
  moveTerminator(next, block);
  next.predecessors = [];
  next.phis = [];
}

export function moveInstructions(from: Block, to: Block): void {
  if (from.instructions.length > 0) {
    prependRecords(from.instructions[0], to.records);
    to.records = undefined;
  }
  for (const instruction of from.instructions) {
    instruction.block = to;
    to.instructions.push(instruction);
  }
  if (to.records) for (const record of from.records ?? []) to.records.push(record);
  else to.records = from.records;
  from.records = undefined;
  from.instructions = [];
}
