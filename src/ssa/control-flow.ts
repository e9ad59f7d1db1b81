/** Block order, dominators and natural loops of a function. It is a snapshot: make a new one after changing edges. */

import { defined } from '../core/diagnostics.ts';
import { DominatorTree } from './dominators.ts';
import { isInstruction, type Block, type SsaFunction, type Value } from './ir.ts';

export interface Loop {
  readonly header: Block;
  /** The blocks that jump back to the header. */
  readonly latches: readonly Block[];
  /** With those of its inner loops. */
  readonly blocks: ReadonlySet<Block>;
  readonly parent: Loop | undefined;
  /** The number of loops around it. */
  readonly depth: number;
}

let walks = 0;

export function reversePostorder(entry: Block): Block[] {
  const order: Block[] = [];
  const [stack, remaining] = [[entry], [entry.successors.length]];
  const walk = (entry.visit = ++walks);
  for (let top = 0; top >= 0;) {
    if (remaining[top] === 0) {
      order.push(stack[top--]);
      continue;
    }
    const successor = stack[top].successors[--remaining[top]];
    if (successor.visit === walk) continue;
    successor.visit = walk;
    stack[++top] = successor;
    remaining[top] = successor.successors.length;
  }
  return order.toReversed();
}

/** A loop's blocks, as a run of one list in which loops nest. A set for each would be quadratic in the depth of a nest. */
class Run implements ReadonlySet<Block> {
  start = 0;
  size = 0;
  private readonly list: readonly Block[];
  private readonly places: ReadonlyMap<Block, number>;

  constructor(list: readonly Block[], places: ReadonlyMap<Block, number>) {
    this.list = list;
    this.places = places;
  }

  has(block: Block): boolean {
    const at = this.places.get(block) ?? -1;
    return this.start <= at && at < this.start + this.size;
  }

  values(): SetIterator<Block> {
    return this.list.slice(this.start, this.start + this.size).values();
  }

  keys(): SetIterator<Block> {
    return this.values();
  }

  entries(): SetIterator<[Block, Block]> {
    return new Set(this).entries();
  }

  forEach(visit: (value: Block, key: Block, set: ReadonlySet<Block>) => void): void {
    for (const block of this) visit(block, block, this);
  }

  [Symbol.iterator](): SetIterator<Block> {
    return this.values();
  }
}

interface FoundLoop extends Loop {
  readonly blocks: Run;
  parent: FoundLoop | undefined;
  depth: number;
}

export class ControlFlow {
  /** The reachable blocks, each after all of its predecessors but the latches. */
  readonly order: readonly Block[];
  /** Another such order, in which the blocks that a block dominates follow it directly. */
  readonly preorder: readonly Block[];
  /** Outer loops come before the loops inside them. */
  readonly loops: Loop[];
  /** Over the positions in `order`. */
  readonly tree: DominatorTree;
  /** By block id, one more than the position, and 0 for a block that is not reached. */
  private readonly positions: Int32Array;
  private readonly innermost = new Map<Block, FoundLoop>();

  constructor(fn: SsaFunction) {
    this.order = reversePostorder(fn.blocks[0]);
    this.positions = new Int32Array(this.order.reduce((most, { id }) => Math.max(most, id), 0) + 1);
    this.order.forEach(({ id }, at) => (this.positions[id] = at + 1));
    this.tree = new DominatorTree(this.order.map((block) => block.successors.map((next) => this.position(next))));
    this.preorder = this.tree.preorder.map((at) => this.order[at]);
    this.loops = this.findLoops();
  }

  position(block: Block): number {
    return defined(this.isReachable(block) ? this.positions[block.id] - 1 : undefined, 'position of a block');
  }

  isReachable(block: Block): boolean {
    return this.positions[block.id] > 0;
  }

  /** The blocks that `block` dominates immediately, in order. */
  dominated(block: Block): readonly Block[] {
    return this.tree.children[this.position(block)].map((at) => this.order[at]);
  }

  dominatorOf(block: Block): Block | undefined {
    const at = this.position(block);
    return at === 0 ? undefined : this.order[this.tree.parents[at]];
  }

  dominates(a: Block, b: Block): boolean {
    return this.tree.dominates(this.position(a), this.position(b));
  }

  loopOf(block: Block): Loop | undefined {
    return this.innermost.get(block);
  }

  loopHeadedBy(block: Block): Loop | undefined {
    const loop = this.innermost.get(block);
    return loop?.header === block ? loop : undefined;
  }

  /** Inner loops first, each then collapsed into its header (Tarjan, "Testing Flow Graph Reducibility"). */
  private findLoops(): Loop[] {
    const loops: FoundLoop[] = [];
    const list: Block[] = [];
    const places = new Map<Block, number>();
    const collapsed = Int32Array.from(this.order.keys());
    const representative = (block: Block): Block => {
      let at = this.position(block);
      while (collapsed[at] !== at) at = collapsed[at] = collapsed[collapsed[at]];
      return this.order[at];
    };
    for (const header of this.order.toReversed()) {
      const latches = header.predecessors.filter((block) => this.isReachable(block) && this.dominates(header, block));
      if (latches.length === 0) continue;
      const loop: FoundLoop = { header, latches, blocks: new Run(list, places), parent: undefined, depth: 0 };
      const members = new Set([header, ...latches.map(representative)]);
      for (const member of members) {
        const inner = this.innermost.get(member);
        if (inner) inner.parent = loop;
        else this.innermost.set(member, loop);
        loop.blocks.size += inner?.blocks.size ?? 1;
        if (member === header) continue;
        collapsed[this.position(member)] = this.position(header);
        for (const from of member.predecessors) if (this.isReachable(from)) members.add(representative(from));
      }
      loops.push(loop);
    }
    const nextFree = new Map<Loop | undefined, number>();
    const claim = (loop: Loop | undefined, size: number): number => {
      const at = nextFree.get(loop) ?? 0;
      nextFree.set(loop, at + size);
      return at;
    };
    for (const block of this.order) {
      const loop = this.innermost.get(block);
      if (loop?.header === block) {
        loop.depth = loop.parent ? loop.parent.depth + 1 : 0;
        loop.blocks.start = claim(loop.parent, loop.blocks.size);
        nextFree.set(loop, loop.blocks.start);
      }
      places.set(block, claim(loop, 1));
      list.push(block);
    }
    for (const [block, at] of places) list[at] = block;
    return loops.toReversed();
  }
}

export const isDefinedIn = (value: Value, loop: Loop): boolean => isInstruction(value) && loop.blocks.has(value.block);

/** Whether the value is the same in every iteration: defined outside the loop, or computed purely from such values. */
export function isInvariant(value: Value, loop: Loop): boolean {
  const inputs = new Set([value]);
  for (const input of inputs) {
    if (!isDefinedIn(input, loop)) continue;
    if (input.kind !== 'operation') return false;
    for (const operand of input.operands) inputs.add(operand);
  }
  return true;
}

/** The positions of the entering edge and the back edge among the header's predecessors, if there is one of each. */
export function headerEdges(loop: Loop): { entry: number; back: number } | undefined {
  if (loop.latches.length !== 1 || loop.header.predecessors.length !== 2) return undefined;
  const back = loop.header.predecessors.indexOf(loop.latches[0]);
  return { entry: 1 - back, back };
}
