// A function that only prepares and calls gets its helpers' loops compiled.

import { compileFunction } from 'node:vm';
import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const data = sample(Float32Array, 48);
const sloppy = (source) => compileFunction(`return ${source};`)();

function squares(a) {
  const out = new Float64Array(a.length);
  for (let i = 0; i < a.length; i++) out[i] = a[i] * a[i];
  return out;
}

test('a captured helper, two calls away', () => {
  const checked = (a) => squares(a ?? new Int8Array(2));
  const run = (a) => ({ out: checked(a) });
  const compiled = expectSameAsJsOnEach(run, [[data], []], { captures: { checked, squares } });
  expect(compiled.explain().compiled).toBe(true);
  expect(String(compiled.explain(data))).toMatch(/:1:\d+ \w+: on line 3 of `squares`, this loop/);
});

test('a method that allocates, called in a loop', () => {
  class Mixer {
    gain = 3;
    channels = [data, data.subarray(9)];
    scaled(a) {
      const out = new Int16Array(a.length);
      for (let i = 0; i < a.length; i++) out[i] = a[i] * this.gain;
      this.last = out;
      return out.length;
    }
    all() {
      return [this.scaled(this.channels[0]), this.scaled(this.channels[1])];
    }
  }
  expect(expectSameAsJs(Mixer.prototype.all, [], { self: new Mixer() }).explain().compiled).toBe(true);
});

test('an argument that is swapped for functions of every kind', () => {
  const run = (f, a) => f(a);
  const others = [squares, (a) => a.length, squares.bind(null), new Proxy(squares, { apply: () => 1 }), Array.from];
  expectSameAsJsOnEach(
    run,
    others.map((f) => [f, data]),
  );
});

test("a callback that uses its maker's variables is not taken for one that uses the captures", () => {
  const call = (f, a) => f(a);
  function run(a) {
    const gain = 2;
    return call((b) => {
      for (let i = 0; i < b.length; i++) b[i] *= gain;
    }, a);
  }
  const outer = (a) => {
    for (let i = 0; i < 3; i++) a[i]++;
    return run(a);
  };
  expectSameAsJs(outer, [data], { captures: { call, run, gain: 5 } });
});

test('a helper of unknown mode keeps its own', () => {
  const { mark } = sloppy('{ mark(a, o) { for (let i = 0; i < a.length; i++) a[i]++; o.done = true; } }');
  const { first } = sloppy('{ first(a, o) { for (let i = 0; i < a.length; i++) a[i]++; o[0] = 1; } }');
  const a = new Int8Array(3);
  const run = (b, o) => [mark(b, o), first(b, o)];
  kernel(run, { captures: { mark, first }, fallback: 'silent' })(a, Object.freeze([]));
  expect([...a]).toEqual([2, 2, 2]);
});

test('a helper assigns its own variable, unless the captures stand for it', () => {
  let total = 0;
  function add(a) {
    for (let i = 0; i < a.length; i++) total += a[i];
  }
  const run = (a) => add(a);
  kernel(run, { captures: { add, total }, fallback: 'silent' })(Int8Array.of(1, 2));
  const captures = Object.defineProperty({ add }, 'total', {
    get: () => total,
    set(value) {
      total = value;
    },
  });
  kernel(run, { captures, fallback: 'throw' })(Int8Array.of(4));
  expect(total).toBe(7);
});

test('after many small calls through accessors, large ones are still compiled', () => {
  const step = 1;
  const raise = (a) => {
    for (let i = 0; i < a.length; i++) a[i] += step;
  };
  const compiled = kernel(raise, { captures: Object.defineProperty({}, 'step', { get: () => step }) });
  const [small, large] = [new Int32Array(4), new Int32Array(1 << 21)];
  for (let call = 0; call < 1000; call++) compiled(small);
  for (let call = 0; call < 8; call++) compiled(large);
  expect([small[3], large.at(-1), compiled.explain().compiled]).toEqual([1000, 8, true]);
});
