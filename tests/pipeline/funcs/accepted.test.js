// Schedules that cannot change a result are accepted, and messages say what is wrong with the others.

import { expect, test } from 'vitest';
import { interpretedPipeline as compile } from '../../../src/driver/pipeline/testing.ts';
import { f32, func, i32, image, input, param, rdom, vars } from '../../../src/entries/pipeline.ts';

const [x, y, u, t, xi, yi] = vars('x', 'y', 'u', 't', 'xi', 'yi');
const table = (length, at) => Int32Array.from({ length }, (_, i) => at(i));
const n = param('n', i32);

test('a condition of specialize may call a func or read an input', () => {
  const flags = input('flags', i32, 1);
  const f = func('f', [x], x.mul(2));
  const shifted = func('shifted', [x], x.add(n));
  f.specialize(flags.at(0).gt(0)).unroll(x, 2);
  f.specialize(shifted.at(1).gt(3)).vectorize(x, 4);
  const run = compile(f);
  for (const value of [2, 3])
    expect(run({ n: value, flags: image(Int32Array.of(1), [1]) }, [9]).data).toEqual(table(9, (i) => 2 * i));
  expect(run.explain().loopNest).toMatch(/vectorized/);
});

test('a requirement names its func, and shows values', () => {
  const run = compile(func('f', [x], x).addRequirement(n.gt(0), 'twice n is', n.mul(2)));
  expect(() => run({ n: -3 }, [1])).toThrow(/^f: a requirement fails: twice n is -6\n.*accepted\.test\.js/);
});

test('a wrong place is refused in the words of its call', () => {
  const f = func('f', [x, y], x);
  const g = func('g', [x, y], f.at(x, y));
  f.computeAt(g, y);
  expect(() => compile(func('h', [x, y], g.at(x, y)))).toThrow(/as g is inlined[^]*computeAt\(h, y\)/);
  f.hoistStorage(g, x);
  expect(() => compile(g)).toThrow(/^f: hoistStorage\(g, x\)[^]*hoistStorageRoot\(\), hoistStorage\(g, y\)/);
});

test('an expression too deep to compile is an error of the pipeline', () => {
  let deep = f32(x);
  for (let i = 0; i < 20_000; i++) deep = deep.add(f32(x));
  expect(() => compile(func('f', [x], deep))({}, [1])).toThrow(/^f: an expression is nested too deeply[^]*rdom/);
});

test.each([false, true])('a func may be computed in a loop that its consumers share, sliding: %s', (slides) => {
  const p = func('p', [x, y], x.add(y.mul(10)));
  const f = func('f', [x, y], p.at(x, y).add(p.at(x, y.add(1)))).computeRoot();
  const g = func('g', [x, y], p.at(x, y.sub(2))).computeRoot();
  const h = func('h', [x, y], f.at(x, y).add(g.at(x.add(1), y.add(1))));
  g.computeWith(f, y);
  p.computeAt(f, y);
  if (slides) p.storeRoot();
  expect(compile(h)({}, [5, 7]).data).toEqual(table(35, (i) => 3 * (i % 5) + 30 * Math.floor(i / 5) + 1));
});

test('factors may be far larger than the image', () => {
  const f = func('f', [x, y], x.add(y.mul(3)));
  f.tile(x, y, xi, yi, 2 ** 31 - 1, 2 ** 30).fuse(xi, yi, t);
  expect(compile(f)({}, [3, 2]).data).toEqual(table(6, (i) => i));
});

const grid = () =>
  rdom([
    [0, 9],
    [0, 4],
  ]);

test.each(['x', 'y'])('rfactor over r.%s takes a complex product', (name) => {
  const r = grid();
  const f = func('f', [], [2, 1]);
  const [[a, b], p, q] = [f.at(), r.x.add(1), r.y.add(2)];
  const update = f.update([], [a.mul(p).sub(q.mul(b)), b.mul(p).add(a.mul(q))]);
  update.rfactor(r[name], u).computeRoot();
  let [re, im] = [2, 1];
  for (let i = 0; i < 36; i++) {
    const [c, d] = [(i % 9) + 1, Math.floor(i / 9) + 2];
    [re, im] = [(re * c - im * d) | 0, (re * d + im * c) | 0];
  }
  expect(compile(f)({}, []).map(({ data }) => data[0])).toEqual([re, im]);
});

test('rfactor keeps the last write, unless it would change which that is', () => {
  const r = grid();
  r.where(r.x.add(r.y).lt(8));
  const f = func('f', [x], -1);
  const update = f.update([r.x.div(2)], r.x.add(r.y.mul(10)));
  expect(() => update.rfactor(r.x, u)).toThrow(/the last write/);
  update.rfactor(r.y, u).computeRoot().update().parallel(u);
  const expected = table(6, () => -1);
  for (let j = 0; j < 4; j++) for (let i = 0; i + j < 8; i++) expected[i >> 1] = i + 10 * j;
  expect(compile(f)({}, [6]).data).toEqual(expected);
});

test('each specialization may be factored in its own way', () => {
  const r = grid();
  const f = func('f', [x], x);
  const at = r.x.add(r.y).div(2);
  const update = f.update([at], f.at(at).add(r.x.mul(r.y)).add(n));
  f.update([x], f.at(x).mul(3));
  const large = update.specialize(n.gt(10));
  large.split(r.x, t, xi, 2).rfactor(xi, u).computeRoot();
  large.specialize(n.gt(20)).unroll(xi);
  update.specialize(n.gt(5)).unroll(r.x);
  update.specialize(n.gt(0)).rfactor(r.y, u).computeRoot();
  update.specializeFail('n is not positive');
  const g = func('g', [x], f.at(x));
  const h = func('h', [x], g.at(x).add(f.at(x)));
  f.computeRoot().cloneIn(g);
  const run = compile(h);
  for (const value of [1, 6, 11, 21]) {
    const expected = table(8, (i) => i);
    for (let j = 0; j < 4; j++) for (let i = 0; i < 9; i++) expected[(i + j) >> 1] += i * j + value;
    expect(run({ n: value }, [8]).data).toEqual(expected.map((it) => 6 * it));
  }
  expect(() => run({ n: 0 }, [8])).toThrow(/n is not positive/);
});
