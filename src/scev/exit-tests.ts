/** How many iterations a comparison holds for. */

import { add, addRec, minus, mul, negate, plus } from './arithmetic.ts';
import { atIteration, modularInverse } from './recurrences.ts';
import { asInteger, extend } from './casts.ts';
import { canonical, isKnown } from './comparisons.ts';
import { isInvariant } from './dispositions.ts';
import { divideExactly, divideUp, udiv, urem } from './division.ts';
import {
  has,
  isAffine,
  isPowerOfTwo,
  isValue,
  noSelfWrap,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  signedValue,
  trailingZerosOf,
} from './expression.ts';
import type { AddRec, Scev } from './expression.ts';
import { extremum } from './extrema.ts';
import { underGuards } from './guards.ts';
import { isEntryGuardedBy } from './implication.ts';
import { constantBound, limit, type Assumption, type Exit, type Limit } from './loop-counts.ts';
import { hasAbnormalExit } from './poison.ts';
import {
  comparison,
  isEquality,
  isLess,
  isSigned,
  isStrict,
  mirror,
  ordering,
  type Comparison,
  type Predicate,
} from './predicate.ts';
import { isNegative, isNonNegative, isNonZero, isPositive, rangeOf, trailingZeros } from './ranges.ts';
import { replaceParts } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { atScope } from './scopes.ts';
import { WrappedRange } from './wrapped-range.ts';

/** A recurrence of a higher degree is followed for this many iterations. */
const searchLimit = 1 << 16;

/** The loop has to end, and this test is the only way. */
const mustFire = (se: ScalarEvolution, { loop, isOnly }: Exit) =>
  isOnly && !hasAbnormalExit(se, loop) && se.source.mustEnd(loop);

/** The loop goes on while the comparison holds. */
export function limitOfComparison(se: ScalarEvolution, stays: Comparison, exit: Exit): Limit {
  const { loop } = exit;
  const seen = comparison(stays.predicate, atScope(se, stays.left, loop), atScope(se, stays.right, loop));
  const it = canonical(
    se,
    isInvariant(se, seen.left, loop) && !isInvariant(se, seen.right, loop) ? mirror(seen) : seen,
  );
  if (typeof it === 'boolean') return it ? {} : limit(se, { exact: se.constant(se.integerType(1), 0n) });
  const { predicate } = it;
  if (it.left.type.kind === 'index') return ofIndexes(se, it, exit);
  const direct =
    it.left.kind === 'addRec' && it.left.loop === loop && it.right.kind === 'constant'
      ? insideRange(se, it.left, WrappedRange.allowed(predicate, rangeOf(se, it.right, false)))
      : undefined;
  if (direct) return limit(se, { exact: direct });
  const isForced = mustFire(se, exit) && isInvariant(se, it.right, loop);
  if (isForced) assumeNoWrap(se, it, exit);
  const [left, right] = [asInteger(se, it.left), asInteger(se, it.right)];
  if (predicate === 'ne') return untilZero(se, minus(se, left, right), exit);
  if (isEquality(predicate)) return {};
  const [signed, less] = [isSigned(predicate), isLess(predicate)];
  if (isStrict(predicate)) return (less ? whileBelow : whileAbove)(se, it.left, it.right, signed, exit);
  if (isForced) return (less ? whileBelow : whileAbove)(se, it.left, plus(se, it.right, less ? 1n : -1n), signed, exit);
  if (!less || left.kind !== 'addRec' || !has(left, noWrap(signed)) || it.left.type.kind === 'pointer') return {};
  const wide = se.integerType(left.bits * 2);
  return whileBelow(se, extend(se, left, wide, signed), plus(se, extend(se, right, wide, signed), 1n), signed, exit);
}

/** A recurrence whose step is a power of two repeats itself after going round once, so a loop that ends does so before. */
function assumeNoWrap(se: ScalarEvolution, { predicate, left }: Comparison, { loop }: Exit): void {
  const inner = left.kind === 'zext' ? left.operands[0] : left;
  if (!isAffine(inner) || inner.loop !== loop) return;
  const [start, step] = inner.operands;
  if (step.kind !== 'constant' || !(isPowerOfTwo(step.value) || isPowerOfTwo(-signedValue(step)))) return;
  const rises = inner === left && (predicate === 'slt' || predicate === 'ult') && signedValue(step) > 0n;
  addRec(se, [start, step], loop, rises ? noWrap(isSigned(predicate)) : noSelfWrap);
}

