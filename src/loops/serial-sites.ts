/**
 * Finds the assertions that may as well end the run where they fail. That costs nothing where every loop around one is
 * serial anyway, and spares the code after it all that `undefined` and an unbounded index would bring.
 */

import type { PassContext } from './context.ts';
import { variableFinder } from './expressions.ts';
import { factsOf } from './facts.ts';
import type { Body, Statement } from './ir.ts';
import { independenceOf } from './passes/parallelize.ts';
import { reductionsOrObstacle } from './passes/plan-vectors.ts';
import { bodiesOf, boundIn, isLoop } from './traversal.ts';

/** A longer loop is not looked into, and taken to be serial. */
const statementLimit = 1500;

export function serialSites(root: Body, sites: ReadonlySet<number>, context: PassContext): Set<number> {
  const known = factsOf(root);
  const verdicts = new Map<Statement, boolean>();
  function isSerial(loop: Statement): boolean {
    const verdict =
      verdicts.get(loop) ??
      (loop.kind !== 'for' ||
        boundIn(loop.body).size > statementLimit ||
        !('reductions' in reductionsOrObstacle(loop, context)) ||
        !('condition' in independenceOf(loop, known, context)));
    verdicts.set(loop, verdict);
    return verdict;
  }

  /** A test of the counter alone is often meant to fail at the ends, and a steady state does without it. */
  function followsCounter(loop: Statement, { condition }: Statement & { kind: 'assert' }): boolean {
    const inside = boundIn(bodiesOf(loop)[0]);
    return loop.kind === 'for' && !variableFinder((it) => inside.has(it))(condition);
  }

  const serial = new Set(sites);
  const visit = (body: Body, loops: readonly Statement[]): void => {
    for (const s of body) {
      for (const inner of bodiesOf(s)) visit(inner, isLoop(s) ? [s, ...loops] : loops);
      if (s.kind !== 'assert' || !serial.has(s.site)) continue;
      if (loops.length === 0 || followsCounter(loops[0], s) || !loops.every(isSerial)) serial.delete(s.site);
    }
  };
  visit(root, []);
  return serial;
}
