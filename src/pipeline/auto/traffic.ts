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
  let length = 1;
  let runs = 1;
  let gap = 0;
  for (let at = 0; at < layout.order.length; at++) {
    const dimension = layout.order[at];
    const extent = Math.min(extents[dimension], layout.extents[dimension]);
    const stride = layout.strides[dimension];
    if (extent <= 1) continue;
    if (runs === 1 && (stride - length) * layout.bytes <= lineBytes) length += (extent - 1) * stride;
    else {
      runs *= extent;
      gap ||= stride * layout.bytes;
    }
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

/** This and what follows run thousands of times before V8 has optimized them, and so allocate little. */
function footprintAt(nest: Nest, loads: Loads, level: number, machine: Machine): Footprint {
  const covered = nest.covered[level];
  const { coordinates, layout } = loads;
  const extents: number[] = [];
  // A slanted path touches few lines of the box around it, and no more lines are touched than there are accesses.
  let onPath = 1;
  for (let at = 0; at < coordinates.length; at++) {
    const { low, high, slopes } = coordinates[at];
    let extent = high - low + 1;
    onPath *= extent;
    for (let axis = 0; axis < slopes.length; axis++) extent += Math.abs(slopes[axis]) * (covered[axis] - 1);
    extents[at] = extent;
  }
  if (level <= nest.packLevel && nest.isPacked(loads.via))
    return denseFootprint(product(extents) * layout.bytes, machine);
  let accesses = loads.count * loads.repeat;
  for (let axis = 0; axis < covered.length; axis++) {
    let linesPerStep = 0;
    for (let at = 0; at < coordinates.length; at++)
      linesPerStep +=
        Math.abs(coordinates[at].slopes[axis]) * Math.min(1, (layout.strides[at] * layout.bytes) / machine.lineBytes);
    onPath *= 1 + (covered[axis] - 1) * Math.min(1, linesPerStep);
    accesses *= covered[axis];
  }
  const whole = footprintOf(layout, extents, machine);
  const share = Math.min(accesses, onPath) / whole.lines;
  if (!(share < 1)) return whole;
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
  streamed(machine).forEach((cache, which) => {
    const missed = arrays.map(({ layout }, array) =>
      near.has(layout) ? 0 : whole[array].lines * firstMisses(product(layout.extents) * layout.bytes, which, cache),
    );
    // Going inwards, each loop whose iteration does not fit adds what its iterations would have shared.
    let reached = 1;
    for (let level = loops.length - 1; level >= 0 && reached > 0; level--) {
      if (counts[level] === counts[level + 1]) continue;
      const inner = at(level);
      let room = 0;
      for (let array = 0; array < inner.length; array++)
        room += Math.max(inner[array].room, which === 0 ? inner[array].pages * pageRoom : 0);
      reached = Math.min(reached, missShare(room, cache));
      for (let array = 0; array < inner.length && reached > 0; array++) {
        const shared = counts[level] * inner[array].lines - counts[level + 1] * at(level + 1)[array].lines;
        missed[array] += reached * Math.max(0, shared);
      }
    }
    for (let array = 0; array < missed.length; array++)
      total += missed[array] * (cache.lineCost + cache.runCost * runsPerLine[array]) * (array === 0 ? writeFactor : 1);
  });
  return total;
}
