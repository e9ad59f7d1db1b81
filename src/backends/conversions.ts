/**
 * Float to integer without the saturating instructions, which V8 compiles to half a dozen of its own. Adding a large
 * enough constant to a float leaves it as an integer in the low bits of the significand.
 */

import { type Type } from '../core/types.ts';
import { bitsOf, apply, applyTo, constant, convert, operationOf } from '../loops/expressions.ts';
import type { Expr } from '../loops/ir.ts';
import { resize } from '../loops/reductions.ts';

/** By the width of the float, the magnitude below which this works. */
export const magicLimit = (type: Type): number => (type.bits === 32 ? 2 ** 22 : 2 ** 51);

const magicOf = (type: Type) => constant(type, 3 * magicLimit(type));

export const wholePart = (x: Expr): Expr => (x.range.step >= 1 ? x : apply('ftrunc', x));

export function wholeToInteger(whole: Expr, type: Type): Expr {
  const sum = bitsOf(apply('fadd', withoutRounding(whole), magicOf(whole.type)));
  return type.bits === sum.type.bits ? apply('sub', sum, bitsOf(magicOf(whole.type))) : resize(sum, type);
}

export function integerToFloat(e: Expr, type: Type): Expr {
  return apply('fsub', convert('bitcast', type, apply('add', e, bitsOf(magicOf(type)))), magicOf(type));
}

/** The addition rounds to even by itself, also after a clamp to whole numbers. */
function withoutRounding(x: Expr): Expr {
  const operation = operationOf(x);
  if (operation === 'roundEven') return x.operands[0];
  const clamps = operation === 'lesser' || operation === 'greater';
  if (!clamps || !x.operands.some((it) => it.range.min === it.range.max && it.range.step >= 1)) return x;
  return apply(operation, ...x.operands.map(withoutRounding));
}

/** A whole number modulo 2^32, between -2^31 and 2^31. Infinity becomes NaN. */
export const withoutHighBits = (x: Expr): Expr =>
  apply('fsub', x, applyTo('fmul', apply('roundEven', applyTo('fmul', x, 2 ** -32)), 2 ** 32));

export const zeroForNaN = (x: Expr): Expr => apply('select', apply('feq', x, x), x, constant(x.type, 0));
