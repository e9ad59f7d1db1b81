/**
 * Where a local holds one constant from the second iteration on, as a flag for the first does, or the mark of a variable
 * that starts out `undefined`, the first iteration runs apart and the others know the constant.
 */

import { apply, applyTo } from '../expressions.ts';
import type { Body, Expr, For, Local, Statement } from '../ir.ts';
import { duplicate, hasLoop, mapStatements, statementsIn, when } from '../traversal.ts';
import { simplify } from './simplify.ts';

const statementLimit = 100;

export function peelFirst(root: Body): Body {
  let changed = false;
  const result = mapStatements(root, (s) => {
    const peeled = s.kind === 'for' && !hasLoop(s.body) && peel(s);
    changed ||= !!peeled;
    return peeled || s;
  });
  return changed ? simplify(result) : root;
}

function peel(loop: For): Statement | undefined {
  const { start, end, body, location } = loop;
  const all = statementsIn(body);
  const settled = new Map<Local, Expr>();
  for (const s of body) if (s.kind === 'assign' && s.value.kind === 'constant') settled.set(s.local, s.value);
  for (const s of all)
    if (s.kind === 'declare' || (s.kind === 'assign' && s.value !== settled.get(s.local))) settled.delete(s.local);
  if (all.length > statementLimit || !all.some((s) => s.kind === 'read' && settled.has(s.local))) return undefined;
  const later = mapStatements(body, (s): Statement | Body => {
    const value = 'local' in s && settled.get(s.local);
    if (!value) return s;
    return s.kind === 'read' ? { kind: 'let', variable: s.variable, value, location } : [];
  });
  const first = duplicate(body, { variables: new Map([[loop.variable, start]]) });
  return when(
    apply('slt', start, end),
    [...first, { ...loop, start: applyTo('add', start, 1), body: later }],
    location,
  );
}
