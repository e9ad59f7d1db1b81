/**
 * Rules that merge chains of integer operations. A negation is `sub(0, x)`. Nothing moves through a division, which loses
 * bits, unless a licence or a range says that it loses none.
 */

import { asSigned } from './ranges.ts';
import { c0, c1, patterns, rule, x, y, z, type Match, type Wildcard } from './rewriting.ts';
import { isBool, signed } from './types.ts';

const { add, sub, mul, sdiv, udiv, srem, urem, and, or, xor, shl, ashr, lshr, smin, smax, umin, umax } = patterns;
const { not, select, eq, ne, slt, sle, ult, ule } = patterns;

const negate = (operand: Parameters<typeof sub>[0]) => sub(0, operand);
const signedLanes = (m: Match, name: Wildcard) => m.lanes(name).map((lane) => signed(m.typeOf(name), lane));
const unsignedLanes = (m: Match, name: Wildcard) => m.lanes(name).map(BigInt);
const fitsSigned = (m: Match, value: bigint) => signed(m.type, value) === value;
const hasWidth = (m: Match) => m.type.kind === 'int';
const onBools = (m: Match) => isBool(m.typeOf(x));
const nonZero = (m: Match) => m.lanes(c0).every((lane) => lane !== 0n);

/** Whether the test holds of c0 and c1 in every lane. */
const both = (read: typeof signedLanes, test: (a: bigint, b: bigint, m: Match) => boolean) => (m: Match) => {
  const second = read(m, c1);
  return read(m, c0).every((first, at) => test(first, second[at], m));
};

const sumFitsSigned = both(signedLanes, (a, b, m) => fitsSigned(m, a + b));
const sumFitsUnsigned = both(unsignedLanes, (a, b, m) => hasWidth(m) && (a + b) >> BigInt(m.type.bits) === 0n);
const productFitsUnsigned = both(unsignedLanes, (a, b, m) => (a * b) >> BigInt(m.type.bits) === 0n);
const positiveProductFits = both(signedLanes, (a, b, m) => a > 0n && b > 0n && fitsSigned(m, a * b));
const shiftsFit = both(unsignedLanes, (a, b, m) => hasWidth(m) && a + b < m.type.bits);
const areDisjoint = both(unsignedLanes, (a, b) => (a & b) === 0n);
/** Whether the mask c1 clears all that a shift by c0 leaves. `unshift` moves the mask the other way. */
const masksAll = (unshift: (mask: bigint, count: bigint, width: number) => bigint) =>
  both(
    unsignedLanes,
    (count, mask, m) => hasWidth(m) && count < m.type.bits && unshift(mask, count, m.type.bits) === 0n,
  );
/** The most negative number has no negation, and a divisor of -1 could overflow in a language where that is an error. */
const isNegatable = (m: Match) => signedLanes(m, c0).every((c) => c * c > 1n && fitsSigned(m, -c));
const aboveMinimum = (m: Match) => asSigned(m.range(x), m.type).min > -(2 ** (m.type.bits - 1));

/** These come before the plain rules for the same patterns, which would drop the licence. */
export const licenceKeepingRules = [
  rule(add(add(x, c0), c1), add(x, add(c0, c1)), {
    keeps: ['noSignedWrap', 'noUnsignedWrap'],
    when: (m) => sumFitsSigned(m) && sumFitsUnsigned(m),
  }),
  rule(add(add(x, c0), c1), add(x, add(c0, c1)), { keeps: ['noSignedWrap'], when: sumFitsSigned }),
  rule(sub(x, c0), add(x, negate(c0)), {
    keeps: ['noSignedWrap'],
    when: (m) => signedLanes(m, c0).every((c) => fitsSigned(m, -c)),
  }),
  rule(mul(mul(x, c0), c1), mul(x, mul(c0, c1)), { keeps: ['noSignedWrap'], when: positiveProductFits }),
];

const sums = [
  rule(negate(sub(x, y)), sub(y, x)),
  rule(add(sub(c0, x), c1), sub(add(c0, c1), x)),
  rule(sub(c1, add(x, c0)), sub(sub(c1, c0), x)),
  rule(sub(c1, sub(c0, x)), add(x, sub(c1, c0))),
  rule(sub(x, add(x, y)), negate(y)),
  rule(sub(sub(x, y), x), negate(y)),
  rule(sub(x, sub(x, y)), y),
  rule(sub(add(x, y), add(x, z)), sub(y, z)),
];

