// Stages written in JavaScript, and memoized funcs.

import { expect, test } from 'vitest';
import { memoEntryLimit } from '../../../src/driver/pipeline/memo.ts';
import { compile, external, func, input, param, vars, f32, i32 } from '../../../src/entries/pipeline.ts';
import { expectValues, imageOf, pointsOf } from './images.js';

const [x, y] = vars('x', 'y');
const src = input('src', i32, 1);
const squares = (length, min = 0) => imageOf(Int32Array, [length], (a) => a * a, { mins: [min] });

function fill(output, valueAt) {
  for (const point of pointsOf(output)) output.set(...point, valueAt(...point));
}

/** A stage that copies its input, and notes each region that it is asked for. */
function spy(source, regions, name = 'spy') {
  return external(name, i32, 1, {
    inputs: [source],
    run(output, given) {
      regions.push([output.mins[0], output.extents[0]]);
      fill(output, (a) => given.get(a));
    },
  });
}

function medians() {
  const radius = param('radius', i32);
  const noisy = func('noisy', [x], src.at(x).mod(7));
  const median = external('median', i32, 1, {
    inputs: [noisy],
    params: [radius],
    bounds: ({ mins, extents }, r) => [{ mins: [mins[0] - r], extents: [extents[0] + 2 * r] }],
    run: (output, given, r) =>
      fill(
        output,
        (a) =>
          given
            .crop([a - r], [2 * r + 1])
            .toArray()
            .toSorted((p, q) => p - q)[r],
      ),
  });
  return compile(func('steps', [x], median.at(x.add(1)).sub(median.at(x))));
}

test('an external stage stands between funcs, with its own bounds and params', async () => {
  const median = (a) => [a - 1, a, a + 1].map((it) => (it * it) % 7).toSorted((p, q) => p - q)[1];
  const args = { src: squares(23, -1), radius: 1 };
  expectValues(medians()(args, [20]), (a) => median(a + 1) - median(a));
  expectValues(await medians().async(args, [20]), (a) => median(a + 1) - median(a));
  expect(medians().inputBounds({ radius: 3 }, [20])).toEqual({ src: { mins: [-3], extents: [27] } });
  expect(() => medians()({ ...args, radius: 2 }, [20])).toThrow(/src: .*too small[^]*mins \[-2\] and extents \[25\]/);
  expect(medians().explain().loopNest).toMatch(/noisy[^]*steps/);
});

test('a stage with two consumers runs once, over what both need', () => {
  const regions = [];
  const shared = spy(src, regions);
  const further = spy(func('far', [x], shared.at(x.add(10))), [], 'further');
  const run = compile(func('out', [x], shared.at(x).add(further.at(x))));
  run.explain({ src: squares(15) }, [5]);
  expectValues(run({ src: squares(15) }, [5]), (a) => a * a + (a + 10) ** 2);
  expect(regions).toEqual([[0, 15]]);
});

test('a stage may have no inputs, or read a tuple of another rank', () => {
  const constant = external('constant', f32, 0, { run: (output) => output.set(0.5) });
  const rows = external('rows', f32, 1, {
    inputs: [func('pair', [x, y], [x.add(y), f32(y).mul(constant.at())])],
    bounds: ({ mins, extents }) => ({ mins: [0, mins[0]], extents: [2, extents[0]] }),
    run: (output, sums, halves) => fill(output, (b) => sums.get(1, b) + halves.get(0, b)),
  });
  expectValues(compile(func('out', [y], rows.at(y)))({}, [6]), (b) => 1 + 1.5 * b);
});

test('only an asynchronous call waits for a stage, and what a stage throws reaches the caller', async () => {
  const slow = external('slow', i32, 1, { run: async (output) => output.data.fill(await Promise.resolve(4)) });
  const run = compile(func('out', [x], slow.at(x)));
  expectValues(await run.async({}, [3]), () => 4);
  expect(() => run({}, [3])).toThrow(/slow: .*promise/);
  const broken = external('broken', i32, 1, { run: () => JSON.parse('{') });
  expect(() => compile(func('out', [x], broken.at(x)))({}, [3])).toThrow(SyntaxError);
});

test.each([
  [{}, /has no `run`/],
  [{ run() {}, input: [src] }, /no option 'input'/],
  [{ run() {}, inputs: [3] }, /list of funcs and inputs/],
  [{ run() {}, inputs: [input('plane', i32, 2)] }, /cannot share a region/],
  [{ run() {}, inputs: [src], bounds: () => [] }, /gave 0 regions for 1 inputs/],
  [{ run() {}, inputs: [src], bounds: () => [{ extents: [1, 1] }] }, /has 1 dimensions, not 2/],
  [{ run() {}, inputs: [src], bounds: () => [{ extents: [NaN] }] }, /must be an integer/],
])('a mistake in a stage is named: %#', (options, message) => {
  const run = () => compile(func('out', [x], external('stage', i32, 1, options).at(x)))({ src: squares(3) }, [3]);
  expect(run).toThrow(message);
});

function memoized() {
  const regions = [];
  const table = func('table', [x], spy(src, regions).at(x).mul(param('gain', i32)))
    .computeRoot()
    .memoize();
  return { regions, table, run: compile(func('out', [x], table.at(x).add(param('bias', i32)))) };
}

test('a memoized func is computed again only when what it depends on has changed', () => {
  const { run, regions } = memoized();
  const data = squares(40);
  const expectRuns = (count, { gain = 2, bias = 0, extent = 20, given = data }) => {
    expectValues(run({ src: given, gain, bias }, [extent]), (a) => given.get(a) * gain + bias);
    expect(regions).toHaveLength(count);
  };
  expectRuns(1, {});
  expectRuns(1, { bias: 5, given: squares(40) });
  expectRuns(2, { gain: 3 });
  expectRuns(2, {});
  expectRuns(3, { extent: 21 });
  data.set(30, -1);
  expectRuns(3, {});
  data.set(19, -1);
  expectRuns(4, {});
  expectRuns(5, { given: data.withMins([-1]) });
});

test('the cache forgets what was used least recently', () => {
  const { run, regions } = memoized();
  const call = (gain) => run({ src: squares(4), gain, bias: 0 }, [4]);
  for (let gain = 0; gain <= memoEntryLimit; gain++) call(gain);
  call(1);
  expect(regions).toHaveLength(memoEntryLimit + 1);
  call(0);
  expect(regions).toHaveLength(memoEntryLimit + 2);
});

test('a memoized output is cached, and writing to a result does not reach the cache', () => {
  const { table, regions } = memoized();
  const run = compile(table);
  run({ src: squares(4), gain: 1 }, [4]).data.fill(-1);
  expectValues(run({ src: squares(4), gain: 1 }, [4]), (a) => a * a);
  expect(regions).toHaveLength(1);
});

test('a memoized func may have a place in a loop, and share a producer that has one', () => {
  const base = func('base', [x, y], x.add(y));
  const kept = func('kept', [x, y], base.at(x, y).mul(2));
  const out = func('out', [x, y], kept.at(x, y).add(base.at(x, y.add(1))));
  base.computeAt(out, y);
  kept.computeAt(out, y).memoize();
  expectValues(compile(out)({}, [9, 7]), (a, b) => 3 * (a + b) + 1);
});
