/**
 * Finds the minima and maxima of integers that are spelled as nested conditions, as in an edit distance. A select is the
 * lesser of its arms if each way of its condition shows that the arm taken is no greater than the other.
 */

import { index } from '../core/types.ts';
import { apply, convert, operationOf } from './expressions.ts';
import type { Expr } from './ir.ts';
import { difference, type Sum } from './polynomials.ts';

const stepLimit = 200;

/** Lists of sums that are at least 0. If the condition holds, so does one of the lists. */
function casesOf(condition: Expr, holds: boolean, depth = 0): Sum[][] {
  const operation = operationOf(condition);
  const [a, b] = condition.operands;
  if (operation === 'not') return casesOf(a, !holds, depth);
  if ((operation === 'and' || operation === 'or') && depth < 2) {
    const [first, second] = [a, b].map((side) => casesOf(side, holds, depth + 1));
    if ((operation === 'or') === holds) return [...first, ...second];
    return first.flatMap((facts) => second.map((more) => [...facts, ...more]));
  }
  if ((operation !== 'slt' && operation !== 'sle') || a.type !== index) return [[]];
  return [[(holds ? difference(b, a) : difference(a, b)).minus((operation === 'slt') === holds ? 1n : 0n)]];
}

/** The values among which it chooses. */
function choicesOf(e: Expr): { kind: string | undefined; arms: readonly Expr[] } {
  const kind = operationOf(e);
  if (kind === 'smin' || kind === 'smax' || kind === 'select') return { kind, arms: e.operands.slice(-2) };
  return { kind: undefined, arms: [] };
}

function isOrdered(low: Expr, high: Expr, facts: readonly Sum[]): boolean {
  let steps = stepLimit;
  const isNatural = (sum: Sum) => (sum.value ?? -1n) >= 0n;
  function atMost(a: Expr, b: Expr): boolean {
    if (steps-- <= 0) return false;
    const gap = difference(b, a);
    if (isNatural(gap) || facts.some((fact) => isNatural(gap.minus(fact)))) return true;
    const [left, right] = [choicesOf(a), choicesOf(b)];
    const [isBelow, isAbove] = [(arm: Expr) => atMost(arm, b), (arm: Expr) => atMost(a, arm)];
    if (left.kind && (left.kind === 'smin' ? left.arms.some(isBelow) : left.arms.every(isBelow))) return true;
    return !!right.kind && (right.kind === 'smax' ? right.arms.some(isAbove) : right.arms.every(isAbove));
  }
  return atMost(low, high);
}

/** The same value as a minimum or maximum, where it is a select that can be shown to be one. */
export function asExtremum(e: Expr): Expr {
  if (operationOf(e) !== 'select' || e.type !== index) return e;
  const [condition, a, b] = e.operands;
  const shows = (holds: boolean, low: Expr, high: Expr) =>
    casesOf(condition, holds).every((facts) => facts.length > 0 && isOrdered(low, high, facts));
  if (shows(true, a, b) && shows(false, b, a)) return apply('smin', a, b);
  return shows(true, b, a) && shows(false, a, b) ? apply('smax', a, b) : e;
}

/** `c ? x + 1 : x` needs no choice. */
export function asSum(e: Expr): Expr {
  if (operationOf(e) !== 'select' || e.type !== index) return e;
  const [condition, a, b] = e.operands;
  const step = difference(a, b).value;
  if (step !== 1n && step !== -1n) return e;
  const [base, carry] = step === 1n ? [b, condition] : [a, apply('not', condition)];
  return apply('add', base, convert('zext', index, carry));
}
