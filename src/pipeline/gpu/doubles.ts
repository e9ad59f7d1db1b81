/** The language takes some operations on f32 by way of f64, which GPUs lack. They have those operations on f32 itself. */

import { operations } from '../../core/operations.ts';
import { f32 } from '../../core/types.ts';
import { apply, expressionMapper, operationOf, toWidth } from '../../loops/expressions.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import { mapExpressions, mapStatements } from '../../loops/traversal.ts';

/** As a u64 is put together from its halves. */
const isFromHalves = (e: Expr): boolean =>
  operationOf(e) === 'fromInteger' ||
  (operationOf(e) === 'fadd' && e.operands.every(isFromHalves)) ||
  (operationOf(e) === 'fmul' && e.operands[1].range.min === 2 ** 32 && isFromHalves(e.operands[0]));

function single(e: Expr): Expr {
  if (e.kind !== 'operation' || e.operation === 'fromInteger') return toWidth(e, 32);
  if (isFromHalves(e)) return apply(e.operation, ...e.operands.map(single));
  return operations[e.operation].host ? apply(e.operation, ...e.operands.map((it) => toWidth(it, 32))) : toWidth(e, 32);
}

/** Whatever else is computed in f64 stays, and is refused. */
export function withoutDetours(body: Body): Body {
  const map = expressionMapper((_, descend) => {
    const e = descend();
    return e.type === f32 && operationOf(e) === 'fconvert' ? single(e.operands[0]) : e;
  });
  return mapStatements(body, (s) => mapExpressions(s, map));
}
