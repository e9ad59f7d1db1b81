/** Rewrites an expression by the tests that guard a loop: under `n > 4`, n becomes `max(n, 5)`, whose range shows it. */

import type { Loop } from '../ssa/control-flow.ts';
import { add, mul, plus } from './arithmetic.ts';
import { extend } from './casts.ts';
import { comparisonOf } from './comparisons.ts';
import { asRemainder, udiv } from './division.ts';
import { isValue, signedValue, type Scev } from './expression.ts';
import { extremum } from './extrema.ts';
import { entryConditions } from './implication.ts';
import { inverse, isEquality, isLess, isSigned, isStrict, mirror, type Comparison } from './predicate.ts';
import { constantMultiple, rangeOf } from './ranges.ts';
import { replaceParts } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

type Rewrites = Map<Scev, Scev>;

function learnMultiple(se: ScalarEvolution, { predicate, left, right }: Comparison, rewrites: Rewrites): boolean {
  const [dividend, divisor] = (predicate === 'eq' && isValue(right, 0n) && asRemainder(se, left)) || [];
  if (dividend?.kind !== 'unknown' || !divisor) return false;
  rewrites.set(dividend, mul(se, [udiv(se, rewrites.get(dividend) ?? dividend, divisor), divisor]));
  return true;
}

function learn(se: ScalarEvolution, given: Comparison, rewrites: Rewrites): void {
  const { predicate, left, right } =
    given.left.kind !== 'unknown' && given.right.kind === 'unknown' ? mirror(given) : given;
  if (left.kind === 'constant' || left.type.kind === 'pointer') return;
  const current = (e: Scev) => rewrites.get(e) ?? e;
  const [offset, inner] = left.operands;
  if (
    left.kind === 'add' &&
    left.operands.length === 2 &&
    offset.kind === 'constant' &&
    inner.kind === 'unknown' &&
    right.kind === 'constant'
  ) {
    // `x - a <u b` is how `a <= x && x < a + b` is usually tested.
    const region = WrappedRange.allowed(predicate, rangeOf(se, right, false)).add(
      WrappedRange.of(left.bits, -offset.value),
    );
    if (!region.wraps(false) && !region.isFull && !region.isEmpty) {
      const [min, max] = [region.min(false), region.max(false)].map((end) => se.constant(left.type, end));
      return void rewrites.set(inner, extremum(se, 'umax', [min, extremum(se, 'umin', [current(inner), max])]));
    }
  }
  if (isEquality(predicate)) {
    if (predicate === 'eq' && right.kind === 'constant') rewrites.set(left, right);
    const least = se.constant(left.type, constantMultiple(se, current(left)) || 1n);
    if (predicate === 'ne' && isValue(right, 0n)) rewrites.set(left, extremum(se, 'umax', [current(left), least]));
    return;
  }
  const [signed, less] = [isSigned(predicate), isLess(predicate)];
  const kind = signed ? (less ? 'smin' : 'smax') : less ? 'umin' : 'umax';
  const floor = predicate === 'ult' ? extremum(se, 'umax', [right, se.constant(right.type, 1n)]) : right;
  let bound = isStrict(predicate) ? plus(se, floor, less ? -1n : 1n) : right;
  const multiple = constantMultiple(se, current(left));
  if (bound.kind === 'constant' && multiple > 1n && signedValue(bound) >= 0n) {
    bound = se.constant(bound.type, ((bound.value + (less ? 0n : multiple - 1n)) / multiple) * multiple);
  }
  // A bound on a maximum from above is one on each of its operands.
  const bounded = new Set<Scev>([left]);
  for (const e of bounded) {
    if (e.kind !== 'constant') rewrites.set(e, extremum(se, kind, [current(e), bound]));
    if (e.kind === `${kind[0]}${less ? 'max' : 'min'}`) for (const operand of e.operands) bounded.add(operand);
  }
}

function rewrite(se: ScalarEvolution, root: Scev, rewrites: Rewrites, except?: Scev): Scev {
  return replaceParts(se, root, (e) => {
    const known = e === except ? undefined : rewrites.get(e);
    if (known || e.kind === 'addRec') return known ?? e;
    for (let bits = e.bits / 2; e.kind === 'zext' && bits >= 8 && bits > e.operands[0].bits; bits /= 2) {
      const narrower = rewrites.get(extend(se, e.operands[0], se.integerType(bits), false));
      if (narrower) return extend(se, narrower, e.type, false);
    }
    const rest = e.kind === 'add' && e.operands.length > 2 ? rewrites.get(add(se, e.operands.slice(1))) : undefined;
    return rest && add(se, [e.operands[0], rest]);
  });
}

/** Equal to the expression wherever the loop runs. */
export function underGuards(se: ScalarEvolution, e: Scev, loop: Loop): Scev {
  if (e.kind === 'constant') return e;
  const rewrites: Rewrites = new Map();
  const known = entryConditions(se, loop)
    .toReversed()
    .flatMap(({ condition, holds }) => {
      const found = comparisonOf(se, condition);
      return found ? { ...found, predicate: holds ? found.predicate : inverse(found.predicate) } : [];
    });
  for (const it of known.filter((each) => !learnMultiple(se, each, rewrites))) learn(se, it, rewrites);
  for (const [from, to] of rewrites.size > 1 ? rewrites : []) rewrites.set(from, rewrite(se, to, rewrites, from));
  return rewrite(se, e, rewrites);
}
