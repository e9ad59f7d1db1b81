/** Rewrites a procedure in machine types: nothing of type `index` is left. */

import { union } from '../../core/ranges.ts';
import { bool, i32, i64, int } from '../../core/types.ts';
import type { Body, Local, Procedure, Statement } from '../ir.ts';
import { machineType, Narrowing, representationOf } from '../narrowing.ts';
import { mapBodies } from '../traversal.ts';

export function narrow({ parameters, body }: Procedure): Procedure {
  const narrowing = new Narrowing();
  const locals = new Map<Local, Local>();
  const localOf = (local: Local): Local => {
    if (!locals.has(local)) locals.set(local, { ...local, type: machineType(local) });
    return locals.get(local) as Local;
  };

  function visit(s: Statement): Statement {
    switch (s.kind) {
      case 'let':
        return { ...s, value: narrowing.as(s.value, machineType(s.variable)), variable: narrowing.bind(s.variable) };
      case 'load':
        narrowing.bind(s.variable, s.variable.type);
        return { ...s, index: narrowing.as(s.index, i32), mask: narrowing.as(s.mask, bool) };
      case 'store':
        return {
          ...s,
          index: narrowing.as(s.index, i32),
          mask: narrowing.as(s.mask, bool),
          value: narrowing.as(s.value, s.value.type),
        };
      case 'atomic':
        return { ...s, index: narrowing.as(s.index, i32), value: narrowing.as(s.value, s.value.type) };
      case 'declare':
        return { ...s, local: localOf(s.local) };
      case 'read':
        return { ...s, local: localOf(s.local), variable: narrowing.bind(s.variable, localOf(s.local).type) };
      case 'assign':
        return { ...s, local: localOf(s.local), value: narrowing.as(s.value, localOf(s.local).type) };
      case 'if':
      case 'assert':
        return { ...s, condition: narrowing.as(s.condition, bool) };
      case 'allocate':
        return { ...s, length: narrowing.as(s.length, i64) };
      case 'for': {
        const { bits, extend } = representationOf(union(s.start.range, s.end.range), 1);
        const type = int(extend === 'sext' ? bits : 64);
        const [start, end] = [narrowing.as(s.start, type), narrowing.as(s.end, type)];
        return {
          ...s,
          start,
          end,
          variable: narrowing.bind(s.variable, type),
          thread: s.thread && narrowing.bind(s.thread),
        };
      }
      case 'random':
      case 'while':
      case 'block':
      case 'exit':
      case 'free':
      case 'barrier':
        return s;
    }
  }

  const visitBody = (statements: Body): Body => statements.map((s) => mapBodies(visit(s), visitBody));
  return { parameters: parameters.map((parameter) => narrowing.bind(parameter)), body: visitBody(body) };
}
