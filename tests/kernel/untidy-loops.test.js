// Running pointers, count-down and `while` loops become counted loops, and give what JavaScript gives.

import { expect, test } from 'vitest';
import { cases } from '../../bench/cases.js';
import * as untidy from '../../bench/kernels/untidy.js';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const kindsOf = (fn, args) =>
  new Set(
    kernel(fn, { threads: 2 })
      .explain(...args)
      .remarks.map(({ kind }) => kind),
  );

test.for(cases.filter(({ name }) => name in untidy))('$name gets what its tidy twin gets', ({ name, fn, inputs }) => {
  const args = inputs();
  expectSameAsJs(untidy[name], args);
  const [tidy, other] = [kindsOf(fn, args), kindsOf(untidy[name], args)];
  for (const kind of ['vectorized', 'parallel', 'guarded']) expect(other.has(kind), kind).toBe(tidy.has(kind));
});

test('a loop with two bounds runs to the nearer, and leaves its counter there', () => {
  function copy(src, dst, n, m) {
    let i = 0;
    while (i < n && i < m) dst[i] = src[i++] * 2;
    return i;
  }
  const args = (n, m) => [sample(Int16Array, 500), new Int32Array(500), n, m];
  expectSameAsJsOnEach(copy, [args(300, 400), args(400, 300), args(0, 9), args(9, -1)]);
  expect(kindsOf(copy, args(300, 400))).toContain('vectorized');
});

test('a loop that stops at equality is counted while it will meet its bound, and is still right when it will not', () => {
  function stride(a, p, end) {
    while (p !== end) {
      a[p] = p;
      p += 2;
      if (p > 600) break;
    }
    return p;
  }
  function clear(a, p, end) {
    for (; p !== end; p++) a[p] = 1;
  }
  const args = (p, end) => [new Int32Array(700), p, end];
  expectSameAsJsOnEach(stride, [args(100, 300), args(100, 301), args(300, 100), args(100, 100), args(100, 300)]);
  expect(kindsOf(clear, args(100, 600))).toContain('vectorized');
});

test('a pointer that runs through a triangle has a closed form', () => {
  function pack(matrix, packed, n) {
    let q = 0;
    for (let i = 0; i < n; i++) for (let j = 0; j <= i; j++) packed[q++] = matrix[i * n + j];
    return q;
  }
  const args = (n) => [sample(Float64Array, n * n), new Float64Array((n * (n + 1)) / 2), n];
  expectSameAsJsOnEach(pack, [args(90), args(1), args(0)]);
});

test('a value that trails the counter, and one that is used after the loop', () => {
  function differences(a, out) {
    let previous = 0;
    let total = 0;
    for (let i = 1; i < a.length; previous = i++) {
      out[i] = a[i] - a[previous];
      total += 3;
    }
    return total + previous;
  }
  expectSameAsJsOnEach(
    differences,
    [0, 1, 2, 500].map((n) => [sample(Float32Array, n), new Float32Array(n)]),
  );
  expect(kindsOf(differences, [sample(Float32Array, 500), new Float32Array(500)])).toContain('vectorized');
});
