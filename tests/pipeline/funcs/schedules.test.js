// Schedule calls record what they say, and a snapshot holds a pipeline as it stood.

import { describe, expect, test } from 'vitest';
import { snapshot } from '../../../src/pipeline/funcs/snapshot.ts';
import { callsOf, exact, expectRefusal, func, i32, input, lastStageOf, loopsOf, param } from './language.js';
import { rdom, sum, vars } from './language.js';

const [x, y, c, xo, yo, xi, yi, t] = vars('x', 'y', 'c', 'xo', 'yo', 'xi', 'yi', 't');
const p = param('p', i32);
const cube = (name = 'f') => func(name, [x, y, c], x.add(y).add(c));
const reader = (name, ...sources) =>
  func(
    name,
    [x],
    sources.map((source) => source.at(x)).reduce((a, b) => a.add(b)),
  );

describe('loops', () => {
  test.each([
    [(f) => f.split(y, y, yi, p), 'x yi y c'],
    [(f) => f.tile(x, y, xo, yo, xi, yi, 4, 4, 'roundUp'), 'xi yi xo yo c'],
    [(f) => f.tile(x, y, xi, yi, 4, 4), 'xi yi x y c'],
    [(f) => f.tile([x, y, c], [xi, yi, t], [2, 2, 2], ['auto', 'predicate', 'auto']), 'xi yi t x y c'],
    [(f) => f.tile([x, y], [xo, yo], [xi, yi], [2, 2]), 'xi yi xo yo c'],
    [(f) => f.reorder(c, x), 'c y x'],
    [(f) => f.reorder([y, x]).rename(c, t), 'y x t'],
    [(f) => f.vectorize(x, 3).parallel(y, 8), 'x.inner:vectorized x y.inner y:parallel c'],
    [(f) => f.unroll(c).unroll(y).serial(y), 'x y c:unrolled'],
    [(f) => f.vectorize(x).fuse(c, x, t), 'y t:vectorized'],
    [(f) => f.parallel(c).fuse(x, c, x), 'x:parallel y'],
  ])('%s', (arrange, loops) => expect(loopsOf(lastStageOf(arrange(cube())).schedule)).toBe(loops));

  test.each([
    [(f) => f.parallel(t), /^f: there is no loop over t[^]*x, y, c/],
    [(f) => f.split(x, y, xi, 2), /two loops would be named y/],
    [(f) => f.split(x, xo, xi, 0), /at least 1/],
    [(f) => f.split(x, xo, xi, y), /free variable y/],
    [(f) => f.split(x, xo, xi, 2, 'guard'), /'guardWithIf'/],
    [(f) => f.fuse(x, x, t), /names x twice/],
    [(f) => f.reorder('x', 'y'), /expected a variable/],
    [(f) => f.tile(x, y, 4, 4), /none of its forms/],
    [(f) => f.vectorize(x, p), /only by a constant/],
    [(f) => f.update([x, y, c], 0).vectorize(x, 4, 'shiftInwards'), /^f.update\(0\): .* twice/],
    [(f) => f.specialize(x.gt(0)), /free variable x/],
    [(f) => f.specializeFail('no').specialize(p.gt(0)), /after specializeFail/],
    [(f) => f.computeAt(f, x), /its own loops/],
    [(f) => f.foldStorage(t, 2), /not one of its dimensions/],
    [(f) => f.alignStorage(x, 1.5), /whole number/],
  ])('refuses %s', (action, message) => void expectRefusal(() => action(cube()), message));

  test.each(['roundUp', 'roundUpAndBlend', 'shiftInwardsAndBlend'])('%s serves only pure variables', (tail) => {
    const r = rdom([[0, 5]]);
    const stage = cube().update([x, r, 0], 1).split(x, xo, xi, 2, tail).split(r, r, t, 2);
    expectRefusal(() => stage.unroll(t, 2, tail), /add points to the reduction/);
  });

  test('a call that fails changes nothing', () => {
    const f = cube();
    expectRefusal(() => f.tile(x, t, xi, yi, 2, 2), /no loop over t/);
    expect(loopsOf(lastStageOf(f).schedule)).toBe('x y c');
  });

  test('a specialization starts from the schedule so far', () => {
    const f = cube().parallel(c);
    f.specialize(p.gt(0)).unroll(x);
    f.reorder(y, x).specialize(p.gt(0)).vectorize(y);
    const { schedule } = lastStageOf(f);
    expect([schedule, ...schedule.specializations.map((branch) => branch.schedule)].map(loopsOf)).toEqual([
      'y x c:parallel',
      'x:unrolled y:vectorized c:parallel',
    ]);
  });
});

