/** Sends the edge into a block that only jumps straight to where it jumps. Preheaders and latches stay. */

import { ControlFlow } from '../control-flow.ts';
import { pruneEdges } from '../edges.ts';
import type { Block, SsaFunction } from '../ir.ts';

export function bypassEmptyBlocks(fn: SsaFunction): void {
  pruneEdges(fn);
  const flow = new ControlFlow(fn);
  const sourceSets = new Map<Block, Map<Block, number>>();
  const sourcesOf = (block: Block) => {
    const sources = sourceSets.get(block) ?? new Map(block.predecessors.map((from, at) => [from, at]));
    sourceSets.set(block, sources);
    return sources;
  };
  for (const from of flow.order.toReversed()) {
    from.successors = from.successors.map((block) => {
      const isEmpty = block.phis.length + block.instructions.length + block.operands.length === 0;
      if (!isEmpty || block.predecessors.length !== 1 || block.successors.length !== 1) return block;
      const [target] = block.successors;
      if (flow.loopHeadedBy(target)) return block;
      const sources = sourcesOf(target);
      const [at = -1, twin] = [sources.get(block), sources.get(from)];
      // Two edges between the same blocks cannot be told apart by a phi.
      if (twin !== undefined && target.phis.some(({ operands }) => operands[at] !== operands[twin])) return block;
      target.predecessors[at] = from;
      sources.set(from, at);
      return target;
    });
  }
  pruneEdges(fn);
}
