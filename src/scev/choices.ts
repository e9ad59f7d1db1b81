/** Recognises the selects, and the phis that act as selects, that are minima, maxima or short-circuit logic. */

import { isBool, type Type } from '../core/types.ts';
import type { Value } from '../ssa/ir.ts';
import { add, minus } from './arithmetic.ts';
import { tryMinus } from './pointers.ts';
import { asInteger, extend } from './casts.ts';
import { comparisonOf } from './comparisons.ts';
import { isValue, widthOf, type Scev } from './expression.ts';
import { extremum, not, sequentialMin } from './extrema.ts';
import { ascending, isEquality, isSigned } from './predicate.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export function ofChoice(
  se: ScalarEvolution,
  type: Type,
  condition: Value,
  ifTrue: Value,
  ifFalse: Value,
): Scev | undefined {
  if (condition.kind === 'constant') return se.of(condition.value ? ifTrue : ifFalse);
  const [yes, no] = [se.of(ifTrue), se.of(ifFalse)];
  const found = ofComparison(se, type, condition, yes, no);
  if (found || !isBool(type) || (ifTrue.kind !== 'constant' && ifFalse.kind !== 'constant')) return found;
  const [test, fixed, other] =
    yes.kind === 'constant' ? [not(se, se.of(condition)), yes, no] : [se.of(condition), no, yes];
  return add(se, [fixed, sequentialMin(se, [test, minus(se, other, fixed)])]);
}

function ofComparison(se: ScalarEvolution, type: Type, condition: Value, yes: Scev, no: Scev): Scev | undefined {
  const found = comparisonOf(se, condition);
  if (!found || found.left.bits > widthOf(type)) return undefined;
  const { predicate, left, right } = ascending(found);
  if (isEquality(predicate))
    return isValue(right, 0n)
      ? ofZeroTest(se, type, left, ...((predicate === 'eq' ? [yes, no] : [no, yes]) as [Scev, Scev]))
      : undefined;
  const signed = isSigned(predicate);
  const [min, max] = signed ? (['smin', 'smax'] as const) : (['umin', 'umax'] as const);
  if (type.kind === 'pointer' && ((yes === left && no === right) || (yes === right && no === left)))
    return extremum(se, yes === left ? min : max, [right, left]);
  const [low, high] = [left, right].map((it) => extend(se, asInteger(se, it), se.integerType(type.bits), signed));
  // `a < b ? b + x : a + x` is `max(a, b) + x`.
  for (const [kind, taken, other] of [
    [max, high, low],
    [min, low, high],
  ] as const) {
    const offset = tryMinus(se, yes, taken);
    if (offset && offset === tryMinus(se, no, other)) return add(se, [extremum(se, kind, [high, low]), offset]);
  }
  return undefined;
}

const isLeastOf = (e: Scev, x: Scev): boolean =>
  e === x || (['umin', 'umin_seq', 'zext'].includes(e.kind) && e.operands.some((it) => isLeastOf(it, x)));

function ofZeroTest(se: ScalarEvolution, type: Type, tested: Scev, ifZero: Scev, otherwise: Scev): Scev | undefined {
  if (type.kind === 'pointer') return undefined;
  const x = extend(se, tested, type, false);
  const offset = minus(se, otherwise, x);
  const least = minus(se, ifZero, offset);
  if (least.kind === 'constant' && least.value <= 1n) return add(se, [extremum(se, 'umax', [x, least]), offset]);
  const core = tested.kind === 'zext' ? tested.operands[0] : tested;
  return isValue(ifZero, 0n) && isLeastOf(otherwise, core) ? sequentialMin(se, [x, otherwise]) : undefined;
}
