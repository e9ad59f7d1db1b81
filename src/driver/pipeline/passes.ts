/** The passes that each nest of a pipeline goes through: a few of its own, among those that it shares with kernels. */

import type { Buffer } from '../../core/types.ts';
import type { Pass, PassContext } from '../../loops/context.ts';
import { tripsOf } from '../../loops/costs.ts';
import { apply, counter, integer, isTrue } from '../../loops/expressions.ts';
import type { Body, Expr, For, Statement } from '../../loops/ir.ts';
import { aroundSteadyState, steadyState } from '../../loops/partition.ts';
import { hoistAccesses } from '../../loops/passes/hoist-accesses.ts';
import { partitionLoops } from '../../loops/passes/partition-loops.ts';
import { planVectors } from '../../loops/passes/plan-vectors.ts';
import { simplify } from '../../loops/passes/simplify.ts';
import { unroll } from '../../loops/passes/unroll.ts';
import { difference, sumOf } from '../../loops/polynomials.ts';
import { duplicate, mapBodies, mapStatements, statementsIn } from '../../loops/traversal.ts';
import { loopPasses } from '../loop-passes.ts';

/** A vector loop of no more points than this is too short to have a steady state of its own. */
const tileWidth = 32;
/** A row of fewer tiles than this is mostly border. */
const leastTiles = 8;

const lacksPlan = (s: Statement) => s.kind === 'for' && (!s.schedule || (s.schedule.lanes && !s.plan));

/** An element that such a loop keeps updating has to be in a local for the loop to be seen as a reduction. */
function planUnscheduled(nest: Body, context: PassContext): Body {
  if (!statementsIn(nest).some(lacksPlan)) return nest;
  return planVectors(
    mapStatements(nest, (s) => (s.kind === 'for' && !s.schedule ? hoistAccesses([s]) : s)),
    context,
  );
}

const isShort = (s: Statement) => s.kind === 'for' && !s.plan && difference(s.end, s.start).value !== undefined;

function unrollShort(nest: Body, context: PassContext): Body {
  return statementsIn(nest).some(isShort) ? simplify(unroll(nest, context)) : nest;
}

/** An unrolled update stores its element at every step. Once its loads are forwarded, only the last store is needed. */
function dropOverwritten(body: Body): Body {
  const later = new Map<Buffer, Set<Expr>>();
  const kept: Statement[] = [];
  for (const s of body.toReversed()) {
    if (s.kind === 'store') {
      const indexes = later.get(s.buffer) ?? new Set();
      if (indexes.has(s.index)) continue;
      if (isTrue(s.mask)) later.set(s.buffer, indexes.add(s.index));
    } else if (s.kind === 'load') {
      const indexes = later.get(s.buffer);
      for (const it of indexes ?? []) if (!difference(it, s.index).value) indexes?.delete(it);
    } else if (s.kind !== 'let') later.clear();
    kept.push(mapBodies(s, dropOverwritten));
  }
  return kept.toReversed();
}

const isTile = (s: Statement): s is For =>
  s.kind === 'for' && s.plan !== undefined && (difference(s.end, s.start).value ?? Infinity) <= tileWidth;

/** Whether the loop moves short vector loops along a row of what they write. */
function stepsAlongRow({ variable, body }: For): boolean {
  const stores = statementsIn(body).flatMap((s) => (isTile(s) ? statementsIn(s.body) : []));
  return stores.some((s) => {
    const step = s.kind === 'store' ? sumOf(s.index).split(variable).coefficient.value : undefined;
    return step !== undefined && step > 0n && step <= 4 * tileWidth;
  });
}

/** Counts each short loop from 0, so that the indexes in it show how they move with the loops around. */
const fromZero = (body: Body): Body =>
  mapStatements(body, (s) => {
    if (s.kind !== 'for' || s.start.kind === 'constant') return s;
    const trips = difference(s.end, s.start).value;
    if (trips === undefined || (s.plan && (s.plan.start !== s.start || s.plan.end !== s.end))) return s;
    const [start, end] = [integer(0), integer(Number(trips))];
    const variable = counter(s.variable.name, start, end);
    const inner = duplicate(s.body, { variables: new Map([[s.variable, apply('add', s.start, variable)]]) });
    return { ...s, variable, start, end, plan: s.plan && { ...s.plan, start, end }, body: inner };
  });

/** Gives the loop over a row of small tiles a steady state, in which every tile is whole and clear of the borders. */
function partitionTiles(nest: Body, context: PassContext): Body {
  let count = 0;
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((original) => {
      if (original.kind !== 'for') return mapBodies(original, (inner) => visit(inner, outer));
      if (original.plan) return original;
      const before = count;
      const loop = mapBodies(original, (inner) => visit(inner, [...outer, original]));
      if (count > before || loop.thread || !stepsAlongRow(loop)) return loop;
      if (!context.eager && tripsOf(loop, outer, context) < leastTiles) return loop;
      // Once tiles are whole, more loops have a constant length, and their borders show.
      const whole = { ...loop, ...steadyState(loop, outer, context) };
      const row = { ...whole, body: fromZero(whole.body) };
      const steady = steadyState(row, outer, context);
      if (whole.body === loop.body && steady.body === row.body) return loop;
      count++;
      const end = apply('smax', steady.start, steady.end);
      return aroundSteadyState(loop, steady.start, duplicate([{ ...loop, ...steady }]), end);
    });
  return statementsIn(nest).some(isTile) ? visit(nest, []) : nest;
}

export const passes: readonly Pass[] = [
  simplify,
  unrollShort,
  dropOverwritten,
  planUnscheduled,
  ...loopPasses.flatMap((pass) => (pass === partitionLoops ? [partitionTiles, pass] : pass)),
];
