// Images for the driver's tests, and what plain JavaScript says that a result should hold.

import { expect } from 'vitest';
import { image } from '../../../src/entries/pipeline.ts';

/** Every coordinate of a region, with the first dimension changing fastest. */
export const pointsOf = ({ mins, extents }) =>
  extents.reduce(
    (points, extent, at) =>
      Array.from({ length: extent }, (_, step) => points.map((point) => [...point, mins[at] + step])).flat(),
    [[]],
  );

/** An image that holds `valueAt` of each coordinate, and 99 in its gaps. */
export function imageOf(Type, extents, valueAt, options = {}) {
  const { strides } = options;
  const length = strides
    ? strides.reduce((sum, stride, at) => sum + Math.abs(stride) * (extents[at] - 1), 1)
    : extents.reduce((product, extent) => product * extent, 1);
  const result = image(new Type(length).fill(99), extents, options);
  for (const point of pointsOf(result)) result.set(...point, valueAt(...point));
  return result;
}

export function expectValues(result, valueAt) {
  const points = pointsOf(result);
  expect(points.map((point) => result.get(...point))).toEqual(points.map((point) => valueAt(...point)));
}
