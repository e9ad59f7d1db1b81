/** A shape laid over a box: how many points each loop covers, and so how often each thing in it runs. */

import { bitOf, innerBit } from './coordinates.ts';
import { maskOfAll, type Bundle, type Point, type Rhythm } from './point.ts';
import type { PlannedLoop, Shape } from './shapes.ts';
import type { Access } from './survey.ts';

/** Inlined reductions of up to so many points become straight-line code. */
const unrolledPoints = 32;

export class Nest {
  readonly point: Point;
  readonly shape: Shape;
  readonly loops: readonly PlannedLoop[];
  readonly extents: readonly number[];
  /** For each loop and once more for the whole: the points of each axis in one of its iterations. */
  readonly covered: number[][];
  /** For the same: how many such iterations there are in all. */
  readonly counts: number[];
  /** The position of the loop over tiles. */
  readonly packLevel: number;

  constructor(point: Point, shape: Shape, loops: readonly PlannedLoop[], extents: readonly number[]) {
    this.point = point;
    this.shape = shape;
    this.loops = loops;
    this.extents = extents;
    let covered = extents.map((extent, axis): number => (axis === shape.vector ? Math.min(shape.lanes, extent) : 1));
    this.covered = [covered];
    this.counts = [];
    for (let level = 0; ; level++) {
      let count = 1;
      for (let axis = 0; axis < extents.length; axis++) count *= Math.ceil(extents[axis] / covered[axis]);
      this.counts.push(count);
      if (level === loops.length) break;
      const { axis, span } = loops[level];
      this.covered.push((covered = covered.slice()));
      covered[axis] = Math.min(span, extents[axis]);
    }
    this.packLevel = loops.findLastIndex(({ axis }) => axis === shape.vector);
  }

  /** Whether the values of this call are copied for each tile. */
  isPacked(via: Access | undefined): via is Access {
    if (!via || !this.shape.packs) return false;
    const mask = maskOfAll(via.coordinates);
    return (mask & bitOf(this.shape.vector)) !== 0 && !(mask & bitOf(this.shape.row));
  }

  /** How often something runs, as it leaves every loop that it does not depend on. For lanes, how often a step does. */
  runsOf({ mask, repeat, via }: Rhythm): number {
    const { loops, counts } = this;
    const isPacked = this.isPacked(via);
    let runs = repeat;
    for (let at = 0; at < loops.length; at++) {
      const { axis, kind } = loops[at];
      // Each unrolled copy has an inlined loop of its own.
      const depends = (mask & bitOf(axis)) !== 0 || repeat > unrolledPoints;
      if (kind === 'unrolled' || (isPacked && at < this.packLevel)) runs *= depends ? counts[at] / counts[at + 1] : 1;
      else if (depends || mask & innerBit) return runs * counts[at];
    }
    return runs;
  }

  /** The share of a bundle that is left when unrolled rows of a stencil have the rest in common. */
  shareOf({ coordinates, count, repeat }: Bundle): number {
    const { jam, row } = this.shape;
    if (jam === 1 || repeat > unrolledPoints) return 1;
    const moving = coordinates.filter(({ mask }) => mask & bitOf(row));
    if (moving.length !== 1 || moving[0].irregular) return 1;
    const rows = Math.min(count * repeat, moving[0].high - moving[0].low + 1);
    return Math.min(1, (rows + Math.max(1, Math.abs(moving[0].slopes[row])) * (jam - 1)) / (rows * jam));
  }
}
