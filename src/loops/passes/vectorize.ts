/**
 * Carries out the vector plans. The steady state of a loop runs in lockstep, and one scalar copy runs whatever is left
 * before and after it, or all of it when the plan's condition fails.
 */

import type { Location } from '../../core/diagnostics.ts';
import { i32, i64 } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { analyzeDivergence } from '../divergence.ts';
import { apply, applyTo, broadcast, convert, counter, extract, integer, never } from '../expressions.ts';
import type { Body, Expr, For, Local, Statement, VectorPlan } from '../ir.ts';
import { Lockstep } from '../lockstep.ts';
import { aroundSteadyState, steadyState } from '../partition.ts';
import { difference, expressionOf } from '../polynomials.ts';
import { accumulatorType, combine, findReductions, privatize, startOf, type Reduction } from '../reductions.ts';
import { declare, hasLoop, mapBodies, readInto, when } from '../traversal.ts';
import { isFiller } from './fill-gaps.ts';
import { isRepeatable, startsApart } from './plan-vectors.ts';

/** A sum too wide for i32 is still kept in i32 lanes if it can go this many steps before it has to be emptied. */
const leastBlock = 32;

/** A loop with so many steps gains more from shorter steps than it loses to a second entry. */
const longSteps = 48;

export function vectorize(root: Body, context: PassContext): Body {
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      if (s.kind === 'for' && s.plan) return vectorizeLoop({ ...s, plan: undefined }, s.plan, outer, context);
      return mapBodies(s, (inner) => visit(inner, s.kind === 'for' ? [...outer, s] : outer));
    });
  return visit(root, []);
}

function vectorizeLoop(filled: For, plan: VectorPlan, outer: readonly For[], context: PassContext): Body {
  const loop = { ...filled, body: filled.body.filter((s) => !isFiller(s)) };
  const { lanes } = plan;
  const whole = { ...filled, start: plan.start, end: plan.end };
  const steady = plan.keepsClamps ? whole : steadyState(whole, outer, context);
  const reductions = findReductions(steady.body, context.fastMath);
  if (!Array.isArray(reductions)) return [loop];
  // The loops around may have changed since the plan was made, and with them the way that a clamp usually goes.
  const carried = reductions.map(({ local }) => local);
  if (hasLoop(steady.body) && startsApart(steady.body, analyzeDivergence(steady.body, loop.variable, carried)))
    return [loop];
  const hasPrologue = steady.start !== plan.start;
  const start = hasPrologue ? apply('smax', loop.start, apply('smin', steady.start, loop.end)) : loop.start;
  const last = applyTo('sub', loop.end, Number(filled.body.some(isFiller)));
  const end = steady.end === plan.end ? last : apply('smin', steady.end, last);
  const available = apply(
    'select',
    plan.condition,
    applyTo('smax', expressionOf(difference(end, start)), 0),
    integer(0),
  );

  // The last step may overlap the one before, in place of a scalar tail, if nothing minds running twice.
  const overlaps = reductions.length === 0 && isRepeatable(steady.body);
  const covered = overlaps
    ? apply('select', applyTo('slt', available, lanes), integer(0), available)
    : applyTo('mul', applyTo('floorDiv', available, lanes), lanes);
  const steps = applyTo('floorDiv', applyTo('add', covered, lanes - 1), lanes);
  const vector: Statement[] = [];
  const emit = (count: Expr, offsetOf: (step: Expr) => Expr, into: Statement[]) =>
    emitSteps(
      loop,
      steady.body,
      reductions,
      { lanes, steps: count, firstOf: (step) => apply('add', start, offsetOf(step)) },
      into,
      context,
    );
  const inOrder = (step: Expr) => applyTo('mul', step, lanes);
  const latest = applyTo('smax', applyTo('add', available, -lanes), 0);
  let undone: Expr = never;
  if (!overlaps) undone = emit(steps, inOrder, vector);
  else if (context.eager ? lanes === 4 : tripsOf(loop, outer, context) < longSteps * lanes)
    emit(steps, (step) => apply('smin', inOrder(step), latest), vector);
  else {
    // The same loop runs a second time for the last step, so that no other step has to test whether it is the last.
    const fitting = applyTo('floorDiv', available, lanes);
    const passes = apply('select', apply('slt', fitting, steps), integer(2), integer(1));
    const pass = counter('part', integer(0), passes);
    const isFirst = applyTo('eq', pass, 0);
    const body: Statement[] = [];
    emit(
      apply('select', isFirst, fitting, integer(1)),
      (step) => apply('add', apply('select', isFirst, integer(0), latest), inOrder(step)),
      body,
    );
    vector.push({ kind: 'for', variable: pass, start: integer(0), end: passes, body, location: loop.location });
  }
  const resume = apply('add', start, apply('select', undone, integer(0), covered));
  return aroundSteadyState(loop, start, vector, resume);
}

