/** Rules that merge chains of float operations. One that can change a result names the licences that allow it to. */

import type { Licence } from './licences.ts';
import { evaluate, type Operation } from './operations.ts';
import {
  c0,
  c1,
  patterns,
  rule,
  x,
  y,
  type Application,
  type Match,
  type Pattern,
  type Wildcard,
} from './rewriting.ts';
import type { Type } from './types.ts';

const { fadd, fsub, fmul, fdiv, fneg, fabs, fmin, fmax, lesser, greater, feq, flt, fle } = patterns;
const { bitcast, fconvert } = patterns;

const leastNormal = (type: Type) => 2 ** (type.bits === 16 ? -14 : type.bits === 32 ? -126 : -1022);
/** A GPU may flush a subnormal constant to zero, and an infinite one has lost its value. */
const isNormal = (type: Type, value: number) => Number.isFinite(value) && Math.abs(value) >= leastNormal(type);

function folded(m: Match, operation: Operation, a: Wildcard | number, b: Wildcard): number[] {
  const left = typeof a === 'number' ? m.lanes(b).map(() => a) : m.lanes(a);
  return m.lanes(b).map((right, at) => Number(evaluate(operation, [left[at], right], m.type, m.type)));
}

const hasReciprocal = (m: Match) => folded(m, 'fdiv', 1, c0).every((it) => isNormal(m.type, it));
const isPowerOfTwo = (value: number) => 2 ** Math.round(Math.log2(Math.abs(value))) === Math.abs(value);

/** A rule that joins two constants into `operation(a, b)`, unless that overflows or underflows. */
function merge(
  pattern: Application,
  operation: Operation,
  a: Wildcard,
  b: Wildcard,
  result: (joined: Pattern) => Pattern,
) {
  const isSum = operation === 'fadd' || operation === 'fsub';
  return rule(pattern, result(patterns[operation](a, b)), {
    needs: isSum ? ['reassociate', 'noSignedZero'] : ['reassociate'],
    when: (m) => folded(m, operation, a, b).every((it) => isNormal(m.type, it) || (isSum && it === 0)),
  });
}

const needs = (...licences: Licence[]) => ({ needs: licences });

const signs = [
  rule(fsub(-0, x), fneg(x)),
  rule(fsub(x, fneg(y)), fadd(x, y)),
  rule(fsub(x, c0), fadd(x, fneg(c0))),
  rule(fdiv(x, -1), fneg(x)),
  rule(fabs(fneg(x)), fabs(x)),
  ...[fmul, fdiv].flatMap((scale) => [
    rule(fneg(scale(x, c0)), scale(x, fneg(c0))),
    rule(scale(fneg(x), c0), scale(x, fneg(c0))),
    rule(scale(fneg(x), fneg(y)), scale(x, y)),
  ]),
  rule(fneg(fdiv(c0, x)), fdiv(fneg(c0), x)),
  rule(fdiv(c0, fneg(x)), fdiv(fneg(c0), x)),
  rule(fneg(fsub(x, y)), fsub(y, x), needs('noSignedZero')),
  rule(fneg(fadd(x, c0)), fsub(fneg(c0), x), needs('noSignedZero')),
];

const identities = [
  rule(fadd(x, 0), x, needs('noSignedZero')),
  rule(fsub(0, x), fneg(x), needs('noSignedZero')),
  rule(fsub(x, x), 0, needs('noNaN')),
  rule(fdiv(x, x), 1, needs('noNaN')),
  ...[0, -0].flatMap((zero) => [
    rule(fmul(x, zero), 0, needs('noNaN', 'noSignedZero')),
    rule(fdiv(zero, x), 0, needs('noNaN', 'noSignedZero')),
  ]),
  ...[fmin, fmax, lesser, greater].map((pick) => rule(pick(x, x), x)),
];

const sums = [
  merge(fadd(fadd(x, c0), c1), 'fadd', c0, c1, (c) => fadd(x, c)),
  merge(fadd(fsub(c0, x), c1), 'fadd', c0, c1, (c) => fsub(c, x)),
  merge(fsub(c1, fadd(x, c0)), 'fsub', c1, c0, (c) => fsub(c, x)),
  merge(fsub(c1, fsub(c0, x)), 'fsub', c1, c0, (c) => fadd(x, c)),
  merge(fadd(fmul(x, c0), fmul(x, c1)), 'fadd', c0, c1, (c) => fmul(x, c)),
  rule(fadd(fsub(x, y), y), x, needs('reassociate', 'noSignedZero')),
  rule(fsub(fadd(x, y), y), x, needs('reassociate', 'noSignedZero')),
  rule(fsub(x, fsub(x, y)), y, needs('reassociate', 'noSignedZero')),
];

const products = [
  merge(fmul(fmul(x, c0), c1), 'fmul', c0, c1, (c) => fmul(x, c)),
  merge(fmul(fdiv(x, c0), c1), 'fdiv', c1, c0, (c) => fmul(x, c)),
  merge(fmul(fdiv(c0, x), c1), 'fmul', c0, c1, (c) => fdiv(c, x)),
  merge(fdiv(fmul(x, c0), c1), 'fdiv', c0, c1, (c) => fmul(x, c)),
  merge(fdiv(fdiv(x, c0), c1), 'fmul', c0, c1, (c) => fdiv(x, c)),
  merge(fdiv(fdiv(c0, x), c1), 'fdiv', c0, c1, (c) => fdiv(c, x)),
  merge(fdiv(c1, fmul(x, c0)), 'fdiv', c1, c0, (c) => fdiv(c, x)),
  merge(fdiv(c1, fdiv(x, c0)), 'fmul', c1, c0, (c) => fdiv(c, x)),
  merge(fdiv(c1, fdiv(c0, x)), 'fdiv', c1, c0, (c) => fmul(x, c)),
  rule(fmul(fdiv(x, y), y), x, needs('reassociate', 'noNaN')),
  rule(fdiv(fmul(x, y), y), x, needs('reassociate', 'noNaN')),
  rule(fdiv(x, c0), fmul(x, fdiv(1, c0)), (m) => hasReciprocal(m) && m.lanes(c0).map(Number).every(isPowerOfTwo)),
  rule(fdiv(x, c0), fmul(x, fdiv(1, c0)), { needs: ['reciprocal'], when: hasReciprocal }),
];

/** A clamped value may still be NaN, so ranges alone can show that a comparison of it fails, but not that it holds. */
const comparisons = [
  rule(flt(x, x), 0),
  rule(feq(x, x), 1, needs('noNaN')),
  rule(fle(x, x), 1, needs('noNaN')),
  rule(flt(x, y), 1, { needs: ['noNaN'], when: (m) => m.range(x).max < m.range(y).min }),
  rule(fle(x, y), 1, { needs: ['noNaN'], when: (m) => m.range(x).max <= m.range(y).min }),
];

const conversions = [
  rule(bitcast(bitcast(x)), x, (m) => m.typeOf(x) === m.type),
  rule(fconvert(fconvert(x)), x, (m) => m.typeOf(x) === m.type && m.from.bits > m.type.bits),
];

export const floatRules = [signs, identities, sums, products, comparisons, conversions].flat();
