// The code around the loops stays JavaScript and does not stop them from being compiled.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Float32Array, 48);

describe('around a loop', () => {
  test('default values and an options object', () => {
    function scale(a, { gain = 2, offset = 0 } = {}, n = a.length) {
      for (let i = 0; i < n; i++) a[i] = a[i] * gain + offset;
    }
    expectSameAsJsOnEach(scale, [[data], [data, { gain: 0.5 }], [data, { offset: 1 }, 7]]);
  });

  test('typeof checks and throw', () => {
    function scale(a, gain) {
      if (typeof gain !== 'number') throw new TypeError(`gain is a ${typeof gain}`);
      for (let i = 0; i < a.length; i++) a[i] *= gain;
      if (gain > 5) throw new RangeError('too loud');
    }
    expectSameAsJsOnEach(scale, [
      [data, 2],
      [data, 'loud'],
      [data, 9],
    ]);
  });

  test('allocation before, between and after', () => {
    function differences(a) {
      const squares = new Float64Array(a.length);
      for (let i = 0; i < a.length; i++) squares[i] = a[i] * a[i];
      const out = new Float32Array(a.length - 1);
      for (let i = 0; i < out.length; i++) out[i] = squares[i + 1] - squares[i];
      return { out, head: Array.from(out.subarray(0, 3)) };
    }
    expectSameAsJs(differences, [data]);
  });

  test('values that escape to later code and to a closure', () => {
    function summary(a) {
      let total = 0;
      let negative = false;
      const describe = () => `${total.toFixed(3)} ${negative}`;
      for (var i = 0; i < a.length; i++) {
        total += a[i];
        if (a[i] < 0) negative = true;
      }
      return [describe(), i];
    }
    expectSameAsJsOnEach(summary, [[data], [new Float32Array(0)]]);
  });

  test('an outer loop that stays JavaScript', () => {
    function rowSums(rows) {
      const sums = [];
      for (const [index, row] of rows.entries()) {
        let sum = index;
        for (let i = 0; i < row.length; i++) sum += row[i];
        sums.push(sum);
      }
      return sums;
    }
    expectSameAsJs(rowSums, [[data, sample(Uint8Array, 9), data.subarray(5)]]);
  });

  test('arrays that are swapped between passes', () => {
    function diffuse(current, next, steps) {
      for (let step = 0; step < steps; step++) {
        for (let i = 1; i < current.length - 1; i++) next[i] = (current[i - 1] + current[i + 1]) / 2;
        [current, next] = [next, current];
      }
      return current;
    }
    expectSameAsJs(diffuse, [data, new Float32Array(48), 5]);
  });

  test('try and finally, with a return from the loop', () => {
    function find(a, log) {
      try {
        for (let i = 0; i < a.length; i++) if (a[i] < -280) return i;
        return -1;
      } finally {
        log.push('done');
      }
    }
    expectSameAsJs(find, [data, []]);
  });

  test('rest parameters and arguments', () => {
    function scale(...args) {
      const [a, gain] = args;
      for (let i = 0; i < a.length; i++) a[i] *= gain;
      return arguments.length;
    }
    expectSameAsJs(scale, [data, 3, 'extra']);
  });
});

describe('properties', () => {
  test('of an argument, read in the loop', () => {
    function darken(image, options) {
      for (let i = 0; i < image.width * image.height; i++) image.data[i] *= options.tone.gain;
    }
    expectSameAsJs(darken, [{ data, width: 8, height: 6 }, { tone: { gain: 0.5 } }]);
  });

  test('of this, in a class method', () => {
    class Grid {
      width = 8;
      height = 6;
      cells = data;
      addColumnNumbers() {
        for (let y = 0; y < this.height; y++) for (let x = 0; x < this.width; x++) this.cells[y * this.width + x] += x;
        return this.width;
      }
    }
    expectSameAsJs(Grid.prototype.addColumnNumbers, [], { self: new Grid() });
  });

  test('of undefined, in a loop that does not run', () => {
    function copy(out, n, image) {
      for (let i = 0; i < n; i++) out[i] = image.data[i];
    }
    expectSameAsJs(copy, [data, 0, undefined], { fallback: 'silent' });
  });

  test('that the loop assigns', () => {
    function accumulate(a, state) {
      for (let i = 0; i < a.length; i++) a[i] = state.total += a[i];
    }
    expectSameAsJs(accumulate, [data, { total: 0 }], { fallback: 'silent' });
  });
});

describe('captures', () => {
  test('numbers, typed arrays and plain arrays', () => {
    const gain = 1.5;
    const table = sample(Int16Array, 16);
    const weights = [0.25, 0.5, 0.25];
    function apply(a, out) {
      for (let i = 0; i < a.length; i++) out[i] = a[i] * gain + table[i & 15] * weights[i % 3];
    }
    expectSameAsJs(apply, [data, new Float64Array(48)], { captures: { gain, table, weights } });
  });

  test('a helper function outside the loop', () => {
    const toGain = (decibels) => 10 ** (decibels / 20);
    function amplify(a, decibels) {
      const gain = toGain(decibels);
      for (let i = 0; i < a.length; i++) a[i] *= gain;
    }
    expectSameAsJs(amplify, [data, 6], { captures: { toGain } });
  });

  test('are read at each call', () => {
    const level = 1;
    const captures = { level };
    const fill = kernel(
      (a) => {
        for (let i = 0; i < a.length; i++) a[i] = level;
        return a[0];
      },
      { captures, fallback: 'throw' },
    );
    expect(fill(new Float64Array(4))).toBe(1);
    captures.level = 2.5;
    expect(fill(new Float64Array(4))).toBe(2.5);
  });

  test('are assigned when the function assigns them', () => {
    let total = 10;
    const captures = { total };
    const add = kernel(
      (a) => {
        for (let i = 0; i < a.length; i++) total += a[i];
      },
      { captures, fallback: 'throw' },
    );
    add(Int32Array.of(1, 2, 3));
    add(Int32Array.of(4));
    expect(captures.total).toBe(20);
  });

  test('hide a global of the same name', () => {
    const Math = { PI: 3 };
    function fill(a) {
      for (let i = 0; i < a.length; i++) a[i] = Math.PI;
    }
    expectSameAsJs(fill, [data], { captures: { Math }, fallback: 'silent' });
    expectSameAsJs(fill, [data], { captures: { Math } });
  });

  test("ECMAScript's globals and Buffer need no entry", () => {
    function bytesOf(a) {
      const out = Buffer.alloc(Number.parseInt('48', 10));
      for (let i = 0; i < a.length; i++) out[i] = a[i];
      return JSON.stringify(out);
    }
    expectSameAsJs(bytesOf, [data]);
  });
});
