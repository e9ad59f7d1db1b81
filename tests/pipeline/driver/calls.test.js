// Calls of compiled pipelines, with every kind of image and param, give what plain JavaScript gives.

import { describe, expect, test } from 'vitest';
import { interpretedPipeline, verifiedPipeline } from '../../../src/driver/pipeline/testing.ts';
import * as library from '../../../src/entries/pipeline.ts';
import { isHeapArray } from '../../../src/runtime/alloc.ts';
import { expectValues, imageOf } from './images.js';

const { alloc, compile, func, image, input, param, rdom, select, sum, vars, bool, f32, i32, u8 } = library;
const [x, y, c] = vars('x', 'y', 'c');
const ramp = (a, b) => 3 * a + 100 * b;

function slope() {
  const src = input('src', i32, 2);
  return func(
    'slope',
    [x, y],
    src
      .at(x.add(1), y)
      .mul(2)
      .sub(src.at(x, y.add(1))),
  );
}
const sloped = (a, b) => 2 * ramp(a + 1, b) - ramp(a, b + 1);

describe.each([
  ['interpreted', interpretedPipeline],
  ['as WebAssembly', verifiedPipeline],
])('%s', (_, build) => {
  test.each([[[1, 22]], [[12, 1]], [[3, 70]], [[1, -25]], [[-1, -22]], [[-12, 1]]])(
    'inputs and outputs with the strides %j',
    (strides) => {
      const src = imageOf(Int32Array, [22, 12], ramp, { mins: [-3, 5], strides });
      const out = imageOf(Int32Array, [19, 9], () => 0, { mins: [-2, 6], strides });
      const expected = imageOf(Int32Array, [19, 9], sloped, { mins: [-2, 6], strides });
      expect(build(slope())({ src }, out)).toBe(out);
      expect(out.data).toEqual(expected.data);
    },
  );

  test.each([
    ['bool', Uint8Array, [0, 1]],
    ['u8', Uint8ClampedArray, [0, 255]],
    ['u8', Buffer, [3, 200]],
    ['i8', Int8Array, [-128, 127]],
    ['u16', Uint16Array, [65535, 1]],
    ['i16', Int16Array, [-32768, 5]],
    ['u32', Uint32Array, [2 ** 32 - 1, 7]],
    ['i32', Int32Array, [-(2 ** 31), 2 ** 31 - 1]],
    ['u64', BigUint64Array, [2n ** 64n - 1n, 0x7ff0_0000_0000_0001n]],
    ['i64', BigInt64Array, [-(2n ** 63n), -5n]],
    ['f32', Float32Array, [-0, NaN]],
    ['f64', Float64Array, [0.1, -Infinity]],
  ])('images and params of %s keep every value', (name, Type, values) => {
    const [src, last] = [input('src', library[name], 1), param('last', library[name])];
    const run = build(func('shifted', [x], select(x.eq(0), last, src.at(x))));
    for (const length of [3, 1500]) {
      const data = Type.from(Array.from({ length }, (__, at) => values[at % 2]));
      for (const value of values) {
        const result = run({ src: image(data, [length]), last: value }, [length]);
        expect([...result.data]).toEqual([value, ...data.subarray(1)]);
      }
    }
  });

  test('rank 0, in and out', () => {
    const [src, scale, r] = [input('src', i32, 1), input('scale', i32, 0), rdom([[0, 4]])];
    const run = build(func('total', [], sum(src.at(r.x)).mul(scale.at())));
    const args = { src: image(Int32Array.of(1, 2, 3, 4), [4]), scale: image(Int32Array.of(3), []) };
    expect([run(args, []).get(), run(args).get()]).toEqual([30, 30]);
  });

  test('tuples and several outputs give lists of images', () => {
    const [pair, row] = [func('pair', [x, y], [x.add(y), f32(x).mul(0.5)]), func('row', [x], u8(x.mul(3)))];
    const [[sums, halves], thrice] = build([pair, row])({}, [[9, 5], { extents: [7], mins: [-2] }]);
    expectValues(sums, (a, b) => a + b);
    expectValues(halves, (a) => a / 2);
    expect([...thrice.data]).toEqual([250, 253, 0, 3, 6, 9, 12]);
    expect(build(pair)({}, [sums, halves])[1]).toBe(halves);
    expect(build([row])({}, [2]).map(({ data }) => [...data])).toEqual([[0, 3]]);
  });

  test('an empty output reads nothing, and leaves the other outputs alone', () => {
    const src = image(new Int32Array(0), [0, 0]);
    expect(build(slope())({ src }, [5, 0]).data).toHaveLength(0);
    const [nothing, row] = build([slope(), func('row', [x], x.mul(2))])({ src }, [[0, 3], [3]]);
    expect([nothing.extents, [...row.data]]).toEqual([
      [0, 3],
      [0, 2, 4],
    ]);
  });

  test('an output may overlap an input', () => {
    const src = input('src', i32, 1);
    const run = build(func('reversed', [x], src.at(i32(299).sub(x))));
    const both = imageOf(Int32Array, [300], (a) => a);
    expectValues(run({ src: both }, both), (a) => 299 - a);
  });

  test('outputs may interleave in one array, but not share an element', () => {
    const run = build(func('pair', [x], [x, x.mul(-1)]));
    const data = new Int32Array(9);
    const from = (start) => image(data.subarray(start), [3], { mins: [1], strides: [3] });
    run({}, [from(0), from(1)]);
    expect([...data]).toEqual([1, -1, 0, 2, -2, 0, 3, -3, 0]);
    expect(() => run({}, [from(2), from(2)])).toThrow(/pair: its image overlaps/);
    expect(data[2]).toBe(0);
  });
});

