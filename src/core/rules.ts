/**
 * The rules that every IR is simplified by, by topic. Each keeps the exact value, the sign of zero included, and moves toward a normal
 * form: constants gathered, no negated conditions, and minima and maxima in place of selects.
 */

import { floatRules } from './float-rules.ts';
import { integerRules, licenceKeepingRules } from './integer-rules.ts';
import { asSigned, fitsSigned, fitsUnsigned, includes, isSingle } from './ranges.ts';
import { c0, c1, computed, patterns, rule, ruleSet, w, x, y, z, type Match, type Wildcard } from './rewriting.ts';
import { isBool, type Type } from './types.ts';

const { add, sub, mul, sdiv, srem, floorDiv, and, or, xor, shl, ashr, lshr, smin, smax, abs, within } = patterns;
const { not, select, eq, ne, slt, sle, ult, ule, feq, flt, zext, sext, trunc } = patterns;
const { fadd, fsub, fmul, fdiv, fneg, fabs, fmin, fmax, lesser, greater, pow } = patterns;
const { floor, ceil, ftrunc, roundEven, roundHalfUp, fromInteger, toInteger, toInt32, fconvert } = patterns;

const signedOf = (m: Match, name: Wildcard) => asSigned(m.range(name), m.typeOf(name));
const nonNegative = (name: Wildcard) => (m: Match) => signedOf(m, name).min >= 0;
const atMost = (a: Wildcard, b: Wildcard) => (m: Match) => signedOf(m, a).max <= signedOf(m, b).min;
const isIndex = (name: Wildcard) => (m: Match) => m.typeOf(name).kind === 'index';
const givesBool = (m: Match) => isBool(m.type);
const keepsType = (m: Match) => m.typeOf(x) === m.type;
const isPowerOfTwo = (value: number) => value > 0 && 2 ** Math.round(Math.log2(value)) === value;
const powerOfTwo = (m: Match) => isPowerOfTwo(m.value(c0)) && !isBool(m.type);
const exponent = computed((m) => Math.round(Math.log2(m.value(c0))));
const significandBits = ({ bits }: Type) => (bits === 16 ? 11 : bits === 32 ? 24 : 53);
const isInteger = (m: Match) => m.range(x).step >= 1;
const neverNaN = (m: Match, name: Wildcard) => !m.range(name).nan;
const plain = (m: Match, name: Wildcard) => neverNaN(m, name) && !m.range(name).negativeZero;
const noMixedZeros = (m: Match) =>
  (!m.range(x).negativeZero && !m.range(y).negativeZero) || !includes(m.range(x), 0) || !includes(m.range(y), 0);
const below = (m: Match) => m.range(x).max < m.range(y).min;
const above = (m: Match) => m.range(x).min > m.range(y).max;

const arithmetic = [
  rule(add(x, 0), x),
  rule(add(add(x, c0), c1), add(x, add(c0, c1))),
  rule(add(sub(x, y), y), x),
  rule(add(x, sub(0, y)), sub(x, y)),
  rule(sub(x, x), 0),
  rule(sub(x, c0), add(x, sub(0, c0))),
  rule(sub(add(x, y), y), x),
  rule(sub(x, sub(0, y)), add(x, y)),
  rule(mul(x, 0), 0),
  rule(mul(x, 1), x),
  rule(mul(x, -1), sub(0, x)),
  rule(mul(mul(x, c0), c1), mul(x, mul(c0, c1))),
  rule(abs(x), x, nonNegative(x)),
  rule(within(x, c0, c1), x, (m) => atMost(c0, x)(m) && atMost(x, c1)(m)),
];

const division = [
  rule(sdiv(x, 1), x),
  rule(sdiv(x, y), floorDiv(x, y), (m) => isIndex(x)(m) && nonNegative(x)(m) && nonNegative(y)(m)),
  rule(floorDiv(x, c0), ashr(x, exponent), powerOfTwo),
  rule(srem(x, c0), and(x, sub(c0, 1)), (m) => powerOfTwo(m) && nonNegative(x)(m)),
  rule(srem(x, y), x, (m) => nonNegative(x)(m) && signedOf(m, x).max < signedOf(m, y).min),
];

