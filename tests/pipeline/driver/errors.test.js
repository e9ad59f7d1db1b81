// A call that is at fault gets an error with the user's line, before anything is written.

import { expect, test } from 'vitest';
import { compile, func, image, input, param, vars, PipelineError } from '../../../src/entries/pipeline.ts';
import { f32, i32, u8, u64 } from '../../../src/entries/pipeline.ts';

const [x, y] = vars('x', 'y');
const [src, gain] = [input('src', u8, 2), param('gain', u8)];
const across = func('across', [x, y], src.at(x.sub(1), y).add(src.at(x.add(1), y)));
const bright = func('bright', [x, y], across.at(x, y).mul(gain));
const run = compile(bright);

const ones = (Type, extents, options) => image(new Type(400).fill(1), extents, options);
const good = { src: ones(Uint8Array, [12, 10], { mins: [-1, 0] }), gain: 2 };
const here = /\n {2}at .*errors\.test\.js:\d+/;

test.each([
  [{ gain: 2 }, /src: this input of bright is missing[^]*\{ src, gain \}/],
  [{ src: good.src }, /gain: this param of bright is missing/],
  [{ ...good, gian: 2 }, /no input or param named 'gian'/],
  [good.src, /must be an object with the inputs and params by name/],
  [{ ...good, src: new Uint8Array(120) }, /must be an image, not a bare Uint8Array/],
  [{ ...good, src: { extents: [12, 10] } }, /must be an image/],
  [{ ...good, src: ones(Int8Array, [12, 10]) }, /src: its type is u8, but its image is a Int8Array/],
  [{ ...good, src: ones(Uint8Array, [12, 10, 3]) }, /src: it has 2 dimensions/],
  [{ ...good, gain: 256 }, /gain: .* u8, which cannot hold 256[^]*from 0 to 255/],
  [{ ...good, gain: 0.5 }, /cannot hold 0.5/],
  [{ ...good, gain: '2' }, /cannot hold '2'/],
  [
    { ...good, src: ones(Uint8Array, [10, 10]) },
    /src: .*too small.*\[-1, 10\] x \[0, 9\] by across \(.*errors\.test\.js:9:[^]*mins \[-1, 0\] and extents \[12, 10\]/,
  ],
])('arguments: %#', async (args, message) => {
  const out = image(new Uint8Array(100), [10, 10]);
  run(good, [10, 10]);
  expect(() => run(args, out)).toThrow(PipelineError);
  expect(() => run(args, out)).toThrow(message);
  expect(() => run(args, out)).toThrow(here);
  await expect(run.async(args, out)).rejects.toThrow(here);
  expect(Math.max(...out.data)).toBe(0);
});

test.each([
  [undefined, /bright: the output cannot be undefined/],
  [[10], /bright: it has 2 dimensions/],
  [[10, -1], /extents\[1\] must be an integer/],
  [new Uint8Array(100), /cannot be a bare Uint8Array/],
  [ones(Float32Array, [10, 10]), /its type is u8/],
  [ones(Uint8Array, [10, 10], { strides: [1, 9] }), /overlaps itself/],
  [ones(Uint8Array, [10, 10], { strides: [0, 1] }), /overlaps itself/],
  [ones(Uint8Array, [4, 3], { strides: [4, 6] }), /overlaps itself/],
  [[ones(Uint8Array, [2, 2]), ones(Uint8Array, [2, 2])], /it has 1 value, but was given 2 images/],
])('outputs: %#', (out, message) => expect(() => run(good, out)).toThrow(message));

test('strides that do not nest are accepted if no element is shared', () => {
  expect(run(good, ones(Uint8Array, [3, 2], { strides: [2, 3] })).toArray()).toEqual([4, 4, 4, 4, 4, 4]);
});

test('an array whose buffer has gone is refused', () => {
  const out = image(new Uint8Array(100), [10, 10]);
  run(good, out);
  structuredClone(out.data.buffer, { transfer: [out.data.buffer] });
  expect(() => run(good, out)).toThrow(/need 100 elements, and the array has 0/);
});

test('a 64-bit param takes no number that may have been rounded', () => {
  const seeded = compile(func('seeded', [x], param('seed', u64)));
  expect(seeded({ seed: 5 }, [1]).get(0)).toBe(5n);
  for (const seed of [2 ** 60, -1n, 2n ** 64n]) expect(() => seeded({ seed }, [1])).toThrow(/cannot hold/);
});

test('a result that no memory can hold is refused', () => {
  expect(() => compile(func('plane', [x, y], f32(x)))({}, [2 ** 20, 2 ** 20])).toThrow(PipelineError);
});

test('the checks of the pipeline are made at each call', () => {
  const bounded = compile(func('bounded', [x], x).bound(x, 0, 8));
  expect(bounded({}, [8]).data).toHaveLength(8);
  expect(() => bounded({}, [9])).toThrow(/bounded/);
});

test.each([
  [() => compile(src), /expected a func/],
  [() => compile([]), /list of outputs is empty/],
  [() => compile(bright, { thread: 2 }), /no option 'thread'/],
  [() => compile(bright, { threads: 0 }), /threads must be/],
  [() => compile(bright, { schedule: 'best' }), /it can be 'manual', 'auto'/],
  [() => compile(bright, { estimates: { dim: [1, 1] } }), /nothing named 'dim'/],
  [() => compile(bright, { estimates: { bright: [5] } }), /must be 2 extents/],
  [() => compile(func('gather', [x], input('a', u8, 1).at(input('b', i32, 1).at(x)))), /gather/],
  [() => compile(func('twins', [x], input('a', u8, 1).at(x).add(param('a', u8)))), PipelineError],
])('compile checks at once: %#', (mistake, message) => expect(mistake).toThrow(message));
