// The built-ins that compile for their usual arguments give JavaScript's result for all others too.

import { test } from 'vitest';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const positions = [0, 1, 2.7, 5, 99, -0.5, -2, -99, NaN, Infinity, -Infinity, undefined, null, true];

test.for(['substring', 'substr', 'slice'])('%s, with every kind of position', (name) => {
  const fn = evaluate(`(function (text, p) {
    const parts = [];
    for (const start of p) for (const end of p) parts.push(text.${name}(start, end));
    return parts;
  })`);
  expectSameAsJsOnEach(fn, [['a\u{1F600}cdef', positions]]);
});

test('codePointAt and indexOf', () => {
  function read(text, p, out) {
    for (let i = 0; i < p.length; i++) out[i] = text.codePointAt(p[i]) + 'cfa'.indexOf(text.charAt(p[i])) / 8;
  }
  expectWhollyCompiled(read, ['a\u{1F600}cd\ud800', positions, new Float64Array(positions.length)]);
});

test('parseInt', () => {
  function truncate(a) {
    for (let i = 0; i < a.length; i++) a[i] = parseInt(a[i], 10);
  }
  expectWhollyCompiled(truncate, [Float64Array.of(0, -0, -0.5, 1e-6, 2.9, -7.5, NaN, 2147483647)]);
  expectSameAsJsOnEach(
    truncate,
    [9.9e-7, 1e21, -3e9, Infinity].map((x) => [Float64Array.of(1.5, x)]),
  );
});

test('sorts keep the order of zeros as the built-in does', () => {
  function order(typed, up, down) {
    for (let i = 0; i < 2; i++) {
      typed.subarray(i).sort();
      up.sort((a, b) => a - b);
      down.sort(function (a, b) {
        return b - a;
      });
    }
  }
  const given = (list) => [Float32Array.from(list), [...list], [...list]];
  expectWhollyCompiled(order, given([3, 0, -0, Infinity, -1.5, 0, -0, Infinity]));
  expectSameAsJsOnEach(order, [[2, NaN, 1], [2, undefined, 1], Array.from({ length: 300 }, (_, i) => -i)].map(given));
});

test("a transpiler's defaults, `call`, and a function's properties", () => {
  function scaled(x) {
    var gain = arguments.length > 1 && arguments[1] !== undefined ? arguments[1] : 2;
    return x * gain + scaled.offset + this.size;
  }
  scaled.offset = 0.5;
  function run(a, owner) {
    for (let i = 0; i < a.length; i++) a[i] = scaled.call(owner, a[i]) + scaled.call(owner, i, a[0]);
  }
  expectSameAsJsOnEach(run, [[Float64Array.of(1, 2, 3), { size: 4 }]], { captures: { scaled } });
});

test('a table that is filled on demand, and a length that grows', () => {
  function run(tables, out) {
    for (let i = 0; i < 6; i++) {
      if (typeof tables[i % 3] !== 'undefined') out.push(tables[i % 3][1]);
      else out.length += 2;
    }
  }
  expectWhollyCompiled(run, [[Int8Array.of(1, 2), undefined, Int8Array.of(3, 4)], [7]]);
});

const numbers = Float32Array.of(3, -1, 4, -1.5, 5, 9, 2, 6);

test.for([
  ['(a) => { const b = a.map((x) => 2 * x), sum = b.reduce((p, q) => p + q); return { b, sum }; }', numbers],
  ['(a) => ({ doubled: a.map((x) => 2 * x) })', [...numbers]],
  [
    '(m) => m.map((row) => row.map((x, j) => x * j))',
    [
      [1, 2],
      [3, 4.5],
    ],
  ],
  [
    '(m) => m.map((row) => row.filter((x) => x > 1).reduce((p, q) => p + q))',
    [
      [1, 2],
      [3, 4.5],
    ],
  ],
  ['(a) => { for (let i = 0; i < 3; i++) a.set(a.subarray(i, i + 4), 3 - i); }', numbers],
  [
    '(a) => { let x, y; for (let i = 0; i < 6; i++) { ({ x, y } = { x: a[i], y: i }); [y, x] = a.subarray(i + (y & 1)); a[i] = x - y; } }',
    numbers,
  ],
  [
    '(a) => { for (let i = 0; i < 8; i++) { const o = {}; if (i & 1) o.x = i; o.y = a[i]; a[i] = o.x ?? o.y; } }',
    numbers,
  ],
  [
    '(p) => { const a = [1, 2, 3], out = []; for (const at of p) out.push(a.at(at)); return out; }',
    [...positions, -3, -3.5, -4],
  ],
  ['(text) => { let h = 0; for (const c of text) h = (31 * h + c.charCodeAt(0)) | 0; return h; }', 'plain text'],
])('%s', ([source, argument]) => {
  expectWhollyCompiled(evaluate(`(${String(source)})`), [argument]);
});

test('a surrogate pair is one item of a string', () => {
  function count(text) {
    let n = 0;
    for (const c of text) n += c === ' ' ? 10 : 1;
    return n;
  }
  expectSameAsJsOnEach(count, [['a \u{1F600}b']]);
});

test('`?.` before a `map` skips the rest of its chain', () => {
  function run(a, missing) {
    for (let i = 0; i < a.length; i++) a[i]++;
    const { length } = [missing?.map((x) => x).length];
    return length;
  }
  expectSameAsJsOnEach(run, [[numbers, undefined]]);
});
