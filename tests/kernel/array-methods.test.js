// The methods of arrays that are loops and views.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Int16Array, 12);
const positions = Float64Array.of(
  0,
  1,
  5,
  12,
  13,
  -1,
  -12,
  -13,
  2.5,
  -0.5,
  -2.5,
  NaN,
  Infinity,
  -Infinity,
  2 ** 32 + 1,
);

test.for([
  'a.fill(i + j, p[i], p[j])',
  'a.fill(j, p[i])',
  'a[i] = j, a.copyWithin(p[i], p[j])',
  'a[i] = j, a.copyWithin(3, p[i], p[j])',
  'sum += a.subarray(p[i], p[j]).length + a.subarray(p[i]).subarray(1, p[j]).fill(j).length',
  'a.subarray(i % 4).set(p.subarray(i, i + 3), j % 5)',
])('%s, with every kind of position', (call) => {
  const source = `function (a, p) {
    let sum = 0;
    for (let i = 0; i < p.length; i++) for (let j = 0; j < p.length; j++) {
      ${call};
      for (let k = 0; k < a.length; k++) sum = (sum * 31 + a[k]) | 0;
    }
    return sum;
  }`;
  expect(String(expectSameAsJs(evaluate(source), [data, positions]).explain())).not.toContain('declined');
});

test('`set` throws where the built-in does', () => {
  function place(a, b, at) {
    for (let i = 0; i < 2; i++) a.set(b, at + i);
  }
  expectSameAsJsOnEach(
    place,
    [0, 9, 10, -1, -0.5, NaN, Infinity].map((at) => [data, Float32Array.of(1.5, 7e4, -3), at]),
  );
});

test('`forEach` and `reduce` are loops of their own', () => {
  function spread(a, out) {
    let most = 0;
    a.forEach((x, i) => {
      if (x > most) most = x;
      out[i] = most;
    });
    return out.reduce((sum, x) => sum + x / most);
  }
  const calls = [
    [data, new Float32Array(12)],
    [[...data], [...data]],
    [data, new Int8Array(0)],
  ];
  expectSameAsJsOnEach(spread, calls);
  expectSameAsJsOnEach((a) => a.reduce((sum, x, i) => sum + x * i, 0.5), [[data], [new Int8Array(0)]]);
  expectSameAsJs((a, { seed }) => a.reduce((sum, x) => sum ^ x, seed), [data, { seed: 3 }]);
});

test('`forEach` skips holes, and a method that is overridden is the one that runs', () => {
  const count = (a) => a.reduce((n) => n + 1, 0);
  const compiled = kernel(count, { fallback: 'throw' });
  expect(compiled([1, 2, 3])).toBe(3);
  expect(compiled(Object.assign([], { 0: 1, 5: 2 }))).toBe(2);
  expect(compiled(data)).toBe(12);
  expect(compiled(Object.assign(data.slice(), { reduce: () => -1 }))).toBe(-1);
});

test('`map` gives a new array of the same type at each call', () => {
  const squares = (a) => a.map((x, i) => x * x + i).map((x) => Math.sqrt(x));
  const compiled = expectSameAsJsOnEach(squares, [
    [data],
    [positions],
    [new Uint8ClampedArray(data)],
    [new Int8Array(0)],
  ]);
  expect(compiled(data)).not.toBe(compiled(data));
  expect(String(compiled.explain())).not.toContain('declined');
  expectSameAsJsOnEach(squares, [[Buffer.from([1, 2])], [[1, 2]]], { fallback: 'silent' });
});
