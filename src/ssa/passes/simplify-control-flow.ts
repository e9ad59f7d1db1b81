/**
 * Turns branches and switches that can go only one way into jumps, drops unreachable blocks, and joins blocks that always
 * follow each other.
 */

import { prependRecords } from '../debug-records.ts';
import { makeJump, moveTerminator, nestingOf, passRole, pruneEdges, successorOn } from '../edges.ts';
import { applyReplacements } from '../ir.ts';
import type { Block, SsaFunction } from '../ir.ts';
import { isConvergent, isSelection, type Nesting } from '../structure.ts';

export function simplifyControlFlow(fn: SsaFunction): void {
  foldBranches(fn);
  joinBlocks(fn);
}

function foldBranches(fn: SsaFunction): void {
  const nesting = fn.isStructured ? nestingOf(fn, pruneEdges(fn)) : undefined;
  for (const block of fn.blocks) {
    const { operands, successors } = block;
    if (successors.length === 0 || operands.length === 0) continue;
    const [condition] = operands;
    const target = condition.kind === 'constant' ? successorOn(block, condition.value) : successors[0];
    if (condition.kind === 'constant' || successors.every((next) => next === target)) {
      if (!nesting || nesting.mayFold(block, target)) makeJump(block, target);
    } else if (nesting && condition.kind === 'operation' && condition.operation === 'not') {
      [block.operands, block.successors] = [[condition.operands[0]], successors.toReversed()];
    }
  }
  pruneEdges(fn);
}

/** Of a function whose edges are pruned. */
function joinBlocks(fn: SsaFunction): void {
  const nesting = fn.isStructured ? nestingOf(fn, pruneEdges(fn)) : undefined;
  let hasReplaced = false;
  for (const block of fn.blocks) {
    while (block.successors.length === 1 && block.successors[0].predecessors.length === 1) {
      if (nesting && !prepareToAbsorb(nesting, block)) break;
      hasReplaced ||= block.successors[0].phis.length > 0;
      absorbSuccessor(block, nesting);
    }
  }
  fn.blocks = fn.blocks.filter((block, at) => at === 0 || block.predecessors.length > 0);
  if (hasReplaced) applyReplacements(fn);
  if (nesting) pruneEdges(fn);
}

/** Whether the structured rules let the block absorb its only successor. If so, it takes that one's role. */
export function prepareToAbsorb(nesting: Nesting, block: Block): boolean {
  const [next] = block.successors;
  const owner = nesting.ownerOf(next);
  if (isSelection(block) || next.construct?.continuation) return false;
  if (block.construct) {
    if (next.construct || next.cases || next.successors.length === 0 || next === block.construct.merge) return false;
    if (owner && !next.successors.includes(block)) return false;
    passRole(block, next, block);
    return true;
  }
  if (!owner?.construct) return true;
  const [from] = block.predecessors;
  const isMerge = owner.construct.merge === next;
  if (nesting.ownerOf(block) || block.predecessors.length !== 1 || (from.cases && from !== owner)) return false;
  // In a merge it would run together with invocations that came there at other times.
  if (block.instructions.some(isMerge ? isConvergent : (it) => it.kind === 'call')) return false;
  passRole(owner, next, block);
  nesting.setOwner(block, owner);
  return true;
}

/** Appends to `block` its only successor, which has no other predecessor. */
export function absorbSuccessor(block: Block, nesting: Nesting | undefined): void {
  const [next] = block.successors;
  for (const phi of next.phis) phi.replacement = phi.operands[0];
  moveInstructions(next, block);
  moveTerminator(next, block);
  if (block.construct) nesting?.setOwner(block.construct.merge, block);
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
