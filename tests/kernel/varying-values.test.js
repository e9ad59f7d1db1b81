// Variables that hold one array, object or function at one time and another at another.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

function smooth(from, to, steps) {
  for (let step = 0; step < steps; step++) {
    for (let i = 1; i < from.length - 1; i++) to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
    [from, to] = [to, from];
  }
  return from;
}

test('two buffers are swapped, and the last one is returned', () => {
  const buffers = () => [sample(Float32Array, 100), new Float32Array(100)];
  expectWhollyCompiled(smooth, [...buffers(), 20], [...buffers(), 21], [...buffers(), 0]);
  const [a, b] = buffers();
  const compiled = kernel(smooth, { fallback: 'throw' });
  expect([compiled(a, b, 20) === a, compiled(a, b, 21) === b]).toEqual([true, true]);
  expect(String(compiled.explain())).toMatch(/vectorized/);
});

test('swapped buffers may differ in type and length, or be the same', () => {
  const same = sample(Float64Array, 30);
  expectWhollyCompiled(
    smooth,
    [sample(Int16Array, 50), new Float64Array(40), 11],
    [same, same, 11],
    [[...same], new Int8Array(30), 11],
  );
});

test('three rows rotate through a temporary that is used afterwards', () =>
  expectWhollyCompiled(
    function (a, b, c, count) {
      var spare;
      for (var step = 0; step < count; step++) {
        for (var i = 0; i < c.length; i++) c[i] = a[i] + b[i];
        spare = a;
        a = b;
        b = c;
        c = spare;
      }
      return [a, b, c, spare];
    },
    ...[10, 11, 12, 0].map((count) => [sample(Int32Array, 9), sample(Int32Array, 9, 7), new Int32Array(9), count]),
  ));

test('a variable holds the row before, and null at first', () =>
  expectWhollyCompiled(
    (points) => {
      let [last, length] = [null, 0];
      for (const point of points) {
        if (last) length += Math.hypot(point[0] - last[0], point[1] - last[1]);
        length += last !== null && last[0] > 0 ? last[1] : 0;
        last = point;
      }
      return [length, last === points.at(-1)];
    },
    [Array.from({ length: 20 }, (_, at) => [Math.sin(at), at])],
  ));

test('a view moves along its array', () =>
  expectWhollyCompiled(
    (data) => {
      let sum = 0;
      for (let rest = data; rest.length >= 4; rest = rest.subarray(3)) sum = (sum * 31 + rest[0] + rest[3]++) | 0;
      return sum;
    },
    [sample(Uint8Array, 50)],
  ));

test('fields are swapped, and one is given a string', () =>
  expectWhollyCompiled(
    (state, count) => {
      for (let step = 0; step < count; step++) {
        for (let i = 0; i < state.now.length; i++) state.next[i] = state.now[i] * 2 + 1;
        const spare = state.now;
        state.now = state.next;
        state.next = spare;
        if (spare[0] > 100) state.message = 'large';
      }
    },
    ...[9, 10, 2].map((count) => [{ now: Int32Array.of(1, 2, 3), next: new Int32Array(3), message: null }, count]),
  ));

test('a small literal is carried from one iteration to the next', () =>
  expectWhollyCompiled(
    (count) => {
      const square = ({ re, im }) => ({ re: re * re - im * im + 0.1, im: 2 * re * im + 0.2 });
      let total = 0;
      for (let k = 0; k < count; k++) {
        let z = { re: 0, im: k / count };
        for (let i = 0; i < 20; i++) z = square(z);
        total += z.re > 0;
      }
      return total;
    },
    [30],
  ));

function applyEach(a, table, choices) {
  for (let i = 0; i < a.length; i++) a[i] = table[choices[i]](a[i], i);
}

test('a number chooses among the functions of an array or an object', () => {
  const functions = [(x) => -x, (x, i) => x + i, Math.min];
  const rest = [Uint8Array.from({ length: 20 }, (_, at) => (at * at + (at >> 2)) % 3)];
  expectWhollyCompiled(
    applyEach,
    [sample(Float64Array, 20), functions, ...rest],
    [sample(Float64Array, 20), Object.fromEntries(functions.entries()), ...rest],
  );
});

test('a table that changes, or lacks an entry, gives what JavaScript gives', () =>
  expectSameAsJsOnEach(
    applyEach,
    [[(x) => -x, (x) => x + 1], [(x) => -x, (x) => x + 2], [(x) => -x]].flatMap((table) =>
      [Int8Array.of(0, 1, 1), Int8Array.of(0, 2, 1)].map((choices) => [Float64Array.of(1, 2, 3), table, choices]),
    ),
  ));

test('a variable that is still undefined throws as in JavaScript', () =>
  expectSameAsJs(
    (a, b) => {
      let chosen;
      for (let i = 0; i < a.length; i++) {
        if (a[i] > 1) chosen = b;
        a[i]++;
        if (i > 0) a[i] = chosen[i];
      }
    },
    [Int8Array.of(0, 0, 2), Int8Array.of(5, 6, 7)],
  ));
