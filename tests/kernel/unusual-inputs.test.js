// Proxies, plain arrays that are more than their elements, and unusual calls of array methods.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

/** The unusual input comes both first, and after a version has been compiled for a usual one. A refusal has to have no effect. */
function expectSameOn(fn, usual, makeUnusual) {
  const run = (it) => {
    const log = [];
    const input = makeUnusual(log);
    try {
      return [it(input), log];
    } catch (error) {
      expect(error.name).toBe('FallbackError');
      return [fn(input), log];
    }
  };
  const [fresh, used] = [0, 1].map(() => kernel(fn, { fallback: 'throw' }));
  expect(used(usual)).toEqual(fn(usual));
  expect([run(fresh), run(used)]).toEqual([run(fn), run(fn)]);
}

/** Logs every trap. */
const watched = (target, log) =>
  new Proxy(
    target,
    new Proxy(
      {},
      {
        get:
          (_, trap) =>
          (...args) => (log.push(trap), Reflect[trap](...args)),
      },
    ),
  );

describe('the traps of a proxy run as in JavaScript', () => {
  function gains(options) {
    let sum = 0;
    for (let i = 0; i < 5; i++) sum += options.gain;
    return sum;
  }
  function total(a) {
    let sum = 0;
    for (let i = 0; i < a.length; i++) sum += a[i];
    return sum;
  }

  test('an object', () => expectSameOn(gains, { gain: 1 }, (log) => watched({ gain: 2 }, log)));
  test('a prototype', () => expectSameOn(gains, { gain: 1 }, (log) => Object.create(watched({ gain: 2 }, log))));
  test('an array', () => expectSameOn(total, [1, 2, 3], (log) => watched([4, 5, 6], log)));
  test('the refusal names it', () => {
    expect(() => kernel(gains, { fallback: 'throw' })(new Proxy({}, {}))).toThrow('`options` is a proxy');
  });
});

describe('a plain array with a property that a number names', () => {
  function window(row) {
    let sum = 0;
    for (let i = -3; i < row.length; i += 0.5) sum = 2 * sum + (row[i] ?? 0);
    return sum;
  }
  function previous(rows) {
    let sum = 0;
    for (const row of rows) for (let i = 0; i < row.length; i++) sum += row[i - 1] | 0;
    return sum;
  }

  test.for([-1, -2, -3, 0.5])('at %d', (key) => {
    expectSameOn(window, [1, 2, 3], () => Object.assign([1, 2, 3], { [key]: 9 }));
  });

  test('in a row', () => {
    const rows = () => Array.from({ length: 20 }, (_, y) => [y, 2, 3]);
    expectSameOn(previous, rows(), () => rows().with(7, Object.assign([1, 2, 3], { '-1': 9 })));
    expectWhollyCompiled(previous, [rows()]);
  });
});

test("an array's own iterator is followed", () => {
  class Backwards extends Array {
    *[Symbol.iterator]() {
      for (let i = this.length - 1; i >= 0; i--) yield this[i];
    }
  }
  function digits(a) {
    let value = 0;
    for (const digit of a) value = 10 * value + digit;
    return value;
  }
  expectSameOn(digits, [1, 2, 3], () => Backwards.of(1, 2, 3));
});

test('an object sees what is written to its prototype, in an array of objects', () => {
  function count([heir, all]) {
    let sum = 0;
    for (let i = 0; i < all.length; i++) sum += all[i].v++ + heir.v;
    return sum;
  }
  const make = () => Array.from({ length: 20 }, (_, v) => ({ v }));
  const compiled = kernel(count, { fallback: 'throw' });
  expect(compiled([{ v: 1 }, make()])).toBe(count([{ v: 1 }, make()]));
  const all = make();
  expect(() => compiled([Object.create(all[3]), all])).toThrow('overlap');
});

test('a new array that is filled in part, by spread arguments, is zero elsewhere', () => {
  function run(part) {
    let sum = 0;
    for (let i = 0; i < 9; i++) {
      const made = new Float64Array(4).fill(...part);
      sum += made[0];
      made[0] = i;
    }
    return sum;
  }
  expectSameAsJs(run, [[7, 1, 2]]);
});

test('a built-in may be a callback, and a `filter` may start a chain', () => {
  const run = (a) =>
    a
      .filter((x) => x > 0)
      .map(Math.sqrt)
      .reduce((sum, x) => sum + x, 0);
  expectWhollyCompiled(run, [[4, -1, 2, 9]]);
});

test('a lone `reduce` that stays JavaScript says why', () => {
  const run = kernel((a) => a.reduce((sum, x) => sum + x, new Map().size), { fallback: 'throw' });
  expect(() => run([1])).toThrow('because of `new`');
});
