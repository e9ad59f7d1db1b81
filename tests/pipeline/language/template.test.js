// A template gives the very node that the methods give.

import { expect, test } from 'vitest';
import * as language from '../../../src/pipeline/language/index.ts';

const { expr, f32, u8, u16, u64, clamp, input, mux, param, pow, saturatingCast, select, vars } = language;
const [x, y] = vars('x', 'y');
const [byte, real] = [param('byte', u8), param('real', f32)];
const src = input('src', u8, 2);

test.each([
  ['precedence', expr`${x} + ${y} * 2 << 1 & 7 ^ 3 | 8`, x.add(y.mul(2)).shl(1).and(7).xor(3).or(8)],
  ['grouping', expr`${x} - ${y} - (${x} / 3 % 2)`, x.sub(y).sub(x.div(3).mod(2))],
  ['logic', expr`${x} < 1 || ${y} >= 2 && !(${x} === ${y})`, x.lt(1).or(y.ge(2).and(x.eq(y).not()))],
  ['unary operators', expr`-${x} * +~${y} - -1`, x.neg().mul(y.not()).sub(-1)],
  [
    'conditionals',
    expr`${x} > 0 ? ${byte} : ${y} != 0 ? ${byte} + 1 : 2`,
    select(x.gt(0), byte, y.ne(0), byte.add(1), 2),
  ],
  ['powers', expr`2 * ${real} ** ${real} ** 3`, pow(real, pow(real, 3)).mul(2)],
  ['a literal on the left', expr`255 - ${byte}`, u8(255).sub(byte)],
  ['a shifted literal', expr`1 << ${byte}`, u8(1).shl(byte)],
  ['numbers alone', expr`${real} * (1 / 3) + ${2} ** 3`, real.mul(1 / 3).add(8)],
  ['forms of numbers', expr`${real} + .5 + 1e-2 + 0xff + 1_000`, real.add(0.5).add(0.01).add(255).add(1000)],
  ['bigints', expr`u64(${x}) & 0xffffffffffffff01n`, u64(x).and(0xffffffffffffff01n)],
  ['calls', expr`u8(clamp(u16(${byte}) * 2, 0, 255))`, u8(clamp(u16(byte).mul(2), 0, 255))],
  ['types as operands', expr`saturatingCast(u8, ${x}) + ${u8}(${y})`, saturatingCast(u8, x).add(u8(y))],
  ['arrays', expr`mux(${x}, [${byte}, 1, 2])`, mux(x, [byte, 1, 2])],
  ['an input', expr`${src}(${x} + 1, ${y})`, src.at(x.add(1), y)],
])('%s', (_, actual, expected) => {
  expect(actual.node).toBe(expected.node);
  expect(actual.type).toBe(expected.type);
});

test.each([
  [() => expr`${x} * 0.5`, 'mul: i32 cannot hold 0.5\n    ${…} * 0.5\n         ^\n'],
  [() => expr`${x} + y`, 'write ${y}'],
  [() => expr`(${x} + 1`, "expected ')', but found the end"],
  [() => expr`${x} ${y}`, 'expected an operator'],
  [() => expr`${x} @ 1`, "but found '@'"],
  [() => expr`${x} >>> 1`, 'use >> on an unsigned type'],
  [() => expr``, 'expected a value'],
  [() => expr`${x} && ${y}`, 'must be bool'],
  [() => expr`-${real} ** 2`, 'add parentheses'],
  [() => expr`sqrt(1, 2)`, 'sqrt takes 1 operand, but got 2'],
  [() => expr`constructor(1)`, 'not a function or a type'],
  [() => expr`${x}(1)`, 'cannot be called'],
  [() => expr`${undefined} + 1`, 'but got undefined'],
  [() => expr('x + 1'), 'is a tag'],
  [() => expr(['('.repeat(100_000)]), 'nested more than 200 deep'],
  [() => expr(['!'.repeat(100_000)]), 'nested more than 200 deep'],
])('%s is refused', (mistake, message) => expect(mistake).toThrow(message));

test('a long sum is not nested', () => {
  expect(expr(['', ' + 1'.repeat(1000)], real).type).toBe(f32);
});
