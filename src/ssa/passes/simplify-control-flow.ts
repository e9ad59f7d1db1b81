/** Turns branches on constants into jumps, drops unreachable blocks, and joins blocks that always follow each other. */

import { reversePostorder } from '../control-flow.ts';
import { applyReplacements, removePredecessor, type Block, type SsaFunction } from '../ir.ts';

export function simplifyControlFlow(fn: SsaFunction): void {
  for (const block of fn.blocks) {
    const [condition] = block.operands;
    if (block.successors.length !== 2 || condition.kind !== 'constant') continue;
    const [skipped] = block.successors.splice(condition.value ? 1 : 0, 1);
    removePredecessor(skipped, block);
    block.operands = [];
  }
  const reachable = new Set(reversePostorder(fn.blocks[0]));
  for (const block of fn.blocks) {
    if (!reachable.has(block)) for (const successor of block.successors) removePredecessor(successor, block);
  }
  for (const block of reachable) {
    while (block.successors.length === 1 && block.successors[0].predecessors.length === 1) {
      reachable.delete(block.successors[0]);
      absorbSuccessor(block);
    }
  }
  fn.blocks = [...reachable];
  applyReplacements(fn);
}

/** Appends to `block` its only successor, which has no other predecessor. */
export function absorbSuccessor(block: Block): void {
  const [next] = block.successors;
  for (const phi of next.phis) phi.replacement = phi.operands[0];
  moveInstructions(next, block);
  ({ operands: block.operands, successors: block.successors, location: block.location } = next);
  for (const successor of next.successors) successor.predecessors[successor.predecessors.indexOf(next)] = block;
  next.successors = [];
  next.predecessors = [];
  next.phis = [];
}

export function moveInstructions(from: Block, to: Block): void {
  for (const instruction of from.instructions) {
    instruction.block = to;
    to.instructions.push(instruction);
  }
  from.instructions = [];
}
