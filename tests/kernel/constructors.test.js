// Loops in constructors, and in the methods of objects that a kernel makes.

import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { sample } from '../same-as-js.js';

class Sums {
  static made = 'static members do no harm';

  constructor(data, scale = 2) {
    const sums = new Float64Array(data.length);
    for (let i = 1; i < data.length; i++) sums[i] = sums[i - 1] + data[i] * scale;
    this.sums = sums;
  }

  peak() {
    let most = 0;
    for (let i = 0; i < this.sums.length; i++) most = Math.max(most, this.sums[i]);
    return most;
  }
}

function OldSums(data) {
  this.total = 0;
  for (let i = 0; i < data.length; i++) this.total += data[i];
}

const data = sample(Float32Array, 100);
const forced = (fn, captures) => kernel(fn, { fallback: 'throw', captures });
const loopsOf = (compiled) => compiled.explain().loopNest.match(/^for /gm)?.length ?? 0;

describe('a class as a kernel', () => {
  test('makes the same object, compiled', () => {
    const Fast = forced(Sums);
    expect(new Fast(data, 3)).toStrictEqual(new Sums(data, 3));
    expect(Fast.explain().compiled).toBe(true);
    expect(Fast.explain(data).compiled).toBe(true);
  });

  test.for(['throw', 'silent'])('can be extended, under %s', (fallback) => {
    class Derived extends kernel(Sums, { fallback }) {}
    for (let call = 0; call < 5; call++) {
      const made = new Derived(data);
      expect([made instanceof Derived, made.peak()]).toEqual([true, new Sums(data).peak()]);
    }
  });

  test('throws without `new`', async () => {
    expect(() => forced(Sums)(data)).toThrow(TypeError);
    await expect(forced(Sums).async(data)).rejects.toThrow(TypeError);
  });

  const loop = 'constructor(a) { SUPER this.n = 0; for (const it of a) this.n += it; }';
  test.for([
    `class { field = 1; ${loop} }`,
    `class { #hidden() {} ${loop} }`,
    `class extends Map { ${loop.replace('SUPER', 'super();')} }`,
  ])('is left alone where the constructor is not all: %s', (text) => {
    const Type = evaluate(text.replace('SUPER', ''));
    expect(new (kernel(Type, { fallback: 'silent' }))(data)).toStrictEqual(new Type(data));
    expect(() => new (forced(Type))(data)).toThrow('no base class, fields or private methods');
  });

  test('its own name has to mean itself', () => {
    const Type = evaluate(
      'class Own { static by = 2; constructor(a) { this.n = 0; for (const it of a) this.n += it * Own.by; } }',
    );
    expect(new (forced(Type, { Own: Type }))(data).n).toBe(new Type(data).n);
    expect(new (kernel(Type, { fallback: 'silent', captures: { Own: { by: 5 } } }))(data).n).toBe(new Type(data).n);
  });
});

describe('a kernel that makes an object', () => {
  test.for([
    [(a) => new Sums(a).peak(), 2],
    [(a) => new OldSums(a), 1],
    [
      (a) => {
        const made = new Sums(a, 5);
        return [made, made.peak()];
      },
      2,
    ],
  ])('%s', ([fn, loops]) => {
    const compiled = forced(fn, { Sums, OldSums });
    expect(compiled(data)).toStrictEqual(fn(data));
    expect(loopsOf(compiled)).toBeGreaterThanOrEqual(loops);
  });

  test('of what is no constructor, or calls a class, throws', () => {
    const total = (a) => a.reduce((x, y) => x + y);
    expect(() => forced((a, Type) => new Type(a))(data, total)).toThrow(TypeError);
    expect(() => forced((a, Type) => Type(a))(data, Sums)).toThrow(TypeError);
  });

  test('follows a class that is swapped between calls', () => {
    const compiled = forced((a, Type) => new Type(a));
    for (const Type of [Sums, OldSums, Float64Array, Sums]) expect(compiled(data, Type)).toStrictEqual(new Type(data));
  });
});
