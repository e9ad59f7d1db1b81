/**
 * The table's operations on f32 in those that all three languages have, and conversions. A shader compiler may assume
 * that no value is NaN, so what has to see one looks at its bits.
 */

import type { Operation } from '../../core/operations.ts';
import { magnitude } from '../../core/ranges.ts';
import { f32, i32 } from '../../core/types.ts';
import { apply, applyTo, bitsOf, constant, convert, isFalse, never } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { choosePair, leadingZeros, magnitudeOf, negatedPairIf, shiftPair, type Pair, type Repeat } from './pairs.ts';
import { choose, divideWords, isNegative, word, wordOfBool } from './words.ts';

const infinityBits = 0x7f800000;
const number = (value: number) => constant(f32, value);
const fromBits = (e: Expr) => convert('bitcast', f32, e);
const sizeBits = (x: Expr) => applyTo('and', bitsOf(x), 0x7fffffff);
const isNaN = (x: Expr) => (x.range.nan ? apply('slt', word(infinityBits), sizeBits(x)) : never);
const withSignOf = (x: Expr, size: Expr) => choose(isNegative(bitsOf(x)), apply('fneg', size), size);
const below = (x: Expr, limit: number) => applyTo('flt', x, limit);
const powerOfTwo = (exponent: Expr) => fromBits(applyTo('shl', applyTo('add', exponent, 127), 23));
const polynomial = (x: Expr, coefficients: readonly number[]): Expr =>
  coefficients.map<Expr>(number).reduceRight((sum, it) => apply('fadd', apply('fmul', sum, x), it));

/** The magnitude is `significand * 2^exponent`. */
function decomposed(x: Expr): { significand: Expr; exponent: Expr } {
  const field = applyTo('lshr', sizeBits(x), 23);
  const hidden = choose(applyTo('eq', field, 0), word(0), word(2 ** 23));
  return {
    significand: apply('or', applyTo('and', bitsOf(x), 2 ** 23 - 1), hidden),
    exponent: applyTo('sub', applyTo('smax', field, 1), 150),
  };
}

/** Rounds toward zero, modulo 2^64. It is 0 for NaN and the infinities. */
export function pairOfFloat(x: Expr): Pair {
  const { significand, exponent } = decomposed(x);
  const down = apply('lshr', significand, applyTo('umin', apply('sub', word(0), exponent), 31));
  const up = shiftPair('shl', [choose(applyTo('slt', exponent, 64), significand, word(0)), word(0)], exponent);
  return negatedPairIf(isNegative(bitsOf(x)), choosePair(isNegative(exponent), [down, word(0)], up));
}

/** `toInteger` to a type of so many bits, or `toInt32`. The device's own conversion is good for signed words only. */
export function wordOfFloat(operation: 'toInteger' | 'toInt32', x: Expr, bits: number): Expr {
  const native = (e: Expr) => convert('toInteger', i32, e);
  if (operation === 'toInt32')
    return magnitude(x.range) < 2 ** 31 ? choose(isNaN(x), word(0), native(x)) : pairOfFloat(x)[0];
  if (bits < 32) return native(x);
  const wrapped = choose(apply('fle', number(2 ** 31), x), applyTo('fsub', x, 2 ** 32), x);
  return native(choose(below(x, -(2 ** 31)), applyTo('fadd', x, 2 ** 32), wrapped));
}

export const floatOfWord = (e: Expr): Expr => convert('fromInteger', f32, e);

/** Rounds once: the top 31 bits are converted, and the last of them tells whether any below it is set. */
export function floatOfPair(pair: Pair): Expr {
  const size = magnitudeOf(pair);
  const zeros = leadingZeros(size);
  const [low, high] = shiftPair('shl', size, zeros);
  const sticky = wordOfBool(applyTo('ne', apply('or', low, applyTo('and', high, 1)), 0));
  const top = floatOfWord(apply('or', applyTo('lshr', high, 1), sticky));
  const scaled = apply('fmul', top, powerOfTwo(apply('sub', word(33), zeros)));
  return choose(isNegative(pair[1]), apply('fneg', scaled), scaled);
}

/** Exact, as it divides the significands: the dividend's is moved up by 8 bits at a time. */
function remainder(x: Expr, y: Expr, repeat: Repeat): Expr {
  const [a, b] = [decomposed(x), decomposed(y)];
  const gap = applyTo('smax', apply('sub', a.exponent, b.exponent), 0);
  const rest = (e: Expr, by: Expr) => divideWords('urem', apply('shl', e, by), b.significand);
  const first = rest(a.significand, applyTo('and', gap, 7));
  const [last] = repeat(applyTo('lshr', gap, 3), [first], ([it]) => [rest(it, word(8))]);
  // The exponent may be too small for one factor. The second goes in through the bits, where nothing can regroup it.
  const half = applyTo('ashr', b.exponent, 1);
  const partly = fromBits(apply('add', bitsOf(floatOfWord(last)), applyTo('shl', half, 23)));
  const scaled = apply('fmul', partly, powerOfTwo(apply('sub', b.exponent, half)));
  const size = choose(applyTo('eq', last, 0), number(0), scaled);
  const isUndefined = [apply('sle', word(infinityBits), sizeBits(x)), isNaN(y), applyTo('eq', sizeBits(y), 0)].reduce(
    (any, it) => apply('or', any, it),
  );
  return choose(isUndefined, number(NaN), choose(apply('slt', sizeBits(x), sizeBits(y)), x, withSignOf(x, size)));
}