const bits = [
  rule(and(x, 0), 0),
  rule(and(x, -1), x),
  rule(and(x, x), x),
  rule(and(and(x, c0), c1), and(x, and(c0, c1))),
  rule(and(x, c0), x, (m) => isPowerOfTwo(m.value(c0) + 1) && m.range(x).min >= 0 && m.range(x).max <= m.value(c0)),
  rule(or(x, 0), x),
  rule(or(x, -1), -1),
  rule(or(x, x), x),
  rule(xor(x, 0), x),
  rule(xor(x, x), 0),
  rule(shl(x, 0), x),
  rule(shl(x, c0), mul(x, shl(1, c0)), isIndex(x)),
  rule(ashr(x, 0), x),
  rule(lshr(x, 0), x),
];

const logic = [
  rule(not(not(x)), x),
  rule(not(eq(x, y)), ne(x, y)),
  rule(not(ne(x, y)), eq(x, y)),
  rule(not(slt(x, y)), sle(y, x)),
  rule(not(sle(x, y)), slt(y, x)),
  rule(not(ult(x, y)), ule(y, x)),
  rule(not(ule(x, y)), ult(y, x)),
  rule(and(x, not(x)), 0),
  rule(or(x, not(x)), 1),
  rule(and(x, and(x, y)), and(x, y)),
  rule(or(x, and(x, y)), x),
  rule(and(x, not(and(x, y))), and(x, not(y))),
  rule(eq(x, x), 1),
  rule(ne(x, x), 0),
  rule(slt(x, x), 0),
  rule(sle(x, x), 1),
  ...[eq, ne, feq].map((compare) =>
    rule(compare(select(x, c0, c1), y), select(x, compare(c0, y), compare(c1, y)), known),
  ),
  rule(flt(0, fabs(select(x, c0, c1))), select(x, flt(0, fabs(c0)), flt(0, fabs(c1)))),
  rule(slt(0, abs(x)), ne(x, 0), isIndex(x)),
  rule(feq(x, x), 1, (m) => neverNaN(m, x)),
];

function known(m: Match): boolean {
  return !Number.isNaN(m.value(y));
}

const selects = [
  rule(select(1, x, y), x),
  rule(select(0, x, y), y),
  rule(select(z, x, x), x),
  rule(select(not(z), x, y), select(z, y, x)),
  rule(select(z, select(z, x, w), y), select(z, x, y)),
  rule(select(z, x, select(z, w, y)), select(z, x, y)),
  rule(select(z, 1, x), or(z, x), givesBool),
  rule(select(z, 0, x), and(not(z), x), givesBool),
  rule(select(z, x, 0), and(z, x), givesBool),
  rule(select(z, x, 1), or(not(z), x), givesBool),
  ...[slt, sle].flatMap((less) => [
    rule(select(less(x, y), x, y), smin(x, y)),
    rule(select(less(x, y), y, x), smax(x, y)),
    rule(select(less(x, y), y, smin(x, z)), smax(smin(x, z), y), atMost(y, z)),
    rule(select(less(y, x), y, smax(x, z)), smin(smax(x, z), y), atMost(z, y)),
    rule(select(less(x, 0), sub(0, x), x), abs(x)),
    rule(select(less(0, x), x, sub(0, x)), abs(x)),
  ]),
  rule(select(sle(y, x), add(y, -1), x), smin(x, add(y, -1)), isIndex(x)),
  rule(select(slt(x, y), x, add(y, -1)), smin(x, add(y, -1)), isIndex(x)),
  rule(
    select(sle(y, x), add(y, -1), smax(x, z)),
    smin(smax(x, z), add(y, -1)),
    (m) => isIndex(x)(m) && m.range(z).max < m.range(y).min,
  ),
  rule(select(flt(y, x), y, x), lesser(x, y)),
  rule(select(flt(x, y), y, x), greater(x, y)),
  rule(select(flt(x, c0), c0, lesser(x, c1)), greater(lesser(x, c1), c0), (m) => m.value(c0) < m.value(c1)),
  rule(select(flt(c1, x), c1, greater(x, c0)), lesser(greater(x, c0), c1), (m) => m.value(c0) < m.value(c1)),
];

