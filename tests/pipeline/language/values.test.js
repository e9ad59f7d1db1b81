// Types of operations, variables, arguments, text and errors.

import { describe, expect, test } from 'vitest';
import { apply, applyTo, substituter, variable } from '../../../src/loops/expressions.ts';
import { range } from '../../../src/core/ranges.ts';
import { argumentOf } from '../../../src/pipeline/language/arguments.ts';
import * as language from '../../../src/pipeline/language/index.ts';
import { requireBound } from '../../../src/pipeline/language/unbound.ts';
import { coordinateOf, freshVar, isPureVariable, Var } from '../../../src/pipeline/language/value.ts';
import { evaluated } from './harness.js';

const { bool, u8, u16, u32, u64, i8, i16, i32, i64, f32, f64 } = language;
const { abs, clamp, input, lerp, letIn, max, min, mux, param, reinterpret, select, sqrt, vars, wideningMul } = language;
const [x, y] = vars('x', 'y');
const some = (type) => param('p', type);
const src = input('src', u8, 2);

describe('types', () => {
  test.each(
    [
      [u8, u8, u8],
      [u8, u16, u16],
      [u8, i8, i8],
      [u32, i16, i32],
      [u64, i32, i64],
      [i64, f32, f32],
      [f32, f64, f64],
      [bool, u8, u8],
    ].map((types) => types.map(String)),
  )('%s with %s is %s', (a, b, common) => {
    expect(some(language[a]).add(some(language[b])).type.name).toBe(common);
    expect(some(language[b]).mul(some(language[a])).type.name).toBe(common);
  });

  test('of functions', () => {
    const found = [
      abs(some(i8)),
      sqrt(x),
      sqrt(some(f64)),
      some(u8).shl(3),
      some(u8).shl(x),
      min(1, 2.5),
      lerp(0, 1, 0.5),
    ];
    expect(found.map(({ type }) => type)).toEqual([u8, f32, f64, u8, u32, f32, f32]);
    expect(select(x.lt(0), [1, some(u8)], [2.5, 3]).map(({ type }) => type)).toEqual([f32, u8]);
  });

  test('describe themselves', () => {
    expect([i8.min, i8.max, u64.max, f32.max, u16.bits]).toEqual([-128, 127, 2n ** 64n - 1n, Infinity, 16]);
    expect([bool.Array, i64.Array]).toEqual([Uint8Array, BigInt64Array]);
  });

  test('a number is rounded only to the type that it takes', () => {
    expect([f64(0.1), f32(0.1), f64(1).mul(0.1)].map((value) => evaluated(value))).toEqual([
      0.1,
      Math.fround(0.1),
      0.1,
    ]);
  });
});

test('one name is one variable, and no name is a new one', () => {
  expect(vars('x')[0]).toBe(x);
  const [[a, b], [c]] = [vars(), vars()];
  expect(new Set([a, b, c, x, freshVar('x')].map(({ node }) => node)).size).toBe(5);
  expect([x, new Var(variable('r', x.node.type))].map((v) => isPureVariable(v.variable))).toEqual([true, false]);
});

test('guards and wraps fold away when ranges tighten', () => {
  const [small, positive] = [range(-50, 50), range(1, 9)].map((known) => variable('v', x.node.type, known));
  const tighten = substituter(
    new Map([
      [x.node, small],
      [y.node, positive],
    ]),
  );
  const quotient = apply('floorDiv', small, positive);
  expect(tighten(x.div(y).node)).toBe(quotient);
  expect(tighten(x.mod(y).node).operands[0]).toBe(apply('sub', small, apply('mul', positive, quotient)));
  expect(tighten(x.mul(2).add(1).shr(y).node)).toBe(
    apply('ashr', applyTo('add', applyTo('mul', small, 2), 1), positive),
  );
});

test('expressions print in infix', () => {
  expect(String(src.at(x.sub(1), y.mul(2)).add(1))).toBe('u8(src(x - 1, y * 2) + 1)');
  expect(String(f32(x.add(y).mul(3)).mul(0.1))).toBe('f32((x + y) * 3) * 0.1');
  expect(String(x.lt(3).and(y.ne(0)))).toBe('x < 3 && y != 0');
});

/** Its text is 2^100 long. */
const doubled = (start) => Array.from({ length: 100 }).reduce((e) => e.mul(e).add(e), start);

test('a deep expression prints in part', () => expect(String(doubled(x)).length).toBeLessThan(2000));

test.each([
  [() => x + 1, /operators do not work on the expression x\n.*values.test.js.*\n.*x.add\(1\)/],
  [() => x.mul(0.5), /mul: i32 cannot hold 0.5/],
  [() => some(u8).add(256), /u8 holds 0 to 255/],
  [() => u32(-1), /u32 cannot hold -1/],
  [() => f32(1e60), /f32 cannot hold 1e\+60/],
  [() => x.add('1'), /but got the string "1"/],
  [() => x.add(), /but got undefined/],
  [() => x.add(src), /but got src[^]*\.at\(x, y\)/],
  [() => x.lt(0).add(true), /works on numbers, but got bool/],
  [() => some(f32).and(1), /works on integers or bools/],
  [() => some(f32).shl(1), /works on integers/],
  [() => src.at(x), /src: has 2 dimensions, but is used with 1/],
  [() => src.at(f32(x), y), /is f32[^]*cast it with i32/],
  [() => coordinateOf(i64(x), 'f'), /f: .* is i64/],
  [() => src.at(0.5, y), /whole number/],
  [() => src.channels(), /dimensions are 0 to 1/],
  [() => input('a', Uint8Array, 2), /expected a type/],
  [() => input('a', u8), /rank must be/],
  [() => param('', u8), /a name must be/],
  [() => select(x, 1, 2), /must be bool, but x is i32/],
  [() => select(x.lt(0), 1), /got 2 operands/],
  [() => select(x.lt(0), x, some(u8)), /are i32 and u8/],
  [() => select(x.lt(0), [1, 2], [1]), /tuples of one length/],
  [() => mux(x, []), /at least one value/],
  [() => max(), /at least one operand/],
  [() => clamp(some(u8), 0, x), /u8, which cannot hold the i32 limit x/],
  [() => reinterpret(f32, some(u8)), /8 bits, but f32 has 32/],
  [() => wideningMul(some(i64), 2), /twice as wide as i64/],
  [() => lerp(some(u8), 1, x), /weight must be a float or unsigned/],
])('%s is refused', (mistake, message) => expect(mistake).toThrow(message));

describe('the check for unbound variables', () => {
  const check =
    (value, allowsCalls = false) =>
    () =>
      requireBound(value.node, { subject: 'f', what: 'the condition', allowsCalls });
  const size = param('size', i32);

  test('accepts arguments and a self-contained let', () => {
    expect(check(size.lt(src.width().add(src.dim(1).max)))).not.toThrow();
    expect(check(letIn(x, size.add(1), x.mul(x).gt(4)))).not.toThrow();
    expect([size, src.height(), x].map(({ node }) => argumentOf(node)?.name)).toEqual(['size', 'src', undefined]);
  });

  test('visits a shared subexpression once', () => expect(check(doubled(size))).not.toThrow());

  test('rejects a free variable, also in a call', () => {
    expect(check(letIn(x, y, x.gt(4)))).toThrow('f: the condition depends on the free variable y');
    expect(check(src.at(x, 0), true)).toThrow('free variable x');
  });

  test('rejects a call unless told', () => {
    expect(check(src.at(0, size))).toThrow('calls the input src');
    expect(check(src.at(0, size), true)).not.toThrow();
  });
});
