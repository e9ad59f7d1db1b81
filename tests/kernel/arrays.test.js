// Views of every kind, indexes out of range, and the calls that may fall back.

import { describe, expect, test } from 'vitest';
import { alloc, kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

function addOne(src, dst, n) {
  for (let i = 0; i < n; i++) dst[i] = src[i] + 1;
}

describe('calls that run compiled', () => {
  test.for([0, 1, 3, 7])('a Buffer that starts at byte %i', (offset) => {
    const buffer = () => Buffer.from(sample(Uint8Array, 100).buffer, offset, 90);
    expectSameAsJs(addOne, [buffer(), buffer(), 90]);
  });

  test('empty arrays', () => expectSameAsJs(addOne, [new Float32Array(0), new Float32Array(0), 0]));

  test('neighbouring views of one buffer', () => {
    const whole = sample(Int16Array, 100);
    expectSameAsJs(addOne, [whole.subarray(0, 37), whole.subarray(37, 74), 37]);
  });

  test('views of a SharedArrayBuffer', () => {
    const dst = new Int32Array(new SharedArrayBuffer(12));
    kernel(addOne, { fallback: 'throw' })(Int32Array.of(1, 2, 3), dst, 3);
    expect([...dst]).toEqual([2, 3, 4]);
  });

  test('one kernel on several element types', () => {
    const calls = [Uint8Array, Float32Array, Int32Array, Uint8ClampedArray, Uint8Array].map((Type) => [
      sample(Type, 50),
      new Type(50),
      50,
    ]);
    expectSameAsJsOnEach(addOne, calls);
  });

  test('elements that are not written keep their values', () => {
    function sparse(a) {
      for (let i = 5; i < a.length - 9; i += 3) if (i % 2) a[i] = 1;
    }
    expectSameAsJs(sparse, [sample(Uint8Array, 200)]);
  });
});

describe('an index that depends on data', () => {
  const indexes = [0, 7, 8, -1, -0, 1.5, NaN, Infinity, 2 ** 31, 2 ** 32, 2 ** 32 + 1, -(2 ** 32), 3];
  const programs = {
    'reads undefined, which is NaN in arithmetic'(at, table, out) {
      for (let i = 0; i < at.length; i++) out[i] = table[at[i]] + 1;
    },
    'reads undefined, which is 0 in bitwise operations'(at, table, out) {
      for (let i = 0; i < at.length; i++) out[i] = table[at[i]] | 4;
    },
    'reads undefined, which equals itself'(at, table, out) {
      for (let i = 0; i < at.length; i++) out[i] = (table[at[i]] === table[at[i]]) + 2 * (table[at[i]] === undefined);
    },
    'reads undefined, which ?? replaces'(at, table, out) {
      for (let i = 0; i < at.length; i++) out[i] = table[at[i]] ?? -1;
    },
    'reads undefined, which can be returned'(at, table) {
      let last = 0;
      for (let i = 0; i < 3; i++) last = table[at[i]];
      return last;
    },
    'drops a write'(at, table) {
      for (let i = 0; i < at.length; i++) table[at[i]] = i;
    },
    'drops an increment'(at, table) {
      for (let i = 0; i < at.length; i++) table[at[i]]++;
    },
  };

  test.for(Object.entries(programs))('%s', ([, fn]) => {
    // The table is a view, so that a stray write would land in `around`.
    const around = sample(Int32Array, 24);
    const callWith = (Type) => [Type.from(indexes), around.subarray(8, 16), new Float64Array(indexes.length), around];
    expectSameAsJsOnEach(fn, [Float64Array, Int32Array, Uint32Array, Uint8Array].map(callWith));
  });
});

describe('calls that may fall back', () => {
  const size = 200_000;
  const whole = sample(Int32Array, size + 8);
  const fresh = () => new Float64Array(size);
  const calls = {
    'the same array twice': [whole, whole, size],
    'a destination just after the source': [whole, whole.subarray(1), size],
    'a destination just before the source': [whole.subarray(3), whole, size],
    'overlapping views of different types': [new Uint8Array(whole.buffer), whole, size],
    'a short source': [whole.subarray(0, size - 5), fresh(), size],
    'a short destination': [whole, fresh().subarray(5), size],
    'a count that is not an integer': [whole, fresh(), size - 0.5],
    'a count that is NaN': [whole, fresh(), NaN],
    'a count that is a string': [whole, fresh(), '12'],
    'a missing count': [whole, fresh()],
    'plain arrays': [[1, 2.5, '3', null], [], 5],
    'an array of BigInts': [new BigInt64Array(3), fresh(), 3],
    'null for an array': [null, fresh(), 3],
  };

  test.for(Object.entries(calls))('%s', ([, args]) => {
    expectSameAsJsOnEach(addOne, [args, [whole, fresh(), size], args], { fallback: 'silent' });
  });

  test.for(Object.entries(calls).slice(0, 10))("%s: 'throw' gives the same or has no effect", ([, args]) => {
    const [expected, actual] = [structuredClone(args), structuredClone(args)];
    try {
      kernel(addOne, { fallback: 'throw' })(...actual);
      addOne(...expected);
    } catch (error) {
      expect(error).not.toBeInstanceOf(WebAssembly.RuntimeError);
    }
    expect(Buffer.from(actual[1].buffer).equals(Buffer.from(expected[1].buffer))).toBe(true);
  });

  test('a detached array is empty', () => {
    const src = new Float32Array(8);
    structuredClone(src.buffer, { transfer: [src.buffer] });
    const dst = new Float32Array(2);
    kernel(addOne, { fallback: 'silent' })(src, dst, 2);
    expect([...dst]).toEqual([NaN, NaN]);
  });
});

test('a kernel that reads .buffer of an alloc array works on a copy or throws', () => {
  function invert(pixels) {
    const words = new Uint32Array(pixels.buffer);
    for (let i = 0; i < words.length; i++) words[i] = ~words[i];
  }
  const [neighbour, pixels] = [alloc(Uint8Array, 64).fill(7), alloc(Uint8Array, 64).fill(1)];
  let expected = 254;
  try {
    kernel(invert, { fallback: 'silent' })(pixels);
  } catch {
    expected = 1;
  }
  expect([...pixels]).toEqual(Array(64).fill(expected));
  expect([...neighbour]).toEqual(Array(64).fill(7));
});
