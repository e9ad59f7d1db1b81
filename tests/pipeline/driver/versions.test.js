// How many versions a pipeline compiles, what it copies, and what it reports without running.

import { expect, test } from 'vitest';
import { wasmEngine } from '../../../src/driver/engine.ts';
import { compileOn } from '../../../src/driver/pipeline/compile.ts';
import { specialVersionLimit } from '../../../src/driver/pipeline/runner.ts';
import { compile, func, image, input, param, repeatEdge, vars, i32 } from '../../../src/entries/pipeline.ts';
import { expectValues, imageOf } from './images.js';

const [x, y] = vars('x', 'y');

function watched(outputs, options) {
  const loaded = [];
  const load = (source) => loaded[loaded.push(wasmEngine.load(source)) - 1];
  return { run: compileOn({ ...wasmEngine, load }, outputs, options), loaded };
}

function shifted() {
  const [src, shift] = [input('src', i32, 2), param('shift', i32)];
  return func('shifted', [x, y], src.at(x.add(shift), y.mul(2)));
}

test('sizes in one bucket share a version', () => {
  const { run, loaded } = watched(func('plane', [x, y], x.add(y)));
  for (const size of [65, 100, 333]) expectValues(run({}, [size, 70]), (a, b) => a + b);
  expect(loaded).toHaveLength(1);
});

test('calls of many shapes end in general versions', () => {
  const { run, loaded } = watched(func('plane', [x, y], x.mul(7).add(y)));
  for (const min of [0, -3, 900])
    for (const width of [1, 2, 3, 4, 9, 70])
      for (const height of [1, 2, 4, 66])
        expectValues(run({}, { mins: [min, 0], extents: [width, height] }), (a, b) => 7 * a + b);
  expect(loaded.length).toBeLessThanOrEqual(specialVersionLimit + 3);
});

test('an index that could wrap somewhere in a bucket does not refuse a call in which it does not', () => {
  const [src, step] = [input('src', i32, 1), param('step', i32)];
  const run = compile(func('sampled', [x], src.at(x.mul(step).div(step))));
  const args = { src: imageOf(Int32Array, [100], (a) => a * a), step: 2 ** 24 };
  expectValues(run(args, [100]), (a) => a * a);
});

test('only the rows that are read are copied', () => {
  const { run, loaded } = watched(shifted());
  run({ src: image(new Int32Array(1000 * 1000), [1000, 1000]), shift: 0 }, { mins: [0, 100], extents: [1000, 2] });
  expect(loaded[0].copyBytes).toBe((3 + 2) * 1000 * 4);
});

test('a bounds query needs no data, and gives what a call needs', () => {
  const run = compile(shifted());
  const out = { mins: [1, 3], extents: [10, 5] };
  const { src } = run.inputBounds({ shift: -4 }, out);
  expect(src).toEqual({ mins: [-3, 6], extents: [10, 9] });
  const given = imageOf(Int32Array, src.extents, (a, b) => a + 10 * b, { mins: src.mins });
  expectValues(run({ src: given, shift: -4 }, out), (a, b) => a - 4 + 20 * b);
  expect(run.inputBounds({ shift: 0 }, [0, 4]).src.extents).toEqual([0, 0]);
});

test('a bounds query asks for the size of an input when that matters', () => {
  const run = compile(func('edged', [x], repeatEdge(input('src', i32, 1)).at(x.sub(2))));
  expect(() => run.inputBounds({}, [10])).toThrow(/src: .*depends on the mins or extents/);
  expect(run.inputBounds({ src: { extents: [5] } }, [10])).toEqual({ src: { mins: [0], extents: [5] } });
});

test('explain gives the loop nest and runs nothing', () => {
  const { run, loaded } = watched(shifted(), { target: 'wasm' });
  const out = image(new Int32Array(100), [10, 10]);
  const args = { src: imageOf(Int32Array, [20, 20], () => 1), shift: 1 };
  for (const explanation of [run.explain(), run.explain(args, out), run.explain({ ...args, src: [20, 20] }, [9, 9])]) {
    expect(explanation).toMatchObject({ compiled: true, target: 'wasm', loopNest: expect.stringContaining('shifted') });
    expect(String(explanation)).toContain(explanation.loopNest);
  }
  expect([loaded.length, Math.max(...out.data)]).toEqual([0, 0]);
});
