// `Array.from` and its typed twins, as loops.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const sources = [[sample(Float32Array, 70)], [Array.from(sample(Int16Array, 33))], [new Uint8Array(0)]];

test.for([
  (a) => Int32Array.from(a, (value) => value + 0.5),
  (a) => Uint8ClampedArray.from(a, (value, at) => value * at),
  (a) => Array.from(a, (value) => value > 0),
  (a) => Float64Array.from(a, Math.abs),
  (a) => Float64Array.from({ length: a.length }, (missing, at) => (missing ?? 2) * a[at]),
  (a) => Float32Array.from({ length: 5 }, (_, at) => a.length / at),
])('%s', (fn) => expectWhollyCompiled(fn, ...sources));

test('rows, and a copy inside a loop', () => {
  function sums(rows) {
    let total = 0;
    for (let i = 0; i < 3; i++) total += Int8Array.from(Array.from(rows, (row) => row[i]))[1];
    return total;
  }
  expectWhollyCompiled(sums, [[sample(Float64Array, 3), sample(Float64Array, 3, 900)]]);
});

test('holes become undefined', () => {
  const fill = (a) => Array.from(a, (value) => value);
  expect(kernel(fill, { fallback: 'throw' })(Object.assign([1, 2], { 4: 3 }))).toStrictEqual([
    1,
    2,
    undefined,
    undefined,
    3,
  ]);
});

test.for([
  (a) => Int32Array.from(a, (value, at) => (a[(at + 1) % a.length] = value + 1)),
  (a) => Array.from(a, (value) => (a.length < 40 && a.push?.(value), value)),
  (a) => Array.from({ length: a.length / -2 }, (_, at) => at),
  (a) => Array.from({ length: a.length + 0.5 }, (_, at) => at),
  (a) => Array.from(a, 3),
])('what is left to JavaScript: %s', (fn) => {
  const long = [[sample(Float32Array, 1e6)], [Array.from(sample(Int16Array, 33))]];
  for (const args of long) expectSameAsJs(fn, args, { fallback: 'silent' });
});