const products = [
  rule(negate(mul(x, c0)), mul(x, negate(c0))),
  rule(mul(negate(x), c0), mul(x, negate(c0))),
  rule(mul(negate(x), negate(y)), mul(x, y)),
  rule(add(mul(x, c0), x), mul(x, add(c0, 1))),
  rule(add(mul(x, c0), mul(x, c1)), mul(x, add(c0, c1))),
  rule(sub(mul(x, c0), mul(x, c1)), mul(x, sub(c0, c1))),
];

const quotients = [
  ...[sdiv, udiv, srem, urem].map((divide) => rule(divide(0, x), 0)),
  ...[srem, urem].flatMap((remainder) => [rule(remainder(x, 1), 0), rule(remainder(x, x), 0)]),
  rule(udiv(x, 1), x),
  rule(sdiv(x, -1), negate(x)),
  rule(udiv(udiv(x, c0), c1), udiv(x, mul(c0, c1)), productFitsUnsigned),
  rule(sdiv(sdiv(x, c0), c1), sdiv(x, mul(c0, c1)), positiveProductFits),
  rule(negate(sdiv(x, c0)), sdiv(x, negate(c0)), isNegatable),
  rule(sdiv(negate(x), c0), sdiv(x, negate(c0)), (m) => isNegatable(m) && aboveMinimum(m)),
  rule(sdiv(negate(x), c0), sdiv(x, negate(c0)), { needs: ['noSignedWrap'], when: isNegatable }),
  ...[sdiv, udiv].map((divide) => rule(mul(divide(x, y), y), x, { needs: ['exact'] })),
  rule(sdiv(mul(x, c0), c0), x, { needs: ['noSignedWrap'], when: nonZero }),
  rule(udiv(mul(x, c0), c0), x, { needs: ['noUnsignedWrap'], when: nonZero }),
];

const bits = [
  ...[or, xor].map((combine) => rule(combine(combine(x, c0), c1), combine(x, combine(c0, c1)))),
  rule(xor(xor(x, y), y), x),
  ...[or, xor].map((combine) => rule(and(combine(x, c0), c1), and(x, c1), areDisjoint)),
  rule(
    and(or(x, c0), c1),
    c1,
    both(unsignedLanes, (set, mask) => (set & mask) === mask),
  ),
  rule(
    and(add(x, c0), c1),
    and(x, c1),
    both(unsignedLanes, (step, mask, m) => hasWidth(m) && mask < (step & -step)),
  ),
  rule(
    and(shl(x, c0), c1),
    0,
    masksAll((mask, count) => mask >> count),
  ),
  rule(
    and(lshr(x, c0), c1),
    0,
    masksAll((mask, count, width) => BigInt.asUintN(width, mask << count)),
  ),
  rule(and(x, or(x, y)), x),
  rule(or(x, or(x, y)), or(x, y)),
  ...[shl, ashr, lshr].flatMap((shift) => [
    rule(shift(0, x), 0),
    rule(shift(shift(x, c0), c1), shift(x, add(c0, c1)), shiftsFit),
  ]),
  ...[ashr, lshr].map((shift) => rule(shl(shift(x, y), y), x, { needs: ['exact'] })),
  rule(ashr(shl(x, y), y), x, { needs: ['noSignedWrap'] }),
  rule(lshr(shl(x, y), y), x, { needs: ['noUnsignedWrap'] }),
];

/** A clamp between constants needs no rule: its range decides a comparison. */
const comparisons = [
  rule(ult(x, x), 0),
  rule(ule(x, x), 1),
  ...[eq, ne].flatMap((compare) => [
    rule(compare(add(x, c0), c1), compare(x, sub(c1, c0))),
    rule(compare(sub(x, y), 0), compare(x, y)),
  ]),
  rule(eq(x, 1), x, onBools),
  rule(eq(x, 0), not(x), onBools),
  rule(ne(x, 0), x, onBools),
  rule(ne(x, 1), not(x), onBools),
  rule(xor(x, 1), not(x), onBools),
  ...[
    [smin, smax, slt, sle],
    [umin, umax, ult, ule],
  ].flatMap(([min, max, less, atMost]) => [
    rule(less(y, min(x, y)), 0),
    rule(less(max(x, y), y), 0),
    rule(atMost(min(x, y), y), 1),
    rule(atMost(y, max(x, y)), 1),
  ]),
];

const extrema = [
  ...[umin, umax].flatMap((pick) => [rule(pick(x, x), x), rule(pick(pick(x, c0), c1), pick(x, pick(c0, c1)))]),
  rule(umin(x, 0), 0),
  rule(umax(x, 0), x),
  rule(select(eq(x, y), x, y), y),
  rule(select(ne(x, y), x, y), x),
];

export const integerRules = [sums, products, quotients, bits, comparisons, extrema].flat();
