/** A web of phis into which only one value flows is that value (Braun et al., "Simple and Efficient Construction of SSA"). */

import { onlyValue } from '../core/ranges.ts';
import type { ControlFlow } from './control-flow.ts';
import { reversed, type Graph } from './dominators.ts';
import { resolve, type Phi, type SsaFunction, type Value } from './ir.ts';

/** A queue of distinct numbers below `size`, all of which it holds at first. */
class LeastFirst {
  /** Those that were taken and came back, as a binary heap. */
  private readonly heap: number[] = [];
  private readonly held: Uint8Array;
  /** The least that was never taken. */
  private untouched = 0;

  constructor(size: number) {
    this.held = new Uint8Array(size).fill(1);
  }

  add(item: number): void {
    if (this.held[item]) return;
    this.held[item] = 1;
    let at = this.heap.length;
    for (; at > 0 && this.heap[(at - 1) >> 1] > item; at = (at - 1) >> 1) this.heap[at] = this.heap[(at - 1) >> 1];
    this.heap[at] = item;
  }

  take(): number | undefined {
    const { heap } = this;
    if (heap.length === 0) {
      if (this.untouched === this.held.length) return undefined;
      this.held[this.untouched] = 0;
      return this.untouched++;
    }
    const least = heap[0];
    const last = heap.pop() ?? least;
    this.held[least] = 0;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (child + 1 < heap.length && heap[child + 1] < heap[child]) child++;
      if (heap[child] > last) break;
      heap[at] = heap[child];
    }
    if (heap.length > 0) heap[at] = last;
    return least;
  }
}

/** Guesses optimistically, and settles earlier phis first, so that a later one is seldom looked at twice. */
export function replaceRedundantPhis(fn: SsaFunction, flow: ControlFlow): void {
  const { values, count, operands } = webOf(fn, flow);
  if (count === 0) return;
  const users = reversed(operands);
  const { starts, targets } = operands;
  /** What is no phi stands for itself. */
  const guesses = new Int32Array(values.length).fill(-1);
  for (let node = count; node < values.length; node++) guesses[node] = node;
  const sourceOf = (phi: number): number => {
    let source = -1;
    for (let edge = starts[phi]; edge < starts[phi + 1]; edge++) {
      const guess = guesses[targets[edge]];
      if (guess < 0 || guess === phi || targets[edge] === phi) continue;
      if (source >= 0 && source !== guess) return phi;
      source = guess;
    }
    return source;
  };
  const pending = new LeastFirst(count);
  for (let phi = pending.take(); phi !== undefined; phi = pending.take()) {
    const source = guesses[phi] === phi ? phi : sourceOf(phi);
    if (source < 0 || source === guesses[phi]) continue;
    guesses[phi] = source;
    for (let edge = users.starts[phi]; edge < users.starts[phi + 1]; edge++) pending.add(users.targets[edge]);
  }
  for (let phi = 0; phi < count; phi++)
    if (guesses[phi] !== phi && guesses[phi] >= 0) (values[phi] as Phi).replacement = values[guesses[phi]];
}

/** The phis, which are the first `count` of the values, and their operands. A phi whose range has one value has only that. */
function webOf(fn: SsaFunction, flow: ControlFlow): { values: Value[]; count: number; operands: Graph } {
  let [count, edges] = [0, 0];
  for (const { phis, predecessors } of flow.order) {
    count += phis.length;
    edges += phis.length * Math.max(1, predecessors.length);
  }
  const values = Array<Value>(count);
  const ends = new Int32Array(count);
  const targets = new Int32Array(edges);
  /** By id, one more than the place in `values`. Each phi may make a constant. */
  const places = new Int32Array(count > 0 ? fn.valueCount + count : 0);
  let [taken, edge] = [0, 0];
  const add = (operand: Value) => {
    // A phi that is yet to come gets a second place then, and that is the one that counts.
    places[operand.id] ||= values.push(operand);
    targets[edge++] = operand.id;
  };
  for (const block of flow.order) {
    for (const phi of block.phis) {
      if (phi.replacement) continue;
      values[taken] = phi;
      places[phi.id] = taken + 1;
      const only = onlyValue(phi.range);
      if (only !== undefined) add(fn.constant(phi.type, only));
      else for (const operand of phi.operands) add(resolve(operand));
      ends[taken++] = edge;
    }
  }
  for (let at = 0; at < edge; at++) targets[at] = places[targets[at]] - 1;
  const starts = new Int32Array(values.length + 1).fill(edge, 1);
  starts.set(ends.subarray(0, taken), 1);
  return { values, count: taken, operands: { starts, targets: targets.subarray(0, edge) } };
}
