/**
 * Simplifies statements: forwards the values of locals and of memory to where they are read, folds constant conditions,
 * and turns an `if` that only chooses between values into selects.
 */

import { operations } from '../../core/operations.ts';
import { union } from '../../core/ranges.ts';
import { index as indexType, type Buffer } from '../../core/types.ts';
import {
  always,
  apply,
  expressionMapper,
  isFalse,
  isTrue,
  never,
  nodesOf,
  operationOf,
  substituter,
} from '../expressions.ts';
import type { Body, Expr, If, Local, Statement, Variable } from '../ir.ts';
import { difference, normalized, withoutDivision } from '../polynomials.ts';
import {
  alwaysExits,
  assignedIn,
  bodiesOf,
  isLoop,
  mapBodies,
  mapExpressions,
  readInto,
  statementsIn,
} from '../traversal.ts';
import { removeDeadCode } from './remove-dead-code.ts';
import { tidyExits } from './tidy-exits.ts';

/** The most operations to compute for an arm that may not be taken. */
const speculationLimit = 12;

const isOrder = (operation: string | undefined) => operation === 'slt' || operation === 'sle';

/** What is known of locals and elements at a point. */
class Contents {
  readonly locals: Map<Local, Expr>;
  readonly elements: Map<Buffer, Map<Expr, Expr>>;
  /** Simplifies an expression by the conditions of the enclosing branches. */
  assume: (e: Expr) => Expr;

  constructor(from?: Contents) {
    this.locals = new Map(from?.locals);
    this.assume = from?.assume ?? ((e) => e);
    this.elements = new Map(Array.from(from?.elements ?? [], ([buffer, known]) => [buffer, new Map(known)]));
  }

  learn(condition: Expr, holds: boolean): void {
    const known = new Map([[condition, holds]]);
    for (const [part, value] of known) {
      const operation = operationOf(part);
      if (operation === 'not') known.set(part.operands[0], !value);
      else if (isOrder(operation)) known.set(apply('not', part), !value);
      if (operation === (value ? 'and' : 'or')) for (const operand of part.operands) known.set(operand, value);
    }
    // Operands are older than their users, so nothing older than these can hold one of them.
    const oldest = Math.min(...Array.from(known.keys(), ({ id }) => id));
    const outer = this.assume;
    const own = expressionMapper((e, descend) => {
      const value = known.get(e);
      return value === undefined ? (e.id < oldest ? e : descend()) : value ? always : never;
    });
    this.assume = (e) => own(outer(e));
  }

  of(buffer: Buffer): Map<Expr, Expr> {
    if (!this.elements.has(buffer)) this.elements.set(buffer, new Map());
    return this.elements.get(buffer) as Map<Expr, Expr>;
  }

  forget(body: Body): void {
    for (const local of assignedIn(body)) this.locals.delete(local);
    for (const s of statementsIn(body)) {
      if (s.kind === 'store' || s.kind === 'atomic') this.elements.delete(s.buffer);
      else if (s.kind === 'barrier') this.elements.clear();
    }
  }
}

export function simplify(body: Body): Body {
  return removeDeadCode(tidyExits(forward(tidyExits(body))));
}

