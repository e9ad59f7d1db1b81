// A schedule is refused just when it could change the result of an update.

import { describe, expect, test } from 'vitest';
import { exact, expectRefusal, f32, fast, func, i32, i64, input, lastStageOf, loopsOf, max, min } from './language.js';
import { param, rdom, saturatingAdd, select, u8, vars } from './language.js';

const [x, y, u, t, outer, inner] = vars('x', 'y', 'u', 't', 'outer', 'inner');
const n = param('n', i32);
const square = (size = 8) =>
  rdom([
    [0, size],
    [0, size],
  ]);

/** The reduction variables that are not proved free of races. */
const racyIn = (f) =>
  lastStageOf(f)
    .schedule.loops.filter(({ isReduction }) => isReduction)
    .map(({ name }) => name.name);

describe('the race proof', () => {
  const data = input('data', u8, 1);

  test.each([
    [(f, r) => f.update([r.x, r.y], f.at(r.x, r.y).add(1)), []],
    [(f, r) => f.update([r.x.add(n), r.y.mul(4).add(1)], 1), []],
    [(f, r) => f.update([r.x, r.y], f.at(r.x.sub(1), r.y)), ['r.x']],
    [(f, r) => f.update([r.x.mul(2), r.y], f.at(r.x.mul(2).add(1), r.y)), []],
    [(f, r) => f.update([r.x.add(n), r.y], f.at(r.x, r.y)), []],
    [(f, r) => f.update([r.x.div(2), r.y], 1), ['r.x']],
    [(f, r) => f.update([r.where(r.x.add(1).le(r.y)).x, r.y], f.at(r.y, r.x)), []],
    [(f, r) => f.update([r.x.div(2), r.x.mod(2)], 1), ['r.y']],
    [(f, r) => f.update([u8(r.x), r.y], 1), ['r.x']],
    [(f, r) => f.update([data.at(r.x), r.y], 1), ['r.x']],
    [(f, r) => f.update([r.x.mul(n), r.y], 1), ['r.x']],
    [(f, r) => f.update([r.x, r.y], f.at(r.y, r.x)), ['r.x', 'r.y']],
    [(f, r) => f.update([r.where(r.x.lt(r.y)).x, r.y], f.at(r.y, r.x)), []],
    [(f, r) => f.update([r.where(f.at(r.x.add(1), r.y).gt(0)).x, r.y], 1), ['r.x']],
    [(f, r) => f.update([r.where(r.x.mul(1103515245).lt(0)).y, 0], 1), ['r.x']],
  ])('%s', (update, racy) => {
    const f = func('f', [x, y], 0);
    update(f, square(n));
    expect(racyIn(f)).toEqual(racy);
  });

  test('agrees with enumeration', () => {
    let state = 7;
    const between = (low, high) => low + (((state = (state * 48271) % 2147483647) >> 4) % (high - low + 1));
    const affine = () => {
      const [a, b, c] = [between(-2, 2), between(-3, 3), between(-3, 3)];
      return { of: (r) => r.x.mul(a).add(r.y.mul(b)).add(c), at: ([i, j]) => a * i + b * j + c };
    };
    const shapes = [
      (e) => e,
      (e) => e,
      (e) => ({ of: (r) => e.of(r).div(3), at: (point) => Math.floor(e.at(point) / 3) }),
      (e) => ({ of: (r) => e.of(r).mod(5), at: (point) => ((e.at(point) % 5) + 5) % 5 }),
      (e) => ({ of: (r) => min(e.of(r), 2), at: (point) => Math.min(e.at(point), 2) }),
    ];
    const coordinate = () => shapes[between(0, 4)](affine());
    const verdicts = { proved: 0, missed: 0 };
    for (let round = 0; round < 200; round++) {
      const spans = [0, 1].map(() => [between(-2, 2), between(1, 4)]);
      const [written, read, test] = [[coordinate(), coordinate()], [coordinate(), coordinate()], affine()];
      const r = rdom(spans);
      r.where(test.of(r).ge(-2));
      const f = func('f', [x, y], 0);
      const value = f.at(...read.map((e) => e.of(r))).add(r.x);
      f.update(
        written.map((e) => e.of(r)),
        value,
      );

      const [across, down] = spans.map(([first, count]) => Array.from({ length: count }, (_, at) => first + at));
      const points = across.flatMap((i) => down.map((j) => [i, j])).filter((point) => test.at(point) >= -2);
      const meet = (a, b) => [written, read].some((access) => written.every((e, at) => e.at(a) === access[at].at(b)));
      const found = racyIn(f);
      for (const [at, name] of ['r.x', 'r.y'].entries()) {
        const races = points.some((a) => points.some((b) => a[at] !== b[at] && meet(a, b)));
        if (races) expect(found, `round ${round}`).toContain(name);
        else verdicts[found.includes(name) ? 'missed' : 'proved']++;
      }
    }
    expect(verdicts.proved).toBeGreaterThan(150);
    expect(verdicts.missed).toBeLessThan(verdicts.proved / 20);
  });
});

function reduction(type, combine) {
  const r = square();
  const f = func('f', [y], type(1));
  const stage = f.update([y], combine(f.at(y), input('src', type, 2).at(r.x, r.y)));
  return { f, r, stage };
}

const horner = () => reduction(i32, (total, term) => total.mul(3).add(term));

