/** Argument passing: copies, ranges, overlap and asynchronous calls. */
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { alloc } from '../../src/runtime/alloc.ts';
import { Executable } from '../../src/runtime/executable.ts';
import type { ElementName } from '../../src/runtime/program.ts';
import { type NumericArray, viewTypes } from '../../src/runtime/views.ts';
import { call, callAsync } from './calls.ts';
import { copyProgram, waitProgram } from './programs.ts';

const bytesOf = (array: NumericArray) => Buffer.from(array.buffer, array.byteOffset, array.byteLength);
const overlap = { reason: 'overlap', first: 0, second: 1 };

test.each(Object.keys(viewTypes) as ElementName[])(
  'any range of %s arrays in any kind of memory is passed exactly',
  async (element) => {
    const View = viewTypes[element];
    const executable = new Executable(copyProgram(element));
    const place = fc.record({ kind: fc.constantFrom('heap', 'ordinary', 'shared'), offset: fc.nat(9) });
    const make = ({ kind, offset }: { kind: string; offset: number }, length: number, seed: number) => {
      const size = (offset + length) * View.BYTES_PER_ELEMENT;
      const bytes =
        kind === 'heap'
          ? alloc(Uint8Array, size)
          : new Uint8Array(new (kind === 'shared' ? SharedArrayBuffer : ArrayBuffer)(size));
      const array = new View(bytes.buffer, bytes.byteOffset + offset * View.BYTES_PER_ELEMENT, length);
      for (let i = 0; i < length; i++) array[i] = (/^[iu]64/.test(element) ? BigInt : Number)(seed + (i % 59));
      return array;
    };
    const cases = fc.record({
      places: fc.tuple(place, place),
      length: fc.constantFrom(0, 1, 16, 700, 150_000),
      skipped: fc.tuple(fc.constantFrom(0, 0, 3, 600), fc.constantFrom(0, 0, 5)),
      step: fc.constantFrom(1, 3),
      run: fc.constantFrom(call, callAsync),
    });
    const property = fc.asyncProperty(cases, async ({ places, length, skipped, step, run }) => {
      const [target, source] = [make(places[0], length, 1), make(places[1], length, 64)];
      const [start, end] = [skipped[0], Math.max(0, length - skipped[1])];
      const expected = target.slice();
      let i = start;
      for (; i < end; i += step) expected[i] = source[i];
      expect(await run(executable, [target, source, start, end, step])).toEqual(Float64Array.of(i));
      expect(bytesOf(target).equals(bytesOf(expected))).toBe(true);
    });
    await fc.assert(property, { seed: 1, numRuns: 80 });
  },
  60_000,
);

test('plain arrays, booleans and pooled Buffers are passed', () => {
  const doubles = new Float64Array(3);
  call(copyProgram('f64', true), [doubles, [1, -0, 2.5], true, 3, true]);
  expect([...doubles]).toEqual([0, -0, 2.5]);
  const text = Buffer.from('.....').subarray(1);
  call(copyProgram('u8'), [text, Buffer.from('xxxabcd').subarray(3), 0, 4, 2]);
  expect(text.toString()).toBe('a.c.');
});

test('arrays that are passed again and again, and so are remembered, are treated as at first', async () => {
  const copy = new Executable(copyProgram('i32'));
  const [source, target, inHeap] = [new Int32Array(4), new Int32Array(4), alloc(Int32Array, 4)];
  const shifted = source.subarray(1);
  for (let round = 1; round <= 400; round++) {
    call(copy, [inHeap, source.fill(round), 0, 4, 1]);
    await (round % 7 ? call : callAsync)(copy, [target.fill(-1), inHeap, 1, 4, 2]);
    expect([...target]).toEqual([-1, round, -1, round]);
    expect(call(copy, [shifted, source, 0, 3, 1])).toEqual(overlap);
  }
  structuredClone(target.buffer, { transfer: [target.buffer] });
  expect(copy.plan([target, source, 0, 4, 1])).toBe(-1);
  expect(call(copy, [target, source, 0, 0, 1])).toEqual(Float64Array.of(0));
});

