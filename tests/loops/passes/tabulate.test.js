// Tables for functions of small integers, compared with plain JavaScript.

import { expect, test } from 'vitest';
import { evaluate } from '../../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../../same-as-js.js';

test.for([
  ['a difference of bytes', Uint8Array, 'Math.exp(-((a[i] - a[0]) ** 2) / 800) * 99', true],
  ['a signed sum', Int8Array, 'Math.cbrt(a[i] + a[i >> 1] - 3) * 9', true],
  ['a 16-bit sample', Int16Array, 'Math.log(1 + Math.abs(a[i] / 128)) * 20', true],
  ['the low bits of a word', Int32Array, 'Math.sin((a[i] & 4095) / 7) * 99', true],
  ['a word', Int32Array, 'Math.sin(a[i]) * 99', false],
])('a function of %s', ([, Type, formula, isTabulated]) => {
  const map = evaluate(`function (a, out) { for (let i = 0; i < a.length; i++) out[i] = ${String(formula)}; }`);
  const calls = [300_000, 50].map((length) => [sample(Type, length, 40_000), new Int8Array(length)]);
  const { remarks } = expectSameAsJsOnEach(map, calls).explain();
  expect(remarks.some(({ kind }) => kind === 'tabulated')).toBe(isTabulated);
});
