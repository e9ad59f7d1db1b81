/** Puts comparisons in canonical form, and proves them from the shapes and ranges of their operands. */

import type { Loop } from '../ssa/control-flow.ts';
import type { Value } from '../ssa/ir.ts';
import { advanced, plus } from './arithmetic.ts';
import { tryMinus } from './pointers.ts';
import { isAvailableAtEntry, isInvariant } from './dispositions.ts';
import {
  has,
  isAffine,
  isAnalyzable,
  isValue,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  partsOf,
  signedValue,
  type Scev,
} from './expression.ts';
import { isBackedgeGuardedBy, isEntryGuardedBy } from './implication.ts';
import {
  ascending,
  comparison,
  holdsWhenEqual,
  isEquality,
  isLess,
  isSigned,
  isStrict,
  mirror,
  ordering,
  type Comparison,
} from './predicate.ts';
import { isNonNegative, isNonZero, rangeOf } from './ranges.ts';
import { inIteration } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

const predicates = ['eq', 'ne', 'slt', 'sle', 'ult', 'ule'] as const;

/** With a constant on the right, if it has one. */
export function comparisonOf(
  se: ScalarEvolution,
  condition: Value,
  read = (value: Value) => se.of(value),
): Comparison | undefined {
  const predicate = condition.kind === 'operation' ? predicates.find((it) => it === condition.operation) : undefined;
  if (!predicate || condition.kind !== 'operation' || !isAnalyzable(condition.operands[0].type)) return undefined;
  const found = comparison(predicate, read(condition.operands[0]), read(condition.operands[1]));
  return found.left.kind === 'constant' ? mirror(found) : found;
}

/** Recurrences go left and constants right, and `<=` becomes `<` where an operand has room. A boolean if that settles it. */
export function canonical(se: ScalarEvolution, given: Comparison): Comparison | boolean {
  const isRecurrenceRight = given.right.kind === 'addRec' && isAvailableAtEntry(se, given.left, given.right.loop);
  const it = given.left.kind === 'constant' || isRecurrenceRight ? mirror(given) : given;
  const { predicate, left, right } = it;
  if (left === right) return holdsWhenEqual(predicate);
  if (left.kind === 'constant') return rangeOf(se, left, false).always(predicate, rangeOf(se, right, false));
  if (right.kind === 'constant' && !isEquality(predicate)) {
    const region = WrappedRange.allowed(predicate, rangeOf(se, right, false));
    if (region.isFull || region.isEmpty) return region.isFull;
    const single = [region, region.complement()].findIndex(({ size }) => size === 1n);
    if (single >= 0)
      return canonical(
        se,
        comparison(single ? 'ne' : 'eq', left, se.constant(right.type, single ? region.complement().low : region.low)),
      );
  }
  if (isEquality(predicate)) {
    // `b - a == 0` is `a == b`.
    const [negated, other] = left.operands;
    const isDifference =
      isValue(right, 0n) && left.kind === 'add' && left.operands.length === 2 && negated.kind === 'mul';
    return isDifference && negated.operands.length === 2 && isValue(negated.operands[0], -1n)
      ? canonical(se, comparison(predicate, negated.operands[1], other))
      : it;
  }
  if (isStrict(predicate)) return it;
  const signed = isSigned(predicate);
  const all = WrappedRange.full(left.bits);
  const strict = ordering(signed, isLess(predicate), true);
  const nudged = (e: Scev, by: bigint) => {
    const hasRoom =
      !rangeOf(se, e, signed).has(by > 0n ? all.max(signed) : all.min(signed)) && !rangeOf(se, e, signed).wraps(signed);
    return hasRoom || e.type.kind === 'index'
      ? plus(se, e, by, signed ? noSignedWrap : by > 0n ? noUnsignedWrap : 0)
      : undefined;
  };
  const way = isLess(predicate) ? 1n : -1n;
  const further = nudged(right, way);
  const nearer = further ? left : nudged(left, -way);
  return nearer ? canonical(se, comparison(strict, nearer, further ?? right)) : it;
}

