/**
 * An index as the search sees it: a line through the loops of a stage, with some thickness. That is close enough to
 * weigh schedules by, and thousands of times cheaper than bounds inference, which has the last word.
 */

/** A set of a stage's axes, with a bit for each. */
export type Mask = number;

/** Stands in a mask for the loops of every reduction that is inlined. */
export const innerBit: Mask = 1 << 30;
/** Axes from this one on share a bit. */
const lastAxis = 29;

export const bitOf = (axis: number): Mask => (axis < 0 ? 0 : 1 << Math.min(axis, lastAxis));

export interface Coordinate {
  /** By axis. */
  readonly slopes: readonly number[];
  /** Where it may lie when every axis is 0. */
  readonly low: number;
  readonly high: number;
  /** The axes that it depends on, and those along which it does not move by a fixed step. */
  readonly mask: Mask;
  readonly irregular: Mask;
  /** It does move by a fixed step over so many points, as `x / 2` does over 2. Infinite if there is no such count. */
  readonly period: number;
}

/** For each axis or dimension, its first and last point. */
export interface Span {
  readonly lows: number[];
  readonly highs: number[];
}

export const extentsOf = ({ lows, highs }: Span): number[] => lows.map((low, at) => Math.ceil(highs[at] - low) + 1);

export function product(numbers: readonly number[]): number {
  let all = 1;
  for (let at = 0; at < numbers.length; at++) all *= numbers[at];
  return all;
}

/** A number that looks random. */
export function scrambled(a: number, b: number): number {
  const mixed = Math.imul(Math.imul(a ^ (a >>> 15), 0x2c1b3c6d) + b, 0x297a2d39);
  return Math.imul(mixed ^ (mixed >>> 14), 0x5bd1e995) >>> 2;
}

export const hashOf = (text: string): number =>
  Array.from(text).reduce((all, it) => scrambled(all, it.charCodeAt(0)), 1);

export const axisCoordinates = (count: number): Coordinate[] =>
  Array.from({ length: count }, (_, axis) => ({
    slopes: Array.from({ length: count }, (_, at) => Number(at === axis)),
    low: 0,
    high: 0,
    mask: bitOf(axis),
    irregular: 0,
    period: 1,
  }));

/** The axes that a mask of a callee's axes comes to, when those have the values `bound`. */
export function maskThrough(mask: Mask, bound: readonly Coordinate[]): Mask {
  let result = 0;
  for (let at = 0; at < bound.length; at++) if (mask & bitOf(at)) result |= bound[at].mask;
  return result;
}

/** A coordinate over a callee's axes, as one over `count` axes of its caller. */
export function composed(own: Coordinate, bound: readonly Coordinate[], count: number): Coordinate {
  const slopes = Array<number>(count).fill(0);
  let { low, high } = own;
  let [irregular, period] = [0, 1];
  for (let at = 0; at < bound.length; at++) {
    if (!(own.mask & bitOf(at))) continue;
    const [slope, it] = [own.slopes[at], bound[at]];
    for (let axis = 0; axis < count; axis++) slopes[axis] += slope * it.slopes[axis];
    low += slope * (slope > 0 ? it.low : it.high);
    high += slope * (slope > 0 ? it.high : it.low);
    irregular |= own.irregular & bitOf(at) ? it.mask : it.irregular;
    period = Math.max(period, own.period * it.period);
  }
  return { slopes, low, high, mask: maskThrough(own.mask, bound), irregular, period };
}

/** Widens `into` to hold the coordinates at every point of `axes`. */
export function reach(coordinates: readonly Coordinate[], axes: Span, into: Span): void {
  for (let dimension = 0; dimension < coordinates.length; dimension++) {
    const { slopes } = coordinates[dimension];
    let { low, high } = coordinates[dimension];
    for (let at = 0; at < slopes.length; at++) {
      const slope = slopes[at];
      if (slope === 0) continue;
      low += slope * (slope > 0 ? axes.lows[at] : axes.highs[at]);
      high += slope * (slope > 0 ? axes.highs[at] : axes.lows[at]);
    }
    if (!(into.lows[dimension] <= low)) into.lows[dimension] = low;
    if (!(into.highs[dimension] >= high)) into.highs[dimension] = high;
  }
}
