/** Proves that affine recurrences do not wrap: from ranges, from the loop's longest run, or from the test on its back edge. */

import type { Type } from '../core/types.ts';
import { add, addRec, mul, plus } from './arithmetic.ts';
import { extend, lowPart, resize } from './casts.ts';
import { isKnown, isKnownOnEveryIteration } from './comparisons.ts';
import {
  has,
  isAffine,
  noSelfWrap,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  type AddRec,
  type Scev,
} from './expression.ts';
import { isBackedgeGuardedBy, isEntryGuardedBy } from './implication.ts';
import { comparison, ordering, type Comparison } from './predicate.ts';
import { isNegative, isPositive, rangeOf, trailingZeros } from './ranges.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

export function proveFromRanges(se: ScalarEvolution, e: Scev): void {
  if (!isAffine(e) || e.type.kind === 'index') return;
  const step = e.operands[1];
  const longest = has(e, noSelfWrap) ? undefined : se.countsOf(e.loop).constantMax;
  const steps = rangeOf(se, step, true);
  const stepBits = Math.max(
    ...[steps.min(true), steps.max(true)].map((end) => ((end < 0n ? ~end : end) * 2n).toString(2).length),
  );
  if (longest && (longest.value === 0n ? 0 : longest.value.toString(2).length) + stepBits <= e.bits)
    se.addFlags(e, noSelfWrap);
  for (const signed of [true, false]) {
    if (rangeOf(se, e, signed).neverOverflows(rangeOf(se, step, signed), signed, (a, b) => a + b))
      se.addFlags(e, noWrap(signed));
  }
}

/** A comparison under which adding `step` to `e` does not overflow. */
function roomFor(se: ScalarEvolution, e: Scev, step: Scev, signed: boolean): Comparison | undefined {
  const [all, steps] = [WrappedRange.full(e.bits), rangeOf(se, step, signed)];
  const rises = !signed || isPositive(se, step);
  if (!rises && !isNegative(se, step)) return undefined;
  const limit = rises ? all.min(signed) - steps.max(signed) : all.max(signed) - steps.min(signed);
  return comparison(ordering(signed, rises, true), e, se.constant(e.type, limit));
}

const holdsThroughout = (se: ScalarEvolution, e: AddRec, it: Comparison) =>
  isBackedgeGuardedBy(se, e.loop, it) || isKnownOnEveryIteration(se, it);

/** The extended start. If it is one step past something, and that step does not wrap, the step is kept apart. */
function extendStart(se: ScalarEvolution, e: AddRec, type: Type, signed: boolean, depth: number): Scev {
  const [start, step] = e.operands;
  const wide = (part: Scev, to = type) => extend(se, part, to, signed, depth);
  const at = start.kind === 'add' ? start.operands.indexOf(step) : -1;
  if (at < 0) return wide(start);
  const before = add(se, start.operands.toSpliced(at, 1), start.flags & noUnsignedWrap);
  const earlier = addRec(se, [before, step], e.loop);
  const count = se.countsOf(e.loop).exact;
  const double = se.integerType(e.bits * 2);
  const room = roomFor(se, before, step, signed);
  const isSafe =
    (has(earlier, noWrap(signed)) && count && isPositive(se, count)) ||
    wide(start, double) === add(se, [wide(before, double), wide(step, double)]) ||
    (room && isEntryGuardedBy(se, e.loop, room));
  return isSafe ? add(se, [wide(step), wide(before)]) : wide(start);
}

/** Whether the last value is the same when worked out in twice the width, with the step extended in the given way. */
function endsWithoutWrap(se: ScalarEvolution, e: AddRec, signed: boolean, signedStep: boolean, depth: number): boolean {
  const longest = se.countsOf(e.loop).constantMax;
  if (!longest || longest.value >> BigInt(e.bits) !== 0n) return false;
  const [start, step] = e.operands;
  const double = se.integerType(e.bits * 2);
  const last = add(se, [start, mul(se, [resize(se, longest, e.type), step], 0, depth)], 0, depth);
  const travel = mul(se, [se.constant(double, longest.value), extend(se, step, double, signedStep, depth)], 0, depth);
  return (
    extend(se, last, double, signed, depth) === add(se, [extend(se, start, double, signed, depth), travel], 0, depth)
  );
}

/** `{s,+,x}` does not wrap if a known recurrence with a nearby start does not, and has room for the difference. */
function followsNeighbour(se: ScalarEvolution, e: AddRec, signed: boolean): boolean {
  const [start, step] = e.operands;
  return (start.kind === 'constant' ? [-2n, -1n, 1n, 2n] : []).some((by) => {
    const neighbour = se.find('addRec', e.type, [plus(se, start, -by), step], e.loop);
    const room = neighbour && has(neighbour, noWrap(signed)) && roomFor(se, neighbour, se.constant(e.type, by), signed);
    return room && isKnown(se, room);
  });
}

export function extendRecurrence(
  se: ScalarEvolution,
  e: AddRec,
  type: Type,
  signed: boolean,
  depth: number,
): Scev | undefined {
  const [start, step] = e.operands;
  const widened = (flags: number, signedStep = signed) => {
    se.addFlags(e, flags);
    return addRec(
      se,
      [extendStart(se, e, type, signed, depth), extend(se, step, type, signedStep, depth)],
      e.loop,
      e.flags,
    );
  };
  const own = noWrap(signed);
  if (has(e, own) || endsWithoutWrap(se, e, signed, signed, depth)) return widened(own);
  if (endsWithoutWrap(se, e, signed, !signed, depth)) return widened(noSelfWrap, !signed);
  if (se.countsOf(e.loop).constantMax || se.assumptions.length > 0) {
    const room = signed || isPositive(se, step) ? roomFor(se, e, step, signed) : undefined;
    const attempt = `${e.id} ${signed}`;
    if (room && se.inductions.size < se.inductions.add(attempt).size && holdsThroughout(se, e, room))
      return widened(own);
    const floor = se.constant(e.type, -1n - rangeOf(se, step, true).min(true));
    if (!signed && isNegative(se, step) && holdsThroughout(se, e, comparison('ugt', e, floor)))
      return widened(noSelfWrap, true);
  }
  const low = lowPart(start, trailingZeros(se, step));
  if (low !== 0n) {
    const parts = [se.constant(e.type, low), addRec(se, [plus(se, start, -low), step], e.loop, e.flags)];
    return add(
      se,
      parts.map((part) => extend(se, part, type, signed, depth)),
      noSignedWrap | noUnsignedWrap,
      depth,
    );
  }
  return followsNeighbour(se, e, signed) ? widened(own) : undefined;
}
