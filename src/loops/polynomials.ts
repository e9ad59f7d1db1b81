/** Integer expressions as polynomials, and back. On an `int` this is arithmetic modulo 2^bits, and just as valid. */

import { Polynomial } from '../core/polynomial.ts';
import { index, signed, type Type } from '../core/types.ts';
import { apply, applyTo, constant, operationOf } from './expressions.ts';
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

/** An operation on anything else gives a constant. */
const varies = ({ range }: Expr) => range.min < range.max;

/**
 * The terms are added in the order of `rank`, lowest first and the constant last, so that what is invariant in a loop
 * forms a subexpression of its own and sums that differ by a constant share the rest.
 */
export function expressionOf(sum: Sum, type: Type = index, rank: (atom: Expr) => number = (atom) => atom.id): Expr {
  if (sum.value !== undefined) return constant(type, sum.value);
  const terms = [];
  for (const { coefficient, factors: unsorted } of sum.terms) {
    if (unsorted.length === 0) continue;
    const factors = unsorted.length > 1 ? unsorted.toSorted((a, b) => rank(a) - rank(b)) : unsorted;
    terms.push({ coefficient, factors, rank: rank(factors[factors.length - 1]) });
  }
  terms.sort((a, b) => a.rank - b.rank || a.factors.length - b.factors.length || a.factors[0].id - b.factors[0].id);
  const zero = constant(type, 0);
  let total: Expr = zero;
  for (const { coefficient, factors } of terms) {
    const size = coefficient < 0n ? -coefficient : coefficient;
    let product = size === 1n && varies(factors[0]) ? factors[0] : applyTo('mul', factors[0], size);
    for (let at = 1; at < factors.length; at++) product = apply('mul', product, factors[at]);
    if (coefficient < 0n) total = apply('sub', total, product);
    else total = total === zero ? product : apply('add', total, product);
  }
  const { constantTerm } = sum;
  return constantTerm === 0n ? total : applyTo('add', total, constantTerm);
}

export function normalized(e: Expr): Expr {
  if (e.type !== index || e.operands.length === 0) return e;
  const sum = sumOf(e);
  const form = (sum.form ??= expressionOf(sum));
  // The form stands for the same polynomial, so normalizing it again costs nothing.
  if (form.operands.length > 0 && sumOf(form).size === sum.size) sumOf(form).form ??= form;
  return form;
}

/** A division by a constant that divides every varying term, as in `(4 * i + 3) / 4`, is carried out. */
export function withoutDivision(e: Expr): Expr {
  const [dividend, by] = e.operands;
  const operation = e.type === index && by?.kind === 'constant' ? operationOf(e) : undefined;
  if (operation !== 'ashr' && operation !== 'floorDiv') return e;
  const divisor = operation === 'ashr' ? 2 ** by.range.min : by.range.min;
  if (divisor < 2 || divisor > 2 ** 30) return e;
  const divides = sumOf(dividend).terms.every(
    (it) => it.factors.length === 0 || it.coefficient % BigInt(divisor) === 0n,
  );
  return divides ? quotientOf(dividend, constant(index, divisor)) : e;
}

/** Rounds down. The terms that are multiples of the divisor are divided exactly, so that `(4 * n + 3) / 4` is n. */
export function quotientOf(dividend: Expr, divisor: Expr): Expr {
  const by = sumOf(divisor);
  if (by.size !== 1 || divisor.range.min < 1) return apply('floorDiv', normalized(dividend), divisor);
  const { quotient, remainder } = sumOf(dividend).divide(by.terms[0]);
  return expressionOf(quotient.plus(sumOf(apply('floorDiv', expressionOf(remainder), divisor))));
}
