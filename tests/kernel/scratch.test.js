// A typed array that a function makes for itself lies in the heap, unless anything could tell.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { analyze } from '../../src/js/regions.ts';
import { scratchArraysIn } from '../../src/js/scratch-arrays.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

const withUse = (use) =>
  evaluate(`(function (a, key) {
    const t = new Float32Array(a.length);
    for (let i = 0; i < a.length; i++) t[i] += a[i];
    ${use}
  })`);

test.for([
  ['t.fill(1, 2); let at = 0; at += key; return t[at] + t[key + 1] + t.length;', 1],
  ['return t;', 0],
  ['return t[key];', 0],
  ["let at = 0; at = 'buffer'; return t[at];", 0],
  ['for (const at of key) a.x = t[at];', 0],
  ['return t.fill(0);', 0],
  ['return t.subarray(1);', 0],
  ['a.set(t);', 0],
  ['return () => t[0];', 0],
])('%s', ([use, count]) => {
  expect(scratchArraysIn(analyze(withUse(use), {}))).toHaveLength(count);
});

test('it starts as zeros at each call, whatever its length', () => {
  const fn = withUse("a.label = 'between'; for (let i = 1; i < a.length; i++) a[i] = t[i - 1] - t[i];");
  expectSameAsJsOnEach(
    fn,
    [5000, 5000, 9000, 4500, 3].map((length) => [sample(Float32Array, length)]),
  );
});

test('a call from inside the kernel gets another', () => {
  function outer(a, again) {
    const t = new Float64Array(a.length);
    for (let i = 0; i < a.length; i++) t[i] = a[i] + 1;
    again?.();
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += t[i];
    return sum;
  }
  const compiled = kernel(outer, { fallback: 'throw' });
  const [a, b] = [1, 5].map((x) => new Float64Array(4096).fill(x));
  const sums = [0, 1].map(() => compiled(a, () => compiled(b)));
  expect(sums).toEqual([8192, 8192]);
});
