/** The control-flow graph of a function, and the dominators of the blocks that its entry reaches. */
import { DominatorTree } from '../../ssa/dominators.ts';

/** The successors of each block, by their numbers in the function. */
export type Edges = readonly (readonly number[])[];

function reversePostorder(edges: Edges): number[] {
  const nextEdges = new Int32Array(edges.length).fill(-1, 1);
  const order: number[] = [];
  for (const stack = [0]; stack.length > 0;) {
    const block = stack[stack.length - 1];
    if (nextEdges[block] === edges[block].length) {
      order.push(stack.pop()!);
      continue;
    }
    const next = edges[block][nextEdges[block]++];
    if (nextEdges[next] >= 0) continue;
    nextEdges[next] = 0;
    stack.push(next);
  }
  return order.reverse();
}

export class Flow {
  /** The reachable blocks in reverse postorder. */
  readonly order: readonly number[];
  /** Each block's place in that order, or -1. */
  readonly ranks: Int32Array;
  private readonly tree: DominatorTree;

  constructor(edges: Edges) {
    const order = (this.order = reversePostorder(edges));
    const ranks = (this.ranks = new Int32Array(edges.length).fill(-1));
    const starts = new Int32Array(order.length + 1);
    order.forEach((block, rank) => {
      ranks[block] = rank;
      starts[rank + 1] = starts[rank] + edges[block].length;
    });
    const targets = new Int32Array(starts[order.length]);
    let count = 0;
    for (const block of order) for (const target of edges[block]) targets[count++] = ranks[target];
    this.tree = new DominatorTree({ starts, targets });
  }

  reaches(block: number): boolean {
    return this.ranks[block] >= 0;
  }

  /** Everything dominates an unreachable block. */
  dominates(a: number, b: number): boolean {
    return !this.reaches(b) || (this.reaches(a) && this.tree.dominates(this.ranks[a], this.ranks[b]));
  }

  immediateDominator(block: number): number {
    return this.order[this.tree.parents[this.ranks[block]]];
  }
}
