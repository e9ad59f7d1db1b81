/** The order in which LLVM lists loops and their blocks, which comes from a search that takes first successors first. */

import type { ControlFlow, Loop } from '../ssa/control-flow.ts';
import type { Block } from '../ssa/ir.ts';

function postorder(entry: Block): Block[] {
  const order: Block[] = [];
  const seen = new Set([entry]);
  for (const stack = [{ block: entry, next: 0 }]; stack.length > 0;) {
    const top = stack[stack.length - 1];
    const successor = top.block.successors.at(top.next++);
    if (!successor) {
      order.push(top.block);
      stack.pop();
    } else if (!seen.has(successor)) {
      seen.add(successor);
      stack.push({ block: successor, next: 0 });
    }
  }
  return order;
}

export class LoopOrder {
  private readonly positions: ReadonlyMap<Block, number>;
  private readonly children = new Map<Loop | undefined, Loop[]>();

  constructor(flow: ControlFlow) {
    const order = postorder(flow.order[0]).toReversed();
    this.positions = new Map(order.map((block, at) => [block, at]));
    for (const block of order) {
      const loop = flow.loopHeadedBy(block);
      if (loop && !this.children.get(loop.parent)?.push(loop)) this.children.set(loop.parent, [loop]);
    }
    this.children.get(undefined)?.reverse();
  }

  sorted(blocks: readonly Block[]): Block[] {
    return blocks.toSorted((a, b) => (this.positions.get(a) ?? 0) - (this.positions.get(b) ?? 0));
  }

  /** The loops inside `outer`, or inside the function. */
  within(outer: Loop | undefined, first: 'inner' | 'outer'): Loop[] {
    const found: Loop[] = [];
    const childrenOf = (loop: Loop | undefined) =>
      (first === 'outer' ? this.children.get(loop)?.toReversed() : this.children.get(loop)) ?? [];
    const stack = [...childrenOf(outer)];
    for (let loop = stack.pop(); loop; loop = stack.pop()) {
      found.push(loop);
      for (const child of childrenOf(loop)) stack.push(child);
    }
    return first === 'outer' ? found : found.toReversed();
  }
}
