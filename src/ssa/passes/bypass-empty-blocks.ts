/** Sends the edge into a block that only jumps straight to where it jumps. Preheaders and latches stay. */

import { EdgePlaces, pruneEdges } from '../edges.ts';
import type { SsaFunction } from '../ir.ts';

export function bypassEmptyBlocks(fn: SsaFunction): void {
  const flow = pruneEdges(fn);
  const places = new EdgePlaces();
  for (const from of flow.order.toReversed()) {
    for (let side = 0; side < from.successors.length; side++) {
      const block = from.successors[side];
      const isEmpty = block.phis.length + block.instructions.length + block.operands.length === 0;
      if (!isEmpty || block.predecessors.length !== 1 || block.successors.length !== 1) continue;
      const [target] = block.successors;
      if (flow.loopHeadedBy(target)) continue;
      const [at, twin] = [places.of(block, target), places.of(from, target)];
      // Two edges between the same blocks cannot be told apart by a phi.
      if (twin >= 0 && target.phis.some(({ operands }) => operands[at] !== operands[twin])) continue;
      places.set(from, target, at);
      from.successors[side] = target;
    }
  }
  pruneEdges(fn);
}
