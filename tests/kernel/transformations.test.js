// Each transformation on a call large enough to get it: that `explain` reports it, and that the result is JavaScript's.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, sample } from '../same-as-js.js';

const size = 300_000;
const bytes = (length = size) => sample(Uint8Array, length);
const floats = (length = size) => Float32Array.from({ length }, (_, i) => Math.sin(i) * 0.999);

function expectRemark(fn, args, pattern) {
  expectSameAsJs(fn, args, { threads: 2 });
  const { remarks } = kernel(fn, { threads: 2 }).explain(...args);
  expect(remarks.map(({ kind, message }) => `${kind}: ${message}`).join('\n')).toMatch(pattern);
  return remarks.map(({ kind }) => kind);
}

test('a function of a byte becomes a table', () => {
  function curve(src, dst, exponent) {
    for (let i = 0; i < src.length; i++) dst[i] = 255 * (src[i] / 255) ** exponent;
  }
  expectRemark(curve, [bytes(), new Uint8ClampedArray(size), 0.45], /tabulated/);
});

test.for([0, 1, 2, 3])('alpha survives a filter that leaves it alone, with %i bytes missing at the end', (missing) => {
  function invert(pixels, count) {
    for (let i = 0; i < count * 4; i += 4) for (let c = 0; c < 3; c++) pixels[i + c] = 255 - pixels[i + c];
  }
  expectRemark(invert, [bytes(size - missing), size / 4], /on \d+ lanes/);
});

test('an index that is scaled by a float needs no guard', () => {
  function shrink(src, dst, ratio) {
    for (let i = 0; i < dst.length; i++) dst[i] = src[Math.floor(i * ratio)];
  }
  expect(expectRemark(shrink, [floats(), new Float32Array(size / 2), 1.999], /parallel|lanes/)).not.toContain(
    'guarded',
  );
});

test('a histogram with a guarded index is shared among threads', () => {
  function count(values, bins) {
    for (let i = 0; i < values.length; i++) bins[Math.floor(values[i] * 120)]++;
  }
  expectRemark(count, [floats(), new Int32Array(100).fill(7)], /own copy of `bins`/);
});

test('the steps of a simulation each run in parallel', () => {
  function diffuse(a, b, steps) {
    for (let step = 0; step < steps; step++) {
      for (let i = 1; i < a.length - 1; i++) b[i] = (a[i - 1] + a[i] + a[i + 1]) / 3;
      for (let i = 1; i < a.length - 1; i++) a[i] = b[i] * 0.99;
    }
  }
  expectRemark(diffuse, [floats(), floats(), 12], /parallel: this loop is shared/);
});

test('an element that a loop keeps updating can be read by the parallel loop inside it', () => {
  function spread(total, out, steps) {
    for (let step = 0; step < steps; step++) {
      total[0] += 3;
      for (let i = 0; i < out.length; i++) if (out[i] > 100) out[i] -= total[0];
    }
  }
  expectRemark(spread, [new Int32Array(1), sample(Int16Array, size * 4), 12], /parallel: this loop is shared/);
});

describe('iterations that change nothing are skipped', () => {
  function argmax(values) {
    let best = -Infinity;
    let where = -1;
    for (let i = 0; i < values.length; i++) {
      if (values[i] > best) {
        best = values[i];
        where = i;
      }
    }
    return where;
  }
  function indexOf(values, wanted) {
    for (let i = 0; i < values.length; i++) if (values[i] === wanted) return i;
    return -1;
  }

  test('in an argmax', () => void expectRemark(argmax, [floats()], /only those that change something/));
  test('when every one does change something', () =>
    expectSameAsJs(argmax, [Float64Array.from({ length: 5000 }, (_, i) => i)]));
  test.for([0, 15, 16, 4990, 4999, 5000])('in a search that ends at %i', (at) => {
    const values = new Uint8Array(5000);
    values[at] = 200;
    expectRemark(indexOf, [values, 200], /only those that change something/);
  });
});

test.for([
  [-0, 0],
  [0, -0],
])('a maximum found with `if` is the first of %d and %d', (first, second) => {
  function largest(values) {
    let most = -Infinity;
    for (const value of values) if (value > most) most = value;
    return most;
  }
  const values = new Float64Array(size * 4).fill(-1);
  [values[1003], values[1008], values[size * 3]] = [first, second, second];
  expectRemark(largest, [values], /on \d+ lanes/);
});

test('a table that is taken as constant may still not overlap what is written', () => {
  function fill(table, out) {
    for (let i = 0; i < out.length; i++) out[i] = table[i & 3] + 1;
  }
  const memory = new Int32Array(size);
  expectSameAsJs(fill, [memory.subarray(0, 4), memory], { fallback: 'silent' });
  expect(() => kernel(fill, { fallback: 'throw' })(memory.subarray(0, 4), memory)).toThrow('overlap');
});

test('a float sum under a test that all lanes share', () => {
  function addRows(src, dst, width, height) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        let sum = 0;
        for (let dy = 0; dy <= 1; dy++) if (y + dy < height) sum += src[(y + dy) * width + x];
        dst[y * width + x] = sum;
      }
    }
  }
  expectRemark(addRows, [floats(), new Float32Array(size), 600, 500], /on \d+ lanes/);
});
