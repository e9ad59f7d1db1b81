/** Computes before each loop the largest expressions that do not change in it. No operation traps, so any may move. */

import { expressionMapper, variable, variableFinder } from '../expressions.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { bodiesOf, boundIn, isLoop, mapBodies, mapExpressions } from '../traversal.ts';

/** Its body becomes a function of its own, which can be passed only scalars, so nothing is hoisted out of it. */
const isParallel = (s: Statement) => s.kind === 'for' && s.thread !== undefined;

export function hoistInvariants(body: Body): Body {
  return body.flatMap((s) => {
    if (!isLoop(s) || isParallel(s)) return mapBodies(s, hoistInvariants);
    const inside = boundIn([s]);
    const changes = variableFinder((it) => inside.has(it));
    const lets: Statement[] = [];
    const pinned = s.kind === 'while' || s.body.some((inner) => bodiesOf(inner).length > 0);
    const hoist = expressionMapper((e, descend): Expr => {
      // A ramp tells the back end how an access is laid out, and a constant offset goes into the instruction.
      const keepsShape =
        e.kind === 'ramp' ||
        e.kind === 'broadcast' ||
        (e.type.lanes === 1 && e.kind === 'operation' && e.operation === 'add' && e.operands[1].kind === 'constant');
      // A float constant takes several instructions to make. Integers stay as they are, to be seen as shift counts and masks.
      const isFloat = pinned && e.type.kind === 'float' && (e.kind === 'constant' || e.kind === 'broadcast');
      if (changes(e) || (!isFloat && (keepsShape || e.operands.length === 0))) return descend();
      const name = variable('invariant', e.type, e.range);
      lets.push({ kind: 'let', variable: name, value: e, pinned, location: s.location });
      return name;
    });
    const hoistFrom = (inner: Body): Body =>
      inner.map((it) => (isParallel(it) ? it : mapBodies(mapExpressions(it, hoist), hoistFrom)));
    const loop = mapBodies(s, (inner) => hoistInvariants(hoistFrom(inner)));
    return [...lets, loop];
  });
}
