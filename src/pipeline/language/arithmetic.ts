/**
 * Halide's operators as expressions of the loop IR, on operands that have one type already. Each form is right for all
 * values, and loses its guards when lowering rebuilds it with tighter ranges.
 */

import type { Operation } from '../../core/operations.ts';
import { index, int, signed } from '../../core/types.ts';
import { apply, applyTo, constant, convert, integer } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { wrapped, type ScalarType } from '../scalar-types.ts';
import { limitsOf } from './matching.ts';

export type Binary = (type: ScalarType, a: Expr, b: Expr) => Expr;

const isIndex = (type: ScalarType) => type.value === index;
const wrap = (type: ScalarType, e: Expr) => (isIndex(type) ? wrapped(type, e) : e);
const zeroLike = (e: Expr) => constant(e.type, 0);
const minus = (e: Expr) => apply('sub', zeroLike(e), e);
const isNegative = (e: Expr) => applyTo('slt', e, 0);

export const choose = (condition: Expr, a: Expr, b: Expr): Expr => apply('select', condition, a, b);

const wrapping =
  (onIntegers: Operation, onFloats = onIntegers): Binary =>
  (type, a, b) =>
    type.kind === 'float' ? apply(onFloats, a, b) : wrap(type, apply(onIntegers, a, b));

export const add = wrapping('add', 'fadd');
export const subtract = wrapping('sub', 'fsub');
export const multiply = wrapping('mul', 'fmul');
export const bitwiseAnd = wrapping('and');
export const bitwiseOr = wrapping('or');
export const bitwiseXor = wrapping('xor');

export const negate = (type: ScalarType, a: Expr): Expr =>
  type.kind === 'float' ? apply('fneg', a) : wrap(type, minus(a));

export function complement(type: ScalarType, a: Expr): Expr {
  if (type.kind === 'bool') return apply('not', a);
  return applyTo('xor', a, type.kind === 'signed' ? -1n : limitsOf(type)[1]);
}

/** The exponent of a constant that is a positive power of two. */
function exponentOf(type: ScalarType, e: Expr): number | undefined {
  if (e.kind !== 'constant') return undefined;
  const value = type.kind === 'signed' ? signed(e.type, e.value) : BigInt(e.value);
  return value > 0n && (value & (value - 1n)) === 0n ? value.toString(2).length - 1 : undefined;
}

/** Euclidean, and 0 for a divisor of 0. */
export const divide: Binary = (type, a, b) => {
  if (type.kind === 'float') return apply('fdiv', a, b);
  if (isIndex(type)) {
    const quotient = apply('floorDiv', a, apply('abs', b));
    return wrapped(type, choose(isNegative(b), minus(quotient), quotient));
  }
  const exponent = exponentOf(type, b);
  if (exponent !== undefined) return applyTo(type.kind === 'signed' ? 'ashr' : 'lshr', a, exponent);
  if (type.kind === 'unsigned') return apply('udiv', a, b);
  const truncated = apply('sdiv', a, b);
  const step = choose(isNegative(b), constant(b.type, 1), constant(b.type, -1));
  return choose(isNegative(apply('srem', a, b)), apply('add', truncated, step), truncated);
};

/** Of integers it is never negative, and 0 for a divisor of 0. Of floats it has the sign of the divisor. */
export const modulo: Binary = (type, a, b) => {
  if (type.kind === 'float') return apply('fsub', a, apply('fmul', b, apply('floor', apply('fdiv', a, b))));
  if (exponentOf(type, b) !== undefined) return apply('and', a, applyTo('sub', b, 1));
  if (isIndex(type)) {
    const size = apply('abs', b);
    const rest = apply('sub', a, apply('mul', size, apply('floorDiv', a, size)));
    // Ranges cannot see that the two terms nearly cancel.
    const most = applyTo('smax', applyTo('sub', size, 1), 0);
    return apply('within', choose(applyTo('eq', b, 0), integer(0), rest), integer(0), most);
  }
  if (type.kind === 'unsigned') return apply('urem', a, b);
  const rest = apply('srem', a, b);
  return choose(isNegative(rest), apply('add', rest, apply('abs', b)), rest);
};

export const divideTowardZero: Binary = (type, a, b) =>
  type.kind === 'signed' ? wrap(type, apply('sdiv', a, b)) : divide(type, a, b);

export const remainder: Binary = (type, a, b) => (type.kind === 'signed' ? apply('srem', a, b) : modulo(type, a, b));

const ordered =
  (onSigned: Operation, onU64: Operation, onFloats: Operation, onBools: (a: Expr, b: Expr) => Expr): Binary =>
  ({ kind, name }, a, b) =>
    kind === 'bool' ? onBools(a, b) : apply(kind === 'float' ? onFloats : name === 'u64' ? onU64 : onSigned, a, b);

export const less = ordered('slt', 'ult', 'flt', (a, b) => apply('and', apply('not', a), b));
export const lessOrEqual = ordered('sle', 'ule', 'fle', (a, b) => apply('or', apply('not', a), b));
export const equal = ordered('eq', 'eq', 'feq', (a, b) => apply('not', apply('xor', a, b)));
export const notEqual: Binary = (type, a, b) => apply('not', equal(type, a, b));
export const least = ordered('smin', 'umin', 'fmin', (a, b) => apply('and', a, b));
export const greatest = ordered('smax', 'umax', 'fmax', (a, b) => apply('or', a, b));

/** `amount` is an `index` that is not negative. The machine would take it modulo the width. */
function shiftOneWay(type: ScalarType, direction: 'left' | 'right', a: Expr, amount: Expr): Expr {
  const limited = applyTo('smin', amount, type.bits - 1);
  const count = isIndex(type) ? limited : convert('trunc', int(64), limited);
  if (direction === 'right' && type.kind === 'signed') return apply('ashr', a, count);
  const shifted = apply(direction === 'left' ? 'shl' : isIndex(type) ? 'ashr' : 'lshr', a, count);
  return choose(applyTo('slt', amount, type.bits), wrap(type, shifted), zeroLike(a));
}

/** `amount` is an `index`. A negative one shifts the other way, and a large one shifts every bit out. */
export const shiftLeft: Binary = (type, a, amount) =>
  choose(
    isNegative(amount),
    shiftOneWay(type, 'right', a, applyTo('smax', minus(amount), 0)),
    shiftOneWay(type, 'left', a, applyTo('smax', amount, 0)),
  );

export const shiftRight: Binary = (type, a, amount) =>
  choose(
    isNegative(amount),
    shiftOneWay(type, 'left', a, applyTo('smax', minus(amount), 0)),
    shiftOneWay(type, 'right', a, applyTo('smax', amount, 0)),
  );

/** An integer of any type as an `index` that shifts by as much. */
export function shiftAmount(type: ScalarType, amount: Expr): Expr {
  if (isIndex(type)) return amount;
  const limited =
    type.kind === 'signed' ? applyTo('smax', applyTo('smin', amount, 128), -128) : applyTo('umin', amount, 128);
  return convert('sext', index, convert('trunc', int(32), limited));
}
