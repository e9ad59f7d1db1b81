// One kernel, called with sizes, signs and types that keep changing.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

function scale(a, gain, n) {
  for (let i = 0; i < n; i++) a[i] = a[i] * gain + i;
}

test('every type of array stays compiled, whatever the sizes and signs', () => {
  const types = [Int8Array, Uint8Array, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array];
  const gains = [0, 1, -3, 0.5, -0, NaN, 2 ** 40, 1e300, -0.1];
  const calls = Array.from({ length: 90 }, (_, k) => [
    sample(types[k % 8], (k * 7) % 70),
    gains[k % 9],
    (k % 13) * 9 - 9,
  ]);
  expectSameAsJsOnEach(scale, calls);
});

test.for([
  [false, true],
  [0, 1],
])('a flag that is %s keeps an absent array out of compiled code', ([off, on]) => {
  function masked(a, mask, useMask) {
    for (let i = 0; i < a.length; i++) a[i] += useMask ? mask[i] : 1;
  }
  const calls = [3, 9, 20, 50, 300, 5000].flatMap((n) => [
    [sample(Int16Array, n), sample(Int8Array, n), on],
    [sample(Int16Array, n), null, off],
  ]);
  expectSameAsJsOnEach(masked, calls);
});

test('calls with wrong types do not use up the versions', () => {
  const compiled = kernel(scale, { fallback: 'throw' });
  for (let n = 1; n < 50; n++) expect(() => compiled(new Float32Array(n), `${n}`, n)).toThrow('a string');
  const [expected, actual] = [sample(Float32Array, 9), sample(Float32Array, 9)];
  scale(expected, 2, 9);
  compiled(actual, 2, 9);
  expect(actual).toEqual(expected);
});

test('a function of Math compiles after some other function was refused', () => {
  const map = kernel(
    (a, f) => {
      for (let i = 0; i < a.length; i++) a[i] = f(a[i]);
    },
    { fallback: 'throw' },
  );
  const a = Float64Array.of(4, 9);
  expect(() => map(a, parseFloat)).toThrow('`f`');
  map(a, Math.sqrt);
  expect([...a]).toEqual([2, 3]);
  expect(() => map(a, parseFloat)).toThrow('`f`');
});
