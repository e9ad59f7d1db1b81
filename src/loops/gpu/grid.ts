/** Finds the loops of a nest whose iterations can all run at once, one to a GPU thread. */

import type { Buffer } from '../../core/types.ts';
import { sufficient, upperBound } from '../bounds.ts';
import { sampler, type PassContext } from '../context.ts';
import { accessesIn } from '../dependence.ts';
import { allOf, applyTo, variableFinder } from '../expressions.ts';
import type { Facts } from '../facts.ts';
import type { Interval } from '../footprints.ts';
import type { Body, Expr, For, Statement } from '../ir.ts';
import { independenceOf } from '../passes/parallelize.ts';
import { reductionsOrObstacle, type Obstacle } from '../passes/plan-vectors.ts';
import { difference, expressionOf, sumOf } from '../polynomials.ts';
import type { Reduction } from '../reductions.ts';
import { assignedIn, boundIn, storedIn } from '../traversal.ts';

export interface Dimension {
  readonly loop: For;
  /** No run of the loop is longer. It is known before the nest. */
  readonly extent: Expr;
  /** The extent in the sample call. */
  readonly likely: number;
}

export interface Grid {
  /** The outermost loop. */
  readonly loop: For;
  /** The one along which accesses lie closest comes first. */
  readonly dimensions: readonly Dimension[];
  /** The iterations are independent only where this holds. It is known before the nest. */
  readonly condition: Expr;
  readonly reductions: readonly Reduction[];
  /** Each with its length. */
  readonly histograms: ReadonlyMap<Buffer, Expr>;
  /** What each iteration fills before it reads it. */
  readonly scratches: ReadonlyMap<Buffer, Interval>;
}

/** The most elements of scratch arrays that a thread may have to itself. */
const scratchLimit = 256;
/** A loop whose length varies is taken unless nearly all of its threads would be idle. */
const idleLimit = 8;

type Own = Pick<Grid, 'condition' | 'reductions' | 'histograms' | 'scratches'>;

function analyze(loop: For, known: ReadonlyMap<Statement, Facts>, context: PassContext): Own | Obstacle {
  if (loop.schedule && !loop.schedule.chunking) return ['its iterations depend on each other', ''];
  const found = reductionsOrObstacle(loop, context);
  if (!('reductions' in found)) return found;
  const independence = independenceOf(loop, known, context);
  if (!('condition' in independence)) return independence;
  const scratches = new Map(Array.from(independence.scratches, ([buffer, { filled }]) => [buffer, filled]));
  if ([...scratches.values()].reduce((sum, { end }) => sum + end.range.max, 0) > scratchLimit) {
    const names = Array.from(scratches.keys(), ({ name }) => `\`${name}\``).join(' and ');
    return [
      `each iteration needs its own ${names}, and a thread has room for ${scratchLimit} elements`,
      'give each iteration its own part of one large array',
    ];
  }
  const lengthOf = (buffer: Buffer) => [buffer, independence.lengths.get(buffer) as Expr] as const;
  const histograms = new Map(Array.from(independence.histograms, lengthOf));
  return { ...found, condition: independence.condition, histograms, scratches };
}

/** The loop that is all there is to a body, but for tests and for values that each of its threads can get for itself. */
function loneLoopIn(body: Body, isConstant: (s: Statement) => boolean): For | undefined {
  const last = body.at(-1);
  if (!last || !body.slice(0, -1).every(isConstant)) return undefined;
  if (last.kind === 'if' && last.otherwise.length === 0) return loneLoopIn(last.then, isConstant);
  return last.kind === 'for' ? last : undefined;
}

/** How far apart the accesses of neighbouring iterations lie. Stores count double. */
function spreadOf(loop: For, sample: (e: Expr) => number): number {
  return accessesIn(loop.body).reduce((sum, { kind, index }) => {
    const stride = Math.abs(sample(expressionOf(sumOf(index).split(loop.variable).coefficient)));
    return sum + (kind === 'store' ? 2 : 1) * Math.min(stride, 32);
  }, 0);
}

/** `outer` are the counted loops around the nest. */
export function gridOf(
  loop: For,
  outer: readonly For[],
  known: ReadonlyMap<Statement, Facts>,
  context: PassContext,
): Grid | Obstacle {
  const own = analyze(loop, known, context);
  if (!('condition' in own)) return own;
  const floor = (known.get(loop) as Facts).ranks.of(loop.variable) - 1;
  const written = storedIn([loop]);
  const [assigned, bound] = [assignedIn([loop]), boundIn([loop])];
  const isConstant = (s: Statement): boolean =>
    (s.kind === 'if' && s.otherwise.length === 0 && s.then.every(({ kind }) => kind === 'exit')) ||
    s.kind === 'let' ||
    (s.kind === 'load' && !written.has(s.buffer)) ||
    (s.kind === 'read' && !assigned.has(s.local));
  const changes = variableFinder((it) => bound.has(it));

  const dimensions: Dimension[] = [];
  const conditions: Expr[] = [];
  let { scratches } = own;
  for (let next: For | undefined = loop; next; next = loneLoopIn(next.body, isConstant)) {
    const inner = next === loop ? own : analyze(next, known, context);
    if (!('condition' in inner) || [...inner.histograms.keys()].some((it) => !own.histograms.has(it))) break;
    const facts = known.get(next) as Facts;
    const sample = sampler(context, [...outer, ...dimensions.map((it) => it.loop)]);
    const count = difference(next.end, next.start);
    const most = next === loop ? expressionOf(count) : upperBound(count, facts, floor);
    const { min, max } = next.variable.range;
    const extent = applyTo('smin', applyTo('smax', most, 0), Math.min(max - min + 1, 2 ** 53));
    const condition = sufficient(inner.condition, facts, floor);
    if (next !== loop) {
      const ends = [next.start, next.end, ...[...inner.scratches.values()].flatMap(({ start, end }) => [start, end])];
      // The last iteration leaves its scratch arrays behind, so it has to be plain which that is.
      const isBox = dimensions.at(-1)?.loop.body.includes(next) && !ends.some(changes);
      const keepsScratches = [...own.scratches.keys(), ...inner.scratches.keys()].every(
        (it) => isBox && own.scratches.has(it) && inner.scratches.has(it),
      );
      const isBusy = sample(extent) <= idleLimit * Math.max(1, sample(expressionOf(count)));
      if (!keepsScratches || !isBusy || !sample(condition)) break;
    }
    dimensions.push({ loop: next, extent, likely: Math.max(1, sample(extent)) });
    conditions.push(condition);
    ({ scratches } = inner);
  }
  const sample = sampler(context, outer);
  const spreads = new Map(dimensions.map((it) => [it, spreadOf(it.loop, sample)]));
  const closer = (a: Dimension, b: Dimension) => (spreads.get(a) as number) - (spreads.get(b) as number);
  return {
    ...own,
    loop,
    dimensions: dimensions.toReversed().toSorted(closer),
    condition: allOf(conditions),
    scratches,
  };
}

export const threadsOf = ({ dimensions }: Grid): number => dimensions.reduce((all, { likely }) => all * likely, 1);

const blockThreads = 128;
const warpThreads = 32;

/** The threads of a block along x and y, which are powers of two. All further dimensions share z, with a block for each point. */
export function blockOf({ dimensions: [x, y] }: Grid): readonly [number, number, number] {
  const covering = ({ likely }: Dimension, most: number) => Math.min(most, 2 ** Math.ceil(Math.log2(likely)));
  if (!y) return [blockThreads, 1, 1];
  const height = covering(y, blockThreads / covering(x, warpThreads));
  return [covering(x, blockThreads / height), height, 1];
}