function forward(root: Body): Body {
  const values = new Map<Variable, Expr>();
  const substitute = substituter(values);
  const divided = expressionMapper((e, descend) => (e.type === indexType ? withoutDivision(descend()) : e));

  function run(body: Body, known: Contents): Statement[] {
    const result: Statement[] = [];
    for (const s of body)
      visit(
        mapExpressions(s, (e) => known.assume(substitute(e))),
        known,
        result,
      );
    return result;
  }

  function visit(s: Statement, known: Contents, result: Statement[]): unknown {
    switch (s.kind) {
      case 'let':
        return values.set(s.variable, s.value);
      case 'assign':
        if (known.locals.get(s.local) === s.value) return undefined;
        known.locals.set(s.local, s.value);
        return result.push(s);
      case 'read': {
        const value = known.locals.get(s.local);
        if (value) return values.set(s.variable, value);
        known.locals.set(s.local, s.variable);
        return result.push(s);
      }
      case 'load': {
        const index = normalized(divided(s.index));
        const value = known.of(s.buffer).get(index);
        if (value) return values.set(s.variable, value);
        if (isTrue(s.mask) && index.type.lanes === 1) known.of(s.buffer).set(index, s.variable);
        return result.push({ ...s, index });
      }
      case 'store': {
        if (isFalse(s.mask)) return undefined;
        const index = normalized(divided(s.index));
        const elements = known.of(s.buffer);
        for (const other of elements.keys())
          if (index.type !== indexType || !difference(index, other).value) elements.delete(other);
        if (isTrue(s.mask) && index.type === indexType) elements.set(index, s.value);
        return result.push({ ...s, index });
      }
      case 'atomic':
      case 'barrier':
        known.forget([s]);
        return result.push(s);
      case 'assert':
        return isTrue(s.condition) || result.push(s);
      case 'if':
        return visitIf(s, known, result);
      case 'for':
        if (isFalse(apply('slt', s.start, s.end))) return undefined;
        if (difference(s.end, s.start).value === 1n && !s.thread && !s.plan && !s.schedule?.chunking) {
          values.set(s.variable, s.start);
          return result.push(...run(s.body, known));
        }
        return visitNested({ ...s, end: normalized(s.end) }, known, result);
      default:
        return visitNested(s, known, result);
    }
  }

  function visitNested(s: Statement, known: Contents, result: Statement[]): void {
    const inside = bodiesOf(s).flat();
    if (isLoop(s)) {
      known.forget(inside);
      // What the loop only reads is read before it, so that later passes see it as invariant.
      const assigned = assignedIn(inside);
      for (const read of statementsIn(inside)) {
        if (read.kind === 'declare') assigned.add(read.local);
        if (read.kind !== 'read' || assigned.has(read.local) || known.locals.has(read.local)) continue;
        known.locals.set(read.local, readInto(result, read.local, s.location));
      }
    }
    result.push(mapBodies(s, (inner) => run(inner, new Contents(known))));
    known.forget(inside);
  }

  function visitIf(s: If, known: Contents, result: Statement[]): void {
    const { condition, location } = s;
    if (condition.kind === 'constant') return void result.push(...run(isTrue(condition) ? s.then : s.otherwise, known));
    const arms = [s.then, s.otherwise].map((arm, side) => {
      const inner = new Contents(known);
      inner.learn(condition, side === 0);
      return run(arm, inner);
    });
    const stores = commonStores(arms, result);
    const chosen = arms.map(assignmentsOf);
    const [yes, no] = chosen;
    if (yes && no) {
      const before = (local: Local) => known.locals.get(local) ?? readInto(result, local, location);
      const choices = [...new Set([...yes.keys(), ...no.keys()])].map((local) => ({
        local,
        value: apply('select', condition, yes.get(local) ?? before(local), no.get(local) ?? before(local)),
      }));
      for (const choice of choices) visit({ kind: 'assign', ...choice, location }, known, result);
    } else {
      result.push({ ...s, then: arms[0], otherwise: arms[1] });
      known.forget(arms.flat());
      if (arms[1].length === 0 && alwaysExits(arms[0])) known.learn(condition, false);
    }
    result.push(...run(stores, known));
  }

  /** The last value of each local, if the arm does nothing but assign cheap values. */
  function assignmentsOf(arm: Body): Map<Local, Expr> | undefined {
    const own = new Set(arm.flatMap((s) => (s.kind === 'declare' ? s.local : [])));
    if (!arm.every((s) => s.kind === 'assign' || s.kind === 'declare')) return undefined;
    const last = new Map(
      arm.flatMap((s) => (s.kind === 'assign' && !own.has(s.local) ? [[s.local, s.value] as const] : [])),
    );
    // A branch that all lanes take alike is cheaper than a mask.
    if ([...last.keys()].some(({ type }) => type.lanes > 1)) return undefined;
    const work = [...nodesOf(last.values())].filter((node) => node.kind === 'operation');
    const isSlow = work.some(({ operation }) => operations[operation].host || operation === 'frem');
    return isSlow || work.length > speculationLimit * last.size ? undefined : last;
  }

  return run(root, new Contents());
}

/** Takes the stores with which both arms end out of them, leaving assignments, and returns the stores to follow the `if`. */
function commonStores([yes, no]: Statement[][], before: Statement[]): Statement[] {
  const after: Statement[] = [];
  const lastStore = (arm: Body) => arm.findLastIndex((s) => s.kind !== 'assign');
  for (;;) {
    const [a, b] = [yes[lastStore(yes)], no[lastStore(no)]];
    if (a?.kind !== 'store' || b?.kind !== 'store' || a.buffer !== b.buffer || a.index !== b.index || a.mask !== b.mask)
      return after;
    const { location } = a;
    const local: Local = { name: 'stored', type: a.value.type, range: union(a.value.range, b.value.range) };
    before.push({ kind: 'declare', local, location });
    yes[lastStore(yes)] = { kind: 'assign', local, value: a.value, location };
    no[lastStore(no)] = { kind: 'assign', local, value: b.value, location };
    const reads: Statement[] = [];
    const value = readInto(reads, local, location);
    after.unshift(...reads, { ...a, value });
  }
}
