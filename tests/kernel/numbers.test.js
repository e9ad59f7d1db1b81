// JavaScript's meaning of each operator, of Math and of each kind of store, on the values where machines differ from it.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { edgeValues, elementTypes } from '../fuzz/values.js';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const words = (text) => text.split(' ');
const arithmetic = words('+ - * / % ** & | ^ << >> >>> && || ??');
const comparisons = words('< <= > >= == != === !==');
const operandTypes = [Float64Array, Float32Array, Int32Array, Uint32Array, Int16Array, Uint8Array];

const lefts = edgeValues.flatMap((value) => edgeValues.map(() => value));
const rights = edgeValues.flatMap(() => edgeValues);
const everyPair = (Type, Out = Float64Array) => [Type.from(lefts), Type.from(rights), new Out(lefts.length)];

const loopOf = (statement) => evaluate(`function (a, b, out) { for (let i = 0; i < a.length; i++) ${statement}; }`);
const expectOnEveryPair = (statement) =>
  expectSameAsJsOnEach(
    loopOf(statement),
    operandTypes.map((Type) => everyPair(Type)),
  );

describe('operators', () => {
  test.for([...arithmetic, ...comparisons])('a %s b', (op) => expectOnEveryPair(`out[i] = a[i] ${op} b[i]`));
  test.for(arithmetic)('a %s= b', (op) => expectOnEveryPair(`out[i] = a[i] ${op}= b[i]`));
  test.for(words('- + ~ ! ++ --'))('%sa', (op) => expectOnEveryPair(`out[i] = ${op}a[i]`));
  test.for(words('++ --'))('a%s', (op) => expectOnEveryPair(`out[i] = a[i]${op}`));

  test.for([
    'a[i] * 0',
    '0 - a[i]',
    'a[i] + 0',
    'a[i] - a[i]',
    'a[i] % 2',
    'a[i] / 3',
    '(a[i] / 255) | 0',
    'Math.floor(a[i] / 7)',
    '(a[i] * b[i]) | 0',
    '(a[i] * 1103515245 + 12345) & 0x7fffffff',
    '(a[i] + b[i]) >>> 1',
    'a[i] ** 2',
    'a[i] ** 0.5',
    'a[i] ? 1 : 2',
    '!(a[i] < b[i])',
    '(a[i] > 0) - (b[i] > 0)',
    '(a[i] > 0) === b[i]',
    '(a[i] > 0) == b[i]',
  ])('%s', (value) => expectOnEveryPair(`out[i] = ${value}`));
});

describe('Math', () => {
  const names = Object.getOwnPropertyNames(Math).filter((name) => !['random', 'sumPrecise', 'f16round'].includes(name));
  const use = (name) => {
    if (typeof Math[name] !== 'function') return `a[i] * Math.${name}`;
    return `Math.${name}(${Math[name].length === 1 ? 'a[i]' : 'a[i], b[i]'})`;
  };
  test.for([...names.map(use), 'Math.max()', 'Math.min(a[i], b[i], 3)', 'Math.hypot(a[i], b[i], 2)'])('%s', (value) =>
    expectOnEveryPair(`out[i] = ${value}`),
  );

  test.for(words('exp log sin cos tanh'))("%s is the host's in exact mode, and close to it in fast mode", (name) => {
    const fn = loopOf(`out[i] = Math.${name}(a[i])`);
    const a = sample(Float64Array, 500, 10).map(Math.abs);
    const out = new Float64Array(a.length);
    expectSameAsJs(fn, [a, a, out]);
    kernel(fn, { math: 'fast', fallback: 'throw' })(a, a, out);
    const errors = a.map((x, i) => Math.abs(out[i] - Math[name](x)) / Math.max(1, Math.abs(Math[name](x))));
    expect(Math.max(...errors)).toBeLessThan(1e-6);
  });
});

describe('stores', () => {
  test.for(elementTypes.map((Type) => [Type.name, Type]))('to %s, from every type', ([, Out]) => {
    expectSameAsJsOnEach(
      loopOf('out[i] = a[i]'),
      elementTypes.map((Type) => everyPair(Type, Out)),
    );
  });

  test('a load sees the converted value, and the assignment gives the unconverted one', () => {
    expectSameAsJs(loopOf('b[i] = (out[i] = a[i]) - out[i]'), everyPair(Float64Array, Uint8ClampedArray));
  });
});

