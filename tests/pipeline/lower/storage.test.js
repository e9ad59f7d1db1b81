// How much lowering stores and computes, read from the loop IR and from what the interpreter does with it.

import { expect, test } from 'vitest';
import { compileOn } from '../../../src/driver/pipeline/compile.ts';
import { verifyingEngine } from '../../../src/driver/testing.ts';
import { clamp, compile, func, i32, image, input, param, select, vars } from '../../../src/entries/pipeline.ts';
import { accessesIn } from '../../../src/loops/dependence.ts';
import { statementsIn } from '../../../src/loops/traversal.ts';

const [x, y, yi] = vars('x', 'y', 'yi');

/** The result of a call, and the statements that ran it. */
function compiled(output, args, extents) {
  let body;
  const inspect = (stage, code) => stage === 'narrow' && (body = code.body);
  const { data } = compileOn({ ...verifyingEngine, inspect }, output, { threads: 1 })(args, extents);
  return { data, statements: statementsIn(body) };
}

function columnSums() {
  const rows = func('rows', [x, y], x.add(y.mul(y)));
  return {
    rows,
    out: func(
      'out',
      [x, y],
      rows
        .at(x, y.sub(1))
        .add(rows.at(x, y))
        .add(rows.at(x, y.add(1))),
    ),
  };
}

const expected = (width, height) =>
  Int32Array.from({ length: width * height }, (_, i) => 3 * (i % width) + 3 * Math.floor(i / width) ** 2 + 2);

test('a sliding window holds a few rows, however many there are', () => {
  const { rows, out } = columnSums();
  rows.storeRoot().computeAt(out, y);
  const { data, statements } = compiled(out, {}, [9, 5000]);
  expect(data).toEqual(expected(9, 5000));
  const lengths = statements.filter(({ kind }) => kind === 'allocate').map(({ length }) => length.range.max);
  expect(lengths).toEqual([4 * 64]);
});

test('storage that is shared by parallel iterations moves inside them', () => {
  const { rows, out } = columnSums();
  out.split(y, y, yi, 7).parallel(y);
  rows.storeRoot().computeAt(out, yi);
  const run = compile(out);
  expect(run({}, [200, 200]).data).toEqual(expected(200, 200));
  expect(run.explain().loopNest).toMatch(/produce rows \(\d+ × 4 elements, sliding along y\)/);
});

test('a fold that is too short is refused', () => {
  const { rows, out } = columnSums();
  rows.storeRoot().computeAt(out, y).foldStorage(y, 2);
  expect(() => compile(out)({}, [8, 8])).toThrow(
    /rows: y is folded to 2, and 3 values[^]*storage\.test\.js[^]*at least 3/,
  );
});

test('a chain of stages at the root holds two at a time', () => {
  let stage = func('first', [x, y], x.add(y));
  for (let at = 0; at < 6; at++) stage = func(`next${at}`, [x, y], stage.computeRoot().at(x, y).add(1));
  const { data, statements } = compiled(stage, {}, [300, 300]);
  expect(data[301]).toBe(8);
  const steps = statements.flatMap(({ kind }) => ({ allocate: 1, free: -1 })[kind] ?? []);
  expect(Math.max(...steps.map((_, at) => steps.slice(0, at + 1).reduce((a, b) => a + b)))).toBe(2);
});

test('a stage that the arguments leave unused is skipped, and its input is not needed', () => {
  const [source, enabled] = [input('source', i32, 1), param('enabled', i32)];
  const costly = func('costly', [x], source.at(x.add(1000))).computeRoot();
  const run = compile(func('out', [x], select(enabled.gt(0), costly.at(x), x)));
  const small = image(new Int32Array(1), [1]);
  expect([...run({ source: small, enabled: 0 }, [3]).data]).toEqual([0, 1, 2]);
  expect(() => run({ source: small, enabled: 1 }, [3])).toThrow(/source[^]*1000/);
});

test('stages that are computed with each other share a loop', () => {
  const [f, g] = [func('f', [x, y], x.add(y)).computeRoot(), func('g', [x, y], x.sub(y)).computeRoot()];
  f.computeWith(g, x);
  const { data, statements } = compiled(func('out', [x, y], f.at(x, y).mul(g.at(x.add(1), y))), {}, [9, 9]);
  expect(data).toEqual(
    Int32Array.from({ length: 81 }, (_, i) => ((i % 9) + Math.floor(i / 9)) * ((i % 9) + 1 - Math.floor(i / 9))),
  );
  const written = ({ body }) => accessesIn(body).flatMap(({ kind, buffer }) => (kind === 'store' ? buffer.name : []));
  expect(statements.some((s) => s.kind === 'for' && s.variable.name === 'x' && new Set(written(s)).size === 2)).toBe(
    true,
  );
});

test.each([
  ['correlated terms cancel', x.add(y).sub(y), [0, 10]],
  ['a product and a quotient cancel', x.mul(4).div(4), [0, 10]],
  ['a remainder has the bounds of its divisor', x.mul(1000).add(y).mod(7), [0, 7]],
  ['a reversed index', i32(20).sub(x.mul(2)), [2, 19]],
  ['a clamp', clamp(x.mul(x), 3, 50), [3, 48]],
])('bounds: %s', (_, index, [min, extent]) => {
  const source = input('source', i32, 1);
  expect(compile(func('out', [x, y], source.at(index))).inputBounds({}, [10, 100]).source).toEqual({
    mins: [min],
    extents: [extent],
  });
});

test('an index that nothing bounds is refused, and so is a place outside a use', () => {
  const source = input('source', i32, 1);
  expect(() => compile(func('out', [x], source.at(source.at(x))))).toThrow(
    /out: nothing bounds index 0[^]*storage\.test\.js[^]*clamp/,
  );
  const { rows, out } = columnSums();
  const last = func('last', [x, y], out.at(x, y).add(rows.at(x, y)));
  out.computeAt(last, y);
  rows.computeAt(out, x);
  expect(() => compile(last)).toThrow(
    /computeAt\(out, x\) is not a loop around all its uses[^]*computeRoot\(\), computeAt\(last, y\)$/,
  );
});

test('the default schedule unrolls channels, wherever they stand', () => {
  const [c] = vars('c');
  for (const [variables, extents] of [
    [
      [c, x, y],
      [3, 100, 100],
    ],
    [
      [x, y, c],
      [100, 100, 3],
    ],
  ]) {
    const run = compile(func('out', variables, x.add(y).add(c)));
    expect(run({}, extents).data.at(-1)).toBe(200);
    expect(run.explain().loopNest).toMatch(/parallel for y:\s+vectorized on \d+ lanes for x:\s+unrolled for c/);
  }
});

test('a bound on an output has to be its image', () => {
  const run = compile(func('out', [x], x).bound(x, 0, 100));
  expect(run({}, [100]).data[99]).toBe(99);
  expect(() => run({}, [99])).toThrow(/x is bound to 0 to 99, and its image runs from 0 to 98/);
});
