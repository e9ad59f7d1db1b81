// Arrays and objects that a region makes, and plain arrays that it lengthens.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

function runLengths(data, out) {
  for (let i = 0; i < data.length;) {
    const start = i;
    while (data[i] === data[start]) i++;
    out.push(data[start], i - start);
  }
  return out;
}

test('push lengthens an array, far past the room that it has at first', () =>
  expectWhollyCompiled(
    runLengths,
    [sample(Int8Array, 3000, 2), []],
    [sample(Float32Array, 30), [0.5]],
    [sample(Int8Array, 30), ['kept', {}]],
  ));

test('a stack is pushed and popped', () =>
  expectWhollyCompiled(
    (heights) => {
      const stack = [];
      let best = 0;
      for (let i = 0; i < heights.length; i++) {
        while (stack.length > 0 && heights[stack[stack.length - 1]] > heights[i])
          best = Math.max(best, i - stack.pop());
        stack.push(i);
      }
      return [best, stack];
    },
    [sample(Int16Array, 200)],
  ));

test('an assignment past the end lengthens an array, and may leave holes', () =>
  expectWhollyCompiled(
    (out, count, step) => {
      for (let i = 0; i < count; i++) out[i * step] = i / 2;
    },
    [[], 20, 1],
    [[1, 2], 20, 1],
    [[1, undefined], 20, 3],
  ));

test('an array that is cut and grows again loses its elements', () =>
  expectWhollyCompiled(
    (list) => {
      for (let i = 0; i < 3; i++) {
        list.length = 1;
        list[3 + i] = i;
      }
    },
    [[1, 2, 3, 4, 5, 6, 7]],
  ));

test('plain arrays hold booleans, null, undefined and holes', () =>
  expectWhollyCompiled(
    (count) => {
      const sieve = Array(count);
      let found = 0;
      for (let i = 2; i < count; i++) {
        if (sieve[i] !== undefined) continue;
        sieve[i] = ++found % 2 ? true : null;
        for (let k = i * i; k < count; k += i) sieve[k] = k % 3 ? false : sieve[k + 1];
      }
      return sieve;
    },
    [100],
  ));

test('integers in a plain array may outgrow 32 bits, or become fractions or -0', () => {
  const ones = Array.from({ length: 80 }, () => 1);
  const add = (list, step) => {
    for (let i = 1; i < list.length; i++) list[i] = list[i - 1] + step;
  };
  expectWhollyCompiled(
    add,
    [ones, 1],
    [[2 ** 31 - 9, ...ones], 1],
    [ones, 0.5],
    [[2 ** 32 - 1, ...ones], -1],
    [[-0, ...ones], -0],
  );
  expectWhollyCompiled(
    (list, other) => {
      for (let i = 0; i < list.length; i++) [list[i], other[i]] = [-list[i], (other[i] - i) >>> 0];
    },
    [
      [0, ...ones],
      [0, ...ones],
    ],
  );
});

test('a typed array is made in each iteration, and starts with zeros', () =>
  expectWhollyCompiled(
    (data, size) => {
      for (let start = 0; start < data.length; start += size) {
        const [counts, block] = [new Uint8Array(4), new Float32Array(size)];
        for (let i = 0; i < size; i += 2) block[i] += ++counts[data[start + i] & 3] / 3;
        for (let i = 0; i < size; i++) data[start + i] = block[size - 1 - i];
      }
    },
    [sample(Float64Array, 60), 12],
    [sample(Float64Array, 2000), 1000],
  ));

test('each row of a table is made anew, and the one before is kept', () =>
  expectWhollyCompiled(
    (a, b) => {
      let before = Array.from({ length: b.length + 1 }, (_, at) => at);
      for (let i = 0; i < a.length; i++) {
        const row = [i + 1];
        for (let k = 0; k < b.length; k++)
          row[k + 1] = Math.min(row[k] + 1, before[k + 1] + 1, before[k] + (a[i] !== b[k]));
        before = row;
      }
      return before;
    },
    ['the quick brown fox jumps', 'a lazy dog sleeps under the fox'],
    ['', 'abc'],
  ));