interface Steps {
  readonly lanes: number;
  readonly steps: Expr;
  /** The iteration in the first lane of a step. */
  firstOf(step: Expr): Expr;
}

/** Appends the lockstep loop. Returns when its results were set aside, because only the scalar loop can order the zeros. */
function emitSteps(
  loop: For,
  original: Body,
  reductions: readonly Reduction[],
  plan: Steps,
  into: Statement[],
  context: PassContext,
): Expr {
  const { location } = loop;
  const { lanes, steps } = plan;
  const room = (reduction: Reduction) => Math.floor(2 ** 31 / (reduction.largestStep + 1)) - 1;
  const canOrder = reductions.every((reduction) => !reduction.ordersZeros);
  const narrowed = reductions.filter(
    (it) => canOrder && it.operation === 'add' && accumulatorType(it) === i64 && room(it) >= leastBlock,
  );
  const blockSize = Math.min(context.eager ? 2 : 2 ** 20, ...narrowed.map(room));
  const blocks = applyTo('floorDiv', applyTo('add', steps, blockSize - 1), blockSize);
  const block = counter('block', integer(0), blocks);
  const start = narrowed.length > 0 ? applyTo('mul', block, blockSize) : integer(0);
  const end = narrowed.length > 0 ? apply('smin', applyTo('add', start, blockSize), steps) : steps;
  const step = counter(loop.variable.name, integer(0), steps);

  let body = original;
  const partials = reductions.map((reduction) => {
    const own = privatize(
      reduction,
      narrowed.includes(reduction) ? i32 : accumulatorType(reduction),
      body,
      context.fastMath,
    );
    body = own.body;
    return own.partial;
  });
  const lockstep = new Lockstep(body, loop.variable, plan.firstOf(step), lanes, partials);
  const inner: Statement[] = [];
  const currents = reductions.map((reduction, at) => {
    const current = readInto(inner, reduction.local, location);
    inner.push(
      ...declare(
        lockstep.localOf(partials[at]),
        broadcast(startOf(reduction, partials[at].type, current), lanes),
        location,
      ),
    );
    return current;
  });
  inner.push({ kind: 'for', variable: step, start, end, body: lockstep.run(body), location });
  const undone = merge(
    reductions,
    currents,
    partials.map((partial) => lockstep.localOf(partial)),
    inner,
    location,
  );
  into.push(
    ...(narrowed.length > 0
      ? [{ kind: 'for', variable: block, start: integer(0), end: blocks, body: inner, location } as const]
      : inner),
  );
  return undone;
}

function merge(
  reductions: readonly Reduction[],
  currents: readonly Expr[],
  partials: readonly Local[],
  into: Statement[],
  location: Location,
): Expr {
  let undone: Expr = never;
  const assignments = reductions.map((reduction, at): Statement => {
    const partial = readInto(into, partials[at], location);
    const lanes = Array.from({ length: partial.type.lanes }, (_, lane) => extract(partial, lane));
    const value = combine(reduction, currents[at], lanes);
    for (const lane of reduction.ordersZeros ? lanes : []) {
      const differs = apply('ne', convert('bitcast', i64, lane), convert('bitcast', i64, value));
      undone = apply('or', undone, apply('and', apply('feq', lane, value), differs));
    }
    return { kind: 'assign', local: reduction.local, value, location };
  });
  into.push(when(apply('not', undone), assignments, location));
  return undone;
}
