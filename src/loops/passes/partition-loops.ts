/** Gives an innermost loop that stays scalar a steady state too, free of its border tests and range checks. */

import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { apply } from '../expressions.ts';
import type { Body, For } from '../ir.ts';
import { aroundSteadyState, steadyState } from '../partition.ts';
import { alwaysExits, duplicate, hasLoop, leavesEarly, mapBodies } from '../traversal.ts';

const leastTrips = 16;

export function partitionLoops(root: Body, context: PassContext): Body {
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      if (s.kind !== 'for') return mapBodies(s, (inner) => visit(inner, outer));
      if (s.plan) return s;
      if (s.thread || hasLoop(s.body)) return mapBodies(s, (inner) => visit(inner, [...outer, s]));
      const isLong = !leavesEarly(s.body) && tripsOf(s, outer, context) >= leastTrips;
      const steady = context.eager || isLong ? steadyState(s, outer, context) : s;
      if (steady.body === s.body || alwaysExits(steady.body)) return s;
      const end = apply('smax', steady.start, steady.end);
      return aroundSteadyState(s, steady.start, duplicate([{ ...s, ...steady }]), end);
    });
  return visit(root, []);
}