describe('a snapshot', () => {
  test('is not changed by later calls, and its levels name its own funcs', () => {
    const f = cube().reorderStorage(c, x).memoize();
    const g = func('g', [x, y], f.at(x, y, 0));
    f.computeAt(g, y).storeRoot();
    const { funcs } = exact(g);
    f.computeRoot().parallel(x);
    expect(funcs[0].schedule.compute.func).toBe(funcs[1]);
    expect(funcs[0].schedule).toMatchObject({ storageOrder: [2, 1, 0], store: { kind: 'root' }, isMemoized: true });
    expect(loopsOf(funcs[0].stages[0].schedule)).toBe('x y c');
    expect(funcs.map(({ schedule }) => schedule.isScheduled)).toEqual([true, false]);
    expect(funcs.every(Object.isFrozen)).toBe(true);
  });

  test('takes a chain of 10,000 funcs, and tells them apart', () => {
    let f = func('f', [x], x);
    for (let count = 1; count < 10_000; count++) f = reader('f', f);
    const { funcs, outputs } = exact(f);
    expect(new Set(funcs.map(({ name }) => name)).size).toBe(10_000);
    expect(outputs[0].name).toBe('f');
  });

  test('finds the arguments of schedules and requirements', () => {
    const [a, b, d, e] = ['a', 'b', 'd', 'e'].map((name) => param(name, i32));
    const f = func('f', [x], x).bound(x, 0, a).addRequirement(b.gt(0), 'b is small');
    f.specialize(d.gt(0)).split(x, xo, xi, e);
    const { parameters, requirements } = exact(reader('g', f));
    expect(new Set(parameters.map(({ name }) => name))).toEqual(new Set('abde'));
    expect(requirements.map(({ message }) => message)).toEqual([['b is small']]);
  });

  test('is cut off at a func that is replaced', () => {
    const f = reader('f', input('far', i32, 1));
    const standIn = input('near', i32, 1).definition;
    const replace = (definition) => (definition === f.definition ? standIn : undefined);
    const pipeline = snapshot([reader('g', f)], { fastMath: false, replace });
    expect([callsOf(pipeline), pipeline.inputs]).toEqual([['g(near)'], [standIn]]);
  });

  test('refuses what only the whole pipeline shows', () => {
    const line = (name) => func(name, [x], x);
    expectRefusal(() => exact(func('f', [], p.add(param('p', i32)))), /^p: two arguments/);
    expectRefusal(() => exact(reader('g', line('f').computeAt(line('h'), x))), /^f: computeAt names h, which is not/);
    const [f, g] = [line('f'), line('g')];
    expectRefusal(() => exact(reader('h', f).computeWith(f, x)), /h depends on f/);
    expectRefusal(() => exact(f, line('h').computeWith(f, y)), /no loop over y/);
    const src = input('src', i32, 1);
    g.specialize(src.at(0).gt(0));
    g.specializeFail('it is not positive');
    expectRefusal(() => exact(g), /^g: specializeFail depends on a condition that reads src/);
  });
});

describe('wrappers', () => {
  function diamond() {
    const src = input('src', i32, 1);
    const f = reader('f', src);
    const [g, h] = [reader('g', f), reader('h', f)];
    return { src, f, g, h };
  }

  test('one consumer gets its own, and the others the shared one', () => {
    const { f, g, h } = diamond();
    expect(f.in(g)).toBe(f.in(g));
    f.in().in();
    expect(callsOf(exact(g, h))).toEqual([
      'f(src)',
      'f_in_g(f)',
      'g(f_in_g)',
      'f_wrapper(f)',
      'f_wrapper_wrapper(f_wrapper)',
      'h(f_wrapper_wrapper)',
    ]);
  });

  test('a clone calls what the original calls', () => {
    const { src, f, g, h } = diamond();
    f.cloneIn(h);
    src.in();
    expect(callsOf(exact(g, h))).toEqual([
      'src_wrapper(src)',
      'f(src_wrapper)',
      'g(f)',
      'f_clone_in_h(src_wrapper)',
      'h(f_clone_in_h)',
    ]);
  });

  test('they reach into inline reductions', () => {
    const { src } = diamond();
    const g = func('g', [x], sum(src.at(x.add(rdom([[0, 3]])))));
    src.in(g);
    expect(callsOf(exact(g))).toEqual(['src_in_g(src)', 'sum(src_in_g sum)', 'g(sum)']);
  });

  test('a consumer must call the source, and takes one of them', () => {
    const { src, f, g, h } = diamond();
    f.in(g);
    expectRefusal(() => f.in([g, h]), /g already calls another wrapper/);
    expectRefusal(() => f.cloneIn(g), /g already calls another wrapper/);
    src.in(h);
    expectRefusal(() => exact(h), /h does not call src/);
  });
});
