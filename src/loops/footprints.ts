/** The part of each buffer that a body reads and writes, in terms of the parameters, so that only that part is copied. */

import { Polynomial } from '../core/polynomial.ts';
import { magnitude, maxSafe } from '../core/ranges.ts';
import type { Buffer } from '../core/types.ts';
import { lowerBound, upperBound } from './bounds.ts';
import { sampler, type PassContext } from './context.ts';
import type { Access } from './dependence.ts';
import {
  allOf,
  apply,
  applyTo,
  expressionMapper,
  integer,
  isTrue,
  never,
  nodesOf,
  operationOf,
} from './expressions.ts';
import { factsOf, type Facts } from './facts.ts';
import type { Body, Expr, Statement, Store } from './ir.ts';
import { difference, expressionOf, sumOf, type Sum } from './polynomials.ts';
import { leavesEarly } from './traversal.ts';

/** Half-open, and within the buffer unless it is empty. */
export interface Interval {
  readonly start: Expr;
  readonly end: Expr;
}

export interface Footprint {
  readonly length: Expr;
  /** What has to be there beforehand. */
  readonly needed: Interval;
  readonly written: Interval;
  /** Whether every element of `written` is. */
  readonly dense: Expr;
}

/** Accesses at one point whose indexes differ only by constants. */
interface Group {
  readonly facts: Facts;
  readonly base: Sum;
  readonly offsets: Set<bigint>;
  readonly first: Access;
}

function groupsOf(accesses: readonly Access[], known: ReadonlyMap<Statement, Facts>): Group[] {
  const groups: Group[] = [];
  for (const access of accesses) {
    const facts = known.get(access) as Facts;
    const sum = sumOf(access.index);
    const base = sum.minus(sum.constantTerm);
    const same = groups.find(
      (group) => group.facts === facts && group.first.mask === access.mask && group.base.key === base.key,
    );
    if (same) same.offsets.add(sum.constantTerm);
    else groups.push({ facts, base, offsets: new Set([sum.constantTerm]), first: access });
  }
  return groups;
}

const sorted = (offsets: Iterable<bigint>) => [...offsets].toSorted((a, b) => Number(a - b));

const mayBeOpen = (e: Expr) =>
  operationOf(e) === 'toInteger' && (e.operands[0].range.nan || magnitude(e.operands[0].range) > maxSafe);

/**
 * A bound is computed also where its access is never reached, and may then lie outside its range, by which it is
 * simplified together with other accesses' bounds. So what a branch promised is enforced, or else `otherwise` is taken.
 */
function everywhere(bound: Expr, otherwise: Expr): Expr {
  if ([...nodesOf([bound])].some(mayBeOpen)) return otherwise;
  return expressionMapper((_, descend) => {
    const inner = descend();
    if (operationOf(inner) !== 'within') return inner;
    const [x, low, high] = inner.operands;
    return apply('smin', apply('smax', x, low), high);
  })(bound);
}

function hull(groups: readonly Group[], length: Expr): Interval {
  let [start, end]: Expr[] = [length, integer(0)];
  for (const { facts, base, offsets, first } of groups) {
    const all = sorted(offsets);
    const known = facts.given(first.mask);
    const low = everywhere(lowerBound(base.plus(all[0]), known, 0), integer(0));
    const high = everywhere(upperBound(base.plus(all[all.length - 1] + 1n), known, 0), length);
    start = apply('smin', start, apply('select', known.reachable, low, length));
    end = apply('smax', end, apply('select', known.reachable, high, integer(0)));
  }
  return { start: applyTo('smax', start, 0), end: apply('smin', end, length) };
}

/** The stores that run in every iteration of the counted loops around them, in order. */
function certainStores(body: Body, into: Store[] = []): Store[] {
  for (const s of body) {
    if (s.kind === 'store' && isTrue(s.mask)) into.push(s);
    if (leavesEarly([s])) break;
    if (s.kind === 'for' || s.kind === 'block') certainStores(s.body, into);
  }
  return into;
}

/** How many consecutive elements a group writes when each loop's stride is the extent of those inside it, and else 0. */
function denseExtent({ facts, base, offsets }: Group, context: PassContext): Expr {
  const all = sorted(offsets);
  const sample = sampler(context);
  let rest = base;
  const dimensions = facts.loops.map((loop) => {
    const { coefficient } = base.split(loop.variable);
    rest = rest.minus(coefficient.times(Polynomial.atom(loop.variable)));
    return {
      stride: apply('abs', expressionOf(coefficient)),
      count: expressionOf(difference(loop.end, loop.start)),
      start: loop.start,
    };
  });
  const parts = [expressionOf(rest), ...dimensions.flatMap((it) => [it.stride, it.count, it.start])];
  if (parts.some((part) => facts.ranks.of(part) > 0) || all[all.length - 1] - all[0] >= BigInt(all.length))
    return integer(0);
  let extent: Expr = integer(all.length);
  const conditions: Expr[] = [];
  for (const { stride, count } of dimensions.toSorted((a, b) => sample(a.stride) - sample(b.stride))) {
    conditions.push(apply('slt', integer(0), count));
    if (stride === integer(0)) continue;
    conditions.push(apply('eq', stride, extent));
    extent = apply('mul', stride, count);
  }
  return apply('select', allOf(conditions), extent, integer(0));
}

/** An interval that holds every element that the accesses touch. */
export const hullOf = (accesses: readonly Access[], known: ReadonlyMap<Statement, Facts>, length: Expr): Interval =>
  hull(groupsOf(accesses, known), length);

/** Intervals that a body is certain to fill, in terms of what is bound outside it. They may be empty. */
export function filledBy(body: Body, buffer: Buffer, length: Expr, context: PassContext): Interval[] {
  const stores = certainStores(body).filter((store) => store.buffer === buffer);
  if (stores.length === 0) return [];
  return groupsOf(stores, factsOf(body)).map((group) => {
    const { start, end } = hull([group], length);
    const isDense = apply('eq', denseExtent(group, context), apply('sub', end, start));
    return { start, end: apply('select', isDense, end, start) };
  });
}

export function footprintsOf(body: Body, context: PassContext): Map<Buffer, Footprint> {
  const known = factsOf(body);
  const accesses = [...known.keys()].filter((s) => s.kind === 'load' || s.kind === 'store');
  const certain = certainStores(body);
  return new Map(
    Array.from(context.lengths, ([buffer, length]) => {
      const own = accesses.filter((access) => access.buffer === buffer);
      const [loads, stores] = (['load', 'store'] as const).map((kind) => own.filter((access) => access.kind === kind));
      const written = hull(groupsOf(stores, known), length);
      const size = apply('sub', written.end, written.start);
      const fills = (group: Group) => apply('eq', denseExtent(group, context), size);
      const filling = groupsOf(
        certain.filter((store) => store.buffer === buffer),
        known,
      ).slice(0, 4);
      const dense = filling.map(fills).reduce((a, b) => apply('or', a, b), never);
      return [buffer, { length, needed: hull(groupsOf(loads, known), length), written, dense }];
    }),
  );
}
