/**
 * Loop partitioning. Clamps, wrap-arounds and border tests go the same way in all but the first and last few iterations.
 * This finds the iterations in between, and the simpler body that serves for them. The sample call says which way is usual.
 */

import { floorDivide } from '../core/operations.ts';
import { union } from '../core/ranges.ts';
import { index } from '../core/types.ts';
import { lowerBound } from './bounds.ts';
import { sampler, type PassContext } from './context.ts';
import {
  always,
  apply,
  applyTo,
  counter,
  expressionMapper,
  integer,
  never,
  operationOf,
  variableFinder,
} from './expressions.ts';
import { Facts } from './facts.ts';
import type { Body, Expr, For, Local } from './ir.ts';
import { simplify } from './passes/simplify.ts';
import { difference, expressionOf, normalized, sumOf, type Sum } from './polynomials.ts';
import { boundIn, declare, duplicate, mapBodies, mapExpressions, readInto, when } from './traversal.ts';

export interface SteadyState {
  /** Within the loop's own bounds, if those are in order. */
  readonly start: Expr;
  readonly end: Expr;
  readonly body: Body;
}

/** `outer` are the loops around `loop`. */
export function steadyState(loop: For, outer: readonly For[], context: PassContext): SteadyState {
  const position = loop.variable;
  const inside = boundIn(loop.body);
  const base = new Facts();
  base.ranks.bind(position);
  const floor = base.ranks.of(position);
  const hasPosition = variableFinder((it) => it === position);
  const samplers = (context.eager ? [0.5] : [0.25, 0.5, 0.75]).map((part) =>
    sampler(context, [...outer, loop], (it) => (it === loop ? part : 0.5)),
  );
  /** By the part of a bound that is not constant, the tightest constant. */
  const limits = { start: new Map<string, Sum>(), end: new Map<string, Sum>() };

  /** Keeps only the iterations in which `sum >= 0`, if that is nearly all of them. */
  function restrict(sum: Sum, facts: Facts): boolean {
    const counters = new Set(facts.loops.map((it) => it.variable));
    const isOpaque = variableFinder((it) => it === position || (inside.has(it) && !counters.has(it)));
    if (sum.atoms.some((atom) => atom !== position && isOpaque(atom))) return false;
    const least = counters.size > 0 ? sumOf(lowerBound(sum, facts, floor)) : sum;
    const { coefficient, rest } = least.split(position);
    const slope = coefficient.value;
    if (!slope || rest.atoms.some(hasPosition) || !samplers.every((sample) => sample(expressionOf(least)) >= 0))
      return false;
    const [side, divisor] = slope > 0n ? (['start', slope] as const) : (['end', -slope] as const);
    const key = `${divisor} ${rest.minus(rest.constantTerm).key}`;
    const earlier = limits[side].get(key);
    if (!earlier || least.constantTerm < earlier.constantTerm) limits[side].set(key, least);
    return true;
  }

  /** Whether `sum >= 0` in the steady state, where that can be settled. */
  const settle = (sum: Sum, facts: Facts) =>
    restrict(sum, facts) ? true : restrict(sum.times(-1n).minus(1n), facts) ? false : undefined;

  function resolve(e: Expr, facts: Facts): Expr {
    const operation = operationOf(e);
    const [a, b] = e.operands;
    if (!operation || a.type !== index || !hasPosition(e)) return e;
    const pick = (answer: boolean | undefined, yes: Expr, no: Expr) => (answer === undefined ? e : answer ? yes : no);
    switch (operation) {
      case 'slt':
      case 'sle':
        return pick(settle(difference(b, a).minus(operation === 'slt' ? 1n : 0n), facts), always, never);
      case 'smin':
      case 'smax': {
        const [low, high] = restrict(difference(b, a), facts)
          ? [a, b]
          : restrict(difference(a, b), facts)
            ? [b, a]
            : [e, e];
        return operation === 'smin' ? low : high;
      }
      case 'eq':
      case 'ne': {
        const differs = restrict(difference(a, b).minus(1n), facts) || restrict(difference(b, a).minus(1n), facts);
        return differs ? (operation === 'ne' ? always : never) : e;
      }
      case 'abs':
        return pick(settle(sumOf(a), facts), a, apply('sub', integer(0), a));
      case 'srem':
      case 'and': {
        const modulus = operation === 'srem' ? b : applyTo('add', b, 1);
        const isMask = b.kind === 'constant' && (BigInt(b.value) & (BigInt(b.value) + 1n)) === 0n;
        if (modulus.range.min < 1 || (operation === 'and' && !isMask) || hasPosition(b)) return e;
        const sample = sampler(context, [...outer, loop, ...facts.loops]);
        const turns = floorDivide(BigInt(sample(a)), BigInt(sample(modulus)));
        const left = sumOf(a).minus(sumOf(modulus).times(turns));
        const tries = [left, sumOf(modulus).minus(left).minus(1n)];
        const isUsual = turns >= 0n && samplers.every((it) => tries.every((sum) => it(expressionOf(sum)) >= 0));
        return isUsual && tries.every((sum) => restrict(sum, facts)) ? expressionOf(left) : e;
      }
      default:
        return e;
    }
  }

  let changed = false;
  function rewrite(body: Body, facts: Facts): Body {
    const map = expressionMapper((_, descend) => {
      const rebuilt = descend();
      const resolved = resolve(rebuilt, facts);
      changed ||= resolved !== rebuilt;
      return resolved;
    });
    const visit = (statements: Body): Body =>
      statements.map((original) => {
        const s = mapExpressions(original, map);
        if ('variable' in s) facts.ranks.bind(s.variable);
        return s.kind === 'for' ? { ...s, body: rewrite(s.body, facts.inside(s)) } : mapBodies(s, visit);
      });
    return visit(body);
  }

  const body = rewrite(loop.body, base);
  if (!changed) return { start: loop.start, end: loop.end, body: loop.body };
  const boundOf = (least: Sum): Expr => {
    const { coefficient, rest } = least.split(position);
    const slope = coefficient.value ?? 1n;
    if (slope > 0n) return applyTo('floorDiv', expressionOf(rest.times(-1n).plus(slope - 1n)), slope);
    return applyTo('floorDiv', expressionOf(rest.minus(slope)), -slope);
  };
  const first = [...limits.start.values()].map(boundOf).reduce((all, next) => apply('smax', all, next), loop.start);
  const end = [...limits.end.values()].map(boundOf).reduce((all, next) => apply('smin', all, next), loop.end);
  const start = first === loop.start ? first : apply('smin', first, apply('smax', loop.start, loop.end));
  return { start: normalized(start), end, body: simplify(body) };
}

/**
 * The whole loop, given `steady`, which runs its iterations from `start` up to `resume`. One copy of the general body serves
 * both before and after, as the two parts of an outer loop.
 */
export function aroundSteadyState(loop: For, start: Expr, steady: Body, resume: Expr): Body {
  const { location } = loop;
  if (start === loop.start) return [...steady, ...duplicate([{ ...loop, start: resume }])];
  const part = counter('part', integer(0), integer(2));
  const isPrologue = applyTo('eq', part, 0);
  const from: Local = { name: 'from', type: index, range: union(loop.start.range, resume.range) };
  const middle = when(
    apply('not', isPrologue),
    [...steady, { kind: 'assign', local: from, value: resume, location }],
    location,
  );
  const body = [...declare(from, loop.start, location), middle];
  const general = { ...loop, start: readInto(body, from, location), end: apply('select', isPrologue, start, loop.end) };
  return [
    {
      kind: 'for',
      variable: part,
      start: integer(0),
      end: integer(2),
      body: [...body, ...duplicate([general])],
      location,
    },
  ];
}
