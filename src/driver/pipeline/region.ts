/** Boxes of coordinates, and where the elements of one lie in an array. */

/** In each dimension, the coordinates from `min` up to but not including `min + extent`. */
export interface Region {
  readonly mins: readonly number[];
  readonly extents: readonly number[];
}

/** An element lies at `offset + Σ (coordinate - min) * stride`. */
export interface Layout extends Region {
  readonly strides: readonly number[];
  readonly offset: number;
}

export const areSame = (a: readonly unknown[], b: readonly unknown[]): boolean =>
  a.length === b.length && a.every((value, at) => Object.is(value, b[at]));

export const isEmpty = ({ extents }: Region): boolean => extents.includes(0);

export const sizeOf = ({ extents }: Region): number => extents.reduce((size, extent) => size * extent, 1);

export const emptyRegion = (rank: number): Region => ({
  mins: Array.from({ length: rank }, () => 0),
  extents: Array.from({ length: rank }, () => 0),
});

export const covers = (outer: Region, inner: Region): boolean =>
  isEmpty(inner) ||
  inner.mins.every((min, at) => min >= outer.mins[at] && min + inner.extents[at] <= outer.mins[at] + outer.extents[at]);

export function hull(a: Region, b: Region): Region {
  const mins = a.mins.map((min, at) => Math.min(min, b.mins[at]));
  const ends = a.mins.map((min, at) => Math.max(min + a.extents[at], b.mins[at] + b.extents[at]));
  return { mins, extents: ends.map((end, at) => end - mins[at]) };
}

export const describeRegion = ({ mins, extents }: Region): string =>
  `mins [${mins.join(', ')}] and extents [${extents.join(', ')}]`;

/** Without gaps, and with the first dimension innermost. */
export function denseLayout({ mins, extents }: Region): Layout {
  let next = 1;
  const strides = extents.map((extent) => {
    const stride = next;
    next *= Math.max(1, extent);
    return stride;
  });
  return { mins, extents, strides, offset: 0 };
}

export const indexOf = ({ mins, strides, offset }: Layout, coordinates: readonly number[]): number =>
  coordinates.reduce((index, coordinate, at) => index + (coordinate - mins[at]) * strides[at], offset);

/** The half-open range of the array in which the elements of a region lie. */
export function spanOf(layout: Layout, region: Region = layout): { start: number; end: number } {
  if (isEmpty(region)) return { start: 0, end: 0 };
  let start = indexOf(layout, region.mins);
  let last = start;
  layout.strides.forEach((stride, at) => {
    if (stride < 0) start += stride * (region.extents[at] - 1);
    else last += stride * (region.extents[at] - 1);
  });
  return { start, end: last + 1 };
}

/** The index of each element, with the first dimension changing fastest. */
export function forEachIndex({ extents, strides, offset }: Layout, visit: (index: number) => void): void {
  const walk = (dimension: number, first: number): void => {
    if (dimension < 0) return visit(first);
    for (let at = 0; at < extents[dimension]; at++) walk(dimension - 1, first + at * strides[dimension]);
  };
  walk(extents.length - 1, offset);
}

/** Whether two coordinates share an element. */
export function overlapsItself(layout: Layout): boolean {
  if (isEmpty(layout)) return false;
  const steps = layout.strides.map((stride, at) => [Math.abs(stride), layout.extents[at]]);
  let reach = 0;
  const isNested = steps
    .toSorted(([a], [b]) => a - b)
    .every(([stride, extent]) => {
      const clears = extent === 1 || stride > reach;
      reach += stride * (extent - 1);
      return clears;
    });
  if (isNested) return false;
  const { end } = spanOf(layout);
  if (sizeOf(layout) > end) return true;
  const seen = new Uint8Array(end);
  forEachIndex(layout, (index) => (seen[index] = 1));
  return seen.reduce((count, mark) => count + mark, 0) < sizeOf(layout);
}
