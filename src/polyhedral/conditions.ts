/** Reads bounds and conditions as unions of affine constraints, through minima, maxima, selects and floor divisions. */

import { index } from '../core/types.ts';
import { convert, operationOf } from '../loops/expressions.ts';
import type { Expr, For } from '../loops/ir.ts';
import { difference, sumOf, type Sum } from '../loops/polynomials.ts';
import { coefficientLimit } from './vectors.ts';

/** Disjoint pieces. In each, every sum is at least 0. */
export type Pieces = readonly (readonly Sum[])[];

/** A condition with more pieces does not count as affine. */
const pieceLimit = 6;
const divisorLimit = 1024;

export interface Scope {
  isCounter(e: Expr): boolean;
  isInvariant(e: Expr): boolean;
}

export function both(a: Pieces | undefined, b: Pieces | undefined): Pieces | undefined {
  if (!a || !b || a.length * b.length > pieceLimit) return undefined;
  return a.flatMap((first) => b.map((second) => [...first, ...second]));
}

const either = (a: Pieces | undefined, b: Pieces | undefined) =>
  a && b && a.length + b.length <= pieceLimit ? [...a, ...b] : undefined;

/** Whether the sum is linear in the counters. A product of invariants counts as one parameter. */
export const isAffine = (sum: Sum, scope: Scope): boolean =>
  sum.terms.every(
    ({ coefficient, factors }) =>
      Math.abs(Number(coefficient)) <= (factors.length > 0 ? coefficientLimit : 2 ** 32) &&
      ((factors.length === 1 && scope.isCounter(factors[0])) || factors.every((it) => scope.isInvariant(it))),
  );

function whereNonNegative(sum: Sum, scope: Scope, depth = 0): Pieces | undefined {
  if (sum.value !== undefined) return sum.value >= 0n ? [[]] : [];
  const atom = sum.atoms.find((it) => !scope.isCounter(it) && !scope.isInvariant(it));
  if (!atom) return isAffine(sum, scope) ? [[sum]] : undefined;
  const { coefficient, rest } = sum.split(atom);
  const scale = coefficient.value;
  if (scale === undefined || depth > pieceLimit) return undefined;
  const holds = (it: Sum) => whereNonNegative(it, scope, depth + 1);
  const at = (e: Expr) => rest.plus(sumOf(e), scale);
  const [a, b, c] = atom.operands;
  const operation = operationOf(atom);
  switch (operation) {
    case 'smin':
    case 'smax':
      if ((operation === 'smin') === scale > 0n) return both(holds(at(a)), holds(at(b)));
      return either(holds(at(a)), both(holds(at(a).times(-1n).minus(1n)), holds(at(b))));
    case 'select':
      return either(both(whereHolds(a, true, scope), holds(at(b))), both(whereHolds(a, false, scope), holds(at(c))));
    case 'ashr':
    case 'floorDiv': {
      if (b.kind !== 'constant') return undefined;
      const by = operation === 'ashr' ? 2 ** b.range.min : b.range.min;
      if (by < 1 || by > divisorLimit) return undefined;
      const [dividend, scaledRest] = [sumOf(a), rest.times(BigInt(by))];
      if (scale === 1n) return holds(scaledRest.plus(dividend));
      return scale === -1n ? holds(scaledRest.plus(BigInt(by - 1)).minus(dividend)) : undefined;
    }
    default:
      return undefined;
  }
}

export function whereHolds(condition: Expr, holds: boolean, scope: Scope): Pieces | undefined {
  const operation = operationOf(condition);
  const [a, b] = condition.operands;
  const atLeast = (sum: Sum, least: bigint) => whereNonNegative(sum.minus(least), scope);
  if (operation === 'not') return whereHolds(a, !holds, scope);
  if (operation === (holds ? 'and' : 'or')) return both(whereHolds(a, holds, scope), whereHolds(b, holds, scope));
  if (operation === 'and' || operation === 'or')
    return either(whereHolds(a, holds, scope), both(whereHolds(a, !holds, scope), whereHolds(b, holds, scope)));
  if (a?.type === index && (operation === 'slt' || operation === 'sle'))
    return atLeast(holds ? difference(b, a) : difference(a, b), (operation === 'slt') === holds ? 1n : 0n);
  if (a?.type === index && (operation === 'eq' || operation === 'ne')) {
    return (operation === 'eq') === holds
      ? both(atLeast(difference(a, b), 0n), atLeast(difference(b, a), 0n))
      : either(atLeast(difference(b, a), 1n), atLeast(difference(a, b), 1n));
  }
  if (!scope.isInvariant(condition)) return undefined;
  const flag = sumOf(convert('zext', index, condition));
  return holds ? atLeast(flag, 1n) : atLeast(flag.times(-1n), 0n);
}

/** The iterations of a loop, whose own counter the scope must count as one. */
export function whereRuns({ variable, start, end }: For, scope: Scope): Pieces | undefined {
  if (variable.type !== index) return undefined;
  return both(
    whereNonNegative(difference(variable, start), scope),
    whereNonNegative(difference(end, variable).minus(1n), scope),
  );
}
