/** The numbers that a loop hands from each iteration to the next in the plainest way, outside any branch. */

import { isBool } from '../core/types.ts';
import type { Expr, For, Local, Statement, Variable } from './ir.ts';
import { statementsIn } from './traversal.ts';

/** A local that each iteration reads once and then assigns once. */
export interface Carried {
  readonly local: Local;
  readonly read: Variable;
  readonly value: Expr;
}

/** By the variable that each is read into. */
export function carriedBy({ body }: For): Map<Expr, Carried> {
  const uses = new Map<Local, Statement[]>();
  for (const s of statementsIn(body)) if ('local' in s) uses.set(s.local, [...(uses.get(s.local) ?? []), s]);
  const carried = new Map<Expr, Carried>();
  for (const [local, [read, assign, ...others]] of uses) {
    if (read.kind !== 'read' || assign?.kind !== 'assign' || others.length > 0 || isBool(local.type)) continue;
    if (body.includes(read) && body.includes(assign) && local.type.lanes === 1)
      carried.set(read.variable, { local, read: read.variable, value: assign.value });
  }
  return carried;
}