/** An `index` cannot wrap, so its count is the distance over the step, rounded up. */
function ofIndexes(se: ScalarEvolution, { predicate, left, right }: Comparison, { loop, mayAssume }: Exit): Limit {
  const gap = isLess(predicate) || isEquality(predicate) ? minus(se, right, left) : minus(se, left, right);
  if (!isAffine(gap) || gap.loop !== loop || predicate === 'eq') return {};
  const [first, fall] =
    predicate === 'ne' && isPositive(se, gap.operands[1])
      ? [negate(se, gap.operands[0]), gap.operands[1]]
      : [gap.operands[0], negate(se, gap.operands[1])];
  if (!isPositive(se, fall)) return {};
  // A test of equality is met only from the right side, and in whole steps.
  const isSure = predicate !== 'ne' || (isValue(fall, 1n) && isNonNegative(se, first));
  if (!isSure && !mayAssume) return {};
  const distance = extremum(se, 'smax', [plus(se, add(se, [first, fall]), -1n), se.constant(gap.type, 0n)]);
  return limit(se, {
    exact: udiv(se, distance, fall),
    assumptions: isSure ? [] : [{ kind: 'wholeSteps', distance: first, step: fall }],
  });
}

/** The first iteration in which a recurrence of constants lies outside a range. */
function insideRange(se: ScalarEvolution, e: AddRec, range: WrappedRange): Scev | undefined {
  const parts = e.operands.map((part) => (part.kind === 'constant' ? signedValue(part) : undefined));
  if (!parts.every((part) => part !== undefined) || range.isFull) return undefined;
  if (!range.has(parts[0])) return se.constant(e.type, 0n);
  if (parts.length > 2) {
    for (let k = 1; k < Math.min(searchLimit, 2 ** e.bits); k++) {
      for (let at = 0; at + 1 < parts.length; at++) parts[at] += parts[at + 1];
      if (!range.has(parts[0])) return se.constant(e.type, BigInt(k));
    }
    return undefined;
  }
  const [start, step] = parts;
  const position = BigInt.asUintN(e.bits, start - range.low);
  const count = se.constant(e.type, (step > 0n ? (range.size - 1n - position) / step : position / -step) + 1n);
  const landing = atIteration(se, e, count);
  return landing.kind === 'constant' && !range.has(landing.value) ? count : undefined;
}

/** As a recurrence of the loop, if need be by assuming that narrower ones inside it do not wrap. */
function asRecurrence(se: ScalarEvolution, root: Scev, exit: Exit, assumptions: Assumption[]): AddRec | undefined {
  const widened = (e: Scev, map: (part: Scev) => Scev) => {
    const inner = e.kind === 'zext' || e.kind === 'sext' ? map(e.operands[0]) : undefined;
    if (!inner || !isAffine(inner) || inner.loop !== exit.loop) return undefined;
    const signed = e.kind === 'sext';
    assumptions.push({ kind: 'noWrap', recurrence: inner, signed });
    return addRec(
      se,
      [extend(se, inner.operands[0], e.type, signed), extend(se, inner.operands[1], e.type, true)],
      exit.loop,
    );
  };
  const e = root.kind !== 'addRec' && exit.mayAssume ? replaceParts(se, root, widened) : root;
  return isAffine(e) && e.loop === exit.loop ? e : undefined;
}

const tightBound = (se: ScalarEvolution, count: Scev, { loop }: Exit) =>
  [count, underGuards(se, count, loop)]
    .map((it) => constantBound(se, it))
    .reduce((a, b) => (a.value < b.value ? a : b));

