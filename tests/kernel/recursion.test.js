// Functions that call themselves.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

test('a quicksort', () =>
  expectWhollyCompiled(
    function sort(a, low, high) {
      if (low >= high) return;
      let split = low;
      for (let i = low; i < high; i++) if (a[i] < a[high]) [a[i], a[split++]] = [a[split], a[i]];
      [a[split], a[high]] = [a[high], a[split]];
      sort(a, low, split - 1);
      sort(a, split + 1, high);
    },
    [sample(Float64Array, 100), 0, 99],
  ));

test('a merge sort whose buffers change places on each level', () =>
  expectWhollyCompiled(
    function sort(from, to, start, end) {
      const middle = (start + end) >> 1;
      if (middle === start) return to;
      sort(to, from, start, middle);
      sort(to, from, middle, end);
      for (let i = start, left = start, right = middle; i < end; i++)
        to[i] = right >= end || (left < middle && from[left] <= from[right]) ? from[left++] : from[right++];
      return to;
    },
    [sample(Int16Array, 50), sample(Int16Array, 50), 0, 50],
  ));

test('results of calls meet in an expression', () =>
  expectWhollyCompiled(
    function sum(a, start, count) {
      var half;
      if (count > 1) half = count >> 1;
      return half === undefined ? a[start] : start / 3 + sum(a, start, half) - sum(a, start + half, count - half);
    },
    [sample(Float32Array, 40), 0, 40],
  ));

test('each call keeps the arrays that it made', () =>
  expectWhollyCompiled(
    function transform(a) {
      if (a.length < 2) return a;
      const [even, odd] = [new Float64Array(a.length >> 1), new Float64Array(a.length >> 1)];
      for (let i = 0; i < even.length; i++) [even[i], odd[i]] = [a[2 * i], a[2 * i + 1]];
      transform(even);
      transform(odd);
      for (let i = 0; i < even.length; i++) [a[i], a[i + even.length]] = [even[i] + odd[i], even[i] - odd[i]];
      return a;
    },
    [sample(Float64Array, 32)],
  ));

test('a local function fills an area, and counts in a shared variable', () =>
  expectWhollyCompiled(
    (cells) => {
      let count = 0;
      const spread = (at) => {
        if (!(cells[at] > 0)) return;
        cells[at] = -++count;
        spread(at + 1);
        spread(at - 7);
      };
      for (let at = 0; at < cells.length; at++) spread(at);
      return count;
    },
    [sample(Int16Array, 70)],
  ));

function branch(a, depth) {
  let total = a[depth]++;
  for (let i = 0; i < depth; i++) if (a[i] > -99) total += branch(a, i) * depth;
  return total;
}

test('a call inside a loop is inlined a few levels deep, and past those gives what JavaScript gives', () => {
  expectWhollyCompiled(branch, [Int32Array.of(1, 2, 3), 1]);
  expectSameAsJs(branch, [Int32Array.of(1, 2, 3, 4, 5, 6), 5]);
});

test('a recursion that is too deep gives what JavaScript gives', () => {
  const count = kernel(
    function down(a, left) {
      a[0]++;
      return left === 0 ? 0 : 1 + down(a, left - 1);
    },
    { fallback: 'throw' },
  );
  const a = new Int32Array(1);
  expect([count(a, 2000), a[0]]).toEqual([2000, 2001]);
  expect(() => count(a, -20)).toThrow(RangeError);
});

test('a recursive helper whose name has been given to another is not taken for itself', () => {
  function depth(n) {
    return n > 0 ? depth(n - 1) + 1 : 0;
  }
  const fill = (a, given) => {
    for (let i = 0; i < a.length; i++) a[i] = given(i);
  };
  expectSameAsJs(fill, [new Int32Array(20), depth], { captures: { depth } });
  expect(kernel(fill, { captures: { depth: () => 7 } }).explain(new Int32Array(20), depth).remarks).toContainEqual(
    expect.objectContaining({ message: expect.stringContaining('may no longer be') }),
  );
});
