/**
 * Block order, dominators and natural loops of a function, by its blocks' successors. It is a snapshot: ask for it again
 * after changing edges.
 */

import { InternalError } from '../core/diagnostics.ts';
import { DominatorTree, reversed, type Graph } from './dominators.ts';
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

/**
 * The edges between places in the function's list of blocks. They are read in the order of that list, since a search of
 * the blocks themselves would wait for memory at each step.
 */
function listedGraph({ blocks, blockCount }: SsaFunction): Graph {
  const places = new Int32Array(blockCount).fill(-1);
  const starts = new Int32Array(blocks.length + 1);
  const ids: number[] = [];
  for (let at = 0; at < blocks.length; at++) {
    const { id, successors } = blocks[at];
    places[id] = at;
    for (let side = 0; side < successors.length; side++) ids.push(successors[side].id);
    starts[at + 1] = ids.length;
  }
  const targets = new Int32Array(ids.length);
  for (let edge = 0; edge < ids.length; edge++) targets[edge] = places[ids[edge]];
  return { starts, targets };
}

/** Of the nodes that node 0 reaches. A node's first successor comes first. */
function reversePostorder({ starts, targets }: Graph): Int32Array {
  const length = starts.length - 1;
  const [order, stack, isSeen] = [new Int32Array(length), new Int32Array(length), new Uint8Array(length)];
  const ends = starts.slice(1);
  let first = length;
  isSeen[0] = 1;
  for (let top = 0; top >= 0;) {
    const node = stack[top];
    if (ends[node] === starts[node]) {
      order[--first] = stack[top--];
      continue;
    }
    const next = targets[--ends[node]];
    if (next < 0) throw new InternalError('an edge leads to a block that its function does not list');
    if (!isSeen[next]) stack[++top] = next;
    isSeen[next] = 1;
  }
  return order.subarray(first);
}

/** The part of a graph that `order` lists, with each node numbered by its place there. */
function renumbered(graph: Graph, order: Int32Array): Graph {
  const numbers = new Int32Array(graph.starts.length);
  for (let at = 0; at < order.length; at++) numbers[order[at]] = at;
  const [starts, targets] = [new Int32Array(order.length + 1), new Int32Array(graph.targets.length)];
  for (let at = 0, count = 0; at < order.length; at++) {
    for (let edge = graph.starts[order[at]]; edge < graph.starts[order[at] + 1]; edge++)
      targets[count++] = numbers[graph.targets[edge]];
    starts[at + 1] = count;
  }
  return { starts, targets: targets.subarray(0, starts[order.length]) };
}

/** A loop's blocks, as a run of one list in which loops nest. A set for each would be quadratic in the depth of a nest. */
class Run implements ReadonlySet<Block> {
  start = 0;
  size = 0;
  private readonly list: readonly Block[];
  /** By block id, one more than the place in the list. */
  private readonly places: Int32Array;

  constructor(list: readonly Block[], places: Int32Array) {
    this.list = list;
    this.places = places;
  }

  has(block: Block): boolean {
    const at = block.id < this.places.length ? this.places[block.id] - 1 : -1;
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
  /** The next place in the list of blocks. */
  free: number;
}

interface LoopForest {
  readonly loops: readonly Loop[];
  /** By position. */
  readonly innermost: readonly (Loop | undefined)[];
}

export class ControlFlow {
  /** The reachable blocks, each after all of its predecessors but the latches. */
  readonly order: readonly Block[];
  /** The edges between positions in `order`, and the same edges reversed. */
  readonly graph: Graph;
  readonly sources: Graph;
  /** By block id, one more than the position, and 0 for a block that is not reached. */
  private readonly positions: Int32Array;
  // Many passes need none of these, so they are made on demand.
  private dominators: DominatorTree | undefined;
  private dominatorOrder: readonly Block[] | undefined;
  private forest: LoopForest | undefined;

  constructor(fn: SsaFunction) {
    const listed = listedGraph(fn);
    const places = reversePostorder(listed);
    const order = fn.blocks.slice(0, places.length);
    this.positions = new Int32Array(fn.blockCount);
    for (let at = 0; at < places.length; at++) {
      order[at] = fn.blocks[places[at]];
      this.positions[order[at].id] = at + 1;
    }
    this.order = order;
    this.graph = renumbered(listed, places);
    this.sources = reversed(this.graph);
  }

  /** Over the positions in `order`. */
  get tree(): DominatorTree {
    return (this.dominators ??= new DominatorTree(this.graph, this.sources));
  }

