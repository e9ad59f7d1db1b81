/** Minima and maxima in canonical form, and `umin_seq`, whose later operands count only while the earlier are not zero. */

import { minus } from './arithmetic.ts';
import { resize } from './casts.ts';
import { isKnownSimply } from './comparisons.ts';
import { isExtremum, isValue, type Extremum, type Scev } from './expression.ts';
import { inCanonicalOrder } from './order.ts';
import { impliesPoison, mayTrap } from './poison.ts';
import { comparison, ordering } from './predicate.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';
import { WrappedRange } from './wrapped-range.ts';

export function extremum(se: ScalarEvolution, kind: Extremum, given: readonly Scev[]): Scev {
  const [signed, isMax] = [kind[0] === 's', kind.endsWith('max')];
  const [{ type, bits }] = given;
  const wins = (a: Scev, b: Scev) => isKnownSimply(se, comparison(ordering(signed, !isMax, false), a, b));
  const all = WrappedRange.full(bits);
  const [absorbing, identity] = isMax ? [all.max(signed), all.min(signed)] : [all.min(signed), all.max(signed)];
  const nested = inCanonicalOrder(
    se,
    given.filter((it) => it.kind === kind),
  );
  const flat = [...given.filter((it) => it.kind !== kind), ...nested.flatMap((it) => it.operands)];
  const constant = flat
    .filter((it) => it.kind === 'constant')
    .reduce<Scev>((a, b) => (wins(a, b) ? a : b), se.constant(type, identity));
  const others = inCanonicalOrder(se, [...new Set(flat.filter((it) => it.kind !== 'constant'))]);
  if (others.length === 0 || isValue(constant, absorbing)) return constant;
  const sorted = isValue(constant, identity) ? others : [constant, ...others];
  const known = se.find(kind, sorted[0].type, sorted);
  if (known) return known;
  const operands: Scev[] = [];
  for (const next of sorted) {
    const last = operands.at(-1);
    if (!last || !wins(last, next)) operands.splice(last && wins(next, last) ? -1 : operands.length, 1, next);
  }
  return operands.length === 1 ? operands[0] : se.node(kind, operands[0].type, operands);
}

/** Drops each operand that was already seen, at any depth of nested `umin` and `umin_seq`. */
function withoutRepeats(se: ScalarEvolution, operands: readonly Scev[], seen: Set<Scev>): Scev[] {
  return operands.flatMap((operand) => {
    if (seen.size === seen.add(operand).size) return [];
    if (operand.kind !== 'umin' && operand.kind !== 'umin_seq') return operand;
    const left = withoutRepeats(se, operand.operands, seen);
    if (left.length === 0) return [];
    return operand.kind === 'umin' ? extremum(se, 'umin', left) : sequentialMin(se, left);
  });
}

export function sequentialMin(se: ScalarEvolution, given: readonly Scev[]): Scev {
  if (given.length === 1) return given[0];
  const known = se.find('umin_seq', given[0].type, given);
  if (known) return known;
  const operands = withoutRepeats(se, given, new Set()).flatMap((it) => (it.kind === 'umin_seq' ? it.operands : it));
  if (operands.length !== given.length || operands.some((it, at) => it !== given[at]))
    return sequentialMin(se, operands);
  for (let at = 1; at < operands.length; at++) {
    const [before, next] = [operands[at - 1], operands[at]];
    if (mayTrap(se, next)) continue;
    // The order matters only if the later one could be poison while the earlier is zero.
    if (impliesPoison(se, next, before) || isKnownSimply(se, comparison('ne', before, se.constant(before.type, 0n)))) {
      return sequentialMin(se, operands.toSpliced(at - 1, 2, extremum(se, 'umin', [before, next])));
    }
    if (isKnownSimply(se, comparison('ule', before, next))) return sequentialMin(se, operands.toSpliced(at, 1));
  }
  return se.node('umin_seq', operands[0].type, operands);
}

/** The least of counts that may differ in width. */
export function leastCount(se: ScalarEvolution, counts: readonly Scev[], sequential: boolean): Scev {
  const { type } = counts.reduce((a, b) => (b.bits > a.bits ? b : a));
  const operands = counts.map((count) => resize(se, count, type));
  return sequential ? sequentialMin(se, operands) : extremum(se, 'umin', operands);
}

const opposites = { umax: 'umin', umin: 'umax', smax: 'smin', smin: 'smax' } as const;

/** The bitwise complement. */
export function not(se: ScalarEvolution, e: Scev): Scev {
  const complemented = (it: Scev) => {
    const [offset, negated] = it.operands;
    const isNot = it.kind === 'add' && it.operands.length === 2 && isValue(offset, -1n) && negated.kind === 'mul';
    return isNot && negated.operands.length === 2 && isValue(negated.operands[0], -1n)
      ? negated.operands[1]
      : undefined;
  };
  const inner = e.operands.map(complemented);
  if (isExtremum(e.kind) && inner.every((it) => it !== undefined)) return extremum(se, opposites[e.kind], inner);
  return minus(se, se.constant(e.type, -1n), e);
}
