/**
 * Whether two iterations of a loop can touch the same element. The answer is a condition on what is known before the
 * loop, so that `y * stride + x` is independent whenever the row fits in the stride.
 */

import { Polynomial, type Term } from '../core/polynomial.ts';
import type { Buffer } from '../core/types.ts';
import { fromBigInt, gcd } from '../presburger/integers.ts';
import { whenNegative } from './bounds.ts';
import { sampler, type PassContext } from './context.ts';
import { allOf, always, apply, isFalse, substituter, variable, variableFinder } from './expressions.ts';
import type { Facts } from './facts.ts';
import type { Expr, For, Load, Statement, Store, Variable } from './ir.ts';
import { expressionOf, sumOf, type Sum } from './polynomials.ts';
import { boundIn, isLoop, statementsIn } from './traversal.ts';

export type Access = Load | Store;

export const accessesIn = (body: readonly Statement[]): Access[] =>
  statementsIn(body).filter((s) => s.kind === 'load' || s.kind === 'store');

export type Verdict =
  | { readonly independent: true; readonly condition: Expr }
  /** `later` may touch what `earlier` touched in an earlier iteration. */
  | { readonly independent: false; readonly earlier: Access; readonly later: Access };

export interface Question {
  /**
   * This many consecutive iterations run in lockstep, statement by statement, and only those need to be independent.
   * Undefined for iterations that run in any order.
   */
  readonly lanes?: number;
  readonly ignored?: ReadonlySet<Buffer>;
}

/** The most pairs of accesses that are given to the prover for one loop. */
const proofBudget = 200;

