/**
 * Finds the assertions that may as well end the run where they fail. That spares the code after one all that `undefined`
 * and an unbounded index would bring.
 */

import type { PassContext } from './context.ts';
import { variableFinder } from './expressions.ts';
import { factsOf } from './facts.ts';
import type { Body, Expr, For, Statement } from './ir.ts';
import { independenceOf } from './passes/parallelize.ts';
import { mayNotEnd, reductionsOrObstacle } from './passes/plan-vectors.ts';
import { bodiesOf, boundIn, isLoop } from './traversal.ts';

/** A longer loop is not looked into, and taken to be serial. */
const statementLimit = 1500;

export function hopefulSites(root: Body, sites: ReadonlySet<number>, context: PassContext): Set<number> {
  const known = factsOf(root);
  /** A cold exit would keep it off lanes and threads. */
  const minds = (loop: Statement) =>
    loop.kind === 'for' &&
    mayNotEnd(loop.body) &&
    boundIn(loop.body).size <= statementLimit &&
    'reductions' in reductionsOrObstacle(loop, context) &&
    'condition' in independenceOf(loop, known, context);

  const counters = new Map<Expr, For>([...known.keys()].flatMap((s) => (s.kind === 'for' ? [[s.variable, s]] : [])));
  // Without data in it, a test has failed for the call at hand. It is meant to fail at the ends, as a stencil's is.
  const hasData: (e: Expr) => boolean = variableFinder((it) => {
    const loop = counters.get(it);
    return loop ? hasData(loop.start) || hasData(loop.end) : !context.samples.has(it);
  });

  // A site that is lowered for several arrays has an assertion for each.
  const hopeful = new Set(
    [...known.keys()].flatMap((s) => (s.kind === 'assert' && sites.has(s.site) && hasData(s.condition) ? s.site : [])),
  );
  const visit = (body: Body, isInLoop: boolean, isMinded: boolean): void => {
    for (const s of body) {
      for (const inner of bodiesOf(s)) visit(inner, isInLoop || isLoop(s), isMinded || minds(s));
      if (s.kind === 'assert' && (!isInLoop || isMinded)) hopeful.delete(s.site);
    }
  };
  visit(root, false, false);
  return hopeful;
}
