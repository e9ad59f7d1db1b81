/** Checks the invariants of loop IR: everything is bound once and used in scope, and all types agree. */

import { InternalError } from '../core/diagnostics.ts';
import { isWellTyped } from '../core/operations.ts';
import { bool, withLanes } from '../core/types.ts';
import type { Body, Expr, Procedure, Statement } from './ir.ts';
import { bodiesOf, expressionsOf } from './traversal.ts';

function hasRightTypes(s: Statement): boolean {
  switch (s.kind) {
    case 'let':
      return s.variable.type === s.value.type;
    case 'read':
      return s.variable.type === s.local.type;
    case 'assign':
      return s.value.type === s.local.type;
    case 'load':
    case 'store': {
      const { lanes, kind } = s.index.type;
      const { type } = s.kind === 'load' ? s.variable : s.value;
      return kind !== 'float' && s.mask.type === withLanes(bool, lanes) && type === withLanes(s.buffer.element, lanes);
    }
    case 'atomic':
      return isWellTyped(s.operation, [s.buffer.element, s.value.type], s.buffer.element);
    case 'if':
    case 'assert':
      return s.condition.type === bool;
    case 'for':
      return s.variable.type.lanes === 1 && s.start.type === s.variable.type && s.end.type === s.variable.type;
    default:
      return true;
  }
}

export function verify({ parameters, body }: Procedure, stage: string): void {
  const everBound = new Set<object>(parameters);
  const allocated = new Set<object>();
  const fail = (problem: string) => new InternalError(`after ${stage}: ${problem}`);

  function check(statements: Body, outer: ReadonlySet<object>): void {
    const scope = new Set(outer);
    const bind = (thing: { name: string }, into: Set<object>) => {
      if (everBound.has(thing)) throw fail(`${thing.name} is bound twice`);
      everBound.add(thing);
      into.add(thing);
    };
    const use = (e: Expr) => {
      if (scope.has(e)) return;
      if (e.kind === 'variable') throw fail(`${e.name} is not in scope`);
      const types = e.operands.map((operand) => operand.type);
      if (e.kind === 'operation' && !isWellTyped(e.operation, types, e.type)) {
        throw fail(`${e.operation}(${types.map((type) => type.name).join(', ')}) cannot give ${e.type.name}`);
      }
      e.operands.forEach(use);
      scope.add(e);
    };
    for (const s of statements) {
      expressionsOf(s).forEach(use);
      if (!hasRightTypes(s)) throw fail(`the types of a ${s.kind} disagree`);
      const named = s.kind === 'read' || s.kind === 'assign' ? s.local : s.kind === 'exit' ? s.label : undefined;
      if (named && !scope.has(named)) throw fail(`${named.name} is not in scope`);
      const inner = bodiesOf(s).length > 0 ? new Set(scope) : scope;
      if (s.kind === 'allocate') {
        allocated.add(s.buffer);
        inner.add(s.buffer);
      }
      if (s.kind === 'for' && s.thread) for (const buffer of allocated) inner.delete(buffer);
      if (s.kind === 'free' && !scope.has(s.buffer)) throw fail(`${s.buffer.name} is not this thread's to free`);
      if ('variable' in s) bind(s.variable, inner);
      if (s.kind === 'for' && s.thread) bind(s.thread, inner);
      if (s.kind === 'declare' || s.kind === 'block') bind(s.kind === 'block' ? s.label : s.local, inner);
      for (const nested of bodiesOf(s)) check(nested, inner);
    }
  }

  check(body, new Set(parameters));
}
