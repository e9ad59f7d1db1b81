/** Builds the model of a part from its statements: references, subscripts, parameters and iterators. */

import { Polynomial } from '../core/polynomial.ts';
import type { Buffer } from '../core/types.ts';
import { isTrue } from '../loops/expressions.ts';
import { walkWithFacts, type Facts } from '../loops/facts.ts';
import type { Expr, For, Local } from '../loops/ir.ts';
import { expressionOf, sumOf, sumOfConstant, type Sum } from '../loops/polynomials.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import type { Scope } from './conditions.ts';
import type { Invariants } from './invariants.ts';
import { isScalar, TooLarge, type Assumption, type Computation, type Model, type Reference } from './model.ts';
import { scopeOf, type Separated } from './statements.ts';
import { delinearize, isPolynomial } from './subscripts.ts';
import { plus, unit, zeros, type Vector } from './vectors.ts';

const referenceLimit = 400;
const parameterLimit = 16;

/** A reference whose subscripts are still sums of the source's counters. */
interface Draft extends Omit<Reference, 'subscripts'> {
  readonly facts: Facts;
  sums: readonly Sum[] | undefined;
}

function draftsOf({ body, facts: start }: Separated['statements'][number], scalars: Separated['scalars']): Draft[] {
  const drafts: Draft[] = [];
  const own = new Set<Local>();
  walkWithFacts(body, start, (s, facts) => {
    let draft: Draft | undefined;
    const isWrite = s.kind === 'store' || s.kind === 'assign';
    if (s.kind === 'declare') own.add(s.local);
    else if (s.kind === 'load' || s.kind === 'store') {
      const isCertain = body.includes(s) && isTrue(s.mask);
      draft = {
        storage: s.buffer,
        index: s.index,
        isWrite,
        isCertain,
        site: s.site,
        facts: facts.given(s.mask),
        sums: undefined,
      };
    } else if ('local' in s && !own.has(s.local)) {
      const sums = (scalars.get(s.local) ?? []).map((loop) => sumOf(loop.variable));
      draft = { storage: s.local, index: undefined, isWrite, isCertain: body.includes(s), site: -1, facts, sums };
    }
    if (!draft) return;
    const { storage, index } = draft;
    const repeats = (it: Draft) =>
      it.isCertain && it.storage === storage && it.index === index && it.isWrite === isWrite;
    if (!drafts.some(repeats)) drafts.push(draft);
  });
  return drafts;
}

/**
 * Counters all start at 0, which skews a loop such as `for (j = i; ...)`. This finds what to add to a counter to make it
 * the subscript that it most often appears in.
 */
function offsetOf(loop: For, drafts: readonly Draft[], isOuter: (atom: Expr) => boolean, scope: Scope): Sum {
  const votes = new Map<string, { offset: Sum; weight: number }>();
  for (const { storage, sums, isWrite } of drafts) {
    for (const sum of isScalar(storage) ? [] : (sums ?? [])) {
      const { coefficient, rest } = sum.split(loop.variable);
      const slope = coefficient.value ?? 0n;
      const isSmall = rest.terms.every((it) => it.factors.length === 0 || it.coefficient ** 2n <= 16n);
      if (slope * slope !== 1n || !isSmall || !rest.atoms.every((it) => isOuter(it) || scope.isInvariant(it))) continue;
      const offset = rest.times(slope);
      const { key, size } = offset.minus(offset.constantTerm);
      const vote = votes.get(key) ?? { offset, weight: -size / 16 };
      votes.set(key, { offset: isWrite ? offset : vote.offset, weight: vote.weight + (isWrite ? 2 : 1) });
    }
  }
  return [...votes.values()].toSorted((a, b) => b.weight - a.weight)[0]?.offset ?? sumOfConstant(0);
}

