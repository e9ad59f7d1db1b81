/** Puts conditions around statements, and takes them out of the loops that need not test them. */

import type { Location } from '../../core/diagnostics.ts';
import { allOf, always, isFalse, isTrue, variableFinder } from '../../loops/expressions.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import type { Sum } from '../../loops/polynomials.ts';
import { when } from '../../loops/traversal.ts';
import { conjunctsOf, constraintsOf } from './sites.ts';

export const guarded = (condition: Expr, body: Body, location: Location): Body =>
  isTrue(condition) ? body : isFalse(condition) ? [] : [when(condition, body, location)];

/**
 * Of a guard around the whole body of a loop, drops what the loop's bounds ensure, which is that each of `met` is at least
 * 0. What does not depend on the counter goes `outside`. A sum under a guard could not be kept in a register.
 */
export function withoutGuard(body: Body, counter: Expr, met: readonly Sum[]): { outside: Expr; body: Body } {
  const [only] = body;
  if (body.length !== 1 || only.kind !== 'if' || only.otherwise.length > 0) return { outside: always, body };
  const isMet = (it: Expr) => constraintsOf(it)?.every((sum) => met.some(({ key }) => key === sum.key));
  const left = conjunctsOf(only.condition).filter((it) => !isMet(it));
  const moves = variableFinder((it) => it === counter);
  return {
    outside: allOf(left.filter((it) => !moves(it))),
    body: guarded(allOf(left.filter(moves)), only.then, only.location),
  };
}