describe('the order of a reduction', () => {
  test.each([
    ({ stage, r }) => stage.reorder(y, r.x, r.y).vectorize(y, 4).parallel(y),
    ({ stage, r }) => stage.split(r.x, outer, inner, 3).reorder(inner, y, outer, r.y).unroll(inner),
    ({ stage, r }) => stage.fuse(r.x, r.y, t).split(t, outer, inner, 5),
    ({ stage, r }) => stage.split(r.x, outer, inner, 3).fuse(outer, r.y, t),
    ({ stage, r }) => stage.fuse(y, r.y, t),
    ({ stage, r }) => stage.reorder(r.y, r.x).reorder(r.x, r.y),
  ])('is kept by %s', (arrange) => {
    const made = horner();
    arrange(made);
    expect(() => exact(made.f)).not.toThrow();
  });

  test.each([
    ({ stage, r }) => stage.reorder(r.y, r.x),
    ({ stage, r }) => stage.split(r.x, outer, inner, 3).reorder(outer, inner),
    ({ stage, r }) => stage.tile(r.x, r.y, inner, t, 2, 2),
    ({ stage, r }) => stage.fuse(r.y, r.x, t),
    ({ stage, r }) => stage.fuse(y, r.x, t),
    ({ stage, r }) => stage.specialize(n.gt(0)).reorder(r.y, r.x),
  ])('is changed by %s', (arrange) => {
    const [ordered, integers, floats] = [horner(), ...[i32, f32].map((type) => reduction(type, (a, b) => a.add(b)))];
    [ordered, integers, floats].forEach(arrange);
    expectRefusal(() => fast(ordered.f), /^f.update\(0\): the schedule changes the order/);
    expectRefusal(() => exact(floats.f), /math: 'fast'/);
    expect(() => [exact(integers.f), fast(floats.f)]).not.toThrow();
  });

  test('an error at compile time points at the schedule call', () => {
    const { f, r, stage } = horner();
    const here = expectRefusal(() => stage.reorder(r.y, r.x).parallel(u), /no loop/);
    stage.split(y, outer, inner, 2);
    const lineOf = ({ message }) => /:(\d+):\d+\n/.exec(message)[1];
    expect(lineOf(expectRefusal(() => exact(f), /order/))).toBe(lineOf(here));
  });

  test('a vectorized variable cannot be fused with one that races', () => {
    const { f, r, stage } = reduction(i32, (a, b) => a.add(b));
    stage.vectorize(y).fuse(y, r.y, t);
    expectRefusal(() => exact(f), /t cannot be vectorized: points that differ in r.y/);
  });
});

describe('atomic', () => {
  const verdictOn = (type, combine, take = exact) => {
    const { f, r, stage } = reduction(type, combine);
    stage.parallel(r.y).atomic();
    return take(f).outputs[0].stages[1].schedule;
  };

  test.each([
    [u8, (a, b) => a.sub(b).add(3)],
    [u8, saturatingAdd],
    [i64, (a, b) => b.mul(a)],
    [i32, (a, b) => select(b.gt(0), a.xor(b), a)],
    [u8, (a, b) => u8(i32(a).add(i32(b)))],
    [f32, max],
  ])('takes %s with %s', (type, combine) => {
    const { isAtomic, loops } = verdictOn(type, combine);
    expect([isAtomic, loops.map(({ isRacy }) => isRacy)]).toEqual([true, [false, true, false]]);
  });

  test.each([
    [i32, (a, b) => b.sub(a)],
    [i32, (a, b) => a.add(a).add(b)],
    [i32, (a, b) => i32(u8(a)).add(b)],
    [i32, saturatingAdd],
    [u8, (a, b) => min(a.add(b), 100)],
    [i32, (a, b) => select(b.gt(0), a.add(b), b)],
    [i32, (_, b) => b],
  ])('refuses %s with %s', (type, combine) => {
    expectRefusal(() => verdictOn(type, combine, fast), /even under atomic/);
  });

  test('takes a scatter of one value', () => {
    const r = square();
    const f = func('f', [x], 0);
    f.update([r.x.add(r.y)], n)
      .atomic()
      .parallel(r.y);
    expect(lastStageOf(f).schedule.isAtomic).toBe(true);
  });

  test('is dropped where nothing races', () => {
    const r = square();
    const f = func('f', [x], 0);
    f.update([r.x], f.at(r.x).mul(r.y)).atomic().vectorize(r.x);
    expect(lastStageOf(f).schedule.isAtomic).toBe(false);
  });
});

describe('rfactor', () => {
  test('leaves the merge as the stage', () => {
    const { f, r, stage } = reduction(i32, max);
    const partial = stage.split(r.x, outer, inner, 4).vectorize(inner).rfactor(inner, u);
    expect([partial.name, partial.rank]).toEqual(['f_intm', 2]);
    expect(exact(f).funcs.map(({ stages }) => loopsOf(stages[1].schedule))).toEqual([
      'u:vectorized outer r.y y',
      'inner y',
    ]);
  });

  test('of a float sum needs fast math', () => {
    const { f, r, stage } = reduction(f32, (a, b) => a.add(b));
    stage.rfactor(r.y, u);
    expectRefusal(() => exact(f), /^f.update\(0\): rfactor changes the result on floats/);
    expect(() => fast(f)).not.toThrow();
  });

  test.each([
    [({ stage }) => stage.rfactor(y, u), /y is not a reduction variable/],
    [({ stage, r }) => stage.rfactor(r.x, y), /y is in use/],
    [({ stage, r }) => stage.fuse(r.y, y, t).rfactor(r.x, u), /both pure and reduction/],
    [({ f, r }) => f.stage(0).rfactor(r.x, u), /no reduction/],
    [({ stage, r }) => stage.rfactor(r.y, u), /associative/],
  ])('refuses %s', (action, message) => void expectRefusal(() => action(horner()), message));
});
