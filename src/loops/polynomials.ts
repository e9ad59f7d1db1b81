/** Integer expressions as polynomials, and back. On an `int` this is arithmetic modulo 2^bits, and just as valid. */

import { Polynomial } from '../core/polynomial.ts';
import { index, signed, type Type } from '../core/types.ts';
import { apply, applyTo, constant } from './expressions.ts';
import type { Expr } from './ir.ts';

export type Sum = Polynomial<Expr>;

const termLimit = 32;
const degreeLimit = 4;

export const sumOfConstant = (value: bigint | number): Sum => Polynomial.constant(value);

export function sumOf(e: Expr): Sum {
  let { sum } = e;
  if (sum) return sum;
  if (e.kind === 'constant') return (e.sum = sumOfConstant(signed(e.type, e.value)));
  if (e.kind === 'operation' && (e.operation === 'add' || e.operation === 'sub' || e.operation === 'mul')) {
    const [a, b] = e.operands.map(sumOf);
    sum = e.operation === 'mul' ? a.times(b) : a.plus(b, e.operation === 'add' ? 1n : -1n);
  }
  if (!sum || sum.size > termLimit || sum.terms.some((term) => term.factors.length > degreeLimit))
    sum = Polynomial.atom(e);
  return (e.sum = sum);
}

export const difference = (a: Expr, b: Expr): Sum => sumOf(a).minus(sumOf(b));

/**
 * The terms are added in the order of `rank`, lowest first and the constant last, so that what is invariant in a loop
 * forms a subexpression of its own and sums that differ by a constant share the rest.
 */
export function expressionOf(sum: Sum, type: Type = index, rank: (atom: Expr) => number = (atom) => atom.id): Expr {
  if (sum.value !== undefined) return constant(type, sum.value);
  const terms = sum.terms
    .filter((term) => term.factors.length > 0)
    .map(({ coefficient, factors }) => ({ coefficient, factors: factors.toSorted((a, b) => rank(a) - rank(b)) }))
    .map((term) => ({ ...term, rank: rank(term.factors[term.factors.length - 1]) }))
    .toSorted((a, b) => a.rank - b.rank || a.factors.length - b.factors.length || a.factors[0].id - b.factors[0].id);
  let total: Expr = constant(type, 0);
  for (const { coefficient, factors } of terms) {
    const size = coefficient < 0n ? -coefficient : coefficient;
    const product = factors.slice(1).reduce((a, b) => apply('mul', a, b), applyTo('mul', factors[0], size));
    total = apply(coefficient < 0n ? 'sub' : 'add', total, product);
  }
  return applyTo('add', total, sum.constantTerm);
}

export function normalized(e: Expr): Expr {
  if (e.type !== index || e.operands.length === 0) return e;
  const sum = sumOf(e);
  const form = (sum.form ??= expressionOf(sum));
  // The form stands for the same polynomial, so normalizing it again costs nothing.
  if (form.operands.length > 0 && sumOf(form).size === sum.size) sumOf(form).form ??= form;
  return form;
}

/** Rounds down. The terms that are multiples of the divisor are divided exactly, so that `(4 * n + 3) / 4` is n. */
export function quotientOf(dividend: Expr, divisor: Expr): Expr {
  const by = sumOf(divisor);
  if (by.size !== 1 || divisor.range.min < 1) return apply('floorDiv', normalized(dividend), divisor);
  const { quotient, remainder } = sumOf(dividend).divide(by.terms[0]);
  return expressionOf(quotient.plus(sumOf(apply('floorDiv', expressionOf(remainder), divisor))));
}
