// Schedules that have given wrong results or crashes in Halide. The interpreter throws on any access out of range.

import { describe, expect, test } from 'vitest';
import { interpretedPipeline, verifiedPipeline } from '../../../src/driver/pipeline/testing.ts';
import { clamp, func, i32, image, input, rdom, select, sum, vars } from '../../../src/entries/pipeline.ts';

const [x, y, xo, xi, xio, xii, fused] = vars('x', 'y', 'xo', 'xi', 'xio', 'xii', 'fused');
const table = (length, at) => Int32Array.from({ length }, (_, i) => at(i));

function averaged() {
  const ramp = func('ramp', [x, y], x.mul(2).add(y.mul(5)));
  const r = rdom([
    [-2, 5],
    [-2, 5],
  ]);
  const total = func('total', [x, y], 0);
  const update = total.update([x, y], total.at(x, y).add(ramp.at(x.add(r.x), y.add(r.y))));
  return { r, total, update, out: func('out', [x, y], total.at(x, y).div(25)) };
}

describe.each([
  ['wasm', verifiedPipeline],
  ['the interpreter', interpretedPipeline],
])('on %s', (_, compile) => {
  const expectRamp = (out) => {
    const run = compile(out);
    for (const [width, height] of [
      [1, 1],
      [7, 5],
      [11, 6],
    ])
      expect(run({}, [width, height]).data).toEqual(
        table(width * height, (i) => 2 * (i % width) + 5 * Math.floor(i / width)),
      );
  };

  test('a reduction slides along a guarded inner loop', () => {
    const { total, out } = averaged();
    out.split(x, xo, xi, 2, 'guardWithIf');
    total.storeRoot().computeAt(out, xi);
    expectRamp(out);
  });

  test('a reduction starts from predicated stores', () => {
    const { total, out } = averaged();
    total.computeRoot().split(x, xo, xi, 4, 'predicateStores');
    expectRamp(out);
  });

  test('a vectorized variable cannot be fused with one that races', () => {
    const { r, total, update, out } = averaged();
    total.computeRoot();
    expect(() => {
      update.vectorize(y).fuse(y, r.y, fused);
      compile(out);
    }).toThrow(/total\.update\(0\)[^]*hard-cases\.test\.js/);
  });

  test('the outer loop of a split goes inside a predicated one', () => {
    const f = func('f', [x], x).computeRoot();
    const g = func('g', [x], f.at(x));
    g.split(x, xo, xi, 2).split(xi, xio, xii, 4, 'predicateLoads').reorder(xo, xii, xio);
    for (const length of [1, 5, 10]) expect(compile(g)({}, [length]).data).toEqual(table(length, (i) => i));
  });

  test('rounded-up lanes read no index that was never computed', () => {
    const values = input('values', i32, 1);
    const h = func('h', [x], clamp(x, 0, 4));
    const g = func('g', [x], values.at(x).mul(3));
    const f = func('f', [x], g.at(h.at(x)));
    for (const stage of [f, g, h]) stage.computeRoot().vectorize(x, 64, 'roundUp');
    const result = compile(f)(
      {
        values: image(
          table(5, (i) => i + 1),
          [5],
        ),
      },
      [70],
    );
    expect(result.data).toEqual(table(70, (i) => 3 * (Math.min(i, 4) + 1)));
  });

  test('rounded-up lanes neither divide by zero nor write past the image', () => {
    const f = func('f', [x], i32(100).div(i32(27).sub(x))).vectorize(x, 8, 'roundUp');
    const memory = new Int32Array(32).fill(-1);
    compile(f)({}, image(memory.subarray(0, 25), [25]));
    expect(memory).toEqual(table(32, (i) => (i < 25 ? Math.floor(100 / (27 - i)) : -1)));
  });

  test('what is needed may move within storage that an update fills', () => {
    const r = rdom([[0, 50]]);
    const f = func('f', [x, y], x.add(100));
    f.update([r.x.mul(2), y], r.x);
    const g = func('g', [x, y], f.at(x, y));
    f.storeRoot().computeAt(g, x);
    expect(compile(g)({}, [6, 2]).data).toEqual(table(12, (i) => (i % 2 ? (i % 6) + 100 : (i % 6) / 2)));
  });

  test('each unrolled copy of a loop has storage of its own', () => {
    const source = input('source', i32, 1);
    const f = func('f', [x], x.mul(x));
    const g = func(
      'g',
      [x, y],
      f
        .at(x.add(y))
        .add(f.at(y))
        .add(f.at(clamp(source.at(x), 0, 7))),
    );
    g.bound(x, 0, 3).unroll(x);
    f.computeAt(g, x);
    const data = Int32Array.of(5, 1, 7);
    const expected = table(15, (i) => ((i % 3) + Math.floor(i / 3)) ** 2 + Math.floor(i / 3) ** 2 + data[i % 3] ** 2);
    expect(compile(g)({ source: image(data, [3]) }, [3, 5]).data).toEqual(expected);
  });

  test('a domain counts even where its variable makes no difference', () => {
    const r = rdom([[0, 6]]);
    const other = func('other', [x], x);
    const f = func('f', [x], 0);
    f.update([x], f.at(x).add(r.x.mul(0).add(1)));
    f.update([x], f.at(x).add(select(r.x.lt(3), 10, 10)));
    f.update([x], f.at(x).add(other.at(r.x).mul(0).add(100)));
    expect(compile(f)({}, [2]).data).toEqual(table(2, () => 666));
    expect(compile(func('g', [x], sum(r.x.sub(r.x).add(2))))({}, [1]).data[0]).toBe(12);
  });
});
