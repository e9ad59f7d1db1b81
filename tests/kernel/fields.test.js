// Properties that a loop assigns, getters, and literals that are only read.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const data = sample(Int16Array, 48);

function tally(a, to, from) {
  for (let i = 0; i < a.length; i++) {
    if (a[i] > 280) throw new Error(`after ${to.total}`);
    to.total += a[i];
    a[i] = from.total;
  }
}
const small = data.map((x) => x >> 1);

describe('fields', () => {
  test('of `this`, in a method that a loop calls', () => {
    class Writer {
      state = { position: 0, wrapped: false };
      bytes = new Uint8Array(16);
      put(byte) {
        this.bytes[this.state.position++] ^= byte;
        if (this.state.position === 16) [this.state.position, this.state.wrapped] = [0, true];
      }
      putAll(a) {
        for (const byte of a) this.put(byte);
      }
    }
    expectSameAsJsOnEach(Writer.prototype.putAll, [[data], [data.subarray(43)]], { self: new Writer() });
  });

  test('of one object under two names, and before a throw', () => {
    const [one, other] = [{ total: 1 }, { total: 2 }];
    expectSameAsJsOnEach(tally, [
      [small, one, other],
      [small, one, one],
      [small, one, other],
      [data, one, one],
    ]);
  });

  test.for([
    ['inherited by the other', () => ((to) => [to, Object.create(to)])({ total: 0 })],
    ['frozen', () => [Object.freeze({ total: 0 }), { total: 0 }]],
    ['missing, in what the other inherits from', () => ((to) => [to, Object.create(to)])({})],
    ['missing, and not to be added', () => [Object.preventExtensions({}), { total: 0 }]],
    [
      'missing, with a proxy behind it',
      (log) => [Object.create(new Proxy({}, { set: (_, __, x) => log.push(x) })), { total: 0 }],
    ],
    ['a string', () => [{ total: '' }, { total: 0 }]],
    ['behind a setter', (log) => [Object.defineProperty({}, 'total', { get: () => 1, set: log.push.bind(log) }), {}]],
    ['behind a proxy', (log) => [new Proxy({ total: 0 }, { set: (_, __, x) => log.push(x) }), { total: 0 }]],
  ])('%s', ([, make]) => {
    const compiled = kernel(tally, { fallback: 'throw' });
    compiled(small.slice(), { total: 0 }, { total: 0 });
    const [a, log] = [small.slice(), []];
    expect(() => compiled(a, ...make(log))).toThrow('polyloom');
    expect([a, log]).toEqual([small, []]);
  });

  test('that are added come in the order of their first assignments', () => {
    function mark(a, to) {
      for (let i = 0; i < a.length; i++) {
        if (a[i] > 0) to.high = i;
        if (a[i] < 0) to.low = (to.low ?? 0) + 1;
        if (a[i] === 0) to.nothing = undefined;
      }
      return Object.keys(to);
    }
    const lists = [[1, -1, 0], [0, -1, 1, -1], [-1], [NaN]];
    expectSameAsJsOnEach(
      mark,
      lists.map((list) => [Float64Array.from(list), {}]),
    );
  });

  test('a captured variable that a helper assigns', () => {
    let seed = 1;
    const next = () => (seed = (seed * 16807) % 2147483647);
    const noise = (a) => {
      for (let i = 0; i < a.length; i++) a[i] = next() + seed;
      return [...a, seed];
    };
    const expected = noise(new Float64Array(9));
    seed = 1;
    const captures = Object.defineProperty({ next }, 'seed', {
      get: () => seed,
      set(value) {
        seed = value;
      },
    });
    expect([kernel(noise, { captures }).explain(data).compiled, seed]).toEqual([true, 1]);
    expect(kernel(noise, { captures, fallback: 'throw' })(new Float64Array(9))).toEqual(expected);
  });
});

describe('getters', () => {
  class Counter {
    count = 0;
    get next() {
      return this.count++;
    }
  }
  function number(a, counter) {
    for (let i = 0; i < a.length; i++) a[i] = counter.next * counter.next;
  }

  test('run each time, with their effects', () => {
    class Backwards extends Counter {
      get next() {
        return this.count--;
      }
    }
    expectSameAsJsOnEach(number, [
      [data, new Counter()],
      [data, new Backwards()],
      [data, { next: 3 }],
    ]);
  });

  test('do not run through a proxy', () => {
    const proxy = new Proxy(new Counter(), { get: () => 2 });
    expect(() => kernel(number, { fallback: 'throw' })(data.slice(), proxy)).toThrow('polyloom');
  });
});

describe('literals', () => {
  test('carry several values out of a helper', () => {
    const split = (x) => (x < 0 ? [-1, -x] : [1, x]);
    const polar = (x, y) => ({ length: Math.sqrt(x * x + y * y), x });
    function run(a) {
      for (let i = 0; i < a.length; i++) {
        const [sign, size] = split(a[i]);
        const point = polar(size, split(i)[1]);
        a[i] = sign * point.length + point.x;
      }
    }
    expectSameAsJs(run, [data], { captures: { split, polar } });
  });

  test.for([
    (a) => {
      for (let i = 0; i < 9; i++) a[i] = [1, 2][i & 1];
    },
    (a) => {
      for (let i = 0; i < 9; i++) {
        const p = [i];
        p[0]++;
        a[i] = p[0];
      }
    },
    (a) => {
      for (let i = 0; i < 9; i++) {
        const p = { i };
        p.i++;
        a[i] = p.i;
      }
    },
    (a) => {
      for (let i = 0; i < 9; i++) if (a[i] > 0) return { i };
    },
    (a) => {
      for (let i = 0; i < 9; i++) a[i] = (i & 1 ? [1] : [2, 3]).length;
    },
  ])('%s compiles', (fn) => expectWhollyCompiled(fn, [data]));
});
