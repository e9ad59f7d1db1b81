/** Chooses, in each nest, the loop to vectorize and its number of lanes, and says why the others are not. */

import { remark, type Remark } from '../../core/diagnostics.ts';
import type { PassContext } from '../context.ts';
import { iterationCost, tripsOf, type Lockstep } from '../costs.ts';
import { accessesIn, analyzeDependences, describeDependence } from '../dependence.ts';
import { analyzeDivergence, type Divergence } from '../divergence.ts';
import { factsOf } from '../facts.ts';
import type { Body, For, Statement, VectorPlan } from '../ir.ts';
import { laneCountsOf } from '../machine.ts';
import { steadyState } from '../partition.ts';
import { describeCarried, findReductions, type Reduction } from '../reductions.ts';
import { bodiesOf, exitsOf, isLoop, leavesEarly, mapBodies, statementsIn } from '../traversal.ts';

/** A reason and what to do about it. */
export type Obstacle = readonly [message: string, help: string];

/** Vector code has to promise this much. */
const leastGain = 1.15;
/** Loops with more statements are left scalar, to bound the time to compile. */
const statementLimit = 1500;

export const uncounted: Obstacle = [
  'how often it runs is not known when it starts',
  'compare a counter that moves by a fixed step with a bound that the loop does not change',
];

const servesInside: Obstacle = ['the lanes serve better inside it', ''];

/** An iteration after one that takes a cold exit would never have begun, so it may only run early if it is sure to end. */
export const mayNotEnd = (body: Body): boolean => statementsIn(body).some((s) => s.kind === 'while');

/** The reductions of a loop, unless something besides its arrays makes its iterations depend on each other. */
export function reductionsOrObstacle(loop: For, context: PassContext): { reductions: Reduction[] } | Obstacle {
  if (leavesEarly(loop.body) || (exitsOf(loop.body).size > 0 && mayNotEnd(loop.body)))
    return ['it can be left early', 'move the test for `break` or `return` into a loop of its own'];
  if (statementsIn(loop.body).some((s) => s.kind === 'random'))
    return ['it calls `Math.random`', 'fill an array with random numbers first'];
  const reductions = findReductions(loop.body, context.fastMath);
  return Array.isArray(reductions) ? { reductions } : describeCarried(reductions, loop.body);
}

export const dependenceHelp = 'write to another array than is read, at an index that differs in every iteration';

/** Whether running some iterations twice leaves the same in memory. */
export function isRepeatable(body: Body): boolean {
  const accesses = accessesIn(body);
  const written = new Set(accesses.flatMap((access) => (access.kind === 'store' ? access.buffer : [])));
  return accesses.every((access) => access.kind === 'store' || !written.has(access.buffer));
}

/** Lanes cannot run an inner loop in lockstep from different starts. */
export const startsApart = (body: Body, divergence: Divergence): boolean =>
  statementsIn(body).some((s) => s.kind === 'for' && divergence.isVarying(s.start));

interface Choice {
  readonly cost: number;
  readonly plans: readonly (readonly [Statement, VectorPlan])[];
  readonly remarks: readonly Remark[];
}

function remarksOn({ body, location }: For, { lanes }: VectorPlan): Remark[] {
  const along = `this loop runs for ${lanes} iterations of the loop on line ${location.line} at once`;
  return [
    ...statementsIn(body).flatMap((s) => (isLoop(s) ? remark('vectorized', s.location, along) : [])),
    remark('vectorized', location, `this loop runs on ${lanes} lanes`),
  ];
}

