/** What an expression is from further out, once its loops have ended, and loops that are simply run to find that out. */

import { evaluate, operations } from '../core/operations.ts';
import { isDefinedIn, type Loop } from '../ssa/control-flow.ts';
import { isInstruction, type Value } from '../ssa/ir.ts';
import { atIteration } from './recurrences.ts';
import { isAnalyzable, isValue, noSelfWrap, type Scev, type Unknown } from './expression.ts';
import { endsOf } from './phis.ts';
import { isNonZero } from './ranges.ts';
import { rebuild } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

/** The most iterations that are run one by one. */
export const simulationLimit = 100;
const depthLimit = 32;

/** `scope` is the innermost loop that is still running. */
export function atScope(se: ScalarEvolution, e: Scev, scope: Loop | undefined, depth = 0): Scev {
  if (e.kind === 'constant' || depth > depthLimit * 4) return e;
  const pending = `${e.id} ${scope?.header.id}`;
  if (se.pendingConditions.has(pending)) return e;
  return se.memoized(e, `scope ${scope?.header.id}`, () => {
    se.pendingConditions.add(pending);
    const parts = e.operands.map((operand) => atScope(se, operand, scope, depth + 1));
    let result =
      e.kind === 'unknown'
        ? ofUnknown(se, e, scope, depth + 1)
        : rebuild(se, e, parts, e.kind === 'addRec' ? e.flags & noSelfWrap : e.flags);
    if (e.kind === 'addRec' && result.kind === 'addRec' && !(scope && result.loop.blocks.has(scope.header))) {
      const count = se.countsOf(result.loop).exact;
      if (count) result = atIteration(se, result, count);
      // The count of an inner loop may itself change with the loops between.
      if (count && e.type.kind === 'index') result = atScope(se, result, scope, depth + 1);
    }
    se.pendingConditions.delete(pending);
    return result;
  });
}

function ofUnknown(se: ScalarEvolution, e: Unknown, scope: Loop | undefined, depth: number): Scev {
  const { value } = e;
  if (!isInstruction(value) || e.type.kind === 'index' || !se.flow.isReachable(value.block)) return e;
  const loop = value.kind === 'phi' ? se.flow.loopHeadedBy(value.block) : undefined;
  if (loop && loop.parent === scope) {
    const [count, ends] = [se.countsOf(loop).exact, endsOf(value, loop)];
    if (!count || !ends) return e;
    if (isValue(count, 0n)) return se.of(ends.first);
    if (isNonZero(se, count) && !isDefinedIn(ends.next, loop)) return se.of(ends.next);
    const last =
      count.kind === 'constant' && count.value <= simulationLimit
        ? simulate(loop, value)[Number(count.value)]
        : undefined;
    return last === undefined ? e : se.constant(e.type, last);
  }
  if (value.kind !== 'operation' || !value.operands.every(({ type }) => isAnalyzable(type) && type.kind === 'int'))
    return e;
  // The loops that the value is not in share one answer. Otherwise each would go back through all the loops before it.
  let around = scope;
  while (around && !around.blocks.has(value.block)) around = around.parent;
  const known = value.operands.map((operand) => atScope(se, se.of(operand), around, depth));
  if (!known.every((it) => it.kind === 'constant')) return e;
  const result = evaluate(
    value.operation,
    known.map((it) => it.value),
    known[known.length - 1].type,
    e.type,
  );
  return result === undefined ? e : se.constant(e.type, BigInt(result));
}

/** A value in each of a loop's first iterations, as far as it follows from phis that start as constants. */
export function simulate(loop: Loop, wanted: Value, stopsAt?: bigint): bigint[] {
  type State = Map<Value, number | bigint | undefined>;
  const valueIn = (state: State, value: Value, depth: number): number | bigint | undefined => {
    if (value.kind === 'constant') return value.type.kind === 'pointer' ? undefined : value.value;
    if (state.has(value) || value.kind !== 'operation' || operations[value.operation].host || depth > depthLimit)
      return state.get(value);
    const operands = value.operands.map((operand) => valueIn(state, operand, depth + 1));
    const from = value.operands[value.operands.length - 1].type;
    const isScalar = from.lanes === 1 && operands.every((it) => it !== undefined);
    state.set(value, isScalar ? evaluate(value.operation, operands, from, value.type) : undefined);
    return state.get(value);
  };
  const phis = loop.header.phis.map((phi) => ({ phi, ends: endsOf(phi, loop) }));
  const results: bigint[] = [];
  let state: State = new Map(
    phis.map(({ phi, ends }) => [phi, ends?.first.kind === 'constant' ? valueIn(new Map(), ends.first, 0) : undefined]),
  );
  while (results.length <= simulationLimit && (stopsAt === undefined || results.at(-1) !== stopsAt)) {
    const now = state;
    const result = valueIn(now, wanted, 0);
    if (result === undefined) break;
    results.push(BigInt(result));
    state = new Map(phis.map(({ phi, ends }) => [phi, ends && valueIn(now, ends.next, 0)]));
  }
  return results;
}
