/**
 * Block order, dominators (Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm") and natural loops of a
 * function. It is a snapshot: make a new one after changing edges.
 */

import { defined } from '../core/diagnostics.ts';
import { isInstruction, type Block, type SsaFunction, type Value } from './ir.ts';

export interface Loop {
  readonly header: Block;
  /** The blocks that jump back to the header. */
  readonly latches: readonly Block[];
  /** With those of its inner loops. */
  readonly blocks: ReadonlySet<Block>;
  readonly parent: Loop | undefined;
}

export function reversePostorder(entry: Block): Block[] {
  const order: Block[] = [];
  const seen = new Set([entry]);
  const stack = [{ block: entry, next: entry.successors.length }];
  while (stack.length > 0) {
    const top = stack[stack.length - 1];
    if (top.next === 0) {
      order.push(top.block);
      stack.pop();
      continue;
    }
    const successor = top.block.successors[--top.next];
    if (seen.has(successor)) continue;
    seen.add(successor);
    stack.push({ block: successor, next: successor.successors.length });
  }
  return order.toReversed();
}

export class ControlFlow {
  /** The reachable blocks, each after all of its predecessors but the latches. */
  readonly order: readonly Block[];
  /** Outer loops come before the loops inside them. */
  readonly loops: Loop[] = [];
  private readonly positions = new Map<Block, number>();
  private readonly parents: number[] = [0];
  private readonly children: Block[][];
  /** A block dominates those whose `entered` lies in [entered, entered + size). */
  private readonly entered: number[] = [0];
  private readonly sizes: number[];
  private readonly innermost = new Map<Block, Loop>();

  constructor(fn: SsaFunction) {
    this.order = reversePostorder(fn.blocks[0]);
    this.order.forEach((block, at) => this.positions.set(block, at));
    this.findDominators();
    this.children = this.order.map(() => []);
    this.sizes = this.order.map(() => 1);
    for (let at = this.order.length - 1; at > 0; at--) this.sizes[this.parents[at]] += this.sizes[at];
    const nextFree = this.order.map(() => 1);
    for (let at = 1; at < this.order.length; at++) {
      const parent = this.parents[at];
      this.children[parent].push(this.order[at]);
      this.entered[at] = this.entered[parent] + nextFree[parent];
      nextFree[parent] += this.sizes[at];
    }
    for (const block of this.order) this.findLoop(block);
  }

  position(block: Block): number {
    return defined(this.positions.get(block), 'position of a block');
  }

  isReachable(block: Block): boolean {
    return this.positions.has(block);
  }

  /** The blocks that `block` dominates immediately, in order. */
  dominated(block: Block): readonly Block[] {
    return this.children[this.position(block)];
  }

  dominates(a: Block, b: Block): boolean {
    const [from, to] = [this.position(a), this.position(b)];
    return this.entered[from] <= this.entered[to] && this.entered[to] < this.entered[from] + this.sizes[from];
  }

  loopOf(block: Block): Loop | undefined {
    return this.innermost.get(block);
  }

  loopHeadedBy(block: Block): Loop | undefined {
    const loop = this.innermost.get(block);
    return loop?.header === block ? loop : undefined;
  }

  private findDominators(): void {
    const { parents } = this;
    for (let changed = true; changed;) {
      changed = false;
      for (let at = 1; at < this.order.length; at++) {
        let common = -1;
        for (const predecessor of this.order[at].predecessors) {
          let other = this.positions.get(predecessor);
          if (other === undefined || parents[other] === undefined) continue;
          while (common >= 0 && common !== other) {
            if (common > other) common = parents[common];
            else other = parents[other];
          }
          common = other;
        }
        changed ||= parents[at] !== common;
        parents[at] = common;
      }
    }
  }

  private findLoop(header: Block): void {
    const latches = header.predecessors.filter((block) => this.isReachable(block) && this.dominates(header, block));
    if (latches.length === 0) return;
    const blocks = new Set([header, ...latches]);
    for (const block of blocks) {
      if (block === header) continue;
      for (const predecessor of block.predecessors) if (this.isReachable(predecessor)) blocks.add(predecessor);
    }
    const loop = { header, latches, blocks, parent: this.innermost.get(header) };
    this.loops.push(loop);
    for (const block of blocks) this.innermost.set(block, loop);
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
