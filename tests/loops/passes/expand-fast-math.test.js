// The vector forms of `Math` functions under `math: 'fast'`, against the host's, over their whole domains.
// FAST_MATH_SAMPLES=100000 draws more arguments, and prints the worst errors.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../../src/entries/index.ts';
import { combinations, edgeFloats, show } from '../../core/values.js';
import { evaluate } from '../../evaluate.js';
import { Random } from '../../fuzz/random.js';

const count = Number(process.env.FAST_MATH_SAMPLES ?? 5000);
const formats = [
  { Type: Float32Array, precision: 24, least: -149, most: 128 },
  { Type: Float64Array, precision: 53, least: -1074, most: 1024 },
];

/** Compiles a loop, sees that it is vectorized, and runs it. */
function runFast(source, ...args) {
  const compiled = kernel(evaluate(source), { math: 'fast', fallback: 'throw' });
  expect(compiled.explain(...args).remarks.map(({ kind }) => kind)).toContain('vectorized');
  return compiled(...args);
}

/** The first and the last iterations may be scalar, so the rows get padding on both sides. */
function results(Type, call, rows) {
  const padding = Array(64).fill([1, 1]);
  const [x, y] = [0, 1].map((at) => Type.from([...padding, ...rows, ...padding], (row) => row[at] ?? 1));
  const out = new Type(x.length);
  runFast(`(x, y, out) => { for (let i = 0; i < out.length; i++) out[i] = ${call}; }`, x, y, out);
  return Array.from(out, (actual, at) => ({ x: x[at], y: y[at], actual }));
}