export function buildModel(
  { statements, scalars }: Separated,
  invariants: Invariants,
  sample: (e: Expr) => number,
): Model {
  const drafts = statements.map((statement) => draftsOf(statement, scalars));
  if (drafts.flat().length > referenceLimit) throw new TooLarge(referenceLimit, 'accesses');
  const allLoops = [...new Set(statements.flatMap(({ loops }) => loops))];
  const scope = scopeOf(allLoops, invariants);

  const assumptions = new Map<Expr, Assumption>();
  const byBuffer = new Map<Buffer, Draft[]>();
  for (const draft of drafts.flat())
    if (!isScalar(draft.storage)) byBuffer.set(draft.storage, [...(byBuffer.get(draft.storage) ?? []), draft]);
  for (const [buffer, all] of byBuffer) {
    const regular = all.filter(({ index }) => index && isPolynomial(sumOf(index), scope));
    const accesses = regular.map(({ index, facts }) => ({ index: sumOf(index as Expr), facts }));
    const shape = regular.length > 0 ? delinearize(accesses, scope, sample) : undefined;
    regular.forEach((draft, at) => (draft.sums = shape?.subscripts[at]));
    // The subscripts of an array that is only read guide choices, and need not be right.
    if (!all.some(({ isWrite }) => isWrite)) continue;
    for (const condition of shape?.assumptions ?? []) assumptions.set(condition, { buffer, condition });
  }

  const offsets = new Map(
    allLoops.map((loop) => {
      const under = statements.flatMap(({ loops }, at) => (loops.includes(loop) ? at : []));
      const { loops } = statements[under[0]];
      const isOuter = (atom: Expr) => loops.slice(0, loops.indexOf(loop)).some((it) => it.variable === atom);
      const inside = under.flatMap((at) => drafts[at]);
      return [loop, offsetOf(loop, inside, isOuter, scope)];
    }),
  );

  const parameterOf = (factors: readonly Expr[]) => expressionOf(Polynomial.of([{ coefficient: 1n, factors }]));
  const sums = [...statements.flatMap(({ domain }) => domain.flat()), ...drafts.flat().flatMap((it) => it.sums ?? [])];
  const products = sums.flatMap(({ terms }) => terms.map(({ factors }) => factors));
  const values = [...new Set(products.filter((it) => it.length > 0 && !scope.isCounter(it[0])).map(parameterOf))];
  if (values.length > parameterLimit) throw new TooLarge(parameterLimit, 'values in its bounds and indexes');

  const computations = statements.flatMap(({ loops, domain, body }, order): Computation[] => {
    const length = 1 + values.length + loops.length;
    const counters: Vector[] = [];
    const vectorOfSum = (sum: Sum) =>
      sum.terms.reduce<Vector>((vector, { coefficient, factors }) => {
        const depth = loops.findIndex((loop) => loop.variable === factors[0]);
        const column = factors.length === 0 ? 0 : 1 + values.indexOf(parameterOf(factors));
        return plus(vector, depth >= 0 ? counters[depth] : unit(length, column), Number(coefficient));
      }, zeros(length));
    for (const [depth, loop] of loops.entries())
      counters.push(plus(unit(length, 1 + values.length + depth), vectorOfSum(offsets.get(loop) as Sum), -1));
    const references = drafts[order].map(({ storage, index, isWrite, isCertain, site, sums: subscripts }) => ({
      storage,
      index,
      isWrite,
      isCertain,
      site,
      subscripts: subscripts?.map(vectorOfSum),
    }));
    const { location } = body[body.length - 1];
    return domain.flatMap((piece) => {
      const least = values.flatMap(({ range }, at) =>
        Math.abs(range.min) <= 2 ** 16 ? [unit(length, at + 1).with(0, -range.min || 0)] : [],
      );
      const constraints = [...piece.map(vectorOfSum), ...least];
      const set = Polyhedron.of(length - 1, constraints);
      return set.isSurelyEmpty()
        ? []
        : { order, loops, counters, constraints, domain: set, body, references, location };
    });
  });
  const parameters = values.map((value) => ({ value, sample: sample(value) }));
  return { parameters, computations, scalars, arrays: [], assumptions: [...assumptions.values()] };
}