const extrema = [
  rule(smin(x, x), x),
  rule(smax(x, x), x),
  rule(smin(x, y), x, atMost(x, y)),
  rule(smax(x, y), y, atMost(x, y)),
  rule(smin(smin(x, c0), c1), smin(x, smin(c0, c1))),
  rule(smax(smax(x, c0), c1), smax(x, smax(c0, c1))),
  rule(lesser(x, y), x, (m) => m.range(x).max <= m.range(y).min),
  rule(greater(x, y), x, (m) => m.range(x).min >= m.range(y).max),
  rule(lesser(x, y), y, (m) => above(m) && neverNaN(m, x) && neverNaN(m, y)),
  rule(greater(x, y), y, (m) => below(m) && neverNaN(m, x) && neverNaN(m, y)),
];

/** `Math.min` costs eight instructions in a vector and `lesser` one. They are applied late, once reductions are found. */
export const cheaperExtrema = [
  rule(fmin(x, y), lesser(x, y), (m) => neverNaN(m, y) && noMixedZeros(m)),
  rule(fmax(x, y), greater(x, y), (m) => neverNaN(m, y) && noMixedZeros(m)),
  rule(fmax(x, y), fadd(greater(x, y), 0), (m) => plain(m, y) && m.range(y).min >= 0),
];

const floats = [
  rule(fadd(x, -0), x),
  rule(fadd(x, 0), x, (m) => !m.range(x).negativeZero),
  rule(fadd(x, fneg(y)), fsub(x, y)),
  rule(fsub(x, 0), x),
  rule(fmul(x, 1), x),
  rule(fmul(x, -1), fneg(x)),
  rule(fdiv(x, 1), x),
  rule(fneg(fneg(x)), x),
  rule(fabs(x), x, (m) => m.range(x).min >= 0 && !m.range(x).negativeZero),
  rule(pow(x, 2), fmul(x, x)),
  ...[floor, ceil, ftrunc, roundEven, roundHalfUp].map((round) => rule(round(x), x, isInteger)),
];

/** Applied late too: until then a quotient of integers should still look like one. */
export const cheaperDivision = [
  rule(fdiv(x, c0), fmul(x, fdiv(1, c0)), (m) => {
    const divisor = Math.abs(m.value(c0));
    return m.type.bits >= 32 && isPowerOfTwo(divisor) && divisor < 2 ** 100 && divisor > 2 ** -100;
  }),
];

const conversions = [
  ...[zext, sext].flatMap((extend) => [
    rule(trunc(extend(x)), x, keepsType),
    rule(trunc(extend(x)), extend(x), (m) => m.typeOf(x).bits < m.type.bits),
    rule(trunc(extend(x)), trunc(x), (m) => m.typeOf(x).bits > m.type.bits),
    rule(extend(zext(x)), zext(x)),
  ]),
  rule(sext(sext(x)), sext(x)),
  rule(trunc(trunc(x)), trunc(x)),
  rule(sext(trunc(x)), x, (m) => keepsType(m) && fitsSigned(m.range(x), m.from.bits)),
  rule(zext(trunc(x)), x, (m) => keepsType(m) && fitsUnsigned(m.range(x), m.from.bits)),
  rule(toInteger(fromInteger(x)), x, (m) => keepsType(m) && fitsSigned(m.range(x), significandBits(m.from) + 1)),
  rule(toInteger(ftrunc(x)), toInteger(x)),
  rule(toInt32(ftrunc(x)), toInt32(x)),
  rule(fconvert(fconvert(x)), x, (m) => keepsType(m) && m.from.bits >= 32 && isSingle(m.range(x))),
];

export const simplifications = [arithmetic, division, bits, logic, selects, extrema, floats, conversions].flat();
/** For kernels and the loop IR, which have no licences and are compiled while the caller waits. */
export const simplifier = ruleSet(simplifications);

export const allRules = [licenceKeepingRules, simplifications, integerRules, floatRules].flat();
export const fullSimplifier = ruleSet(allRules);