describe('under fast math, an extreme of a Float32Array', () => {
  const length = 300_001;
  const finder = (test, start) =>
    evaluate(
      `function (a) { let m = ${start}; for (let i = 0; i < a.length; i++) if (a[i] ${test} m) m = a[i]; return m; }`,
    );
  const filled = (pattern) => Float32Array.from({ length }, (_, i) => pattern[i % pattern.length]);

  test.for([
    ['>', '-Infinity', -1],
    ['<', 'Infinity', 1],
    ['>', 'a[0]', -1],
  ])('by %s from %s runs on lanes, and passes over NaN as JavaScript does', ([comparison, start, worse]) => {
    const varied = sample(Float32Array, length);
    const calls = [varied, varied.with(0, NaN), varied.with(length - 1, NaN), varied.with(length - 1, -1e9 * worse)];
    calls.push(...[[NaN], [NaN, worse, 2 * worse], [worse, -0, NaN], [worse, 0, NaN]].map(filled));
    const compiled = expectSameAsJsOnEach(
      finder(comparison, start),
      calls.map((it) => [it]),
      { math: 'fast' },
    );
    expect(compiled.explain(varied).loopNest).toContain('lanes');
    // Of both zeros, only exact math has to keep the first.
    const zeros = [0, -0].map((zero) => filled([-zero]).fill(worse, 0, 7).with(7, zero));
    expect(zeros.map((it) => Math.abs(compiled(it)))).toEqual([0, 0]);
    expectSameAsJsOnEach(
      finder(comparison, start),
      zeros.map((it) => [it]),
    );
  });
});

test('a loop that runs once is gone, so that the loop around it is the innermost', () => {
  function brighten(pixels, count, channels) {
    for (let i = 0; i < count; i++) for (let c = 0; c < channels; c++) pixels[i * channels + c] += c + 1;
  }
  const args = [sample(Uint8Array, 1000), 1000, 1];
  expect(expectSameAsJs(brighten, args).explain(...args).loopNest).toMatch(/^for i.*lanes.*\nfor i.*$/);
});

describe('precision and order', () => {
  const large = 300_000;

  function sum(a) {
    let total = 0;
    for (let i = 0; i < a.length; i++) total += a[i];
    return total;
  }

  test('f32 data is computed in f64', () => {
    const [a, b] = [sample(Float32Array, 100), sample(Float32Array, 100, 0.37)];
    expectSameAsJs(loopOf('out[i] = a[i] * b[i] + a[i] * 0.1'), [a, b, new Float32Array(100)]);
  });

  test('a float sum keeps its order', () => {
    expectSameAsJs(sum, [sample(Float64Array, large).map((value, i) => value * 10 ** (i % 9))]);
  });

  test('an integer sum passes 2^31 exactly', () => {
    expectSameAsJs(sum, [new Int32Array(large).fill(2 ** 31 - 1)]);
  });

  test('an integer sum rounds past 2^53', () => {
    function sumOfProducts(a) {
      let total = 0;
      for (let i = 0; i < a.length; i++) total += a[i] * 1000003;
      return total;
    }
    expectSameAsJs(sumOfProducts, [new Uint32Array(large).fill(2 ** 32 - 1)]);
  });

  test('one kernel takes small, large, fractional and special scalars', () => {
    function scale(a, out, k) {
      for (let i = 0; i < a.length; i++) out[i] = a[i] * k + i * k;
    }
    const calls = [3, ...edgeValues].map((k) => [sample(Int16Array, 20), new Float64Array(20), k]);
    expectSameAsJsOnEach(scale, calls);
  });

  test('counters may lie past 2^31', () => {
    function countFrom(out, start) {
      for (let i = start; i < start + out.length; i++) out[i - start] = i % 1000;
    }
    const calls = [0, 2 ** 31 - 5, 2 ** 40].map((start) => [new Int32Array(20), start]);
    expectSameAsJsOnEach(countFrom, calls);
  });

  test('minimum and maximum tell the zeros apart and keep NaN, over many elements', () => {
    function extremes(a) {
      let least = Infinity;
      let firstGreatest = -Infinity;
      for (let i = 0; i < a.length; i++) {
        least = Math.min(least, a[i]);
        if (a[i] > firstGreatest) firstGreatest = a[i];
      }
      return [least, firstGreatest];
    }
    const zeros = new Float32Array(large);
    const arrays = [zeros.with(large - 7, -0), zeros.with(0, -0), zeros.with(large >> 1, NaN)];
    expectSameAsJsOnEach(
      extremes,
      arrays.map((a) => [a]),
    );
  });
});
