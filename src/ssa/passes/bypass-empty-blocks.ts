/**
 * Sends the edge into a block that only jumps straight to where it jumps. Preheaders and latches stay. In a structured
 * function the new edge has to be a break, a continue or the end of a selection.
 */

import type { ControlFlow } from '../control-flow.ts';
import { mendRecords } from '../debug-records.ts';
import { EdgePlaces, makeJump, nestingOf, pruneEdges, redirect } from '../edges.ts';
import type { Block, SsaFunction } from '../ir.ts';
import { isAskedToStay, isSelection, type Nesting } from '../structure.ts';

const onlyJumps = (block: Block) =>
  block.instructions.length + block.operands.length === 0 && block.successors.length === 1 && !block.construct;

/** The most edges that one merge passes on, so that a deep nest does not move its edges at every level. */
const edgeLimit = 16;

export function bypassEmptyBlocks(fn: SsaFunction): void {
  const flow = pruneEdges(fn);
  const nesting = nestingOf(fn, flow);
  const places = new EdgePlaces();
  let hasDroppedPhis = false;
  for (const from of flow.order.toReversed()) {
    for (let side = 0; side < from.successors.length; side++) {
      const block = from.successors[side];
      if (!onlyJumps(block) || block.phis.length > 0 || block.predecessors.length !== 1) continue;
      const [target] = block.successors;
      if (flow.loopHeadedBy(target) || (nesting && !mayBypass(nesting, from, block, target))) continue;
      const [at, twin] = [places.of(block, target), places.of(from, target)];
      // Two edges between the same blocks cannot be told apart by a phi.
      if (twin >= 0 && target.phis.some(({ operands }) => operands[at] !== operands[twin])) continue;
      places.set(from, target, at);
      from.successors[side] = target;
      // SPIR-V 1.6 forbids a branch whose targets are the same.
      if (nesting && twin >= 0 && !from.cases) makeJump(from, target);
    }
    if (nesting && bypassMerge(from, flow, nesting, places)) hasDroppedPhis = true;
  }
  pruneEdges(fn);
  if (hasDroppedPhis) mendRecords(fn);
}

function mayBypass(nesting: Nesting, from: Block, block: Block, target: Block): boolean {
  if (nesting.ownerOf(block) || !nesting.ownerOf(target) || nesting.isRigid(from)) return false;
  return !from.cases || target === from.construct?.merge;
}

/** An `if` with one arm, whose merge only leaves the construct around it, needs no merge: it can leave by itself. */
function bypassMerge(header: Block, flow: ControlFlow, nesting: Nesting, places: EdgePlaces): boolean {
  const merge = header.construct?.merge;
  if (!merge || !isSelection(header) || header.cases || header.successors.length !== 2) return false;
  if (!header.successors.includes(merge) || !onlyJumps(merge) || merge.predecessors.length > edgeLimit) return false;
  const [target] = merge.successors;
  if (!nesting.ownerOf(target) || flow.loopHeadedBy(target) || nesting.isRigid(header) || isAskedToStay(header))
    return false;
  // Where the target has another way in, only its phis can use those of the merge.
  if (merge.phis.length > 0 && flow.dominates(merge, target)) return false;
  if (merge.predecessors.some((from) => from.successors.includes(target))) return false;
  const edge = places.of(merge, target);
  const values = target.phis.map(({ operands }) => operands[edge]);
  merge.predecessors.forEach((from, at) => {
    const place = at === 0 ? edge : target.predecessors.length;
    places.set(from, target, place);
    values.forEach((value, which) => {
      target.phis[which].operands[place] = value.kind === 'phi' && value.block === merge ? value.operands[at] : value;
    });
    redirect(from, merge, target);
  });
  header.construct = undefined;
  return true;
}