function untilZero(se: ScalarEvolution, value: Scev, exit: Exit): Limit {
  if (value.kind === 'constant') return value.value === 0n ? limit(se, { exact: value }) : {};
  let inner: Scev = value;
  while (inner.kind === 'zext' || inner.kind === 'sext') [inner] = inner.operands;
  const assumptions: Assumption[] = [];
  const e = asRecurrence(se, inner, exit, assumptions);
  if (!e) return {};
  const { loop } = exit;
  const [start, step] = e.operands.map((part) => atScope(se, part, loop.parent));
  const guardedStep = underGuards(se, step, loop);
  const falls = isNegative(se, guardedStep);
  if (!falls && !isNonNegative(se, guardedStep)) return {};
  const distance = falls ? start : negate(se, start);
  if (isValue(step, 1n) || isValue(step, -1n)) {
    let constantMax = tightBound(se, distance, exit);
    const trips = plus(se, distance, 1n);
    if (
      isEntryGuardedBy(se, loop, comparison('ne', trips, se.constant(e.type, 0n))) &&
      constantBound(se, trips).value <= constantMax.value
    ) {
      constantMax = se.constant(e.type, constantBound(se, trips).value - 1n);
    }
    return limit(se, { exact: distance, constantMax, assumptions });
  }
  if (exit.isOnly && has(e, noSelfWrap) && !hasAbnormalExit(se, loop)) {
    if (!isNonZero(se, guardedStep) && !(se.source.mustEnd(loop) && isNonZero(se, start))) return {};
    const exact = udiv(se, distance, falls ? negate(se, step) : step);
    return limit(se, { exact, constantMax: tightBound(se, exact, exit), assumptions });
  }
  if (step.kind !== 'constant') return {};
  // step * k = -start modulo 2^bits has a solution if the power of two in the step divides the start.
  const twos = trailingZerosOf(step.value, e.bits);
  const [target, unit, zero] = [negate(se, start), se.constant(e.type, 1n << BigInt(twos)), se.constant(e.type, 0n)];
  if (trailingZeros(se, target) < twos && trailingZeros(se, underGuards(se, target, loop)) < twos) {
    const left = urem(se, target, unit);
    if (!exit.mayAssume || isKnown(se, comparison('ne', left, zero))) return {};
    assumptions.push({ kind: 'equal', left, right: zero });
  }
  const inverse = BigInt.asUintN(e.bits - twos, modularInverse(step.value >> BigInt(twos), e.bits));
  const exact = divideExactly(se, mul(se, [target, se.constant(e.type, inverse)]), unit);
  return limit(se, { exact, constantMax: tightBound(se, exact, exit), assumptions });
}

/** Whether a step could carry the recurrence past the end of its type before it has passed the bound. */
function mayJumpOver(se: ScalarEvolution, bound: Scev, stride: Scev, signed: boolean, rises: boolean): boolean {
  const [all, bounds] = [WrappedRange.full(bound.bits), rangeOf(se, bound, signed)];
  const overshoot = rangeOf(se, plus(se, stride, -1n), signed).max(signed);
  return rises ? bounds.max(signed) + overshoot > all.max(signed) : bounds.min(signed) - overshoot < all.min(signed);
}

/** `zext({s,+,x})` below a bound that the narrow type can reach is a recurrence of the wide type. */
function throughExtension(se: ScalarEvolution, e: Scev, bound: Scev, { loop, isOnly }: Exit): Scev {
  const [inner] = e.operands;
  if (e.kind !== 'zext' || !isAffine(inner) || inner.loop !== loop) return e;
  const room = WrappedRange.full(inner.bits).max(false) - (constantBound(se, inner.operands[1]).value - 1n);
  const exitsFirst =
    isOnly &&
    isInvariant(se, bound, loop) &&
    isNonZero(se, inner.operands[1]) &&
    constantBound(se, underGuards(se, bound, loop)).value <= room;
  if (!exitsFirst && !has(inner, noUnsignedWrap)) return e;
  return addRec(
    se,
    inner.operands.map((part) => extend(se, part, e.type, false)),
    loop,
    noUnsignedWrap,
  );
}

function longestBelow(se: ScalarEvolution, start: Scev, stride: Scev, bound: Scev, signed: boolean) {
  const first = rangeOf(se, start, signed).min(signed);
  const least = rangeOf(se, stride, signed).min(signed);
  const step = least > 1n ? least : 1n;
  const end = [rangeOf(se, bound, signed).max(signed), WrappedRange.full(start.bits).max(signed) - (step - 1n)].reduce(
    (a, b) => (a < b ? a : b),
  );
  return se.constant(start.type, end > first ? (end - first + step - 1n) / step : 0n);
}

