/** `alloc` makes real typed arrays in the heap, and the collector reclaims them. */
import { expect, test } from 'vitest';
import { alloc, isHeapArray } from '../../src/runtime/alloc.ts';
import { prelude, runNode } from './calls.ts';

const types = [
  Int8Array,
  Uint8ClampedArray,
  Uint16Array,
  Int32Array,
  Float32Array,
  Float64Array,
  BigInt64Array,
  Buffer,
];

test.each(types)('an array is a zero-filled, aligned instance of %o', (Type) => {
  const array = alloc<ArrayBufferView & ArrayLike<number | bigint>>(Type, 5);
  expect(array).toBeInstanceOf(Type);
  expect(Array.from(array, Number)).toEqual([0, 0, 0, 0, 0]);
  expect(array.byteOffset % 64).toBe(0);
  expect(isHeapArray(array)).toBe(true);
});

test('values come from arrays, typed arrays, iterables and array-likes, converted as a store would', () => {
  for (const values of [[1, 300], Float64Array.of(1.2, 1e9), new Set([1, 256]), { length: 2, 0: 1, 1: 255 }]) {
    expect([...alloc(Uint8ClampedArray, values)]).toEqual([1, 255]);
  }
  expect(alloc(Buffer, [104, 105]).toString()).toBe('hi');
  expect(alloc(Float32Array, []).length).toBe(0);
});

test('views of a heap array are heap arrays, and copies are not', () => {
  const array = alloc(Uint8Array, 8);
  expect([array.subarray(2), new Uint32Array(array.buffer, array.byteOffset, 2)].every(isHeapArray)).toBe(true);
  expect([array.slice(), new Uint8Array(1 << 20).subarray(1 << 19), [1], null].some(isHeapArray)).toBe(false);
});

test('arrays stay valid when the heap grows', () => {
  const early = alloc(Int32Array, [1, 2, 3]);
  alloc(Uint8Array, 64 << 20);
  expect([...early]).toEqual([1, 2, 3]);
});

test('large arrays of one size start at different offsets within a page', () => {
  const offsets = Array.from({ length: 8 }, () => alloc(Float32Array, 1 << 16).byteOffset % 4096);
  expect(new Set(offsets).size).toBe(8);
});

test('bad arguments are named', () => {
  const untyped = alloc as (type: unknown, length: unknown) => unknown;
  for (const type of [Array, DataView, 'f32', undefined]) expect(() => untyped(type, 1)).toThrow(/typed array class/);
  for (const values of ['4', null, undefined, {}, 4n, new ArrayBuffer(4)]) {
    expect(() => untyped(Uint8Array, values)).toThrow(TypeError);
  }
  for (const length of [-1, 1.5, NaN, Infinity, 2 ** 52]) expect(() => alloc(Float64Array, length)).toThrow(RangeError);
});

test('a subarray keeps its block after the parent is collected, and reused blocks are zero', () => {
  const script = `${prelude()}
    const part = alloc(Uint8Array, 1 << 20).fill(7).subarray(100, 103);
    const offsets = new Set();
    for (let round = 0; round < 100; round++) {
      globalThis.gc();
      await new Promise(setImmediate);
      const array = alloc(Uint8Array, 1 << 20);
      if (array.includes(9)) throw new Error('not zero');
      offsets.add(array.fill(9).byteOffset >> 20);
    }
    console.log(part.join(), offsets.size < 50);`;
  expect(runNode(script, ['--expose-gc']).stdout).toBe('7,7,7 true');
}, 120_000);

test('the heap stays small over many rounds of a large array, without forced collections', () => {
  const script = `${prelude()}
    let heapBytes;
    for (let round = 0; round < 1000; round++) {
      heapBytes = alloc(Float64Array, 1 << 20).buffer.byteLength;
      await new Promise(setImmediate);
    }
    console.log(heapBytes);`;
  const { stdout, stderr } = runNode(script);
  expect(Number(stdout)).toBeLessThan(2 ** 30);
  expect(stderr).toBe('');
}, 120_000);
