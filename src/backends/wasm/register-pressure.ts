/**
 * V8 keeps loads in order and computes a value only where it is first needed for an effect. A wide stencil therefore
 * loads all its operands before it adds any, and spills them. This orders the loads so that few values are live at once,
 * and forces the partial results between them.
 */

import { nodesOf, operationOf, variable as fresh } from '../../loops/expressions.ts';
import type { Body, Expr, Load, Statement } from '../../loops/ir.ts';
import { expressionsOf, mapBodies } from '../../loops/traversal.ts';

/** Loads that fill more registers than the first are reordered, and results are forced after each so many as the second. */
const [registerLimit, batch] = [13, 8];
/** Choosing an order takes time with the square of the loads. */
const loadLimit = 128;

const registersOf = ({ type }: Expr) => Math.ceil((type.bits * type.lanes) / 128);
const isArithmetic = (e: Expr) => ['fadd', 'fsub', 'fmul', 'fdiv', 'lesser', 'greater'].includes(operationOf(e) ?? '');
const isFloatLoad = (s: Statement | undefined): s is Load =>
  s?.kind === 'load' && s.variable.type.kind === 'float' && s.variable.type.lanes > 1 && s.index.kind === 'ramp';

/** `roots` are what the statements after the loads use. */
function interleaved(loads: readonly Load[], roots: readonly Expr[]): Body {
  const nodes = [...nodesOf(roots)].toSorted((a, b) => a.id - b.id);
  const users = new Map<Expr, Expr[]>(loads.map(({ variable }) => [variable, []]));
  for (const node of nodes) {
    const operands = node.operands.filter((it) => users.has(it));
    for (const operand of operands) users.get(operand)?.push(node);
    if (operands.length > 0) users.set(node, []);
  }

  const done = new Set<Expr>();
  /** The load's value, and all arithmetic that it completes. */
  const completedBy = ({ variable }: Load) => {
    const added = new Set<Expr>([variable]);
    const isReady = (e: Expr) => e.operands.every((it) => !users.has(it) || done.has(it) || added.has(it));
    for (const value of added)
      for (const user of users.get(value) ?? []) if (isArithmetic(user) && isReady(user)) added.add(user);
    return added;
  };
  const isLive = (e: Expr, added?: ReadonlySet<Expr>) =>
    roots.includes(e) || users.get(e)?.some((it) => !done.has(it) && !added?.has(it));

  const result: Statement[] = [];
  // Among equals, a load comes first if the longest chain of operations hangs on it.
  const heights = new Map<Expr, number>();
  for (const node of nodes.toReversed())
    heights.set(node, 1 + Math.max(0, ...(users.get(node) ?? []).map((it) => heights.get(it) ?? 0)));
  const left = loads.toSorted((a, b) => (heights.get(b.variable) ?? 0) - (heights.get(a.variable) ?? 0));
  let [live, pending]: Expr[][] = [[], []];
  for (let loaded = 0; left.length > 0;) {
    const options = left.map((load) => {
      const added = completedBy(load);
      return { load, added, live: [...live, ...added].filter((e) => isLive(e, added)) };
    });
    const best = options.reduce((a, b) => (b.live.length < a.live.length ? b : a));
    result.push(...left.splice(left.indexOf(best.load), 1));
    for (const value of best.added) done.add(value);
    live = best.live;
    pending = [...pending, ...best.added].filter((e) => e.kind === 'operation' && live.includes(e));
    loaded += registersOf(best.load.variable);
    if (loaded < batch || left.length < 3) continue;
    for (const value of pending)
      result.push({
        kind: 'let',
        variable: fresh('partial', value.type),
        value,
        forced: true,
        location: best.load.location,
      });
    [loaded, pending] = [0, []];
  }
  return result;
}

export function relieveRegisters(body: Body): Body {
  const result: Statement[] = [];
  for (let at = 0; at < body.length;) {
    const loads: Load[] = [];
    for (let s = body[at]; isFloatLoad(s); s = body[++at]) loads.push(s);
    let end = at;
    while (body[end]?.kind === 'store' || body[end]?.kind === 'assign') end++;
    const isTight =
      loads.reduce((sum, it) => sum + registersOf(it.variable), 0) > registerLimit && loads.length <= loadLimit;
    result.push(...(isTight ? interleaved(loads, body.slice(at, end).flatMap(expressionsOf)) : loads));
    if (loads.length === 0) result.push(mapBodies(body[at++], relieveRegisters));
  }
  return result;
}
