/**
 * Delinearization: recovers `[i][j]` from `i * n + j` (after Grosser et al., "Optimistic Delinearization of
 * Parametrically Sized Arrays"). Two accesses then meet exactly when all their subscripts do, on the assumption that
 * each inner subscript stays within its row.
 */

import { Polynomial } from '../core/polynomial.ts';
import { lowerBound, upperBound } from '../loops/bounds.ts';
import { applyTo, isTrue } from '../loops/expressions.ts';
import type { Facts } from '../loops/facts.ts';
import type { Expr } from '../loops/ir.ts';
import { expressionOf, sumOf, sumOfConstant, type Sum } from '../loops/polynomials.ts';
import { spend } from '../presburger/budget.ts';
import { isAffine, type Scope } from './conditions.ts';

interface FlatAccess {
  readonly index: Sum;
  readonly facts: Facts;
}

interface Shape {
  /** For each access, outermost first. */
  readonly subscripts: readonly (readonly Sum[])[];
  readonly assumptions: readonly Expr[];
}

/** A literal stride below this, such as a pixel's, is a row's length only where that needs no check. */
const leastAssumedRow = 32;
/** What one use of the prover costs. */
const proofSteps = 400;

/** Whether each term has at most one counter, and otherwise only invariants. */
export const isPolynomial = (index: Sum, scope: Scope): boolean =>
  index.terms.every(({ factors }) => {
    const varying = factors.filter((it) => !scope.isInvariant(it));
    return varying.length === 0 || (varying.length === 1 && scope.isCounter(varying[0]));
  });

function divide(sum: Sum, size: Sum): { quotient: Sum; remainder: Sum } {
  const { value } = size;
  let quotient = sumOfConstant(0);
  if (value !== undefined) {
    const nearest = (coefficient: bigint) =>
      BigInt(Math.sign(Number(coefficient)) * Math.floor(Math.abs(Number(coefficient)) / Number(value) + 0.25));
    quotient = Polynomial.of(
      sum.terms.map(({ coefficient, factors }) => ({ coefficient: nearest(coefficient), factors })),
    );
    return { quotient, remainder: sum.minus(quotient.times(size)) };
  }
  const leading = leadingTerm(size);
  for (let round = 0; round < 4; round++)
    quotient = quotient.plus(sum.minus(quotient.times(size)).divide(leading).quotient);
  return { quotient, remainder: sum.minus(quotient.times(size)) };
}

const leadingTerm = (sum: Sum) => sum.terms.reduce((a, b) => (b.factors.length > a.factors.length ? b : a));

export function delinearize(
  accesses: readonly FlatAccess[],
  scope: Scope,
  sample: (e: Expr) => number,
): Shape | undefined {
  const valueOf = (sum: Sum) => sample(expressionOf(sum));

  function sizesOf(indexes: readonly Sum[]): Sum[] {
    const sizes = new Map<string, Sum>();
    for (const index of indexes) {
      for (const counter of index.atoms.filter((it) => scope.isCounter(it))) {
        const { coefficient } = index.split(counter);
        const stride = leadingTerm(coefficient).coefficient < 0n ? coefficient.times(-1n) : coefficient;
        const { factors } = leadingTerm(stride);
        const plain =
          factors.length > 0
            ? [Polynomial.of([leadingTerm(stride)]), Polynomial.of([{ coefficient: 1n, factors }])]
            : [];
        for (const size of [stride, ...plain]) if (size.value !== 1n && valueOf(size) >= 1) sizes.set(size.key, size);
      }
    }
    const degree = (size: Sum) => leadingTerm(size).factors.length;
    return [...sizes.values()].toSorted((a, b) => degree(a) - degree(b) || valueOf(a) - valueOf(b)).slice(0, 6);
  }

  /** Splits off the innermost subscript, for rows of `size`. */
  function rowsOf(indexes: readonly Sum[], size: Sum): Shape | undefined {
    const parts = indexes.map((index) => divide(index, size));
    if (!parts.every(({ remainder }) => isAffine(remainder, scope))) return undefined;
    const assumptions = new Set<Expr>();
    const bounds = new Map<Facts, Map<string, readonly [Sum, Sum]>>();
    for (const [at, { quotient, remainder }] of parts.entries()) {
      const { facts } = accesses[at];
      const varying = remainder.minus(remainder.constantTerm);
      const known = bounds.get(facts) ?? new Map<string, readonly [Sum, Sum]>();
      if (!known.has(varying.key)) spend(proofSteps);
      const ends = known.get(varying.key) ?? [
        sumOf(lowerBound(varying, facts, 0)),
        sumOf(upperBound(varying, facts, 0)),
      ];
      bounds.set(facts, known.set(varying.key, ends));
      const rows = BigInt(Math.floor(valueOf(ends[0].plus(remainder.constantTerm)) / valueOf(size)));
      const [least, most] = ends.map((end) => end.plus(remainder.constantTerm).minus(size.times(rows)));
      for (const gap of [least.times(-1n).minus(1n), most.minus(size)]) {
        const fits = applyTo('slt', expressionOf(gap), 0);
        if (!sample(fits) || (!isTrue(fits) && (size.value ?? Infinity) < leastAssumedRow)) return undefined;
        if (!isTrue(fits)) assumptions.add(fits);
      }
      parts[at] = { quotient: quotient.plus(rows), remainder: remainder.minus(size.times(rows)) };
    }
    if (!parts.every(({ remainder }) => isAffine(remainder, scope))) return undefined;
    const outer = shapeOf(parts.map(({ quotient }) => quotient));
    if (!outer) return undefined;
    return {
      subscripts: parts.map(({ remainder }, at) => [...outer.subscripts[at], remainder]),
      assumptions: [...outer.assumptions, ...assumptions],
    };
  }

  function shapeOf(indexes: readonly Sum[]): Shape | undefined {
    for (const size of sizesOf(indexes)) {
      const shape = rowsOf(indexes, size);
      if (shape) return shape;
    }
    const isFlat = indexes.every((index) => isAffine(index, scope));
    return isFlat ? { subscripts: indexes.map((index) => [index]), assumptions: [] } : undefined;
  }

  // An offset that all accesses share, as a matrix inside a larger array has, says nothing about where they meet.
  const indexes = accesses.map(({ index }) => index);
  const isShared = (term: Sum['terms'][number]) =>
    term.factors.every((it) => scope.isInvariant(it)) &&
    indexes.every((it) => it.minus(Polynomial.of([term])).size < it.size);
  const shared = indexes[0].filter(isShared).terms.map((term) => Polynomial.of([term]));
  const inSubscripts = new Set(sizesOf(indexes).flatMap((size) => size.atoms));
  const foreign = shared.filter((term) => term.atoms.some((it) => !inSubscripts.has(it)));
  const without = (terms: readonly Sum[]) => shapeOf(indexes.map((index) => terms.reduce((a, b) => a.minus(b), index)));
  return (
    without([]) ??
    (foreign.length > 0 ? without(foreign) : undefined) ??
    (shared.length > foreign.length ? without(shared) : undefined)
  );
}