test('arrays from alloc are used in place, also when they overlap', () => {
  const data = alloc(Int32Array, imageOf(Int32Array, [200, 200], ramp).data);
  const src = image(data, [200, 200]);
  expectValues(compile(slope())({ src }, src.crop([1, 1], [150, 190])), sloped);
});

test('a large result lies in the heap, and a small one does not', () => {
  const run = compile(func('plane', [x, y, c], x.add(y).add(c)), { target: 'wasm' });
  expect([run({}, [200, 200, 3]), run({}, [9, 9, 3])].map(({ data }) => isHeapArray(data))).toEqual([true, false]);
});

test('a schedule call after compile does not change it', () => {
  const out = slope();
  const run = compile(out);
  const before = run.explain().loopNest;
  out.reorder(y, x);
  expect(run.explain().loopNest).toBe(before);
});

test('async calls run in order, each with the params that it was given', async () => {
  const [src, step] = [input('src', i32, 2), param('step', i32)];
  const run = compile(func('next', [x, y], src.at(x, y).mul(10).add(step)));
  const state = image(new Int32Array(700 * 300), [700, 300]);
  const args = { src: state, step: 0 };
  const calls = [1, 2, 0.5, 3].map((value) => run.async(Object.assign(args, { step: value }), state));
  const outcomes = await Promise.allSettled(calls);
  expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'fulfilled', 'rejected', 'fulfilled']);
  expect(new Set(state.data)).toEqual(new Set([123]));
});

test('a flag may be a boolean', () => {
  const run = compile(func('chosen', [x], select(param('flag', bool), x, 7)));
  expect([true, false].map((flag) => [...run({ flag }, [2]).data])).toEqual([
    [0, 1],
    [7, 7],
  ]);
});

test('outputs with gaps may lie in two shared buffers that look alike', () => {
  const outputs = [0, 1].map(() => image(new Int32Array(new SharedArrayBuffer(20)), [3], { strides: [2] }));
  compile(func('pair', [x], [x, x.mul(-1)]))({}, outputs);
  expect(outputs.flatMap(({ data }) => [...data])).toEqual([0, 0, 1, 0, 2, 0, 0, -1, 0, -2]);
});

test('an output may start far from 0', () => {
  const run = compile(func('thrice', [x], x.mul(3)));
  for (const min of [0, -70, 2 ** 20]) expectValues(run({}, { mins: [min], extents: [9] }), (a) => 3 * a);
});
