// Views of different types on one buffer, of which at least one is written.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const memory = () => sample(Uint8Array, 96).map((byte) => byte & 0x6f).buffer;

function mix(a, b, n) {
  let sum = 0;
  for (let i = 0; i < n; i++) {
    a[i] = b[i + 1] / 2 + i;
    sum += b[i];
    b[i] -= 3;
  }
  return sum;
}

function run(fn, args) {
  return [fn(...args), args.map((it) => (it.buffer ? [...new Uint8Array(it.buffer)] : it))];
}

test.for([
  [Uint8ClampedArray, Uint32Array],
  [Float32Array, Int32Array],
  [Int16Array, Float64Array],
])('each sees what the other wrote, wherever it starts', ([First, Second]) => {
  const compiled = kernel(mix, { fallback: 'throw' });
  for (const [first, second] of [
    [0, 0],
    [8, 24],
    [16, 8],
    [0, undefined],
    [0, 0],
  ]) {
    const make = (buffer = memory()) => [
      new First(buffer, first),
      new Second(second === undefined ? memory() : buffer, second),
      8,
    ];
    expect(run(compiled, make())).toEqual(run(mix, make()));
  }
});

test('the bits of a float, and a DataView beside the bytes', () => {
  function pack(a, float, word, view, bytes) {
    for (let i = 0; i < a.length; i++) {
      float[0] = a[i];
      view.setUint16(2 * i, word[0] >>> 16);
      bytes.subarray(2 * i)[1] ^= bytes[i];
    }
  }
  const [float, bytes] = [new Float32Array(1), new Uint8Array(40)];
  expectWhollyCompiled(pack, [
    sample(Float64Array, 20),
    float,
    new Int32Array(float.buffer),
    new DataView(bytes.buffer),
    bytes,
  ]);
});

test('a NaN keeps the bits that JavaScript gives it', () => {
  function bits(a, float, word) {
    for (let i = 0; i < a.length; i++) ((float[0] = a[i]), (a[i] = word[0]));
  }
  const make = (float = new Float32Array(1)) => [Float64Array.of(1, NaN, -2), float, new Int32Array(float.buffer)];
  expect(run(kernel(bits, { fallback: 'throw' }), make())).toEqual(run(bits, make()));
});