test('new rows go into an array', () => {
  const rows = [sample(Float64Array, 5), sample(Float64Array, 5, 3)];
  expectWhollyCompiled(
    (matrix, plain, typed, deep) => {
      for (let i = 0; i < 90; i++) {
        plain[i] = [];
        typed.push(new Int16Array(i % 7));
        deep.push([Array(2).fill(i, i & 1)]);
        for (let k = 0; k < matrix.length; k++) {
          plain[i].push(matrix[k][i % 5]);
          typed[i + 1][k] = matrix[k][0] * i;
        }
      }
    },
    [rows, [], [new Int16Array(2)], []],
  );
});

test('objects and pairs are pushed', () =>
  expectWhollyCompiled(
    (data) => {
      const [peaks, pairs] = [[], []];
      for (let i = 1; i < data.length - 1; i++) {
        if (data[i] <= data[i - 1] || data[i] <= data[i + 1]) continue;
        peaks.push({ at: i, height: data[i], isHigh: data[i] > 200 });
        pairs.push([i, peaks[peaks.length - 1].height]);
      }
      return { peaks, pairs };
    },
    [sample(Float32Array, 100)],
  ));

test('an array that is stored twice is one array', () => {
  const twice = kernel(
    (out) => {
      for (let i = 0; i < 3; i++) {
        const row = [i];
        out.push(row, row);
      }
      return out;
    },
    { fallback: 'throw' },
  );
  const rows = twice([]);
  expect([rows[0] === rows[1], rows[1] === rows[2], rows]).toEqual([true, false, [[0], [0], [1], [1], [2], [2]]]);
});

test('literals are written to, and read by keys that vary', () =>
  expectWhollyCompiled(
    (data) => {
      const cross = (out, a, b) => ((out[0] = a[1] * b[2] - a[2] * b[1]), (out[2] = a[0] * b[1]), out);
      for (let i = 0; i < data.length; i++) {
        const sum = { x: 0, count: 0 };
        const weights = [1, 2.5, data[i]];
        for (let k = 0; k < 3; k++) if (weights[k] > 2) [sum.x, sum.count] = [sum.x + weights[k], sum.count + 1];
        data[i] = sum.x / sum.count + cross([0, 0, 0], weights, [i, 1, 2])[0];
      }
    },
    [sample(Float64Array, 20)],
  ));

test('slice, map, reverse, searches and copies run inside a loop', () =>
  expectWhollyCompiled(
    (data, out) => {
      for (let i = 0; i < 12; i++) {
        const part = data
          .slice(i, -2)
          .map((x) => x * 3)
          .reverse();
        const copy = new Int8Array(part);
        out[i] =
          part[1] +
          copy.indexOf(copy[3]) +
          copy.includes(i) +
          part.findIndex((x) => x > 99) +
          new Uint8Array([i, -1])[i & 1];
        out[i] += part.some((x) => x > 800) + part.every((x, at) => x > -at * 99);
      }
    },
    [sample(Int16Array, 30), new Float64Array(12)],
    [[...sample(Float64Array, 30)], new Float64Array(12)],
  ));

test('a length that is none gives what JavaScript gives', () =>
  expectSameAsJsOnEach(
    (out, lengths) => {
      for (let i = 0; i < out.length; i++) out[i] += 1 + new Uint8Array(lengths[i]).length + Array(lengths[i]).length;
    },
    [9, -1, 2.5, NaN, -0].map((length) => [new Int32Array(3), Float64Array.from({ length: 20 }, () => length)]),
  ));

test('a row that grows after the next was made gives what JavaScript gives', () =>
  expectSameAsJs(
    (out) => {
      for (let i = 0; i < 5; i++) {
        out.push([i]);
        out[0].push(i);
      }
    },
    [[]],
  ));

test('a frozen array is not pushed to', () => {
  const count = kernel(
    (out) => {
      for (let i = 0; i < 3; i++) out.push(i);
    },
    { fallback: 'throw' },
  );
  count([]);
  expect(() => count(Object.freeze([]))).toThrow('frozen');
});
