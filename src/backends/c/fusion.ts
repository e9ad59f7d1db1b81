/** Chooses the sums that are fused with a product under fast math. */

import { operationOf } from '../../loops/expressions.ts';
import type { Body, Expr, Local } from '../../loops/ir.ts';
import { nodesIn, statementsIn } from '../../loops/traversal.ts';

/** `(negatesProduct ? -1 : 1) * a * b + (negatesAddend ? -1 : 1) * c` */
export interface Fused {
  readonly operands: readonly [a: Expr, b: Expr, c: Expr];
  readonly negatesProduct: boolean;
  readonly negatesAddend: boolean;
}

/**
 * The floats from which integers are made. Their ranges were worked out with every rounding in place, and an index may
 * rest on that, so they keep theirs. That is also why the C compiler is not left to fuse.
 */
function sourcesOfIntegers(body: Body, nodes: ReadonlySet<Expr>): Set<Expr | Local> {
  const sources = new Map<Expr | Local, (Expr | Local)[]>();
  const add = (to: Expr | Local, from: Expr | Local) => sources.get(to)?.push(from) ?? sources.set(to, [from]);
  for (const s of statementsIn(body)) {
    if (s.kind === 'let') add(s.variable, s.value);
    else if (s.kind === 'read') add(s.variable, s.local);
    else if (s.kind === 'assign') add(s.local, s.value);
  }
  const found = new Set<Expr | Local>([...nodes].filter((e) => operationOf(e)?.startsWith('toInt')));
  for (const it of found)
    for (const source of [...(sources.get(it) ?? []), ...('operands' in it ? it.operands : [])]) found.add(source);
  return found;
}

export function fusionsIn(body: Body): Map<Expr, Fused> {
  const nodes = nodesIn(body);
  const rounded = sourcesOfIntegers(body, nodes);
  const fusions = new Map<Expr, Fused>();
  for (const e of nodes) {
    const subtracts = operationOf(e) === 'fsub';
    if ((!subtracts && operationOf(e) !== 'fadd') || rounded.has(e)) continue;
    const at = e.operands.findLastIndex((operand) => operationOf(operand) === 'fmul');
    if (at < 0) continue;
    const [a, b] = e.operands[at].operands;
    fusions.set(e, {
      operands: [a, b, e.operands[1 - at]],
      negatesProduct: subtracts && at === 1,
      negatesAddend: subtracts && at === 0,
    });
  }
  return fusions;
}
