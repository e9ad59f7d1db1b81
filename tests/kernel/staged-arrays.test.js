// Strings, plain arrays and arrays of rows, which compiled code sees through copies.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { setFlagsFromString } from 'node:v8';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const numbers = (length) => Array.from(sample(Float64Array, length));
const holey = (length, entries = {}) => Object.assign([], { length }, entries);
const matrix = (count, width, Type = Array) =>
  Array.from({ length: count }, (_, y) => Type.from({ length: width }, (__, x) => (y * 7 + x * 3) % 11));

/** Holes and lengths too, which `expectSameAsJs` does not keep. */
function expectSameOn(fn, make, fallback = 'throw') {
  const [expected, actual] = [fn, kernel(fn, { fallback })].map((run) => {
    const args = make();
    try {
      return [run(...args), args];
    } catch (error) {
      return [error.name, args];
    }
  });
  expect(actual).toStrictEqual(expected);
}

describe('strings', () => {
  test('many of them need few versions', () => {
    function hash(text) {
      let h = 0;
      for (let i = 0; i <= text.length; i++) h = (h * 31 + (text.charCodeAt(i) || 7)) | 0;
      return h;
    }
    expectSameAsJsOnEach(
      hash,
      Array.from({ length: 50 }, (_, n) => ['aé€😀'.repeat(n)]),
    );
  });

  test('odd positions, truth and type', () => {
    function read(text, at, out) {
      for (let i = 0; i < at.length; i++) out[i] = text && typeof text === 'string' ? text.charCodeAt(at[i]) : -1;
      return text;
    }
    const at = Float64Array.of(0, 1.5, -0.5, -1, NaN, 3, Infinity);
    expectSameAsJsOnEach(
      read,
      ['abc', '', 5].map((text) => [text, at, new Float64Array(7)]),
    );
  });

  test('one that is also compared', () => {
    function count(text) {
      let n = 0;
      for (let i = 0; i < text.length; i++) if (text === 'ab') n++;
      return n;
    }
    expect(kernel(count).explain('ab').compiled).toBe(false);
  });
});

describe('writing a plain array', () => {
  function running(a, n) {
    for (let i = 1; i < n; i++) a[i] = a[i - 1] + i / 2;
  }

  test.for([
    ['full', () => [numbers(40), 40]],
    ['with holes that are filled', () => [holey(40, [3]), 30]],
    ['with a hole that is read', () => [holey(40), 30]],
    ['that grows', () => [numbers(9), 30]],
    ['with holes between numbers', () => [holey(9, { 0: 1, 8: 2 }), 4]],
  ])('%s', ([, make]) => expectSameOn(running, make));

  test('that is frozen', () => {
    expectSameOn(running, () => [Object.freeze(numbers(9)), 9], 'silent');
    expect(kernel(running, { fallback: 'throw' }).bind(null, Object.freeze(numbers(9)), 9)).toThrow('frozen');
  });

  test('with -0, undefined, booleans and null', () => {
    function copy(to, from, n, last) {
      for (let i = 0; i < n; i++) to[i] = i === 3 ? last : from[i];
    }
    for (const n of [3, 4, 6]) expectSameOn(copy, () => [[0, 0, 0, 0, 0, 0], Float64Array.of(-0, NaN, 1, 2), n, 5]);
    for (const last of [true, null]) expectSameOn(copy, () => [holey(6), new Int8Array(6), 6, last]);
  });

  test('under .async', async () => {
    const a = [1, 0, 0];
    await kernel(running, { fallback: 'throw' }).async(a, 3);
    expect(a).toEqual([1, 1.5, 2.5]);
  });
});

describe('rows', () => {
  function product(a, b, c) {
    for (let i = 0; i < a.length; i++) {
      const row = c[i];
      for (let j = 0; j < row.length; j++) for (let k = 0; k < b.length; k++) row[j] += a[i][k] * b[k][j];
    }
    return c;
  }

  test.for([Array, Float32Array])('of %o', (Type) => {
    const calls = [
      [matrix(9, 11, Type), matrix(11, 10, Type), matrix(9, 10, Type)],
      [matrix(3, 2, Type), matrix(4, 3, Type), matrix(3, 5, Type)],
      [matrix(3, 2, Type), matrix(2, 3, Type), matrix(2, 3, Type)],
      Array(3).fill(matrix(4, 4, Type)),
    ];
    expectSameAsJsOnEach(product, calls);
  });

  test('in for…of, destructured', () => {
    function area(points) {
      let sum = 0;
      for (const [x, y] of points) sum += x * y;
      return sum;
    }
    expectSameAsJs(area, [matrix(20, 2)]);
  });

  test('that are ragged, repeated, shared or overlapping', () => {
    const [a, flat] = [matrix(3, 3), sample(Float64Array, 9)];
    const outputs = [
      [[1], [2, 3], []],
      Array(3).fill([1, 2, 3]),
      a.toReversed(),
      [0, 2, 4].map((at) => flat.subarray(at, at + 3)),
    ];
    for (const c of outputs) {
      expectSameAsJs(product, [a, matrix(3, 3), c], { fallback: 'silent' });
      if (c[0].length > 1) expect(String(kernel(product).explain(a, matrix(3, 3), c))).toContain('overlap');
    }
  });

  test('one that is returned is the row itself', () => {
    function find(rows) {
      for (let i = 0; i < rows.length; i++) if (rows[i][0] > 5) return rows[i];
    }
    const rows = [[1], [7], [9]];
    expect(kernel(find, { fallback: 'throw' })(rows)).toBe(rows[1]);
  });
});

