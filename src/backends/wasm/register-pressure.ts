/**
 * V8 keeps loads in order and computes a value only where it is first needed for an effect. A wide stencil therefore
 * loads all its operands before it adds any, and spills them. This orders the loads so that few values are live at once,
 * and forces the partial results between them.
 */

import type { Location } from '../../core/diagnostics.ts';
import { i32 } from '../../core/types.ts';
import { isTrue, nodesOf, operationOf, variable as fresh, variableFinder } from '../../loops/expressions.ts';
import type { Body, Expr, Load, Statement } from '../../loops/ir.ts';
import { expressionsOf, mapBodies } from '../../loops/traversal.ts';

/** Loads that fill more registers than the first are reordered, and results are forced after each so many as the second. */
const [registerLimit, batch] = [13, 8];
/** Choosing an order takes time with the square of the loads. */
const loadLimit = 128;
const integerBatch = 4;

const registersOf = ({ type }: Expr) => Math.ceil((type.bits * type.lanes) / 128);
const isArithmetic = (e: Expr) => ['fadd', 'fsub', 'fmul', 'fdiv', 'lesser', 'greater'].includes(operationOf(e) ?? '');
const isFloatLoad = (s: Statement | undefined): s is Load =>
  s?.kind === 'load' && s.variable.type.kind === 'float' && s.variable.type.lanes > 1 && s.index.kind === 'ramp';
const isIntegerLoad = (s: Statement | undefined): s is Load =>
  s?.kind === 'load' && s.variable.type.kind === 'int' && s.variable.type.lanes === 1 && isTrue(s.mask);

const forced = (value: Expr, location: Location): Statement => ({
  kind: 'let',
  variable: fresh('partial', value.type),
  value,
  forced: true,
  location,
});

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
    result.push(...pending.map((value) => forced(value, best.load.location)));
    [loaded, pending] = [0, []];
  }
  return result;
}

/** The same for integers, as in a sum of many table entries. Those that wait for a local come last. */
function inBatches(loads: readonly Load[], roots: readonly Expr[], reads: ReadonlySet<Expr>): Body {
  const late = new Set(reads);
  const isLate = variableFinder((it) => late.has(it));
  for (const { variable, index } of loads) if (isLate(index)) late.add(variable);
  const nodes = [...nodesOf(roots)];
  const isValue = new Set(nodes);
  // What only gives an address stands right before the load that needs it.
  const placed = new Set<Load>();
  const place = (load: Load): void => {
    const needed = placed.has(load) ? undefined : nodesOf([load.index]);
    for (const other of loads) if (needed?.has(other.variable)) place(other);
    placed.add(load);
  };
  const rankOf = ({ variable }: Load) => (isValue.has(variable) ? Number(late.has(variable)) : 2);
  loads.toSorted((a, b) => rankOf(a) - rankOf(b)).forEach(place);
  const ordered = [...placed];
  const values = ordered.map(({ variable }) => variable).filter((it) => isValue.has(it));
  return ordered.flatMap((load, at): Body => {
    const count = values.indexOf(load.variable) + 1;
    if (count === 0 || count % integerBatch !== 0 || values.length - count < 3) return [load];
    const missing = new Set(ordered.slice(at + 1).map(({ variable }) => variable));
    const [isMissing, isNew] = [variableFinder((it) => missing.has(it)), variableFinder((it) => it === load.variable)];
    const parts = nodes.filter(isMissing).flatMap(({ operands }) => operands.filter((it) => !isMissing(it)));
    const totals = [...new Set(parts)].filter((it) => it.operands.length > 1 && it.type === i32 && isNew(it));
    return [load, ...totals.map((value) => forced(value, load.location))];
  });
}

export function relieveRegisters(body: Body): Body {
  const result: Statement[] = [];
  const reads = new Set(body.flatMap((s) => (s.kind === 'read' ? s.variable : [])));
  for (let at = 0; at < body.length;) {
    const loads: Load[] = [];
    const isOfKind = isFloatLoad(body[at]) ? isFloatLoad : isIntegerLoad;
    for (let s = body[at]; isOfKind(s); s = body[++at]) loads.push(s);
    let end = at;
    while (body[end]?.kind === 'store' || body[end]?.kind === 'assign') end++;
    const roots = body.slice(at, end).flatMap(expressionsOf);
    const isTight =
      loads.reduce((sum, it) => sum + registersOf(it.variable), 0) > registerLimit && loads.length <= loadLimit;
    if (!isTight) result.push(...loads);
    else result.push(...(isOfKind === isFloatLoad ? interleaved(loads, roots) : inBatches(loads, roots, reads)));
    if (loads.length === 0) result.push(mapBodies(body[at++], relieveRegisters));
  }
  return result;
}
