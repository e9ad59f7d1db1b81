// What the autoscheduler may choose, and what it has to leave alone. Expected values are plain JavaScript's.

import { describe, expect, test } from 'vitest';
import { wasmEngine } from '../../../src/driver/engine.ts';
import { compileOn } from '../../../src/driver/pipeline/compile.ts';
import * as library from '../../../src/entries/pipeline.ts';
import { expectValues, imageOf } from '../driver/images.js';

const { f32, func, funcsOf, i32, image, input, rdom, repeatEdge, u8, vars } = library;
const [x, y, yi] = vars('x', 'y', 'yi');
const frame = [2560, 1920];

/** The schedules are for two threads, on any machine. */
const compile = (outputs, options) =>
  compileOn({ ...wasmEngine, machine: () => ({ ...wasmEngine.machine(1), threads: 2 }) }, outputs, options);

const pixel = (a, b) => (a * 31 + b * 17 + a * b) % 251;

function blur([first, second] = ['across', 'down']) {
  const photo = repeatEdge(input('photo', i32, 2));
  const window = (at) => [-1, 0, 1, 2].reduce((sum, step) => sum.add(at(step).mul(step + 5)), at(-2));
  const across = func(
    first,
    [x, y],
    window((step) => photo.at(x.add(step), y)),
  );
  const down = func(
    second,
    [x, y],
    window((step) => across.at(x, y.add(step))),
  );
  return { across, down };
}

function expectBlurred(run, [width, height]) {
  const edged = (a, b) => pixel(Math.min(Math.max(a, 0), width - 1), Math.min(Math.max(b, 0), height - 1));
  const window = (at) => at(-2) + 4 * at(-1) + 5 * at(0) + 6 * at(1) + 7 * at(2);
  const result = run({ photo: imageOf(Int32Array, [width, height], pixel) }, [width, height]);
  expectValues(result, (a, b) => window((down) => window((across) => edged(a + across, b + down))));
}

const forFrames = (output, options) =>
  compile(output, { estimates: { photo: frame, [output.name]: frame }, ...options }).explain();

function paste(schedule, scope) {
  const names = { ...scope, funcsOf, vars };
  // oxlint-disable-next-line typescript/no-implied-eval -- The schedule is text for a user to paste.
  new Function(...Object.keys(names), `'use strict';${schedule}`)(...Object.values(names));
}