function whileBelow(se: ScalarEvolution, value: Scev, bound: Scev, signed: boolean, exit: Exit): Limit {
  const { loop } = exit;
  const assumptions: Assumption[] = [];
  const e = asRecurrence(se, throughExtension(se, value, bound, exit), exit, assumptions);
  if (!e) return {};
  const [first] = e.operands;
  let [, stride] = e.operands;
  const one = se.constant(stride.type, 1n);
  const cannotWrap = exit.isOnly && has(e, noWrap(signed));
  const guarded = (predicate: Predicate, left: Scev, right: Scev) =>
    isEntryGuardedBy(se, loop, comparison(predicate, left, right));
  const [below, atLeast] = [ordering(signed, true, true), ordering(signed, false, false)];
  if (!isPositive(se, stride)) {
    // In a loop that must end and cannot wrap, a step of 0 or less means that the back edge is never taken.
    if (assumptions.length > 0 || !cannotWrap || !mustFire(se, exit) || (signed && isNegative(se, stride))) return {};
    if (!isNonZero(se, stride) && !isInvariant(se, bound, loop)) return {};
    if (!isNonZero(se, stride) && !guarded(below, minus(se, first, stride), bound))
      stride = extremum(se, 'umax', [stride, one]);
  } else if (!cannotWrap && mayJumpOver(se, bound, stride, signed, true)) return {};
  const [start, end] = [asInteger(se, first), asInteger(se, bound)];
  const longest = longestBelow(se, start, stride, end, signed);
  if (!isInvariant(se, bound, loop))
    return limit(se, { exact: towardEachOther(se, e, bound, signed), constantMax: longest, assumptions });

  const earlier = minus(se, first, stride);
  let exact: Scev;
  let ifTaken: Scev | undefined;
  if (guarded(below, earlier, first) && guarded(below, earlier, bound))
    exact = udiv(se, minus(se, plus(se, end, -1n), minus(se, start, stride)), stride);
  else {
    const isAhead =
      guarded(atLeast, bound, first) ||
      isKnown(se, comparison(atLeast, underGuards(se, bound, loop), underGuards(se, first, loop))) ||
      guarded(ordering(signed, false, true), bound, plus(se, first, -1n));
    const distance = minus(se, isAhead ? end : extremum(se, signed ? 'smax' : 'umax', [end, start]), start);
    const addsSafely =
      (stride.kind === 'constant' && isPowerOfTwo(stride.value)) || start === stride || start === plus(se, stride, -1n);
    exact = addsSafely ? udiv(se, add(se, [distance, plus(se, stride, -1n)]), stride) : divideUp(se, distance, stride);
    if (!isAhead) ifTaken = divideUp(se, minus(se, end, start), stride);
  }
  if (exact.kind !== 'constant' && ifTaken?.kind === 'constant')
    return limit(se, { exact, constantMax: ifTaken, maxOrZero: true, assumptions });
  return limit(se, { exact, constantMax: exact.kind === 'constant' ? exact : longest, assumptions });
}

/** `for (; low < high; low++, high--)`. */
function towardEachOther(se: ScalarEvolution, low: AddRec, high: Scev, signed: boolean): Scev | undefined {
  if (!signed || !isAffine(high) || high.loop !== low.loop || !has(high, noSignedWrap) || low.type.kind === 'pointer')
    return undefined;
  const [rise, fall] = [low.operands[1], high.operands[1]];
  if (
    !isPositive(se, rise) ||
    !isNegative(se, fall) ||
    !rangeOf(se, rise, true).neverOverflows(rangeOf(se, fall, true), true, (a, b) => a - b)
  )
    return undefined;
  const [start] = low.operands;
  return divideUp(se, minus(se, extremum(se, 'smax', [high.operands[0], start]), start), minus(se, rise, fall));
}

function whileAbove(se: ScalarEvolution, value: Scev, bound: Scev, signed: boolean, exit: Exit): Limit {
  const { loop } = exit;
  const assumptions: Assumption[] = [];
  const e = isInvariant(se, bound, loop) ? asRecurrence(se, value, exit, assumptions) : undefined;
  const stride = e && negate(se, e.operands[1]);
  if (!e || !stride || !isPositive(se, stride)) return {};
  if (!isValue(stride, 1n) && !(exit.isOnly && has(e, noWrap(signed))) && mayJumpOver(se, bound, stride, signed, false))
    return {};
  const [first] = e.operands;
  const guarded = (strict: boolean, left: Scev) =>
    isEntryGuardedBy(se, loop, comparison(ordering(signed, false, strict), left, bound));
  const isBehind = guarded(true, add(se, [first, stride])) || guarded(false, first);
  const [start, floor] = [asInteger(se, first), asInteger(se, bound)];
  const end = isBehind ? floor : extremum(se, signed ? 'smin' : 'umin', [floor, start]);
  const exact = udiv(se, add(se, [minus(se, start, end), plus(se, stride, -1n)]), stride);
  const step = rangeOf(se, stride, signed).min(signed);
  const lowest = [rangeOf(se, floor, signed).min(signed), WrappedRange.full(e.bits).min(signed) + step - 1n].reduce(
    (a, b) => (a > b ? a : b),
  );
  const distance = rangeOf(se, start, signed).max(signed) - lowest;
  return limit(se, {
    exact,
    constantMax:
      exact.kind === 'constant' ? exact : se.constant(start.type, distance > 0n ? (distance + step - 1n) / step : 0n),
    assumptions,
  });
}
