/**
 * Under fast math, replaces vector calls of `exp`, `log`, `sin`, `cos`, `tanh` and `pow` by range reduction and a
 * truncated series, in f32 where the result is rounded to f32 anyway. docs/semantics.md has the error bounds.
 */

import type { Operation } from '../../core/operations.ts';
import { isSingle } from '../../core/ranges.ts';
import { float, int } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { apply, applyTo, constant, convert, expressionMapper, operationOf } from '../expressions.ts';
import type { Body, Expr } from '../ir.ts';
import { mapAllExpressions } from '../traversal.ts';

const formats = {
  32: { mantissa: 23, bias: 127, ln2: [0.693359375, -2.1219444e-4], expLimit: 105, expTerms: 7, logTerms: 5 },
  64: {
    mantissa: 52,
    bias: 1023,
    ln2: [0.6931471803691238, 1.9082149292705877e-10],
    expLimit: 746,
    expTerms: 13,
    logTerms: 11,
  },
};

const formatOf = (x: Expr) => formats[x.type.bits as 32 | 64];
const number = (like: Expr, value: number) => constant(like.type, value);
const bitsOf = (x: Expr) => convert('bitcast', int(x.type.bits, x.type.lanes), x);
const fromBits = (bits: Expr) => convert('bitcast', float(bits.type.bits, bits.type.lanes), bits);
const factorial = (n: number): number => (n < 2 ? 1 : n * factorial(n - 1));

/** The sum of coefficient(k) * x^k for k below `terms`. Even and odd powers form two chains, which halves the latency. */
function series(x: Expr, terms: number, coefficient: (k: number) => number): Expr {
  const square = apply('fmul', x, x);
  const chain = (k: number): Expr =>
    k + 2 >= terms ? number(x, coefficient(k)) : applyTo('fadd', apply('fmul', chain(k + 2), square), coefficient(k));
  return apply('fadd', chain(0), apply('fmul', chain(1), x));
}

/** 2^k for an integer k of a normal exponent. Adding 2^mantissa leaves an integer in the low bits. */
function powerOfTwo(k: Expr): Expr {
  const { mantissa, bias } = formatOf(k);
  return fromBits(applyTo('shl', bitsOf(applyTo('fadd', k, 2 ** mantissa + bias)), mantissa));
}

/** x = k ln 2 + r, and e^r - 1. */
function reduceExponent(x: Expr, limit: number): { k: Expr; excess: Expr } {
  const { ln2, expTerms } = formatOf(x);
  const bounded = applyTo('lesser', applyTo('greater', x, -limit), limit);
  const k = apply('roundEven', applyTo('fmul', bounded, Math.LOG2E));
  const r = ln2.reduce((left, part) => apply('fsub', left, applyTo('fmul', k, part)), bounded);
  return {
    k,
    excess: apply(
      'fmul',
      r,
      series(r, expTerms, (n) => 1 / factorial(n + 1)),
    ),
  };
}

function exp(x: Expr): Expr {
  const { k, excess } = reduceExponent(x, formatOf(x).expLimit);
  // Two factors reach the subnormal numbers and infinity.
  const half = apply('floor', applyTo('fmul', k, 0.5));
  return apply('fmul', apply('fmul', applyTo('fadd', excess, 1), powerOfTwo(half)), powerOfTwo(apply('fsub', k, half)));
}

function tanh(x: Expr): Expr {
  const { k, excess } = reduceExponent(applyTo('fmul', x, 2), 40);
  const scale = powerOfTwo(k);
  const grown = apply('fadd', apply('fmul', excess, scale), applyTo('fsub', scale, 1));
  return apply('fdiv', grown, applyTo('fadd', grown, 2));
}

