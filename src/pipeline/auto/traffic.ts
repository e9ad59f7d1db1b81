/**
 * The cycles that a nest waits for its caches. For each cache it finds the outermost loop of which one iteration fits:
 * what that loop touches is brought in once each time that it runs.
 */

import type { Cache, Machine } from '../../loops/machine.ts';
import { product } from './coordinates.ts';
import type { Nest } from './nest.ts';
import type { Loads } from './point.ts';
import type { Layout } from './survey.ts';

/** A box of an array, as stretches of neighbouring elements. */
interface Footprint {
  readonly lines: number;
  readonly runs: number;
  /** The bytes that it takes of a cache, where runs that lie a power of two apart use few of the sets. */
  readonly room: number;
  /** Its runs, if each lies in a page of its own. */
  readonly pages: number;
}

/** Addresses that are a multiple of this apart share a set of the nearest cache, and few of any other. */
const wayBytes = 4096;
/** Each page takes one of the few address translations that are kept, as if it took this much of the nearest cache. */
const pageRoom = 384;
/** An array larger than this does not stay in the last cache either, and all threads share the way to memory. */
const [sharedCacheBytes, memoryFactor] = [12 << 20, 1.6];
/** The runs of one array that the prefetcher follows at once. */
const streams = 24;

function footprintOf(layout: Layout, extents: readonly number[], { lineBytes }: Machine): Footprint {
  let [length, runs, gap] = [1, 1, 0];
  for (const dimension of layout.order) {
    const [extent, stride] = [Math.min(extents[dimension], layout.extents[dimension]), layout.strides[dimension]];
    if (extent <= 1) continue;
    if (runs === 1 && (stride - length) * layout.bytes <= lineBytes) length += (extent - 1) * stride;
    else [runs, gap] = [runs * extent, gap || stride * layout.bytes];
  }
  const each = (length * layout.bytes) / lineBytes + (1 - layout.bytes / lineBytes);
  const spacing = gap > 0 && gap % wayBytes === 0 ? wayBytes : (gap % wayBytes) & -gap;
  return {
    lines: runs * each,
    runs,
    room: runs * Math.max(each * lineBytes, spacing),
    pages: gap < wayBytes ? 0 : runs,
  };
}

const denseFootprint = (bytes: number, { lineBytes }: Machine): Footprint => ({
  lines: bytes / lineBytes,
  runs: 1,
  room: bytes,
  pages: 0,
});

/** How much misses a cache, when so many bytes compete for it. */
export const missShare = (bytes: number, cache: Cache): number => Math.min(1, Math.max(0, bytes / cache.bytes - 0.5));

/** Rows are long, so the nearest cache is filled well ahead, and the start of a run in memory stands out more. */
export const streamed = ({ caches }: Machine): Cache[] =>
  caches.map((it, at) => (at === 0 ? { ...it, lineCost: it.lineCost / 2 } : { ...it, runCost: it.runCost * 2 }));

/** A line that is written is fetched first, and written back later. */
export const writeFactor = 1.5;

const linesPerStep = ({ coordinates, layout: { strides, bytes } }: Loads, axis: number, { lineBytes }: Machine) =>
  coordinates.reduce(
    (sum, { slopes }, at) => sum + Math.abs(slopes[axis]) * Math.min(1, (strides[at] * bytes) / lineBytes),
    0,
  );

function footprintAt(nest: Nest, loads: Loads, level: number, machine: Machine): Footprint {
  const covered = nest.covered[level];
  const extents = loads.coordinates.map(({ low, high, slopes }) =>
    slopes.reduce((sum, slope, axis) => sum + Math.abs(slope) * (covered[axis] - 1), high - low + 1),
  );
  const { layout } = loads;
  if (nest.isPacked(loads.via) && level <= nest.packLevel)
    return denseFootprint(product(extents) * layout.bytes, machine);
  const whole = footprintOf(layout, extents, machine);
  // A slanted path touches few lines of the box around it, and no more lines are touched than there are accesses.
  const rates = covered.map((points, axis) => 1 + (points - 1) * Math.min(1, linesPerStep(loads, axis, machine)));
  const thickness = product(loads.coordinates.map(({ low, high }) => high - low + 1));
  const most = Math.min(product(covered) * loads.count * loads.repeat, product(rates) * thickness);
  const share = Math.min(1, most / whole.lines);
  const { lines, runs, room, pages } = whole;
  return { lines: lines * share, runs: runs * share, room: room * share, pages: pages * share };
}

/** How often a line of an array of this size misses when it is first touched. One from memory counts for more. */
const firstMisses = (bytes: number, level: number, cache: Cache) =>
  missShare(3 * bytes, cache) * (level > 0 && bytes > sharedCacheBytes ? memoryFactor : 1);

/** What is `near` is taken to be in the caches when the nest starts. */
export function trafficCycles(nest: Nest, near: ReadonlySet<Layout>, machine: Machine): number {
  const { point, loops, counts } = nest;
  const arrays = [point.store, ...point.loads.filter(({ layout }) => layout !== point.store.layout)];
  const known: Footprint[][] = [];
  const at = (level: number) => (known[level] ??= arrays.map((it) => footprintAt(nest, it, level, machine)));
  const whole = at(loops.length);
  // A run goes on from one iteration to the next, while there are few enough to follow.
  const runsPerLine = arrays.map((_, array) => {
    let level = loops.length;
    while (level > 1 && at(level - 1)[array].runs > streams) level--;
    return at(level)[array].runs / at(level)[array].lines;
  });

  let total = 0;
  for (const [which, cache] of streamed(machine).entries()) {
    const missed = arrays.map(({ layout }, array) =>
      near.has(layout) ? 0 : whole[array].lines * firstMisses(product(layout.extents) * layout.bytes, which, cache),
    );
    // Going inwards, each loop whose iteration does not fit adds what its iterations would have shared.
    let reached = 1;
    for (let level = loops.length - 1; level > 0 && reached > 0; level--) {
      if (counts[level] === counts[level + 1]) continue;
      const room = at(level).reduce((sum, it) => sum + Math.max(it.room, which === 0 ? it.pages * pageRoom : 0), 0);
      reached = Math.min(reached, missShare(room, cache));
      for (const [array, { lines }] of at(level).entries())
        missed[array] += reached * Math.max(0, counts[level] * lines - counts[level + 1] * at(level + 1)[array].lines);
    }
    for (const [array, lines] of missed.entries())
      total += lines * (cache.lineCost + cache.runCost * runsPerLine[array]) * (array === 0 ? writeFactor : 1);
  }
  return total;
}
