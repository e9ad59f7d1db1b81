/** How the iterations of a parallel loop are cut into chunks, which the threads then claim in order. */

import { f64, index } from '../core/types.ts';
import { apply, applyTo, constant, convert, integer } from './expressions.ts';
import type { Chunking, Expr } from './ir.ts';

export const chunkLimit = 256;
/** Some 4 microseconds, in the units of `workOf`. */
const leastChunkWork = 25_000;
const chunksPerThread: Readonly<Record<Chunking, number>> = { static: 1, dynamic: 32, guided: 8 };

const divideUp = (a: Expr, b: Expr) => apply('floorDiv', apply('add', a, applyTo('add', b, -1)), b);

/** How many chunks a loop with this much work should have. */
export function chunksFor(chunking: Chunking, work: Expr, threads: Expr): Expr {
  const affordable = apply('lesser', constant(f64, chunkLimit), applyTo('fmul', work, 1 / leastChunkWork));
  const most = applyTo('smax', convert('toInteger', index, affordable), 1);
  return apply('smin', most, applyTo('mul', threads, chunksPerThread[chunking]));
}

interface Chunks {
  readonly count: Expr;
  /** The first iteration of a chunk and the one after its last, counted from 0. The second may be past the loop's end. */
  readonly bounds: (chunk: Expr) => readonly [Expr, Expr];
}

/** Cuts `iterations` into at most `wanted` chunks, each but the last a multiple of `lanes`. */
export function cut(chunking: Chunking, iterations: Expr, wanted: Expr, lanes: number): Chunks {
  const bounded = (e: Expr, most: number) => apply('within', e, integer(0), integer(Math.max(0, most)));
  if (chunking !== 'guided') {
    const size = applyTo('smax', applyTo('mul', divideUp(iterations, applyTo('mul', wanted, lanes)), lanes), 1);
    return {
      count: bounded(divideUp(iterations, size), chunkLimit),
      bounds: (chunk) => {
        const first = bounded(apply('mul', chunk, size), iterations.range.max);
        return [first, apply('add', first, size)];
      },
    };
  }
  // What is left falls with the square of the chunks to come. Where the work of an iteration grows with its counter, as
  // in a triangle, chunks then take about equally long, and the last ones are short.
  const steps = divideUp(iterations, integer(lanes));
  const count = bounded(apply('smin', steps, wanted), chunkLimit);
  const whole = applyTo('smax', apply('mul', count, count), 1);
  const before = (chunk: Expr) => {
    const toCome = apply('sub', count, chunk);
    const left = apply('floorDiv', apply('mul', steps, apply('mul', toCome, toCome)), whole);
    return bounded(applyTo('mul', apply('sub', steps, left), lanes), iterations.range.max + lanes);
  };
  return { count, bounds: (chunk) => [before(chunk), before(applyTo('add', chunk, 1))] };
}
