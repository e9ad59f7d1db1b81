// Pipelines at the heap's limit. They have a file of their own, since they need a fresh heap.

import { expect, test, vi } from 'vitest';
import { compile, func, image, input, vars, i32 } from '../../../src/entries/pipeline.ts';
import { setHeapLimit } from '../../../src/runtime/heap.ts';

const [x, y] = vars('x', 'y');
setHeapLimit(32 << 20);

test('a loop that never yields gets every result, without a warning', () => {
  const warn = vi.spyOn(console, 'warn');
  const run = compile(func('next', [x, y], input('src', i32, 2).at(x, y).add(1)));
  const results = [image(new Int32Array(512 * 512), [512, 512])];
  for (let step = 0; step < 60; step++) results.push(run({ src: results.at(-1) }, [512, 512]));
  expect(results.map((it) => [it.get(0, 0), it.get(511, 511)])).toEqual(results.map((_, step) => [step, step]));
  expect(warn).not.toHaveBeenCalled();
});

test('an intermediate or a copy with no room is an error, and later calls work', () => {
  const plane = func('plane', [x, y], x.add(y)).computeRoot();
  const run = compile(func('diagonal', [x], plane.at(x, x)), { target: 'wasm' });
  expect(() => run({}, [4000])).toThrow(/diagonal: .*no room for an intermediate/);
  expect(run({}, [100]).get(99)).toBe(198);
  expect(() => compile(plane, { target: 'wasm' })({}, [4000, 4000])).toThrow(/no room for copies/);
});

test('a chain holds only the stages that are still needed', () => {
  let stage = func('stage', [x, y], x.add(y)).computeRoot();
  for (let at = 0; at < 12; at++) stage = func(`stage${at}`, [x, y], stage.at(y, x).add(1)).computeRoot();
  expect(compile(stage)({}, [1000, 1000]).get(999, 1)).toBe(1012);
});
