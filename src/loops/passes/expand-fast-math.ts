/**
 * Under fast math, replaces vector calls of `exp`, `log`, `sin`, `cos`, `tanh` and `pow` by range reduction and a
 * truncated series, in f32 where the result is rounded to f32 anyway. docs/semantics.md has the error bounds.
 */

import type { Location } from '../../core/diagnostics.ts';
import type { Operation } from '../../core/operations.ts';
import { isPowerOfTwo } from '../../core/range-transfer.ts';
import { isSingle, range } from '../../core/ranges.ts';
import { float } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import {
  bitsOf,
  toWidth,
  anyLane,
  apply,
  applyTo,
  constant,
  convert,
  isFalse,
  operationOf,
  withOperands,
} from '../expressions.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { declare, mapBodies, mapExpressions, readInto, when } from '../traversal.ts';

const formats = {
  32: {
    mantissa: 23,
    bias: 127,
    ln2: [0.693145751953125, 1.4286068203094173e-6],
    expLimit: 105,
    expTerms: 7,
    logTerms: 5,
  },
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
  // The sums lose the sign of a zero.
  return apply('select', applyTo('feq', x, 0), x, apply('fdiv', grown, applyTo('fadd', grown, 2)));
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

const reductionLimit = 2 ** 28;

/** sin(x + phase * pi), for |x| up to `reductionLimit`. The reduction is always done in f64. */
function sine(x: Expr, phase: number): Expr {
  const wide = toWidth(x, 64);
  const turns = apply('roundEven', applyTo('fadd', applyTo('fmul', wide, 1 / Math.PI), phase));
  const reduced = piParts.reduce(
    (left, part) => apply('fsub', left, applyTo('fmul', applyTo('fsub', turns, phase), part)),
    wide,
  );
  const sign = applyTo('shl', bitsOf(applyTo('fadd', turns, 1.5 * 2 ** 52)), 63);
  const folded = fromBits(apply('xor', bitsOf(reduced), sign));
  const r = toWidth(folded, x.type.bits);
  const value = apply(
    'fmul',
    r,
    series(apply('fmul', r, r), x.type.bits === 64 ? 11 : 7, (n) => (-1) ** n / factorial(2 * n + 1)),
  );
  return applyTo('lesser', applyTo('greater', value, -1), 1);
}

function pow(x: Expr, y: Expr): Expr {
  if (x.type.bits === 32) return toWidth(pow(toWidth(x, 64), toWidth(y, 64)), 32);
  // The ranges promise an integer here, and later code relies on it.
  if (isPowerOfTwo(x.range, y.range)) return apply('select', apply('feq', y, y), powerOfTwo(y), y);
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

/** Appends a branch in which the host computes the lanes that are too large to reduce, and returns all lanes. */
function withHostForHuge(operation: Operation, x: Expr, quick: Expr, body: Statement[], location: Location): Expr {
  const isHuge = apply('flt', number(x, reductionLimit), apply('fabs', x));
  if (isFalse(isHuge)) return quick;
  const local = { name: operation, type: x.type, range: range(-1, 1, 0, true, true, x.type.bits === 32) };
  const value = apply('select', isHuge, toWidth(apply(operation, toWidth(x, 64)), x.type.bits), quick);
  body.push(
    ...declare(local, quick, location),
    when(anyLane(isHuge), [{ kind: 'assign', local, value, location }], location),
  );
  return readInto(body, local, location);
}

/** `outer` holds what the bodies around this one have expanded, since an expansion may bind a variable. */
function expand(body: Body, outer: ReadonlyMap<Expr, Expr>): Body {
  const done = new Map(outer);
  const result: Statement[] = [];

  function rewrite(e: Expr, location: Location): Expr {
    const [inner] = e.operands;
    const inSingle =
      operationOf(e) === 'fconvert' && e.type.bits === 32 && inner.operands.every((it) => isSingle(it.range));
    const call = inSingle ? inner : e;
    const expansion = call.kind === 'operation' && call.type.lanes > 1 && expansions[call.operation];
    if (!expansion)
      return withOperands(
        e,
        e.operands.map((operand) => map(operand, location)),
      );
    const operands = call.operands.map((operand) => toWidth(map(operand, location), e.type.bits));
    const quick = expansion(...operands);
    const isPeriodic = call.operation === 'sin' || call.operation === 'cos';
    return isPeriodic ? withHostForHuge(call.operation, operands[0], quick, result, location) : quick;
  }

  function map(e: Expr, location: Location): Expr {
    const mapped = done.get(e) ?? rewrite(e, location);
    done.set(e, mapped);
    return mapped;
  }

  for (const s of body) {
    const mapped = mapExpressions(s, (e) => map(e, s.location));
    result.push(mapBodies(mapped, (nested) => expand(nested, done)));
  }
  return result;
}

export const expandFastMath = (body: Body, { fastMath }: PassContext): Body =>
  fastMath ? expand(body, new Map()) : body;