/** A GPU's own is `exp2(y * log2(x))`, and so only for a positive base. */
function power(x: Expr, y: Expr): Expr {
  const atZero = choose(below(y, 0), number(Infinity), number(0));
  const size = choose(applyTo('feq', x, 0), atZero, apply('pow', apply('fabs', x), y));
  const isWhole = (e: Expr) => apply('feq', apply('floor', e), e);
  const ofNegative = choose(
    isWhole(y),
    choose(isWhole(applyTo('fmul', y, 0.5)), size, apply('fneg', size)),
    number(NaN),
  );
  return choose(applyTo('feq', y, 0), number(1), choose(below(x, 0), ofNegative, size));
}

const isSmall = (x: Expr, limit: number) => below(apply('fabs', x), limit);

const expm1 = (x: Expr): Expr =>
  choose(
    isSmall(x, 0.25),
    apply('fmul', x, polynomial(x, [1, 1 / 2, 1 / 6, 1 / 24, 1 / 120, 1 / 720])),
    applyTo('fsub', apply('exp', x), 1),
  );

/** Near 0 it is twice the inverse hyperbolic tangent of x / (2 + x). */
function log1p(x: Expr): Expr {
  const ratio = apply('fdiv', x, applyTo('fadd', x, 2));
  const series = apply('fmul', ratio, polynomial(apply('fmul', ratio, ratio), [2, 2 / 3, 2 / 5, 2 / 7]));
  return choose(isSmall(x, 0.25), series, apply('log', applyTo('fadd', x, 1)));
}

/** `near` is for arguments whose square is far from overflow. */
const inverseHyperbolic = (x: Expr, near: Expr) =>
  choose(below(x, 4096), log1p(near), applyTo('fadd', apply('log', x), Math.LN2));

function hypot(operands: readonly Expr[]): Expr {
  const largest = operands.map((it) => apply('fabs', it)).reduce((a, b) => apply('greater', a, b));
  const scale = choose(
    below(largest, 2 ** -40),
    number(2 ** 80),
    choose(below(largest, 2 ** 40), number(1), number(2 ** -80)),
  );
  const squares = operands.map((it) => apply('fmul', it, scale)).map((it) => apply('fmul', it, it));
  return apply(
    'fdiv',
    apply(
      'sqrt',
      squares.reduce((a, b) => apply('fadd', a, b)),
    ),
    scale,
  );
}

function roundToHalf(x: Expr): Expr {
  const exponent = applyTo('smax', applyTo('add', decomposed(x).exponent, 13), -24);
  const steps = apply('roundEven', apply('fmul', x, powerOfTwo(apply('sub', word(0), exponent))));
  const overflows = apply('fle', number(65520), apply('fabs', x));
  return choose(overflows, withSignOf(x, number(Infinity)), apply('fmul', steps, powerOfTwo(exponent)));
}

/** An operation on floats, or a comparison of them. */
export function onFloats(operation: Operation, operands: readonly Expr[], repeat: Repeat): Expr {
  const [x, y] = operands;
  const size = apply('fabs', x);
  switch (operation) {
    case 'feq':
      return x === y ? apply('not', isNaN(x)) : apply('feq', x, y);
    case 'fmin':
    case 'fmax': {
      const [first, second] = isFalse(isNaN(x)) ? [y, x] : [x, y];
      const ordered = apply(operation === 'fmin' ? 'lesser' : 'greater', first, second);
      return choose(isNaN(first), first, choose(isNaN(second), second, ordered));
    }
    case 'roundHalfUp': {
      const up = apply('ceil', x);
      return choose(apply('flt', x, applyTo('fsub', up, 0.5)), applyTo('fsub', up, 1), up);
    }
    case 'frem':
      return remainder(x, y, repeat);
    case 'pow':
      return power(x, y);
    case 'atan2': {
      const onAxis = choose(isNegative(bitsOf(y)), number(Math.PI), number(0));
      const angle = choose(applyTo('feq', y, 0), number(Math.PI / 2), apply('atan2', size, y));
      return withSignOf(x, choose(applyTo('feq', x, 0), onAxis, angle));
    }
    case 'expm1':
      return expm1(x);
    case 'log1p':
      return log1p(x);
    case 'log10':
      return applyTo('fmul', apply('log', x), Math.LOG10E);
    case 'sinh':
      return choose(
        below(size, 1),
        applyTo('fmul', apply('fsub', expm1(x), expm1(apply('fneg', x))), 0.5),
        apply('sinh', x),
      );
    case 'tanh': {
      const grown = expm1(applyTo('fmul', size, 2));
      const inner = apply('fdiv', grown, applyTo('fadd', grown, 2));
      return withSignOf(x, choose(apply('flt', number(10), size), number(1), inner));
    }
    case 'asinh': {
      const square = apply('fmul', x, x);
      const excess = apply('fdiv', square, applyTo('fadd', apply('sqrt', applyTo('fadd', square, 1)), 1));
      return withSignOf(x, inverseHyperbolic(size, apply('fadd', size, excess)));
    }
    case 'acosh': {
      const over = applyTo('fsub', x, 1);
      const near = apply('fadd', over, apply('sqrt', apply('fmul', over, applyTo('fadd', x, 1))));
      return choose(below(x, 1), number(NaN), inverseHyperbolic(x, near));
    }
    case 'atanh':
      return applyTo('fmul', apply('fsub', log1p(x), log1p(apply('fneg', x))), 0.5);
    case 'cbrt':
      return withSignOf(x, power(size, number(1 / 3)));
    case 'hypot':
      return hypot(operands);
    case 'f16round':
      return roundToHalf(x);
    default:
      return apply(operation, ...operands);
  }
}