export function planVectors(root: Body, context: PassContext): Body {
  const known = factsOf(root);

  const directLoops = (body: Body): (Statement & { body: Body })[] =>
    body.flatMap((s) => (isLoop(s) ? s : bodiesOf(s).flatMap(directLoops)));

  function wholeCost(loop: Statement & { body: Body }, outer: readonly For[], lockstep?: Lockstep): number {
    const within = loop.kind === 'for' ? [...outer, loop] : outer;
    const once = iterationCost(loop, loop.body, (inner) => wholeCost(inner, within, lockstep), context, lockstep);
    // Lanes that are done wait for the slowest.
    const ragged =
      lockstep &&
      (loop.kind === 'for'
        ? lockstep.divergence.isVarying(loop.end)
        : [...exitsOf(loop.body)].some((it) => lockstep.divergence.labels.has(it)));
    return once * tripsOf(loop, outer, context) * (ragged ? 1 + 0.05 * lockstep.lanes : 1);
  }

  function consider(
    loop: For,
    outer: readonly For[],
    trips: number,
    scalar: number,
    best: number,
  ): VectorPlan | Obstacle {
    if (statementsIn(loop.body).length > statementLimit)
      return [`it has more than ${statementLimit} statements`, 'split it'];
    const found = reductionsOrObstacle(loop, context);
    if (!('reductions' in found)) return found;
    const tied = found.reductions.find((reduction) => reduction.ordersZeros);
    if (tied && !isRepeatable(loop.body)) {
      return [`the order of 0 and -0 decides \`${tied.local.name}\``, 'use `Math.min` or `Math.max` in place of `if`'];
    }
    const { body } = steadyState(loop, outer, context);
    const divergence = analyzeDivergence(
      body,
      loop.variable,
      found.reductions.map(({ local }) => local),
    );
    if (startsApart(body, divergence)) return ['an inner loop starts elsewhere in each iteration', ''];
    const options = laneCountsOf(context.machine).map((lanes) => {
      const lockstep = { position: loop.variable, lanes, divergence };
      const once = iterationCost(
        loop,
        body,
        (inner) => wholeCost(inner, [...outer, loop], lockstep),
        context,
        lockstep,
      );
      const fixed = 10 + found.reductions.length * lanes * 2;
      // Later calls may be a little shorter or longer, so the tail is taken to be of average length.
      const tail = Math.min(
        trips,
        trips < lanes ? trips : loop.end.kind === 'constant' ? trips % lanes : (lanes - 1) / 2,
      );
      return { lanes, cost: ((trips - tail) / lanes) * once + tail * scalar + fixed };
    });
    const ranked = context.eager
      ? [options[(statementsIn(body).length + outer.length) % options.length]]
      : options.filter(({ cost }) => cost * leastGain < best).toSorted((a, b) => a.cost - b.cost);
    let obstacle: Obstacle = [trips < 8 ? 'it is too short' : 'lanes would not make it faster', ''];
    for (const { lanes, cost } of ranked) {
      const verdict = analyzeDependences(loop, known, context, { lanes });
      if (verdict.independent)
        return {
          lanes,
          condition: verdict.condition,
          gain: Math.max(1, (trips * scalar) / cost),
          start: loop.start,
          end: loop.end,
        };
      obstacle = [describeDependence(verdict, context), dependenceHelp];
    }
    if (ranked.length > 0) return obstacle;
    const verdict = analyzeDependences(loop, known, context, { lanes: 4 });
    return verdict.independent ? obstacle : [describeDependence(verdict, context), dependenceHelp];
  }

  function choose(loop: Statement & { body: Body }, outer: readonly For[]): Choice {
    if (loop.kind === 'for' && loop.plan)
      return {
        cost: wholeCost(loop, outer) / loop.plan.gain,
        plans: [[loop, loop.plan]],
        remarks: remarksOn(loop, loop.plan),
      };
    const within = loop.kind === 'for' ? [...outer, loop] : outer;
    const inner = new Map(directLoops(loop.body).map((it) => [it, choose(it, within)]));
    const trips = tripsOf(loop, outer, context);
    const cost = trips * iterationCost(loop, loop.body, (it) => inner.get(it)?.cost ?? 0, context);
    const plans = [...inner.values()].flatMap((choice) => choice.plans);
    const stays = ([message, help]: Obstacle): Choice => {
      const instead = plans.length > 0 ? `the loop on line ${plans[0][0].location.line} is vectorized instead` : help;
      const own = remark('scalar', loop.location, `this loop runs on one lane: ${message}`, instead);
      const isSettled = loop.kind === 'for' && loop.schedule?.lanes === false;
      return {
        cost,
        plans,
        remarks: [...(isSettled ? [] : [own]), ...[...inner.values()].flatMap((choice) => choice.remarks)],
      };
    };
    if (loop.kind !== 'for') return stays(uncounted);
    const isScheduled = (s: Statement) => s.kind === 'allocate' || (s.kind === 'for' && s.schedule !== undefined);
    if (loop.schedule ? !loop.schedule.lanes : statementsIn(loop.body).some(isScheduled)) return stays(servesInside);
    const scalar = wholeCost(loop, outer) / Math.max(1, trips);
    if (context.eager ? plans.length > 0 && outer.length % 2 === loop.location.line % 2 : cost * 2.5 < scalar * trips) {
      return stays(servesInside);
    }
    const plan = consider(loop, outer, trips, scalar, cost);
    if (!('lanes' in plan)) return stays(plan);
    return { cost: (trips * scalar) / plan.gain, plans: [[loop, plan]], remarks: remarksOn(loop, plan) };
  }

  const choices = directLoops(root).map((loop) => choose(loop, []));
  const plans = new Map(choices.flatMap((choice) => choice.plans));
  context.remarks.push(...choices.flatMap((choice) => choice.remarks));
  const annotate = (body: Body): Body =>
    body.map((s) => (s.kind === 'for' && plans.has(s) ? { ...s, plan: plans.get(s) } : mapBodies(s, annotate)));
  return annotate(root);
}
