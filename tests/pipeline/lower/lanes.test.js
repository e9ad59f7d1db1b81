// Ordinary hand schedules get the lanes and threads that they ask for, and keep their results at every edge.

import { expect, test } from 'vitest';
import { verifiedPipeline } from '../../../src/driver/pipeline/testing.ts';
import * as language from '../../../src/entries/pipeline.ts';

const { compile, func, i32, image, input, rdom, repeatEdge, sum, vars } = language;
const [x, y, c, xi, yi, yo, t] = vars('x', 'y', 'c', 'xi', 'yi', 'yo', 't');
const table = (length, at) => Int32Array.from({ length }, (_, i) => at(i));
const noise = (length) => table(length, (i) => (i * 7919) % 1009);
const offsets = [-1, 0, 1];

test.each([
  ['a fused variable', (out) => out.fuse(c, x, t).vectorize(t, 8), /vectorized on \d+ lanes for x:\s+unrolled for c/],
  ['two fusions', (out) => out.fuse(c, x, t).fuse(t, y, t).vectorize(t, 8), /vectorized on \d+ lanes for [xy]/],
  ['channels and columns', (out) => out.vectorize(c).vectorize(x, 8), /vectorized on 8 lanes for x:\s+unrolled for c/],
  ['threads over channels', (out) => out.reorder(x, y, c).parallel(y).parallel(c), / {2}for c \(3\):\s+parallel for y/],
])('%s', (_, schedule, nest) => {
  const source = input('source', i32, 3);
  const out = func('out', [c, x, y], source.at(c, x, y).add(c.mul(x)).sub(y));
  const run = compile(schedule(out), { target: 'wasm' });
  const data = noise(3 * 101 * 7);
  expect(run({ source: image(data, [3, 101, 7]) }, [3, 101, 7]).data).toEqual(
    data.map((value, i) => value + (i % 3) * (Math.floor(i / 3) % 101) - Math.floor(i / 303)),
  );
  expect(run.explain().loopNest).toMatch(nest);
});

const rowSums = {
  'an atomic update': (source, r) => {
    const out = func('out', [y], 0);
    const update = out.update([y], out.at(y).add(source.at(r.x, y)));
    update.atomic().vectorize(r.x, 8);
    return out;
  },
  'an inline sum': (source, r) => func('out', [y], sum(source.at(r.x, y))).parallel(y),
};

test.each(Object.keys(rowSums))('%s along a row runs on lanes', (name) => {
  const source = input('source', i32, 2);
  const run = compile(rowSums[name](source, rdom([[0, source.width()]])));
  const data = noise(1001 * 5);
  expect(run({ source: image(data, [1001, 5]) }, [5]).data).toEqual(
    table(5, (row) => data.subarray(row * 1001, row * 1001 + 1001).reduce((a, b) => a + b)),
  );
  expect(run.explain().remarks.map(({ kind }) => kind)).toContain('vectorized');
});

test('a loop that the schedule vectorizes has a remark', () => {
  const run = compile(func('out', [y], y.mul(3)).vectorize(y, 4));
  expect(run.explain({}, [100]).remarks).toMatchObject([
    { kind: 'vectorized', message: expect.stringContaining('on 4 lanes') },
  ]);
});

test.each([
  ['wasm', compile],
  ['verified passes', verifiedPipeline],
])('small tiles are right at the borders and between them, on %s', (_, compileOn) => {
  const source = input('source', i32, 2);
  const r = rdom([[-1, 3]]);
  const total = func('total', [x, y], 1);
  const term = repeatEdge(source).at(x.add(r.x), y.add(r.x));
  total.update([x, y], total.at(x, y).mul(3).add(term)).vectorize(x).unroll(r.x);
  const out = func('out', [x, y], total.at(x, y)).tile(x, y, xi, yi, 8, 2).vectorize(xi).unroll(yi);
  total.computeAt(out, x).vectorize(x);
  const run = compileOn(out);
  for (const [width, given] of [
    [200, 200],
    [203, 203],
    [203, 70],
    [70, 203],
  ]) {
    const data = noise(given * 5);
    const at = (column, row) => data[Math.max(0, Math.min(row, 4)) * given + Math.max(0, Math.min(column, given - 1))];
    expect(run({ source: image(data, [given, 5]) }, [width, 5]).data).toEqual(
      table(width * 5, (i) => offsets.reduce((all, d) => all * 3 + at((i % width) + d, Math.floor(i / width) + d), 1)),
    );
  }
});

test('a window that moves at half speed under two splits holds two rows', () => {
  const half = func('half', [x, y], x.add(y.mul(100)));
  const out = func('out', [x, y], half.at(x, y.div(2)).add(half.at(x, y.div(2).add(1))));
  out.split(y, y, yi, 2).split(y, yo, y, 16);
  half.storeRoot().computeAt(out, y);
  const run = compile(out);
  expect(run({}, [5, 99]).data).toEqual(table(5 * 99, (i) => 2 * (i % 5) + 200 * Math.floor(i / 10) + 100));
  expect(run.explain().loopNest).toMatch(/half \(\d+ × 2 elements, sliding/);
});
