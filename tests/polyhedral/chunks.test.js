// The chunks of a parallel loop cover it exactly, and guided ones share out a triangle evenly.

import { describe, expect, test } from 'vitest';
import { range } from '../../src/core/ranges.ts';
import { f64, index } from '../../src/core/types.ts';
import { chunkLimit, chunksFor, cut } from '../../src/loops/chunks.ts';
import { constant, integer, variable } from '../../src/loops/expressions.ts';
import { evaluator } from '../../src/loops/interpreter.ts';

/** Each chunk's first iteration and the one after its last. */
function chunksOf(chunking, iterations, wanted, lanes) {
  const size = variable('size', index, range(0, 2 ** 31));
  const { count, bounds } = cut(chunking, size, integer(wanted), lanes);
  const valueOf = (e) => Number(evaluator(() => [BigInt(iterations)])(e)[0]);
  return Array.from({ length: valueOf(count) }, (_, chunk) =>
    bounds(integer(chunk)).map((end) => Math.min(iterations, valueOf(end))),
  );
}

describe.for(['static', 'dynamic', 'guided'])('%s chunks', (chunking) => {
  test('cover each iteration once, in whole vectors', () => {
    for (const iterations of [0, 1, 2, 3, 15, 16, 17, 97, 255, 1009, 2 ** 31]) {
      for (const wanted of [1, 2, 3, 16, chunkLimit]) {
        for (const lanes of [1, 4, 16]) {
          const chunks = chunksOf(chunking, iterations, wanted, lanes);
          const [starts, ends] = [0, 1].map((side) => chunks.map((chunk) => chunk[side]));
          expect([...starts, iterations]).toEqual([0, ...ends]);
          expect(chunks.filter(([start, end]) => end < start || (start % lanes !== 0 && start < end))).toEqual([]);
          expect(chunks.length).toBeLessThanOrEqual(wanted);
        }
      }
    }
  });
});

/** How much longer than an even share the busiest thread works, if each claims the next chunk when it is free. */
function imbalance(chunking, threads, workOf) {
  const wanted = Number(chunksFor(chunking, constant(f64, 1e9), integer(threads)).value);
  const busy = Array(threads).fill(0);
  for (const [start, end] of chunksOf(chunking, 1000, wanted, 1)) {
    const free = busy.indexOf(Math.min(...busy));
    for (let i = start; i < end; i++) busy[free] += workOf(i);
  }
  return (Math.max(...busy) * threads) / busy.reduce((a, b) => a + b);
}

test.for([2, 4, 8])('guided chunks balance a triangle on %i threads, and static ones do not', (threads) => {
  for (const workOf of [(i) => i, (i) => 1000 - i]) {
    expect(imbalance('guided', threads, workOf)).toBeLessThan(1.06);
    expect(imbalance('static', threads, workOf)).toBeGreaterThan(1.4);
  }
});
