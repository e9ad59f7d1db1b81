/** Proves comparisons from the branches that lead to a loop, or round it. */

import type { Loop } from '../ssa/control-flow.ts';
import { operandsOf, operationOf, type Block, type Value } from '../ssa/ir.ts';
import { addRec, plus } from './arithmetic.ts';
import { tryMinus } from './pointers.ts';
import { extend, truncate } from './casts.ts';
import { canonical, comparisonOf, isKnownSimply } from './comparisons.ts';
import { isAvailableAtEntry } from './dispositions.ts';
import { has, isAffine, noSignedWrap, noUnsignedWrap, signedValue, type Scev } from './expression.ts';
import {
  ascending,
  comparison,
  holdsWhenEqual,
  inverse,
  isEquality,
  isSigned,
  isStrict,
  mirror,
  ordering,
  type Comparison,
} from './predicate.ts';
import { isNonNegative, rangeOf } from './ranges.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

/** The most branches that are looked at on the way to one loop. */
const branchLimit = 64;

/** Of those, the most that end earlier loops. Such a test seldom bears on a loop far after it, and is costly to compare. */
const exitLimit = 2;

/** A proof may need others. Past this many that are under way, no branch is looked at, or the time would be exponential. */
const nestingLimit = 3;

/** Beyond the nearest few branches, only simple conditions are worth the work of comparing. */
const [nearBranches, simpleSize] = [4, 16];

export interface Branch {
  readonly condition: Value;
  readonly holds: boolean;
}

/** The two sides of `a && b` or `a || b`, written as a bitwise operation or, to keep poison in b out, as a select. */
export function logicOf(
  condition: Value,
): { isAnd: boolean; sequential: boolean; sides: readonly Value[] } | undefined {
  const operation = operationOf(condition);
  const [a, b, c] = operandsOf(condition);
  if (operation === 'and' || operation === 'or')
    return { isAnd: operation === 'and', sequential: false, sides: [a, b] };
  if (operation !== 'select') return undefined;
  if (c.kind === 'constant' && !c.value) return { isAnd: true, sequential: true, sides: [a, b] };
  return b.kind === 'constant' && b.value ? { isAnd: false, sequential: true, sides: [a, c] } : undefined;
}

export function negationOf(condition: Value): Value | undefined {
  const [a, b] = operandsOf(condition);
  return operationOf(condition) === 'not' || (operationOf(condition) === 'xor' && b.kind === 'constant' && b.value)
    ? a
    : undefined;
}

/** The simple conditions that all follow from the branches. */
export function conjuncts(branches: readonly Branch[]): Branch[] {
  const all = [...branches];
  const seen = new Set<Value>();
  return all.reduce<Branch[]>(function collect(found, { condition, holds }): Branch[] {
    if (seen.size === seen.add(condition).size || seen.size > branchLimit * 4) return found;
    const [logic, negated] = [logicOf(condition), negationOf(condition)];
    if (negated) return collect(found, { condition: negated, holds: !holds });
    if (logic?.isAnd !== holds) return found.concat({ condition, holds });
    return logic.sides.reduce((sofar, side) => collect(sofar, { condition: side, holds }), found);
  }, []);
}

export function branchTo(from: Block, to: Block): Branch[] {
  const [yes, no] = from.successors;
  return from.successors.length === 2 && yes !== no && !from.cases && from.operands[0]
    ? [{ condition: from.operands[0], holds: yes === to }]
    : [];
}

/** The branches on every path to a block, nearest first, back to `top`. */
function branchesBefore(se: ScalarEvolution, start: Block, top?: Block): Branch[] {
  const branches: Branch[] = [];
  let block: Block | undefined = start;
  let exits = 0;
  for (let steps = 0; block && block !== top && steps < branchLimit; steps++, block = se.flow.dominatorOf(block)) {
    const loop = se.flow.loopHeadedBy(block);
    const from = loop ? se.enteringBlockOf(loop) : block.predecessors.length === 1 ? block.predecessors[0] : undefined;
    if (!from || from.successors.length !== 2) continue;
    const isExit = se.flow.loopOf(from)?.blocks.has(start) === false;
    if (!isExit || ++exits <= exitLimit) branches.push(...branchTo(from, block));
  }
  return branches;
}

function assumedBefore(se: ScalarEvolution, block: Block, inclusive: boolean): Branch[] {
  const reaches = (from: Block) => (from === block ? inclusive : se.flow.dominates(from, block));
  return se.assumptions
    .slice(0, branchLimit)
    .flatMap((it) => (reaches(it.block) ? { condition: it.operands[0], holds: true } : []));
}

export const entryConditions = (se: ScalarEvolution, loop: Loop): Branch[] =>
  se.memoized(loop, 'entry', () =>
    conjuncts([...branchesBefore(se, loop.header), ...assumedBefore(se, loop.header, false)]),
  );

