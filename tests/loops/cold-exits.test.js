// Seeded loops with range checks and throws that may or may not fire, compared with plain JavaScript on every engine.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { compare, engines } from '../fuzz/compare.js';
import { Random } from '../fuzz/random.js';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

/** For a longer search, set SEEDS. */
const seeds = Number(process.env.SEEDS ?? 4);

function expectAllAgree(generate) {
  for (let seed = 1; seed <= seeds; seed++) {
    const { source, calls } = generate(new Random(seed));
    const { failure, compiled } = compare({ source, calls: calls.map((args) => ({ args, inHeap: false })) }, engines);
    expect(failure, source).toBeUndefined();
    expect(compiled, source).toBeGreaterThan(0);
  }
}

/** Rows whose places and steps are data. Later calls have one that reaches past an end. */
function segments(random) {
  const at = () => random.pick(['p + j', 'p + j + 1', 'p - j + 20', 'p + s * j', 'p + 2 * j', 'p']);
  const statement = () =>
    random.pick([
      `b[i * 20 + j] = a[${at()}] + 1;`,
      `total += a[${at()}] | 0;`,
      `if (a[${at()}] > 99) b[i * 20 + j] = a[${at()}];`,
      `if (a[${at()}] === 7777) throw new Error('at ' + i);`,
      `if (b[i * 20 + j] > 0) { if (p + j > 190) throw new Error('far'); b[i * 20 + j] = j; }`,
    ]);
  const source = `function (a, b, starts, steps, counts) {
    let total = 0;
    for (let i = 0; i < starts.length; i++) {
      const p = starts[i], s = steps[i];
      for (let j = 0; j < ${random.pick(['20', 'counts[i]', '(counts[i] & 15)'])}; j++) { ${statement()} ${statement()} }
    }
    return total;
  }`;
  const list = (pick) => Int32Array.from({ length: 9 }, () => random.pick(pick));
  const inputs = (start, value) => [
    sample(Int16Array, 200).with(65, value),
    sample(Int16Array, 180),
    list([60, 61, 80, 100]).with(random.pick([0, 4, 8]), start),
    list([-3, -1, 0, 1, 2]),
    list([0, 1, 7, 20]),
  ];
  return {
    source,
    calls: [inputs(60, 0), inputs(60, 7777), inputs(random.pick([181, 185, 199, -1, 3]), 0), inputs(60, 0)],
  };
}

/** A recurrence of nested comparisons, some of which are minima or maxima and some nearly so. */
function choices(random) {
  const leaf = () => `${random.pick(['r', 'x', 'y'])}${random.pick(['', '', ' + 1', ' - 1'])}`;
  const near = (e) => `${e}${random.pick(['', '', ' + 1', ' - 1'])}`;
  function choice(depth) {
    if (depth === 0) return leaf();
    const [a, b] = [choice(depth - 1), random.chance(0.5) ? leaf() : choice(depth - 1)];
    const order = () => random.pick(['<', '<=', '>', '>=']);
    const more = random.pick(['', '', ` && ${a} ${order()} ${leaf()}`, ` || ${a} ${order()} ${leaf()}`]);
    return `(${a} ${order()} ${b}${more} ? ${near(a)} : ${near(b)})`;
  }
  const line = () => `r = ${choice(2)} % 5; b[i] = b[i] * 11 + r;`;
  const source = `function (a, b) {
    let r = 0;
    for (let i = 1; i < a.length; i++) { const x = a[i], y = a[i - 1]; ${line()} ${line()} ${line()} }
    return r;
  }`;
  return { source, calls: [[sample(Int8Array, 300, 4), new Int32Array(300)]] };
}

test('segments', () => expectAllAgree(segments), 120_000);
test('choices', () => expectAllAgree(choices), 120_000);

function remarksOn(fn, args) {
  expectSameAsJs(fn, args, { threads: 2 });
  return kernel(fn, { threads: 2 })
    .explain(...args)
    .remarks.map(({ kind }) => kind);
}

test('a loop that may throw runs on lanes and threads, and throws after the effects before', () => {
  function root(a, b) {
    for (let i = 0; i < a.length; i++) {
      if (a[i] < 0) throw new RangeError(`negative at ${i}`);
      b[i] = Math.sqrt(a[i]);
    }
  }
  const a = sample(Float32Array, 50_000).map(Math.abs);
  expect(remarksOn(root, [a, a.slice()])).toEqual(expect.arrayContaining(['vectorized', 'parallel']));
  expectSameAsJs(root, [a.with(40_001, -1).with(49_000, -1), a.slice()], { threads: 2 });
});

test('rows whose starts are data run on lanes', () => {
  function scale(values, starts) {
    for (let i = 0; i + 1 < starts.length; i++) {
      const end = starts[i + 1];
      for (let j = starts[i]; j < end; j++) values[j] *= i;
    }
  }
  expect(remarksOn(scale, [sample(Float32Array, 900), Int32Array.of(0, 100, 450, 900)])).toContain('vectorized');
});

test('a count that nothing bounds is an integer, until it grows huge', () => {
  function drain(steps) {
    let level = 0;
    for (let at = 0; at < steps.length; at++) for (let left = steps[at] & 7; left !== 0; left--) level += steps[at];
    return level;
  }
  const calls = [100, 2e9, 100].map((scale) => [sample(Int32Array, 100, scale).map(Math.abs)]);
  expectSameAsJsOnEach(drain, calls);
  expectSameAsJsOnEach(
    drain,
    calls.map(([steps]) => [steps.map((step) => -step)]),
  );
});

test.for([0, 0.02, 0.5, 1])('iterations that go the short way run on lanes, where %f go the long way', (share) => {
  function compare(a, b, out, seen) {
    let count = 0;
    for (let i = 0; i < a.length; i++) {
      if (a[i] === b[i]) out[i] = a[i] >> 1;
      else {
        let at = (a[i] * 31 + b[i] * 17) & 63;
        for (let tries = 0; tries < 9 && seen[at] > (count & 15); tries++) at = (at * 5 + seen[at] + 1) & 63;
        for (let k = 1; k < 4; k++) seen[(at + k) & 63] ^= seen[at] + out[(i * k) % a.length];
        out[i] = seen[at]++ + count++;
      }
    }
    return count;
  }
  const random = new Random(1);
  const a = sample(Uint8Array, 1001);
  const args = [a, a.map((value) => value + Number(random.chance(share))), new Uint8Array(1001), new Uint8Array(64)];
  expectSameAsJs(compare, args);
  expect(String(kernel(compare).explain(...args))).toContain('go the short way on lanes');
});