test('a large stencil chain gets threads and lanes, and its first stage stays in the cache', () => {
  const { schedule } = forFrames(blur().down);
  expect(schedule).toMatch(/\.parallel\(y\)/);
  expect(schedule).toMatch(/\.vectorize\(x/);
  expect(schedule).toMatch(/across\s*(\.storeAt\(down, \w+\))?\s*\.computeAt\(down, /);
});

test('a pipeline gets the same schedule each time, whatever was built in between', () => {
  const first = forFrames(blur().down).schedule;
  forFrames(blur(['other', 'names']).down);
  expect(forFrames(blur().down).schedule).toBe(first);
});

test('the funcs that were given are left as they were', () => {
  const { down } = blur();
  const before = forFrames(down, { schedule: 'manual' }).loopNest;
  expect(forFrames(down, { schedule: 'auto' }).loopNest).not.toBe(before);
  expect(forFrames(down, { schedule: 'manual' }).loopNest).toBe(before);
});

describe('the printed schedule', () => {
  test.for(['across', 'class', 'vars', 'x', '2 words', 'it\'s "*/${x}\\'])(
    'gives the same loops when pasted, with a func named %j',
    (name) => {
      const { down } = blur([name, 'down']);
      const { schedule, loopNest } = forFrames(down);
      paste(schedule, { down });
      expect(forFrames(down)).toMatchObject({ loopNest, schedule: '' });
      expectBlurred(compile(down), [37, 70]);
    },
  );

  test('is part of the text of an explanation', () => {
    const explanation = forFrames(blur().down);
    expect(String(explanation)).toContain(explanation.schedule);
  });
});

describe('beside a schedule of the user', () => {
  test('a producer that is placed stays there, and its consumer is scheduled', () => {
    const { across, down } = blur();
    across.computeRoot().vectorize(x, 4);
    const { schedule } = forFrames(down, { schedule: 'auto' });
    expect(schedule).toMatch(/down[^;]*\.parallel/);
    expect(schedule).not.toMatch(/across/);
    expectBlurred(compile(down, { schedule: 'auto' }), [37, 70]);
  });

  test('a consumer keeps the loops that it was given', () => {
    const { down } = blur();
    down.split(y, y, yi, 5).vectorize(x, 4);
    const { schedule } = forFrames(down, { schedule: 'auto' });
    expect(schedule).toMatch(/across[^;]*\.vectorize/);
    expect(schedule).not.toMatch(/^\s*down\b/m);
    expectBlurred(compile(down, { schedule: 'auto' }), [37, 70]);
  });

  test('nothing is chosen unless it is asked for', () => {
    const { down } = blur();
    down.vectorize(x, 4);
    expect(forFrames(down).schedule).toBe('');
  });
});

test.for([
  [
    [1, 1],
    [70, 90],
  ],
  [
    [30_000, 15_000],
    [3, 2],
  ],
  [
    [100_000, 2],
    [5, 130],
  ],
])('the estimate %j does not change the result for %j', ([estimate, size]) => {
  expectBlurred(compile(blur().down, { estimates: { photo: estimate, down: estimate } }), size);
});

describe('a sum over a whole image', () => {
  const size = [1200, 900];
  function total(type) {
    const photo = input('photo', type, 2);
    const all = rdom([
      [0, photo.width()],
      [0, photo.height()],
    ]);
    const sum = func('total', [], type(0));
    sum.update([], sum.at().add(photo.at(all.x, all.y)));
    return sum;
  }

  test.for([
    ['i32', 'exact', true],
    ['f32', 'exact', false],
    ['f32', 'fast', true],
  ])('of %s under math: %s is cut into bands: %s', ([name, math, isFactored]) => {
    const type = { i32, f32 }[name];
    const data = type.Array.from({ length: size[0] * size[1] }, (_, at) => (at % 97) / 7);
    const run = compile(total(type), { math });
    const [actual] = run({ photo: image(data, size) }, []).data;
    expect(run.explain().schedule.includes('rfactor')).toBe(isFactored);
    if (math === 'exact')
      expect(actual).toBe(data.reduce((sum, it) => (type === f32 ? Math.fround(sum + it) : sum + it)));
    else expect(actual / data.reduce((sum, it) => sum + it)).toBeCloseTo(1, 3);
  });
});

test('a histogram is shared among threads', () => {
  const photo = input('photo', u8, 2);
  const all = rdom([
    [0, photo.width()],
    [0, photo.height()],
  ]);
  const counts = func('counts', [x], i32(0));
  const bin = i32(photo.at(all.x, all.y));
  counts.update([bin], counts.at(bin).add(1));

  const data = Uint8Array.from({ length: 1200 * 900 }, (_, at) => (at * at) % 241);
  const expected = new Int32Array(256);
  for (const it of data) expected[it]++;
  const run = compile(counts);
  expect([...run({ photo: image(data, [1200, 900]) }, [256]).data]).toEqual([...expected]);
  expect(run.explain().schedule).toMatch(/\.parallel\(/);
});

test('funcsOf finds each func behind an output, and tells namesakes apart', () => {
  const [first, second] = [1, 2].map((gain) => func('twin', [x], x.mul(gain)));
  const both = func('both', [x], first.at(x).add(second.at(x)));
  const found = Object.values(funcsOf(both));
  expect(found).toHaveLength(3);
  for (const it of [first, second, both]) expect(found).toContain(it);
});

test('a weighted sum with a stage of its own is computed in the rows of the division that follows', () => {
  const photo = repeatEdge(input('photo', i32, 2));
  const [dx, dy] = vars('dx', 'dy');
  const [patch, search] = [
    rdom([[-4, 9]]),
    rdom([
      [-3, 7],
      [-3, 7],
    ]),
  ];
  const gap = photo.at(x, y.add(patch.x)).sub(photo.at(x.add(dx), y.add(patch.x).add(dy)));
  const columns = func('columns', [x, y, dx, dy], library.sum(gap.mul(gap)));
  const weight = [-2, -1, 1, 2].reduce((sum, at) => sum.add(columns.at(x.add(at), y, search.x, search.y)), i32(0));
  const totals = func('totals', [x, y], i32(0));
  totals.update([x, y], totals.at(x, y).add(weight.div(64).mul(search.x)));
  const scaled = func('scaled', [x, y], totals.at(x, y).div(7));
  const { schedule } = forFrames(scaled);
  expect(schedule).toMatch(/totals\.computeAt\(scaled, y\)/);
  expect(schedule).toMatch(/\.computeAt\(totals, /);

  paste(schedule, { scaled });
  const [width, height] = [37, 21];
  const edged = (a, b) => pixel(Math.min(Math.max(a, 0), width - 1), Math.min(Math.max(b, 0), height - 1));
  const over = (steps, at) => steps.reduce((sum, step) => sum + at(step), 0);
  const around = (reach) => Array.from({ length: 2 * reach + 1 }, (_, at) => at - reach);
  const column = (a, b, u, v) => over(around(4), (down) => (edged(a, b + down) - edged(a + u, b + down + v)) ** 2);
  const term = (a, b, u, v) => u * Math.floor(over([-2, -1, 1, 2], (at) => column(a + at, b, u, v)) / 64);
  const result = compile(scaled)({ photo: imageOf(Int32Array, [width, height], pixel) }, [width, height]);
  expectValues(result, (a, b) => Math.floor(over(around(3), (u) => over(around(3), (v) => term(a, b, u, v))) / 7) + 0);
});
