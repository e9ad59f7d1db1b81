/** Turns each assertion into a condition on the parameters, to be checked once at the entry, or reports that it cannot. */

import { sufficient } from '../bounds.ts';
import { sampler, type PassContext } from '../context.ts';
import { apply, isTrue } from '../expressions.ts';
import { Facts, walkWithFacts } from '../facts.ts';
import type { Body, Expr } from '../ir.ts';
import { mapStatements } from '../traversal.ts';

export interface Discharged {
  readonly body: Body;
  readonly assumptions: readonly Expr[];
  /** The sites whose condition does not even hold for the sample call. The body is of no use unless there are none. */
  readonly failed: ReadonlySet<number>;
}

export function dischargeAssertions(body: Body, context: PassContext): Discharged {
  const assumptions = new Set<Expr>();
  const failed = new Set<number>();
  const sample = sampler(context);
  const seen = new Map<Facts, Map<Expr, Expr>>();
  walkWithFacts(body, new Facts(), (s, facts) => {
    if (s.kind !== 'assert') return;
    const here = seen.get(facts) ?? new Map<Expr, Expr>();
    const assumption =
      here.get(s.condition) ?? apply('or', apply('not', facts.reachable), sufficient(s.condition, facts, 0));
    seen.set(facts, here.set(s.condition, assumption));
    if (!sample(assumption)) failed.add(s.site);
    else if (!isTrue(assumption)) assumptions.add(assumption);
  });
  return { body: mapStatements(body, (s) => (s.kind === 'assert' ? [] : s)), assumptions: [...assumptions], failed };
}
