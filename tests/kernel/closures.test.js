// Functions that the kernel or its helpers make: their loops are compiled, and their variables are read through them.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Float32Array, 24);
/** Enough to be compiled at the first call. */
const large = new Float32Array(1e6).fill(1e-3);

function expectCompiled(fn, calls, options) {
  const explanation = expectSameAsJsOnEach(fn, calls, options).explain();
  expect(explanation.loopNest).toMatch(/for|while/);
  return explanation;
}

test('a local function with loops is compiled wherever it is called', () => {
  function moments(a) {
    let calls = 0;
    const power = (n) => {
      const terms = [];
      let sum = 0;
      for (const x of a) terms.push((sum += x ** n));
      calls++;
      return [sum, terms];
    };
    const [first, terms] = power(1);
    const label = [power(2)[0], calls].join();
    return { first, terms, label, third: calls > 1 ? power(3) : [], calls };
  }
  expect(String(expectCompiled(moments, [[data], [data.subarray(3)]]))).not.toMatch(/declined|fallback/);
});

test('a local function that calls itself', () => {
  function sorted(a) {
    function sort(low, high) {
      if (low >= high) return;
      let at = low;
      for (let i = low; i <= high; i++) if (a[i] <= a[high]) [a[i], a[at++]] = [a[at], a[i]];
      sort(low, at - 2);
      sort(at, high);
    }
    sort(0, a.length - 1);
    return a.join();
  }
  expectCompiled(sorted, [[data]]);
});

test('closures that a local function returns', () => {
  function differences(a, step) {
    function reader(from, shift) {
      return (i) => from[i + shift * step] ?? 0;
    }
    const out = new Float32Array(a.length);
    let [here, next] = [reader(a, 0), reader(a, 1)];
    for (let i = 0; i < a.length; i++) out[i] = next(i) - here(i);
    here = reader(out, -1);
    for (let i = 0; i < a.length; i++) a[i] = here(i);
    return [here.name, reader.name];
  }
  expectCompiled(differences, [
    [data, 1],
    [data, 3],
  ]);
});

test('closures that a helper returns, whose variables hide captures', () => {
  const gain = 100;
  function scaler(gain) {
    const offset = gain / 2;
    return (x) => x * gain + offset;
  }
  function scale(a, by) {
    const apply = scaler(by);
    for (let i = 0; i < a.length; i++) a[i] = apply(a[i]) + gain;
  }
  const calls = [2, 0.3].map((by) => [data, by]);
  expectCompiled(scale, calls, { captures: { scaler, gain } });
});

test('a callback that goes to a helper with loops', () => {
  function each(a, visit) {
    for (let i = 0; i < a.length; i++) a[i] = visit(a[i]);
  }
  function run(a, text) {
    const shift = parseInt(text);
    const moved = (x) => x + shift;
    each(a, moved);
    each(a, (x) => moved(x) * shift);
    return moved.name;
  }
  expectCompiled(run, [[data, '3']], { captures: { each } });
});

test.for([
  function assignedByTheLoop(a) {
    let sum = 0;
    const make = () => () => sum;
    const read = make();
    for (let i = 0; i < a.length; i++) a[i] = read() + (sum += a[i]);
  },
  function assignedByTheClosure(a) {
    const counter = (n) => () => n++;
    const next = counter(3);
    for (let i = 0; i < a.length; i++) a[i] = next();
    return next();
  },
])('a variable that is assigned gives what JavaScript gives', (fn) => {
  const [actual, expected] = [large.slice(), large.slice()];
  expect([kernel(fn, { fallback: 'silent' })(actual), actual.at(-1)]).toEqual([fn(expected), expected.at(-1)]);
  expect(() => kernel(fn, { fallback: 'throw' })(data.slice())).toThrow('variable of the function');
});

test('a variable before its declaration throws only where it is read', () => {
  function run(a, least) {
    const make = () => (x) => (x < least ? late : x + 1);
    const read = make();
    for (let i = 0; i < a.length; i++) a[i] = read(a[i]);
    const late = 1;
  }
  expectSameAsJsOnEach(
    run,
    [-1000, 0].map((least) => [data, least]),
  );
});

test('a line that ends with an arrow and no semicolon still ends there', () => {
  const run = evaluate(`(a) => {
    const k = 2
    for (let i = 0; i < a.length; i++) a[i] *= k
    const times = (x) => { return x * k } // The next line is a statement.
    [1, 2].forEach((i) => { a[i] = 0 })
    return [times][0](3)
  }`);
  expectSameAsJsOnEach(run, [[data]]);
});