function follows(se: ScalarEvolution, wanted: Comparison, branches: readonly Branch[]): boolean {
  if (se.pendingConditions.size > nestingLimit) return false;
  return branches.some(({ condition, holds }, at) => {
    if (condition.kind === 'constant') return Boolean(condition.value) !== holds;
    if (se.pendingConditions.has(condition)) return false;
    se.pendingConditions.add(condition);
    const found = comparisonOf(se, condition);
    const isProved =
      found !== undefined &&
      (at < nearBranches || found.left.size + found.right.size <= simpleSize) &&
      implies(se, holds ? found : { ...found, predicate: inverse(found.predicate) }, wanted);
    se.pendingConditions.delete(condition);
    return isProved;
  });
}

export function isEntryGuardedBy(se: ScalarEvolution, loop: Loop, wanted: Comparison): boolean {
  const holds = (it: Comparison) => isKnownSimply(se, it) || follows(se, it, entryConditions(se, loop));
  const { predicate, left, right } = ascending(wanted);
  if (holds(wanted)) return true;
  return (
    isStrict(predicate) &&
    holds(comparison('ne', left, right)) &&
    holds(comparison(ordering(isSigned(predicate), true, false), left, right))
  );
}

export function isBackedgeGuardedBy(se: ScalarEvolution, loop: Loop, wanted: Comparison): boolean {
  const latch = se.latchOf(loop);
  if (isKnownSimply(se, wanted)) return true;
  if (!latch || follows(se, wanted, conjuncts(branchTo(latch, loop.header)))) return latch !== undefined;
  if (se.pendingConditions.has('back edge')) return false;
  se.pendingConditions.add('back edge');
  const count = se.countsOf(loop).exits.find(({ exiting }) => exiting === latch)?.limit.exact;
  const iteration =
    count && addRec(se, [se.constant(count.type, 0n), se.constant(count.type, 1n)], loop, noUnsignedWrap);
  const isProved =
    (count && iteration && implies(se, comparison('ult', iteration, count), wanted)) ||
    follows(se, wanted, conjuncts([...assumedBefore(se, latch, true), ...branchesBefore(se, latch, loop.header)]));
  se.pendingConditions.delete('back edge');
  return isProved;
}

export function implies(se: ScalarEvolution, found: Comparison, wanted: Comparison): boolean {
  const [from, to] = [found.left.type, wanted.left.type];
  if (found.left.bits === wanted.left.bits) return impliesAtOneWidth(se, found, wanted);
  if ([found.left, found.right, wanted.left, wanted.right].some(({ type }) => type.kind !== 'int')) return false;
  const map = (it: Comparison, change: (e: Scev) => Scev) =>
    comparison(it.predicate, change(it.left), change(it.right));
  if (from.bits < to.bits)
    return impliesAtOneWidth(
      se,
      map(found, (e) => extend(se, e, to, isSigned(found.predicate))),
      wanted,
    );
  const fits =
    !isSigned(found.predicate) &&
    [found.left, found.right].every((e) => rangeOf(se, e, false).max(false) >> BigInt(to.bits) === 0n);
  if (
    fits &&
    impliesAtOneWidth(
      se,
      map(found, (e) => truncate(se, e, to)),
      wanted,
    )
  )
    return true;
  return impliesAtOneWidth(
    se,
    found,
    map(wanted, (e) => extend(se, e, from, isSigned(wanted.predicate))),
  );
}

export function constantGap(se: ScalarEvolution, a: Scev, b: Scev): bigint | undefined {
  if (isAffine(a) && isAffine(b) && a.loop === b.loop)
    return a.operands[1] === b.operands[1] ? constantGap(se, a.operands[0], b.operands[0]) : undefined;
  const rest = (e: Scev) => (e.kind === 'add' ? e.operands : [e]).filter((it) => it.kind !== 'constant');
  const [first, second] = [rest(a), rest(b)];
  const gap =
    first.length === second.length && first.every((it) => second.includes(it)) ? tryMinus(se, a, b) : undefined;
  return gap?.kind === 'constant' ? signedValue(gap) : undefined;
}

