// `image` as a view of a typed array.

import { expect, test } from 'vitest';
import { image } from '../../../src/entries/pipeline.ts';

const counting = (length) => Int32Array.from({ length }, (_, at) => at);

test('the first dimension is innermost and starts at 0', () => {
  const data = counting(24);
  const view = image(data, [4, 3, 2]);
  expect(view).toMatchObject({ extents: [4, 3, 2], mins: [0, 0, 0], strides: [1, 4, 12] });
  expect(view.data).toBe(data);
  expect([view.get(1, 2, 1), view.at(3, 0, 0)]).toEqual([21, 3]);
  view.set(1, 1, 0, -7);
  expect(data[5]).toBe(-7);
});

test('strides may interleave, repeat and run backwards', () => {
  expect(image(counting(6), [3, 2], { strides: [2, 1] }).toArray()).toEqual([0, 2, 4, 1, 3, 5]);
  expect(image(counting(3), [3, 2], { strides: [1, 0] }).toArray()).toEqual([0, 1, 2, 0, 1, 2]);
  expect(image(counting(6), [3, 2], { strides: [1, -3] }).toArray()).toEqual([3, 4, 5, 0, 1, 2]);
});

test('a crop keeps coordinates and shares elements', () => {
  const whole = image(counting(12), [4, 3], { mins: [-1, 10], strides: [-1, 4] });
  const part = whole.crop([0, 11], [2, 2]);
  expect(part.toArray()).toEqual([6, 5, 10, 9]);
  part.set(1, 12, -1);
  expect([whole.get(1, 12), part.withMins([0, 0]).get(1, 1)]).toEqual([-1, -1]);
});

test('an image may have no dimensions, or no elements', () => {
  expect(image(Float64Array.of(2.5), []).get()).toBe(2.5);
  expect(image(new Uint8Array(0), [5, 0]).toArray()).toEqual([]);
});

test('later changes to the lists that it was given do not reach it', () => {
  const extents = [2, 2];
  const view = image(counting(4), extents);
  extents[0] = 100;
  expect(view.extents).toEqual([2, 2]);
});

test.each([
  [() => image([1, 2], [2]), /must be a typed array/],
  [() => image(counting(5), [3, 2]), /need 6 elements, and the array has 5/],
  [() => image(counting(5), 5), /extents must be an array/],
  [() => image(counting(5), [-1]), /extents\[0\] must be an integer from 0/],
  [() => image(counting(5), [2], { strides: [1.5] }), /strides\[0\] must be an integer/],
  [() => image(counting(5), [2], { mins: [0, 0] }), /1 extents but 2 mins/],
  [() => image(counting(5), [2], { mins: [2 ** 31 - 1] }), /past the largest i32/],
  [() => image(counting(5), [2], { stride: [1] }), /no option 'stride'/],
  [() => image(counting(5), [5]).crop([3], [3]), /has no part with mins \[3\]/],
  [() => image(counting(5), [5]).get(5), /has no element \(5\)/],
  [() => image(counting(5), [5]).set(0, 0, 1), /has no element \(0, 0\)/],
])('a mistake is named: %#', (mistake, message) => expect(mistake).toThrow(message));