test('plain arrays keep the form that V8 has for them', () => {
  setFlagsFromString('--allow-natives-syntax');
  const [holdsIntegers, holdsDoubles] = ['Smi', 'Double'].map((form) => evaluate(`(a) => %Has${form}Elements(a)`));
  const scale = kernel(
    (counts, weights, others) => {
      for (let i = 0; i < counts.length; i++) counts[i] = (weights[i] * 3 + (others[i] ?? 0)) & 63;
    },
    { fallback: 'throw' },
  );
  const [counts, weights, others] = ['1', '0.5', 'null'].map((text) =>
    JSON.parse(`[${Array(2000).fill(text).join()}]`),
  );
  for (let call = 0; call < 200; call++) scale(counts, weights, others);
  expect([counts[0], holdsIntegers(counts), holdsDoubles(weights)]).toEqual([1, true, true]);
});

test.for([1, 1.5])('a hole beside %s is undefined in every test of it', (number) => {
  function classify(a, out) {
    for (let i = 0; i < a.length; i++) {
      const item = a[i];
      out[i] = (item === undefined) + 2 * (item === null) + 4 * (typeof item === 'undefined') + 8 * (item == null);
      out[i] += 16 * (typeof item === 'object') + 32 * (item === a[a.length]);
    }
  }
  expectSameOn(classify, () => [holey(6, { 0: number, 2: null, 3: undefined, 4: true }), new Uint8Array(6)]);
});

describe('long plain arrays', () => {
  const long = (make) => Array.from({ length: 3001 }, (_, at) => make(at));
  const contents = {
    integers: () => long((at) => at - 7),
    words: () => long((at) => (at % 2 ? -at : 2 ** 32 - at - 1)),
    fractions: () => long((at) => at / 4),
    holes: () => holey(3001, { 5: 1.5, 2000: null }),
    'a string late on': () => long((at) => (at === 1500 ? '7' : at)),
    'minus zero late on': () => long((at) => (at === 1501 ? -0 : at)),
  };
  const writers = {
    'all of it': (a) => {
      for (let i = 0; i < a.length; i++) a[i] = i * 3;
    },
    'a part': (a, from) => {
      for (let i = from; i < from + 900; i++) a[i] = i / 8;
    },
    'with gaps': (a, from) => {
      for (let i = from; i < from + 900; i += 2) a[i] = i;
    },
    'where it is read': (a, from) => {
      for (let i = from; i < from + 900; i++) a[i] = typeof a[i] === 'number' ? a[i] + 1 : -1;
    },
  };

  test.for(Object.entries(writers))('written %s', ([, write]) => {
    // One kernel meets them all, so that a version for one kind is also offered the others.
    const compiled = kernel(write, { fallback: 'silent' });
    const forced = kernel(write, { fallback: 'throw' });
    for (const [name, make] of Object.entries(contents)) {
      for (const run of name.includes('string') ? [compiled] : [forced, forced]) {
        const [expected, actual] = [make(), make()];
        write(expected, 1000);
        run(actual, 1000);
        expect(actual, name).toStrictEqual(expected);
      }
    }
  });

  test('a test of their type alone still looks at them', () => {
    function count(a) {
      let n = 0;
      for (let i = 0; i < a.length; i++) if (typeof a[i] === 'number') n++;
      return n;
    }
    const compiled = kernel(count, { fallback: 'throw' });
    expect([contents.integers(), contents.holes()].map((a) => compiled(a))).toEqual([3001, 1]);
  });

  test.for([1, 2 ** 20, 2 ** 38])('integers that grow %i times past 32 bits', (factor) => {
    function mix(state, n, by) {
      for (let i = 0; i < n; i++) state[i & 63] = ((state[(i + 1) & 63] << 5) + (state[(i + 7) & 63] >>> 0)) * by + i;
    }
    expectSameOn(mix, () => [contents.words(), 500, factor]);
  });

  test.for([-3, -40, -2000])('read at %i, which may be a property', (shift) => {
    function shifted(a, out, by) {
      for (let i = 0; i < out.length; i++) out[i] = a[i + by];
    }
    const compiled = kernel(shifted, { fallback: 'throw' });
    for (const a of [contents.fractions(), Object.assign(contents.fractions(), { [shift]: 9 })]) {
      const [expected, actual] = [new Float64Array(3000), new Float64Array(3000)];
      shifted(a, expected, shift);
      compiled(a, actual, shift);
      expect(actual).toEqual(expected);
    }
  });
});

test.for([5, 500])('an element that is an accessor is read as often as JavaScript reads it, among %i', (length) => {
  function twice(a) {
    let sum = 0;
    for (let round = 0; round < 2e5; round++) for (let i = 0; i < 5; i++) sum += a[i];
    return sum;
  }
  const [expected, actual] = [twice, kernel(twice, { fallback: 'silent' })].map((run) => {
    let reads = 0;
    const a = Object.defineProperty(numbers(length), 3, { get: () => ++reads });
    return [run(a), run(a), reads];
  });
  expect(actual).toEqual(expected);
});