function impliesAtOneWidth(se: ScalarEvolution, given: Comparison, goal: Comparison): boolean {
  const [found, wanted] = [canonical(se, given), canonical(se, goal)];
  if (typeof wanted === 'boolean' || typeof found === 'boolean') return wanted === true || found === false;
  if (found.right.kind === 'constant' && wanted.right.kind === 'constant') {
    const gap = constantGap(se, wanted.left, found.left);
    const region = WrappedRange.allowed(found.predicate, rangeOf(se, found.right, false));
    const possible = [true, false].map((signed) =>
      rangeOf(se, found.left, signed).intersect(region, signed ? 'signed' : 'unsigned'),
    );
    const settles = (range: WrappedRange) =>
      gap !== undefined &&
      range.add(WrappedRange.of(range.bits, gap)).always(wanted.predicate, rangeOf(se, wanted.right, false));
    if ([region, ...possible].some(settles)) return true;
  }
  const [have, want] = [ascending(found), ascending(wanted)];
  if (isEquality(want.predicate)) {
    const isSame = [have, mirror(have)].some(({ left, right }) => left === want.left && right === want.right);
    if (isSame) return want.predicate === 'eq' ? have.predicate === 'eq' : !holdsWhenEqual(have.predicate);
    if (want.predicate === 'eq' || !isStrict(have.predicate)) return false;
    return [want, mirror(want)].some((it) => impliesOrder(se, have, { ...it, predicate: have.predicate }));
  }
  const signed = isSigned(want.predicate);
  if (have.predicate === 'eq')
    return [have, mirror(have)].some((it) =>
      impliesOrder(se, { ...it, predicate: ordering(signed, true, false) }, want),
    );
  if (have.predicate === 'ne') {
    // A value that is not the least of its range is above it.
    const isLeast =
      have.right.kind === 'constant' &&
      BigInt.asUintN(have.right.bits, rangeOf(se, have.left, signed).min(signed)) === have.right.value;
    return isLeast && impliesOrder(se, comparison(ordering(signed, true, true), have.right, have.left), want);
  }
  const readsAlike = isSigned(have.predicate) === signed || isNonNegative(se, signed ? have.right : have.left);
  return readsAlike && impliesOrder(se, { ...have, predicate: ordering(signed, true, isStrict(have.predicate)) }, want);
}

/** Both are `<` or `<=`, in the same reading. */
function impliesOrder(se: ScalarEvolution, have: Comparison, want: Comparison): boolean {
  const signed = isSigned(want.predicate);
  const below = (a: Scev, b: Scev, strict = false) => a.type === b.type && isAtMost(se, a, b, signed, strict);
  const slack = Number(isStrict(have.predicate)) - Number(isStrict(want.predicate));
  const around = (first: boolean, second: boolean) =>
    below(want.left, have.left, first) && below(have.right, want.right, second);
  if (signed && boundsQuotient(se, have, want)) return true;
  if (slack >= 0 ? around(false, false) : around(true, false) || around(false, true)) return true;
  // `a < b` leaves room for `a + 1 <= b` and `a <= b - 1`.
  if (slack > 0 && have.left.type.kind !== 'pointer') {
    if (below(want.left, plus(se, have.left, 1n)) && below(have.right, want.right)) return true;
    if (below(want.left, have.left) && below(plus(se, have.right, -1n), want.right)) return true;
  }
  const gap = constantGap(se, want.left, have.left);
  if (slack < 0 || gap === undefined || gap !== constantGap(se, want.right, have.right) || have.left.kind !== 'addRec')
    return false;
  // Adding a constant to both sides keeps their order, if the larger is too low to wrap.
  const limit = se.constant(have.right.type, WrappedRange.full(have.right.bits).min(signed) - gap);
  const { loop } = have.left;
  return (
    isAvailableAtEntry(se, have.right, loop) &&
    isEntryGuardedBy(se, loop, comparison(ordering(signed, true, true), have.right, limit))
  );
}

function isAtMost(se: ScalarEvolution, a: Scev, b: Scev, signed: boolean, strict: boolean): boolean {
  if (isKnownSimply(se, comparison(ordering(signed, true, strict), a, b))) return true;
  if (!signed || b.kind !== 'add' || b.operands.length !== 2 || !has(b, noSignedWrap)) return false;
  const zero = se.constant(a.type, 0n);
  return b.operands.some(
    (part, at) => part === a && isKnownSimply(se, comparison(strict ? 'slt' : 'sle', zero, b.operands[1 - at])),
  );
}

/** From `c < n`, a signed quotient `n / d` is at least `(c + 1) / d`. */
function boundsQuotient(se: ScalarEvolution, have: Comparison, want: Comparison): boolean {
  const narrow = (e: Scev) => (e.kind === 'sext' ? e.operands[0] : e);
  const [first, second] = narrow(want.right).operands;
  const isOffset =
    narrow(want.right).kind === 'add' &&
    narrow(want.right).operands.length === 2 &&
    has(narrow(want.right), noSignedWrap);
  const [offset, quotient] =
    isOffset && first.kind === 'constant' ? [signedValue(first), narrow(second)] : [0n, narrow(want.right)];
  if (quotient.kind !== 'unknown' || operationOf(quotient.value) !== 'sdiv') return false;
  const [dividend, divisor] = operandsOf(quotient.value).map((operand) => se.of(operand));
  if (dividend !== narrow(have.right) || divisor.kind !== 'constant' || signedValue(divisor) <= 0n) return false;
  const least = (rangeOf(se, have.left, true).min(true) + BigInt(isStrict(have.predicate))) / divisor.value + offset;
  return rangeOf(se, want.left, true).max(true) + BigInt(isStrict(want.predicate)) <= least;
}
