/** Estimates how much memory a box of instances touches, and what it costs to bring that into a cache. */

import type { Cache } from '../loops/machine.ts';
import type { Computation, Storage } from './model.ts';
import type { Profile, Stream } from './profile.ts';
import type { Vector } from './vectors.ts';

/** The instances of a computation that run while some loops stand still. */
export interface Box {
  /** How many values each iterator takes while those before it stand still too. */
  readonly extents: Vector;
  /** How many it takes in all, which is more in a skewed box. */
  readonly spans: Vector;
  /** For each iterator, the linear function that has bounded it. */
  readonly slopes: readonly (Vector | undefined)[];
}

export type Boxes = ReadonlyMap<Computation, Box>;

export const wholeBox = (extents: Vector): Box => ({ extents, spans: extents, slopes: extents.map(() => undefined) });

export const volumeOf = ({ extents }: Box): number => extents.reduce((a, b) => a * b, 1);

/** The part of a box in which a linear function takes `size` values. */
export function narrowed(box: Box, row: Vector, size: number, whole: Vector): Box {
  const lead = row.findLastIndex((it) => it !== 0);
  if (lead < 0 || box.extents[lead] * Math.abs(row[lead]) <= size) return box;
  const extents = box.extents.with(lead, Math.max(1, size / Math.abs(row[lead])));
  const slopes = box.slopes.with(lead, row);
  const spans = [...extents];
  slopes.forEach((slope, axis) => {
    for (let at = 0; slope && at < axis; at++) spans[axis] += Math.abs(slope[at] / slope[axis]) * (spans[at] - 1);
    spans[axis] = Math.min(spans[axis], whole[axis]);
  });
  return { extents, spans, slopes };
}

/** The runs of consecutive lines that a stream touches, and the lines in each. */
function shapeOf(
  { first: { strides, bytes }, axes, halo }: Stream,
  box: Vector,
  lineBytes: number,
): [runs: number, lines: number] {
  let [span, runs, reach] = [bytes, 1, 0];
  for (const axis of axes) {
    const [stride, extent] = [Math.abs(strides[axis]) * bytes, box[axis] + halo[axis]];
    if (runs === 1 && stride <= span + lineBytes) span += stride * (extent - 1);
    // Two iterators in one subscript add up.
    else runs = stride < reach ? runs + extent - 1 : runs * extent;
    reach = runs === 1 ? span : stride * extent;
  }
  return [runs, Math.max(1, span / lineBytes + 0.5)];
}

export class Traffic {
  private readonly profiles: ReadonlyMap<Computation, Profile>;
  private readonly lineBytes: number;

  constructor(profiles: ReadonlyMap<Computation, Profile>, lineBytes: number) {
    this.profiles = profiles;
    this.lineBytes = lineBytes;
  }

  /** Statements that use one array in one box are taken to use the same part of it. The pieces of one statement are not. */
  private total(
    computations: readonly Computation[],
    boxes: Boxes,
    of: (s: Computation, stream: Stream, runs: number, lines: number) => number,
  ): number {
    const most = new Map<Storage, { order: number; sum: number; best: number }>();
    for (const s of computations) {
      for (const stream of (this.profiles.get(s) as Profile).streams) {
        const { storage } = stream.first.reference;
        let entry = most.get(storage);
        if (!entry) most.set(storage, (entry = { order: s.order, sum: 0, best: 0 }));
        const [runs, lines] = shapeOf(stream, (boxes.get(s) as Box).spans, this.lineBytes);
        entry.sum = (entry.order === s.order ? entry.sum : 0) + of(s, stream, runs, lines);
        entry.order = s.order;
        entry.best = Math.max(entry.best, entry.sum);
      }
    }
    let total = 0;
    for (const { best } of most.values()) total += best;
    return total;
  }

  bytes(computations: readonly Computation[], boxes: Boxes, only?: Storage): number {
    return this.total(computations, boxes, (_, { first }, runs, lines) =>
      only && first.reference.storage !== only ? 0 : runs * lines * this.lineBytes,
    );
  }

  /** Over the whole part, if every box finds the cache empty and loads each of its lines once. */
  cycles(computations: readonly Computation[], boxes: Boxes, { lineCost, runCost }: Cache): number {
    return this.total(computations, boxes, (s, { isWritten }, runs, lines) => {
      const times = (this.profiles.get(s) as Profile).count / volumeOf(boxes.get(s) as Box);
      return times * runs * (lines * lineCost * (isWritten ? 1.4 : 1) + runCost);
    });
  }
}