  /** An order like `order`, in which the blocks that a block dominates follow it directly. */
  get preorder(): readonly Block[] {
    return (this.dominatorOrder ??= this.order.map((_, at) => this.order[this.tree.preorder[at]]));
  }

  /** Outer loops come before the loops inside them. */
  get loops(): readonly Loop[] {
    return (this.forest ??= this.findLoops()).loops;
  }

  /** Whether the function's edges are still those that this was made from. */
  describes(fn: SsaFunction): boolean {
    const { order } = this;
    const { starts, targets } = this.graph;
    for (let at = 0; at < order.length; at++) {
      const { successors } = order[at];
      if (successors.length !== starts[at + 1] - starts[at]) return false;
      for (let side = 0; side < successors.length; side++)
        if (successors[side] !== order[targets[starts[at] + side]]) return false;
    }
    return fn.blocks[0] === order[0];
  }

  position(block: Block): number {
    if (!this.isReachable(block)) throw new InternalError('a block that is not reached has no position');
    return this.positions[block.id] - 1;
  }

  isReachable({ id }: Block): boolean {
    return id < this.positions.length && this.positions[id] > 0;
  }

  /** The blocks that `block` dominates immediately, in order. */
  dominated(block: Block): readonly Block[] {
    return this.tree.childrenOf(this.position(block)).map((at) => this.order[at]);
  }

  dominatorOf(block: Block): Block | undefined {
    const at = this.position(block);
    return at === 0 ? undefined : this.order[this.tree.parents[at]];
  }

  dominates(a: Block, b: Block): boolean {
    return this.tree.dominates(this.position(a), this.position(b));
  }

  loopOf(block: Block): Loop | undefined {
    return this.isReachable(block) ? (this.forest ??= this.findLoops()).innermost[this.position(block)] : undefined;
  }

  loopHeadedBy(block: Block): Loop | undefined {
    const loop = this.loopOf(block);
    return loop?.header === block ? loop : undefined;
  }

  /** Inner loops first, each then collapsed into its header (Tarjan, "Testing Flow Graph Reducibility"). */
  private findLoops(): LoopForest {
    const { order, tree } = this;
    const { starts, targets: sources } = this.sources;
    const loops: FoundLoop[] = [];
    const innermost = order.map((): FoundLoop | undefined => undefined);
    const list = order.slice();
    const places = new Int32Array(this.positions.length);
    const collapsed = new Int32Array(order.length);
    for (let at = 0; at < order.length; at++) collapsed[at] = at;
    const pending: number[] = [];
    for (let top = order.length - 1; top >= 0; top--) {
      for (let edge = starts[top]; edge < starts[top + 1]; edge++)
        if (tree.dominates(top, sources[edge])) pending.push(sources[edge]);
      if (pending.length === 0) continue;
      const latches = pending.map((at) => order[at]);
      const blocks = new Run(list, places);
      const loop: FoundLoop = { header: order[top], latches, blocks, parent: undefined, depth: 0, free: 0 };
      innermost[top] = loop;
      blocks.size = 1;
      for (let member = pending.pop(); member !== undefined; member = pending.pop()) {
        while (collapsed[member] !== member) member = collapsed[member] = collapsed[collapsed[member]];
        if (member === top) continue;
        collapsed[member] = top;
        const inner = innermost[member];
        if (inner) inner.parent = loop;
        else innermost[member] = loop;
        blocks.size += inner?.blocks.size ?? 1;
        for (let edge = starts[member]; edge < starts[member + 1]; edge++) pending.push(sources[edge]);
      }
      loops.push(loop);
    }
    const outside = { free: 0, depth: -1 };
    const placeOf = new Int32Array(order.length + 1);
    for (let at = 0; at < order.length; at++) {
      const loop = innermost[at];
      if (!loop) continue;
      if (loop.header === order[at]) {
        const around = loop.parent ?? outside;
        loop.depth = around.depth + 1;
        loop.free = loop.blocks.start = around.free;
        around.free += loop.blocks.size;
      }
      list[loop.free] = order[at];
      placeOf[at + 1] = ++loop.free;
    }
    for (let id = 0; id < places.length; id++) places[id] = placeOf[this.positions[id]];
    return { loops: loops.toReversed(), innermost };
  }
}

const latest = new WeakMap<SsaFunction, ControlFlow>();

/** Made anew only if an edge has changed. It looks at the edges to tell, so that no pass has to report its changes. */
export function controlFlowOf(fn: SsaFunction): ControlFlow {
  let flow = latest.get(fn);
  if (!flow?.describes(fn)) latest.set(fn, (flow = new ControlFlow(fn)));
  return flow;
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
