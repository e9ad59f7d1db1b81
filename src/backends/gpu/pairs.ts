/** 64-bit integers as pairs of words, since WGSL has none and Vulkan and Direct3D need not. */

import { InternalError } from '../../core/diagnostics.ts';
import type { Operation } from '../../core/operations.ts';
import { apply, applyTo, isTrue } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { choose, divideWords, isNegative, word, wordOfBool } from './words.ts';

/** The low word and the high word. */
export type Pair = readonly Expr[];

/** Emits a loop that takes the values through `step` so many times, and gives the last ones. */
export type Repeat = (times: Expr, first: readonly Expr[], step: (values: readonly Expr[]) => Expr[]) => Expr[];

const zero: Pair = [word(0), word(0)];

export const choosePair = (condition: Expr, yes: Pair, no: Pair): Pair =>
  yes.map((it, at) => choose(condition, it, no[at]));

function add([a0, a1]: Pair, [b0, b1]: Pair): Pair {
  const low = apply('add', a0, b0);
  return [low, apply('add', apply('add', a1, b1), wordOfBool(apply('ult', low, a0)))];
}

const subtract = ([a0, a1]: Pair, [b0, b1]: Pair): Pair => [
  apply('sub', a0, b0),
  apply('sub', apply('sub', a1, b1), wordOfBool(apply('ult', a0, b0))),
];

export const negatedPairIf = (condition: Expr, a: Pair): Pair => choosePair(condition, subtract(zero, a), a);
export const magnitudeOf = (a: Pair): Pair => negatedPairIf(isNegative(a[1]), a);

function highProduct(a: Expr, b: Expr): Expr {
  const low = (e: Expr) => applyTo('and', e, 0xffff);
  const high = (e: Expr) => applyTo('lshr', e, 16);
  const first = apply('add', apply('mul', high(a), low(b)), high(apply('mul', low(a), low(b))));
  const second = apply('add', apply('mul', low(a), high(b)), low(first));
  return apply('add', apply('mul', high(a), high(b)), apply('add', high(first), high(second)));
}

const multiply = ([a0, a1]: Pair, [b0, b1]: Pair): Pair => [
  apply('mul', a0, b0),
  apply('add', highProduct(a0, b0), apply('add', apply('mul', a0, b1), apply('mul', a1, b0))),
];

const equal = ([a0, a1]: Pair, [b0, b1]: Pair): Expr => apply('and', apply('eq', a0, b0), apply('eq', a1, b1));

const less = (high: 'slt' | 'ult', [a0, a1]: Pair, [b0, b1]: Pair): Expr =>
  apply('or', apply(high, a1, b1), apply('and', apply('eq', a1, b1), apply('ult', a0, b0)));

/** The amount is taken modulo 64. */
export function shiftPair(operation: 'shl' | 'lshr' | 'ashr', [low, high]: Pair, amount: Expr): Pair {
  const by = applyTo('and', amount, 31);
  const isFar = applyTo('ne', applyTo('and', amount, 32), 0);
  // What crosses between the words moves in two steps, as one of 32 - by may be too long.
  const crossing = (way: 'shl' | 'lshr', e: Expr) => apply(way, applyTo(way, e, 1), applyTo('xor', by, 31));
  if (operation === 'shl') {
    const moved = apply('shl', low, by);
    return choosePair(isFar, [word(0), moved], [moved, apply('or', apply('shl', high, by), crossing('lshr', low))]);
  }
  const moved = apply(operation, high, by);
  const fill = operation === 'ashr' ? applyTo('ashr', high, 31) : word(0);
  return choosePair(isFar, [moved, fill], [apply('or', apply('lshr', low, by), crossing('shl', high)), moved]);
}

export const leadingZeros = ([low, high]: Pair): Expr =>
  choose(applyTo('eq', high, 0), applyTo('add', apply('clz', low), 32), apply('clz', high));

/** Long division, a bit at a time, where an operand is over 32 bits. Both results are 0 for a divisor of 0. */
function divide(a: Pair, b: Pair, repeat: Repeat): { quotient: Pair; remainder: Pair } {
  const isShort = apply('or', applyTo('eq', apply('or', a[1], b[1]), 0), equal(b, zero));
  const short = (operation: 'udiv' | 'urem'): Pair => [divideWords(operation, a[0], b[0]), word(0)];
  if (isTrue(isShort)) return { quotient: short('udiv'), remainder: short('urem') };
  const long = repeat(choose(isShort, word(0), word(64)), [...a, ...zero], ([q0, q1, r0, r1]) => {
    const [doubled, high] = shiftPair('shl', [r0, r1], word(1));
    const rest = [apply('or', doubled, applyTo('lshr', q1, 31)), high];
    const fits = apply('or', isNegative(r1), apply('not', less('ult', rest, b)));
    const moved = shiftPair('shl', [q0, q1], word(1));
    return [apply('or', moved[0], wordOfBool(fits)), moved[1], ...choosePair(fits, subtract(rest, b), rest)];
  });
  return {
    quotient: choosePair(isShort, short('udiv'), long.slice(0, 2)),
    remainder: choosePair(isShort, short('urem'), long.slice(2)),
  };
}

function divideSigned(operation: 'sdiv' | 'srem' | 'floorDiv', a: Pair, b: Pair, repeat: Repeat): Pair {
  const { quotient, remainder } = divide(magnitudeOf(a), magnitudeOf(b), repeat);
  if (operation === 'srem') return negatedPairIf(isNegative(a[1]), remainder);
  const differ = apply('xor', isNegative(a[1]), isNegative(b[1]));
  const truncated = negatedPairIf(differ, quotient);
  if (operation === 'sdiv') return truncated;
  return subtract(truncated, [wordOfBool(apply('and', differ, apply('not', equal(remainder, zero)))), word(0)]);
}

/** An operation on 64-bit integers, which gives a pair, or a comparison of them, which gives one bool. */
export function onPairs(operation: Operation, [a, b]: readonly Pair[], repeat: Repeat): readonly Expr[] {
  const order = operation.startsWith('s') ? 'slt' : 'ult';
  switch (operation) {
    case 'add':
      return add(a, b);
    case 'sub':
      return subtract(a, b);
    case 'mul':
      return multiply(a, b);
    case 'and':
    case 'or':
    case 'xor':
      return a.map((it, at) => apply(operation, it, b[at]));
    case 'shl':
    case 'lshr':
    case 'ashr':
      return shiftPair(operation, a, b[0]);
    case 'eq':
      return [equal(a, b)];
    case 'ne':
      return [apply('not', equal(a, b))];
    case 'slt':
    case 'ult':
      return [less(order, a, b)];
    case 'sle':
    case 'ule':
      return [apply('not', less(order, b, a))];
    case 'smin':
    case 'umin':
      return choosePair(less(order, a, b), a, b);
    case 'smax':
    case 'umax':
      return choosePair(less(order, a, b), b, a);
    case 'abs':
      return magnitudeOf(a);
    case 'clz':
      return [leadingZeros(a), word(0)];
    case 'udiv':
      return divide(a, b, repeat).quotient;
    case 'urem':
      return divide(a, b, repeat).remainder;
    case 'sdiv':
    case 'srem':
    case 'floorDiv':
      return divideSigned(operation, a, b, repeat);
    default:
      throw new InternalError(`${operation} is no operation on integers`);
  }
}