function log(x: Expr): Expr {
  const { mantissa, bias, ln2, logTerms } = formatOf(x);
  const isTiny = applyTo('flt', x, 2 ** (1 - bias));
  const bits = bitsOf(apply('select', isTiny, applyTo('fmul', x, 2 ** mantissa), x));
  // The exponent is taken so that what remains lies between the square roots of 1/2 and 2.
  const rootHalf = bitsOf(number(x, Math.SQRT1_2));
  const shifted = apply('add', bits, apply('sub', bitsOf(number(x, 1)), rootHalf));
  const m = fromBits(apply('add', applyTo('and', shifted, 2n ** BigInt(mantissa) - 1n), rootHalf));
  const exponent = fromBits(apply('or', applyTo('lshr', shifted, mantissa), bitsOf(number(x, 2 ** mantissa))));
  const k = apply(
    'fsub',
    exponent,
    apply('select', isTiny, number(x, 2 ** mantissa + bias + mantissa), number(x, 2 ** mantissa + bias)),
  );
  const s = apply('fdiv', applyTo('fsub', m, 1), applyTo('fadd', m, 1));
  const near = apply(
    'fmul',
    s,
    series(apply('fmul', s, s), logTerms, (n) => 2 / (2 * n + 1)),
  );
  const value = apply('fadd', applyTo('fmul', k, ln2[0]), apply('fadd', applyTo('fmul', k, ln2[1]), near));
  const isOrdinary = apply('and', apply('flt', number(x, 0), x), applyTo('flt', x, Infinity));
  const special = apply(
    'select',
    applyTo('feq', x, 0),
    number(x, -Infinity),
    apply('select', applyTo('flt', x, 0), number(x, NaN), x),
  );
  return apply('select', isOrdinary, value, special);
}

/** Pi in parts of 24 bits, so that their products with a count of half turns below 2^28 are exact. */
const piParts = [3.141592502593994, 1.5099578831723193e-7, 1.0780605716316238e-14];

/** sin(x + phase * pi). The reduction is always done in f64. */
function sine(x: Expr, phase: number): Expr {
  const wide = x.type.bits === 64 ? x : convert('fconvert', float(64, x.type.lanes), x);
  const turns = apply('roundEven', applyTo('fadd', applyTo('fmul', wide, 1 / Math.PI), phase));
  const reduced = piParts.reduce(
    (left, part) => apply('fsub', left, applyTo('fmul', applyTo('fsub', turns, phase), part)),
    wide,
  );
  const sign = applyTo('shl', bitsOf(applyTo('fadd', turns, 1.5 * 2 ** 52)), 63);
  const folded = fromBits(apply('xor', bitsOf(reduced), sign));
  const r = x.type.bits === 64 ? folded : convert('fconvert', x.type, folded);
  const value = apply(
    'fmul',
    r,
    series(apply('fmul', r, r), x.type.bits === 64 ? 11 : 7, (n) => (-1) ** n / factorial(2 * n + 1)),
  );
  return applyTo('lesser', applyTo('greater', value, -1), 1);
}

function pow(x: Expr, y: Expr): Expr {
  if (x.type.bits === 32) {
    const [a, b] = [x, y].map((operand) => convert('fconvert', float(64, x.type.lanes), operand));
    return convert('fconvert', x.type, pow(a, b));
  }
  const size = apply('fabs', x);
  const isInfinite = (e: Expr) => applyTo('feq', apply('fabs', e), Infinity);
  const isWhole = (e: Expr) => apply('feq', apply('ftrunc', e), e);
  const value = exp(apply('fmul', y, log(size)));
  const isNegative = applyTo('slt', bitsOf(x), 0);
  const isOdd = apply('and', isWhole(y), apply('not', isWhole(applyTo('fmul', y, 0.5))));
  const hasNoRoot = apply(
    'and',
    apply('and', applyTo('flt', x, 0), apply('not', isInfinite(x))),
    apply('not', isWhole(y)),
  );
  const withSign =
    x.range.min >= 0 && !x.range.negativeZero
      ? value
      : apply('select', apply('and', isNegative, isOdd), apply('fneg', value), value);
  return apply('select', applyTo('feq', y, 0), number(x, 1), apply('select', hasNoRoot, number(x, NaN), withSign));
}

const expansions: Readonly<Partial<Record<Operation, (...operands: Expr[]) => Expr>>> = {
  exp,
  log,
  tanh,
  pow,
  sin: (x) => sine(x, 0),
  cos: (x) => sine(x, 0.5),
};

export const hasVectorForm = (operation: Operation): boolean => operation in expansions;

export function expandFastMath(body: Body, { fastMath }: PassContext): Body {
  if (!fastMath) return body;
  const expansionOf = (e: Expr) => (e.kind === 'operation' && e.type.lanes > 1 ? expansions[e.operation] : undefined);
  const map = expressionMapper((e, descend): Expr => {
    const [call] = e.operands;
    const inSingle =
      operationOf(e) === 'fconvert' &&
      e.type.bits === 32 &&
      call.operands.every((it) => isSingle(it.range)) &&
      expansionOf(call);
    if (inSingle) return inSingle(...call.operands.map((operand) => convert('fconvert', e.type, map(operand))));
    return expansionOf(e)?.(...e.operands.map(map)) ?? descend();
  });
  return mapAllExpressions(body, map);
}
