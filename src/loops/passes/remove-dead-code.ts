/** Removes the statements on which no store, assertion or exit depends. The body may be part of a larger one. */

import type { Body, Expr, Local, Statement } from '../ir.ts';
import { bodiesOf, exitsOf, expressionsOf, mapBodies } from '../traversal.ts';

export function removeDeadCode(body: Body): Body {
  const parents = new Map<Statement, Statement | undefined>();
  /** The statements that give a variable or a local its value. */
  const sources = new Map<Expr | Local, Statement[]>();
  const live = new Set<Statement | Expr | Local>();
  const survey = (statements: Body, parent: Statement | undefined) => {
    const overwritten = new Set<Local>();
    for (const s of statements.toReversed()) {
      parents.set(s, parent);
      if (s.kind === 'assign' && overwritten.size === overwritten.add(s.local).size) continue;
      if (s.kind === 'read') overwritten.delete(s.local);
      if (bodiesOf(s).length > 0 || s.kind === 'exit') overwritten.clear();
      const target = 'variable' in s ? s.variable : 'local' in s ? s.local : undefined;
      if (target && !sources.get(target)?.push(s)) sources.set(target, [s]);
      // A `while` may never end, which is an effect too.
      if (['store', 'atomic', 'barrier', 'assert', 'random', 'while'].includes(s.kind)) live.add(s);
      for (const inner of bodiesOf(s)) survey(inner, s);
    }
  };
  survey(body, undefined);
  const exits = [...parents.keys()].filter((s) => s.kind === 'exit');
  const outer = exitsOf(body);
  const declared = new Set([...parents.keys()].flatMap((s) => (s.kind === 'declare' ? s.local : [])));
  for (const s of parents.keys()) if (s.kind === 'assign' && !declared.has(s.local)) live.add(s.local);
  for (const s of exits) if (outer.has(s.label)) live.add(s);
  // A `free` lives with its allocation, and one from outside the body is taken to be alive.
  const frees = [...parents.keys()].filter((s) => s.kind === 'free');
  const allocated = new Set([...parents.keys()].flatMap((s) => (s.kind === 'allocate' ? s.buffer : [])));
  for (const s of frees) if (!allocated.has(s.buffer)) live.add(s);
  for (const thing of live) {
    for (const source of sources.get(thing as Expr | Local) ?? []) live.add(source);
    if ('operands' in thing) for (const operand of thing.operands) live.add(operand);
    if (!('location' in thing)) continue;
    for (const e of expressionsOf(thing)) live.add(e);
    if (thing.kind === 'read') live.add(thing.local);
    if (thing.kind === 'block') for (const s of exits) if (s.label === thing.label) live.add(s);
    if (thing.kind === 'allocate') for (const s of frees) if (s.buffer === thing.buffer) live.add(s);
    const parent = parents.get(thing);
    if (parent) live.add(parent);
  }
  const sweep = (statements: Body): Body => statements.filter((s) => live.has(s)).map((s) => mapBodies(s, sweep));
  return sweep(body);
}