describe.each(formats)('on $Type.name', ({ Type, precision, least, most }) => {
  const random = new Random(precision);
  const fraction = () => random.fraction() + random.fraction() * 2 ** -32;
  const between = (low, high) => low + fraction() * (high - low);
  const anySize = (low = least, high = most) => 2 ** between(low, high);
  const signed = (size) => size * random.pick([1, -1]);
  const draw = (...makers) => makers.flatMap((make) => random.list(count, count, () => [make()].flat()));
  const unary = (...makers) => [...edgeFloats.map((it) => [it]), ...draw(() => signed(anySize()), ...makers)];
  const isSingle = Type === Float32Array;

  /** In units in the last place. NaN and exact zeros have to match, and an infinity counts as the next power of two. */
  function errorOf(actual, expected) {
    if (Object.is(actual, Type.of(expected)[0])) return 0;
    if (Number.isNaN(actual - expected) || (actual === 0 && expected === 0)) return Infinity;
    const [a, b] = [actual, expected].map((it) => Math.max(-(2 ** (most - 1)), Math.min(2 ** (most - 1), it / 2)));
    const exponent = Math.min(Math.floor(Math.log2(Math.abs(expected))), most - 1);
    const gap = Number.isFinite(actual - expected) ? Math.abs(actual - expected) : 2 * Math.abs(a - b);
    return gap / 2 ** Math.max(least, exponent + 1 - precision);
  }

  function expectWithin(name, rows, bound, scale = () => 1) {
    let worst = { error: 0 };
    for (const it of results(Type, `Math.${name}(x[i]${name === 'pow' ? ', y[i]' : ''})`, rows)) {
      const expected = Math[name](it.x, it.y);
      const error = errorOf(it.actual, expected) / scale(it, expected);
      if (!(error <= worst.error)) worst = { ...it, error };
    }
    const message = `${name}(${show(worst.x)}, ${show(worst.y)}) gave ${show(worst.actual)}`;
    if (process.env.FAST_MATH_SAMPLES) console.log(`${Type.name}: ${worst.error} ulp where ${message}`);
    // No error at all would mean that the host did the work.
    expect(worst.error, message).toBeGreaterThan(0);
    expect(worst.error, message).toBeLessThanOrEqual(bound);
  }

  test('exp', () =>
    expectWithin(
      'exp',
      unary(
        () => between(least - 2, most + 2) * Math.LN2,
        () => between(-2, 2),
      ),
      3,
    ));

  test('log', () =>
    expectWithin(
      'log',
      unary(
        () => between(0.4, 3),
        () => 1 + signed(anySize(-precision, -1)),
      ),
      6,
    ));

  test('tanh', () =>
    expectWithin(
      'tanh',
      unary(
        () => between(-25, 25),
        () => between(-1, 1),
      ),
      6,
    ));

  test.each(['sin', 'cos'])('%s', (name) => {
    const nearZero = () => Math.round(anySize(0, 28)) * (Math.PI / 2);
    // Next to a zero of the function, what counts is the absolute error of reducing the argument, below 2^-68.
    const scale = (_, expected) => Math.max(1, 2 ** (precision - 72) / (Math.abs(expected) || 1));
    expectWithin(
      name,
      unary(
        () => between(-10, 10),
        () => signed(anySize(0, 32)),
        nearZero,
      ),
      6,
      scale,
    );
  });

  test('pow', () => {
    const inRange = () => [anySize()].flatMap((x) => [x, between(least, most) / Math.log2(x)]);
    const rows = draw(
      inRange,
      () => [between(0, 4), between(-8, 8)],
      () => [between(-9, 9), random.integer(-20, 20)],
    );
    const scale = (_, expected) => (isSingle ? 1 : 1 + Math.min(745, Math.abs(Math.log(Math.abs(expected) || 1)) || 0));
    expectWithin('pow', [...combinations([edgeFloats, edgeFloats]), ...rows], isSingle ? 1 : 4, scale);
  });

  test('the values that everyone knows are exact', () => {
    const calls =
      'Math.exp(x[i]) + 2 * Math.log(y[i]) + 4 * Math.cos(x[i]) + 8 * Math.tanh(y[i] * 50) + Math.sin(x[i])';
    expect(results(Type, calls, [[0, 1]])[64].actual).toBe(13);
    expect(results(Type, 'Math.cos(x[i])', [[0]])[64].actual).toBe(1);
  });

  test.each([
    'x[i] % y[i]',
    'Math.round(x[i] * 4) + (x[i] | 0)',
    'Math.sin(x[i]) * Math.atan2(x[i], y[i])',
    'Math.exp(-x[i] * x[i] / 64) ** y[i]',
  ])('%s compiles beside the vector forms', (call) => {
    const rows = random.list(200, 200, () => [random.integer(-80, 80) / 8, random.integer(1, 30) / 8]);
    const exact = evaluate(`(x, y, i) => Math.log(y[i]) + (${call})`);
    for (const { x, y, actual } of results(Type, `Math.log(y[i]) + (${call})`, rows)) {
      expect(Math.abs(actual - exact([x], [y], 0))).toBeLessThan(200 * 2 ** -precision);
    }
  });

  test('a sum is vectorized, and as close as a serial one', () => {
    const x = Type.from({ length: 10_001 }, () => between(0, 1));
    const source = '(x) => { let sum = 0; for (let i = 0; i < x.length; i++) sum += x[i] * x[i]; return sum; }';
    const exact = evaluate(source)(x);
    expect(Math.abs(runFast(source, x) - exact) / exact).toBeLessThan(100 * 2 ** -precision);
  });
});

test('a whole power of two stays exact, since it may be an index', () => {
  const exponents = Int32Array.from({ length: 4096 }, (_, i) => i);
  const out = new Float64Array(exponents.length);
  runFast('(e, out) => { for (let i = 0; i < out.length; i++) out[i] = 2 ** (e[i] & 31) / 3; }', exponents, out);
  expect(out).toEqual(Float64Array.from(exponents, (e) => 2 ** (e & 31) / 3));
});

test('a sine that is used in several branches is in scope in each', () => {
  const x = Float64Array.from({ length: 4096 }, (_, i) => (i % 50 === 0 ? 1e20 * i : i / 7));
  const source = `(x, out) => {
    for (let i = 0; i < out.length; i++) {
      let sum = 0;
      for (let k = 0; k < (i & 3); k++) sum += Math.sin(x[i]) * k;
      out[i] = sum + Math.sin(x[i]);
    }
  }`;
  const [actual, expected] = [new Float64Array(x.length), new Float64Array(x.length)];
  runFast(source, x, actual);
  evaluate(source)(x, expected);
  expect(Math.max(...actual.map((value, at) => Math.abs(value - expected[at])))).toBeLessThan(1e-14);
});