test('plan reports failed assumptions, and counts only the bytes that are touched outside the heap', () => {
  const executable = new Executable(copyProgram('f32'));
  expect(executable.plan([new Float32Array(1), new Float32Array(9), 0, 9, 1])).toBe(-1);
  expect(executable.plan([new Float32Array(1000), new Float32Array(1000), 10, 20, 1])).toBe(100);
  expect(executable.copyBytes).toBe(80);
  executable.plan([alloc(Float32Array, 1000), new Float32Array(1000), 10, 20, 1]);
  expect(executable.copyBytes).toBe(40);
});

test('a range that starts further into an array than the copy lies in the heap is addressed correctly', () => {
  const length = 1 << 28;
  const [target, source] = [new Uint8Array(length), new Uint8Array(length).fill(5, -2)];
  call(copyProgram('u8'), [target, source, length - 3, length, 1]);
  expect([...target.subarray(-4)]).toEqual([0, 0, 5, 5]);
});

test('arrays above 2 GiB in the heap are passed', async () => {
  const filler = alloc(Uint8Array, 2 ** 31);
  const [target, source] = [alloc(Uint8Array, 100 << 20), new Uint8Array(100 << 20).fill(3, 0, 1 << 20)];
  expect(target.byteOffset).toBeGreaterThan(filler.length);
  call(copyProgram('u8'), [target, source, 0, 2, 1]);
  await callAsync(copyProgram('u8'), [target, source, 3, 1 << 20, 1]);
  expect([...target.subarray(0, 4)]).toEqual([3, 3, 0, 3]);
});

test('a frame larger than the workspace works', () => {
  const target = new Uint8Array(2);
  call({ ...copyProgram('u8'), frameBytes: 1 << 20 }, [target, Uint8Array.of(1, 2), 0, 2, 1]);
  expect([...target]).toEqual([1, 2]);
});

describe('overlap', () => {
  const copy = new Executable(copyProgram('i32'));
  const shared = () => new Int32Array(new SharedArrayBuffer(32));

  test.each([
    ['heap', () => alloc(Int32Array, 8)],
    ['ordinary', () => new Int32Array(8)],
    ['shared', shared],
  ])('%s views are refused only where the touched ranges meet', async (_, make) => {
    const array = make().fill(1, 0, 4);
    expect(call(copy, [array.subarray(3), array, 0, 4, 1])).toEqual(overlap);
    expect(await callAsync(copy, [array, array, 0, 4, 1])).toEqual(overlap);
    expect([...array]).toEqual([1, 1, 1, 1, 0, 0, 0, 0]);
    call(copy, [array.subarray(4), array, 0, 4, 1]);
    expect([...array]).toEqual([1, 1, 1, 1, 1, 1, 1, 1]);
  });

  test('clones of shared memory are recognised, and separate buffers with equal contents are not', () => {
    for (const array of [shared(), alloc(Int32Array, 8)]) {
      for (const step of [1, 2]) expect(call(copy, [array, structuredClone(array), 0, 8, step])).toEqual(overlap);
      expect(array.every((value) => value === 0)).toBe(true);
    }
    expect(call(copy, [shared(), shared(), 0, 8, 1])).toBeInstanceOf(Float64Array);
  });
});

describe('asynchronous calls', () => {
  test('the calling thread is free, also for synchronous calls of the same executable', async () => {
    const wait = new Executable(waitProgram());
    const flag = alloc(Int32Array, 1);
    const pending = callAsync(wait, [flag]);
    await new Promise((resolve) => setTimeout(resolve, 20));
    expect(call(wait, [Int32Array.of(5)])).toEqual(Float64Array.of(5));
    Atomics.store(flag, 0, 9);
    expect(await pending).toEqual(Float64Array.of(9));
  });

  test('many calls at once keep their own copies', async () => {
    const copy = new Executable(copyProgram('i32'));
    const targets = Array.from({ length: 40 }, () => new Int32Array(100));
    await Promise.all(targets.map((target, n) => callAsync(copy, [target, new Int32Array(100).fill(n), 0, 100, 1])));
    expect(targets.every((target, n) => target.every((value) => value === n))).toBe(true);
  });

  test("another thread's writes to the gaps in a shared array survive", async () => {
    const target = new Int32Array(new SharedArrayBuffer(16));
    const pending = callAsync(copyProgram('i32'), [target, Int32Array.of(1, 2, 3, 4), 0, 4, 2]);
    target[1] = 99;
    await pending;
    expect([...target]).toEqual([1, 99, 3, 0]);
  });
});
