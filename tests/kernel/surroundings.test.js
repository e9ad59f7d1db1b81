// Less common ways to write and to call a function.

import { describe, expect, test } from 'vitest';
import { alloc, kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Int16Array, 40);

test.for([
  'for (let i = 0; i < a.length; i++) { const big = a[i] > 0; b[i] = big ?? 7; }',
  'let seen = true; for (let i = 0; i < a.length; i++) { seen = a[i] > 0; b[i] = seen ??= 7; }',
  'for (let i = 0; i < b.length; i++) b[i] = typeof a[a[i] & 63] === "undefined" ? 1 : "string" != typeof a[i * 2];',
  'let last; for (const x of a) { if (typeof last == "number") b[0] += last; last = x; }',
  'for (let i = 0; i < a.byteLength; i += a.BYTES_PER_ELEMENT) b[i >> 1] = i;',
  'const M = Math; for (let i = 0; i < a.length; i++) b[i] = M.abs(a[i]);',
  'for (let i = 0; i < a.length; i++) b[i] = (0, Math.abs)(a[i]) + (n ? Math.min : Math.max)(a[i], 3);',
  'for (var c = a, i = 0; i < 9; i++) c[i]++; return c.join();',
  'for (var s = "x", i = 0; i < 9; i++) a[i]++; return s + i;',
  'for (let c = n > 100 ? a : b, i = 0; i < 9; i++) c[i]++;',
  'for (let i = 0; i < a.length; i++) { const [x, , y, z] = [a[i], b[i]++, i]; a[i] = x + y + (z ?? 1); }',
  'const c = [1, 2]; for (let i = 0; i < a.length; i++) { const [x, y, z] = c, [first] = a; a[i] = z ?? x + y + first; }',
  'for (let i = 0; i < a.length; i++) b[i] = Number(a[i] > 0) + Boolean(a[i] & 3) + Number();',
  'var i; for ((i = a.indexOf(a[3])); i < 9; i++) a[i]++;',
])('%s', (body) => {
  expectSameAsJs(evaluate(`function (a, b, n) { ${body} }`), [data, data.slice(), 200]);
});

test('optional chains', () => {
  function adjust(a, options, report) {
    for (let i = 0; i < a.length; i++) {
      a[i] = a[i] * (options?.gain ?? 2) + (options?.mask?.[i] ?? 0);
      report?.(a[i]++);
    }
  }
  expectSameAsJsOnEach(adjust, [[data], [data, null], [data, { gain: 3 }], [data, { mask: sample(Int8Array, 30) }]]);
});

test('recursive calls share the captures', async () => {
  let total = 0;
  function visit(a, depth) {
    for (let i = 0; i < a.length; i++) total += a[i] * depth;
    if (depth > 0) visit(a, depth - 1);
    return total;
  }
  const captures = { total };
  const compiled = kernel(visit, { fallback: 'throw', captures });
  compiled.explain(data, 3);
  expect([total, captures.total]).toEqual([0, 0]);
  expect(compiled(data, 3)).toBe(visit(data, 3));
  expect(await compiled.async(data, 3)).toBe(visit(data, 3));
});

describe('new', () => {
  test('makes an instance of the function', () => {
    function Squares(n) {
      this.values = new Int32Array(n);
      for (let i = 0; i < n; i++) this.values[i] = i * i;
    }
    const Compiled = kernel(Squares, { fallback: 'throw' });
    expect(new Compiled(9)).toStrictEqual(new Squares(9));
    expect(new Compiled(9)).toBeInstanceOf(Compiled);
  });

  test('is seen by `new.target`, works on a class and fails on an arrow', () => {
    const made = (source) => new (kernel(evaluate(source), { fallback: 'silent' }))();
    expect(made('function F() { this.direct = new.target === F; }').direct).toBe(true);
    expect(made('class { x = 1; }').x).toBe(1);
    expect(() => made('() => { for (;;) break; }')).toThrow(TypeError);
  });
});

test.for([
  'for (let i = 0; i < a.length; i++) this.buffer[i] += a[i];',
  'const line = this.buffer; for (let i = 0; i < a.length; i++) line[i] += a[i];',
  'const { buffer } = state; for (let i = 0; i < a.length; i++) buffer[i] += a[i];',
  'const inner = state.inner, line = inner.buffer; for (let i = 0; i < a.length; i++) line[i] += a[i];',
  'let i = 0, buffer, n = a.length; /* not a.buffer */ for (; i < n; i++) a[i]++;',
])('a field named buffer may hold an array from alloc: %s', (body) => {
  const state = { buffer: data.slice(), inner: { buffer: data.slice() } };
  expectSameAsJs(evaluate(`function (a, state) { ${body} }`), [data, state], { self: { buffer: data.slice() } });
});

test.for([
  'const { buffer } = a;',
  'const view = a, buffer = view["buffer"];',
  'state = a; const buffer = state.buffer;',
  'state.inner = a; const buffer = state.inner.buffer;',
  'const buffer = ((state) => state.buffer)(a);',
])('the buffer of an array from alloc is still private: %s', (start) => {
  const fn = evaluate(`function (a, state) { ${start} return buffer.byteLength; }`);
  expect(kernel(fn, { fallback: 'silent' })(alloc(Uint8Array, 8), { inner: {} })).toBe(8);
});

describe('explain', () => {
  test('sees inherited captures', () => {
    const fn = evaluate('function (a) { for (let i = 0; i < a.length; i++) a[i] *= gain; }');
    expect(kernel(fn, { captures: Object.create({ gain: 2 }) }).explain(data).compiled).toBe(true);
  });

  test('leaves no rejection behind', async () => {
    const fn = evaluate('async function (a) { for (let i = 0; i < 9; i++) a[i]++; throw new Error("late"); }');
    expect(kernel(fn).explain(data).compiled).toBe(true);
    await new Promise((resolve) => setTimeout(resolve));
  });
});

describe('long functions', () => {
  test('a variable that is assigned and read many times', () => {
    const tail = 't = a[1]; a[0] += t;'.repeat(20_000);
    expectSameAsJs(evaluate(`function (a) { for (var t = 0; t < 9; t++) a[t]++; ${tail} }`), [data]);
  });

  test('too many loops are declined', () => {
    const fn = evaluate(`function (a) { ${'for (var i = 0; i < 9; i++) a[i]++;'.repeat(1001)} }`);
    expect(() => kernel(fn, { fallback: 'throw' })(data.slice())).toThrow('more than 1000 loops');
  });
});