/** An expression as something plus a constant that is added without wrapping. */
function offsetFrom(e: Scev, signed: boolean): [Scev, bigint] {
  const [offset, base] = e.operands;
  if (e.kind !== 'add' || e.operands.length !== 2 || offset.kind !== 'constant' || !has(e, noWrap(signed)))
    return [e, 0n];
  return [base, signed ? signedValue(offset) : offset.value];
}

/** Without looking at any branch. */
export function isKnownSimply(se: ScalarEvolution, given: Comparison): boolean {
  const { predicate, left, right } = ascending(given);
  if (left === right) return holdsWhenEqual(predicate);
  const byRanges = (signed: boolean) => rangeOf(se, left, signed).always(predicate, rangeOf(se, right, signed));
  if (isEquality(predicate)) {
    if (predicate === 'eq' || byRanges(true) || byRanges(false)) return predicate === 'ne';
    const gap = tryMinus(se, left, right);
    return gap !== undefined && isNonZero(se, gap);
  }
  const signed = isSigned(predicate);
  if (byRanges(signed)) return true;
  if (!isStrict(predicate)) {
    if (left.kind === (signed ? 'smin' : 'umin') && left.operands.includes(right)) return true;
    if (right.kind === (signed ? 'smax' : 'umax') && right.operands.includes(left)) return true;
    const [lower, higher] = signed ? ['sext', 'zext'] : ['zext', 'sext'];
    if (left.kind === lower && right.kind === higher && left.operands[0] === right.operands[0]) return true;
  }
  const areParallel =
    isAffine(left) && isAffine(right) && left.loop === right.loop && left.operands[1] === right.operands[1];
  if (
    areParallel &&
    has(left, noWrap(signed)) &&
    has(right, noWrap(signed)) &&
    isKnown(se, comparison(predicate, left.operands[0], right.operands[0]))
  )
    return true;
  const [[a, below], [b, above]] = [offsetFrom(left, signed), offsetFrom(right, signed)];
  return a === b && below + BigInt(isStrict(predicate)) <= above;
}

export function isKnown(se: ScalarEvolution, given: Comparison): boolean {
  const it = canonical(se, given);
  if (typeof it === 'boolean') return it;
  if (isKnownSimply(se, it)) return true;
  if (se.pendingConditions.has('induction')) return false;
  se.pendingConditions.add('induction');
  const { predicate, left, right } = ascending(it);
  const zero = se.constant(left.type, 0n);
  const isProved =
    isKnownByInduction(se, it) ||
    (predicate === 'ult' &&
      left.type.kind === 'int' &&
      isNonNegative(se, right) &&
      isKnown(se, comparison('sge', left, zero)) &&
      isKnown(se, comparison('slt', left, right)));
  se.pendingConditions.delete('induction');
  return isProved;
}

/** It holds when the innermost loop that it speaks of is entered, and whenever that goes round. */
function isKnownByInduction(se: ScalarEvolution, { predicate, left, right }: Comparison): boolean {
  const loops = [...partsOf(left), ...partsOf(right)].flatMap((part) => (part.kind === 'addRec' ? part.loop : []));
  const loop = loops.reduce<Loop | undefined>(
    (a, b) => (a && se.flow.dominates(b.header, a.header) ? a : b),
    undefined,
  );
  if (!loop) return false;
  const [a, b, nextA, nextB] = (['first', 'next'] as const).flatMap((which) =>
    [left, right].map((e) => inIteration(se, e, loop, which)),
  );
  if (!a || !b || !nextA || !nextB || !isAvailableAtEntry(se, a, loop) || !isAvailableAtEntry(se, b, loop))
    return false;
  return (
    isBackedgeGuardedBy(se, loop, comparison(predicate, nextA, nextB)) &&
    isEntryGuardedBy(se, loop, comparison(predicate, a, b))
  );
}

/** For a recurrence on the left and an invariant on the right. */
export function isKnownOnEveryIteration(se: ScalarEvolution, { predicate, left, right }: Comparison): boolean {
  if (left.kind !== 'addRec' || !isInvariant(se, right, left.loop)) return false;
  return (
    isEntryGuardedBy(se, left.loop, comparison(predicate, left.operands[0], right)) &&
    isBackedgeGuardedBy(se, left.loop, comparison(predicate, advanced(se, left), right))
  );
}