/** A loop with a schedule is only asked about where that allows lanes or threads. */
export function analyzeDependences(
  loop: For,
  known: ReadonlyMap<Statement, Facts>,
  context: PassContext,
  { lanes, ignored }: Question,
): Verdict {
  if (loop.schedule) return { independent: true, condition: always };
  const outside = known.get(loop) as Facts;
  const { ranks } = outside;
  const floor = ranks.of(loop.variable) - 1;
  const copies = new Map<Variable, Expr>();
  for (const original of [loop.variable, ...boundIn(loop.body)]) {
    const copy = variable(original.name, original.type, original.range);
    copies.set(original, copy);
    ranks.bind(copy);
  }
  const rename = substituter(copies);
  const later = (sum: Sum) => sum.substitute((atom) => (ranks.of(atom) > floor ? sumOf(rename(atom)) : undefined));
  const distance = later(sumOf(loop.variable)).minus(sumOf(loop.variable));
  const ordering = [distance.minus(1n), ...(lanes ? [distance.times(-1n).plus(BigInt(lanes - 1))] : [])];
  const samplers = [0.3, 0.7].map((fraction) => sampler(context, outside.loops, () => fraction));
  const isLikely = (condition: Expr) => !isFalse(condition) && samplers.some((sample) => sample(condition));

  const isCounter = (e: Expr) => e === loop.variable || e === copies.get(loop.variable);
  const isData = variableFinder(
    (it) => !context.samples.has(it) && !outside.loops.some((outer) => outer.variable === it),
  );
  const isOuterData = (atom: Expr) => ranks.of(atom) <= floor && isData(atom);

  /** A condition under which the gap is never zero. */
  function nonZero(gap: Sum, facts: Facts, depth: number): Expr | undefined {
    const divisor = gap.terms.reduce(
      (all, term) => (term.factors.length > 0 ? BigInt(gcd(fromBigInt(all), fromBigInt(term.coefficient))) : all),
      0n,
    );
    if (divisor === 0n) return gap.constantTerm === 0n ? undefined : always;
    if (gap.constantTerm % divisor !== 0n) return always;
    const sides: Expr[] = [];
    const either = () =>
      apply('or', ...[1n, -1n].map((side, at) => sides[at] ?? whenNegative(gap.times(side), facts, floor)));
    // Where data decide which of two rows comes first, the sample call says nothing.
    const isOpen = lanes !== undefined && depth === 0 && gap.atoms.some(isOuterData);
    for (const side of [1n, -1n]) {
      const condition = whenNegative(gap.times(side), facts, floor);
      sides.push(condition);
      if (isLikely(condition)) return isData(condition) ? either() : condition;
    }
    // Delinearization: if what is not a multiple of a stride is less than the stride, both parts have to be zero.
    for (const stride of depth < 2 ? stridesOf(gap) : []) {
      const { quotient, remainder } = divideNearest(gap, stride);
      const size = Polynomial.of([stride]);
      if (remainder.size === 0 && expressionOf(size).range.min < 1) continue;
      const fits = allOf([1n, -1n].map((side) => whenNegative(remainder.times(side).minus(size), facts, floor)));
      const apart = isLikely(fits) && (nonZero(remainder, facts, depth + 1) ?? nonZero(quotient, facts, depth + 1));
      if (apart) return allOf([fits, apart]);
    }
    const isSteady = gap.terms.every(({ factors }) => factors.every((it) => ranks.of(it) <= floor || isCounter(it)));
    return isOpen && isSteady && !isFalse(either()) ? either() : undefined;
  }

  function stridesOf(gap: Sum): Term<Expr>[] {
    const strides = new Map<string, Term<Expr>>();
    for (const { coefficient, factors } of gap.terms) {
      const fixed = factors.filter((factor) => ranks.of(factor) <= floor);
      const stride = { coefficient: coefficient < 0n ? -coefficient : coefficient, factors: fixed };
      if (fixed.length < factors.length && (fixed.length > 0 || stride.coefficient > 1n))
        strides.set(Polynomial.of([stride]).key, stride);
    }
    return [...strides.values()].slice(0, 4);
  }

  const own = new Set(statementsIn(loop.body).flatMap((s) => (s.kind === 'allocate' ? s.buffer : [])));
  const accesses = accessesIn(loop.body).filter(({ buffer }) => !ignored?.has(buffer) && !own.has(buffer));
  const repeated = statementsIn(loop.body)
    .filter(isLoop)
    .map((inner) => new Set(accessesIn(inner.body)));
  const conditions = new Set<Expr>();
  const settled = new Map<Facts, Map<Facts, Set<string>>>();
  let proofs = 0;
  for (const [first, a] of accesses.entries()) {
    for (const [second, b] of accesses.entries()) {
      if (a.buffer !== b.buffer || (a.kind === 'load' && b.kind === 'load')) continue;
      if (lanes && first < second && !repeated.some((inner) => inner.has(a) && inner.has(b))) continue;
      const [factsA, factsB] = [a, b].map((access) => known.get(access) as Facts);
      const gap = later(sumOf(b.index)).minus(sumOf(a.index));
      const byFacts = settled.get(factsA) ?? new Map<Facts, Set<string>>();
      const seen = byFacts.get(factsB) ?? new Set<string>();
      settled.set(factsA, byFacts.set(factsB, seen));
      if (seen.size === seen.add(gap.key).size) continue;
      const inner = factsB.nonNegative.slice(outside.nonNegative.length);
      const facts = factsA.with([...inner.map(later), ...ordering]);
      const condition = ++proofs <= proofBudget ? nonZero(gap, facts, 0) : undefined;
      if (!condition) return { independent: false, earlier: a, later: b };
      conditions.add(condition);
    }
  }
  return { independent: true, condition: allOf([...conditions]) };
}

/** Divides, and where the stride is a number leaves the smallest constant in the remainder. */
function divideNearest(gap: Sum, stride: Term<Expr>): { quotient: Sum; remainder: Sum } {
  const { quotient, remainder } = gap.divide(stride);
  if (stride.factors.length > 0) return { quotient, remainder };
  const rows = BigInt(Math.round(Number(remainder.constantTerm) / Number(stride.coefficient)));
  return { quotient: quotient.plus(rows), remainder: remainder.minus(rows * stride.coefficient) };
}

export function describeDependence({ earlier, later }: Verdict & { independent: false }, context: PassContext): string {
  const [first, second] = [earlier, later].map((access) => `\`${context.describe(access.site)}\``);
  if (earlier === later) return `two iterations may write the same element with ${first}`;
  const verb = (access: Access, past: boolean) => (access.kind === 'load' ? 'read' : past ? 'wrote' : 'write');
  return `an iteration may ${verb(later, false)} ${second} where an earlier one ${verb(earlier, true)} ${first}`;
}
