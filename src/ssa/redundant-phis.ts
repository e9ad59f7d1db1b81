/** A web of phis into which only one value flows is that value (Braun et al., "Simple and Efficient Construction of SSA"). */

import { onlyValue } from '../core/ranges.ts';
import type { ControlFlow } from './control-flow.ts';
import { resolve, type Phi, type SsaFunction, type Value } from './ir.ts';

/** A binary heap of distinct numbers below `size`, all of which it holds at first. */
class LeastFirst {
  private readonly heap: number[];
  private readonly held: Uint8Array;

  constructor(size: number) {
    this.heap = Array.from({ length: size }, (_, at) => at);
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
    const [least] = heap;
    const last = heap.pop();
    if (last === undefined) return undefined;
    this.held[least] = 0;
    let at = 0;
    for (let child = 1; child < heap.length; at = child, child = 2 * at + 1) {
      if (heap[child + 1] < heap[child]) child++;
      if (heap[child] > last) break;
      heap[at] = heap[child];
    }
    if (heap.length > 0) heap[at] = last;
    return least;
  }
}

/** Guesses optimistically, and settles earlier phis first, so that a later one is seldom looked at twice. */
export function replaceRedundantPhis(fn: SsaFunction, flow: ControlFlow): void {
  const phis = flow.order.flatMap((block) => block.phis).filter((phi) => !phi.replacement);
  const users = new Map(phis.map((phi): [Value, number[]] => [phi, []]));
  phis.forEach((phi, at) => phi.operands.forEach((operand) => users.get(resolve(operand))?.push(at)));
  const guesses = new Map<Value, Value>();
  const sourceOf = (phi: Phi): Value | undefined => {
    const only = onlyValue(phi.range);
    if (only !== undefined) return fn.constant(phi.type, only);
    let source: Value | undefined;
    for (const operand of phi.operands.map(resolve)) {
      const guess = users.has(operand) ? guesses.get(operand) : operand;
      if (!guess || guess === phi || operand === phi) continue;
      if (source && source !== guess) return phi;
      source = guess;
    }
    return source;
  };
  const pending = new LeastFirst(phis.length);
  for (let at = pending.take(); at !== undefined; at = pending.take()) {
    const phi = phis[at];
    const before = guesses.get(phi);
    const source = before === phi ? phi : sourceOf(phi);
    if (!source || source === before) continue;
    guesses.set(phi, source);
    for (const user of users.get(phi) ?? []) pending.add(user);
  }
  for (const phi of phis) if (guesses.get(phi) !== phi) phi.replacement = guesses.get(phi);
}
