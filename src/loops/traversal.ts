/** The one place that knows each statement's parts, and what is built on that: walks, maps, free variables and renaming. */

import type { Location } from '../core/diagnostics.ts';
import type { Buffer } from '../core/types.ts';
import { counter, nodesOf, substituter, variable } from './expressions.ts';
import type { Body, Expr, Label, Local, Statement, Variable } from './ir.ts';

export function expressionsOf(s: Statement): readonly Expr[] {
  switch (s.kind) {
    case 'let':
    case 'assign':
      return [s.value];
    case 'load':
      return [s.index, s.mask];
    case 'store':
      return [s.index, s.value, s.mask];
    case 'atomic':
      return [s.index, s.value];
    case 'for':
      return s.plan ? [s.start, s.end, s.plan.condition, s.plan.start, s.plan.end] : [s.start, s.end];
    case 'if':
    case 'assert':
      return [s.condition];
    case 'allocate':
      return [s.length];
    case 'declare':
    case 'read':
    case 'random':
    case 'while':
    case 'block':
    case 'exit':
    case 'free':
    case 'barrier':
      return [];
  }
}

export function mapExpressions<S extends Statement>(statement: S, map: (e: Expr) => Expr): S {
  const s: Statement = statement;
  switch (s.kind) {
    case 'let':
    case 'assign':
      return { ...statement, value: map(s.value) };
    case 'load':
      return { ...statement, index: map(s.index), mask: map(s.mask) };
    case 'store':
      return { ...statement, index: map(s.index), value: map(s.value), mask: map(s.mask) };
    case 'atomic':
      return { ...statement, index: map(s.index), value: map(s.value) };
    case 'for': {
      const plan = s.plan && {
        ...s.plan,
        condition: map(s.plan.condition),
        start: map(s.plan.start),
        end: map(s.plan.end),
      };
      return { ...statement, start: map(s.start), end: map(s.end), plan };
    }
    case 'if':
    case 'assert':
      return { ...statement, condition: map(s.condition) };
    case 'allocate':
      return { ...statement, length: map(s.length) };
    default:
      return statement;
  }
}

export const bodiesOf = (s: Statement): readonly Body[] =>
  s.kind === 'if' ? [s.then, s.otherwise] : 'body' in s ? [s.body] : [];

export function mapBodies<S extends Statement>(s: S, map: (body: Body) => Body): S {
  if (s.kind === 'if') return { ...s, then: map(s.then), otherwise: map(s.otherwise) };
  return 'body' in s ? { ...s, body: map(s.body) } : s;
}

/** Every statement in a body, each before those inside it. */
export function statementsIn(body: Body, into: Statement[] = []): Statement[] {
  for (const s of body) {
    into.push(s);
    for (const inner of bodiesOf(s)) statementsIn(inner, into);
  }
  return into;
}

/** Replaces every statement, each after those inside it. */
export function mapStatements(body: Body, map: (s: Statement) => Statement | Body): Body {
  return body.flatMap((s) => map(mapBodies(s, (inner) => mapStatements(inner, map))));
}

export const isLoop = (s: Statement): s is Statement & { kind: 'for' | 'while' } =>
  s.kind === 'for' || s.kind === 'while';

export const hasLoop = (body: Body): boolean => body.some((s) => isLoop(s) || bodiesOf(s).some(hasLoop));

export function boundIn(body: Body): Set<Variable> {
  const bound = new Set<Variable>();
  for (const s of statementsIn(body)) {
    if ('variable' in s) bound.add(s.variable);
    if (s.kind === 'for' && s.thread) bound.add(s.thread);
  }
  return bound;
}

export const nodesIn = (body: Body): Set<Expr> => nodesOf(statementsIn(body).flatMap(expressionsOf));

/** Each variable is bound only once, so those that are free are those that the body uses and does not bind. */
export function freeVariables(body: Body): Variable[] {
  const bound = boundIn(body);
  return [...nodesIn(body)].filter((node) => node.kind === 'variable').filter((node) => !bound.has(node));
}

export const storedIn = (body: Body): Set<Buffer> =>
  new Set(statementsIn(body).flatMap((s) => (s.kind === 'store' ? s.buffer : [])));

export const assignedIn = (body: Body): Set<Local> =>
  new Set(statementsIn(body).flatMap((s) => (s.kind === 'assign' ? s.local : [])));

/** The labels of the blocks around `body` that it exits. */
export function exitsOf(body: Body): Set<Label> {
  const all = statementsIn(body);
  const labels = new Set(all.flatMap((s) => (s.kind === 'exit' ? s.label : [])));
  for (const s of all) if (s.kind === 'block') labels.delete(s.label);
  return labels;
}

/** Whether a run that counts may leave the body before its end. */
export const leavesEarly = (body: Body): boolean => [...exitsOf(body)].some((label) => !label.isCold);

/** Whether control never reaches the end of the body. */
export function alwaysExits(body: Body): boolean {
  const last = body.at(-1);
  return last?.kind === 'exit' || (last?.kind === 'if' && alwaysExits(last.then) && alwaysExits(last.otherwise));
}

/** What to put in the place of each thing that has a name. */
export interface Renaming {
  readonly variables?: Map<Variable, Expr>;
  readonly locals?: Map<Local, Local>;
}

/** A copy in which everything that the body binds is new, so that it can stand beside the original. */
export function duplicate(body: Body, { variables = new Map(), locals = new Map() }: Renaming = {}): Body {
  const labels = new Map<Label, Label>();
  const buffers = new Map<Buffer, Buffer>();
  const substitute = substituter(variables);
  const fresh = (old: Variable, made = variable(old.name, old.type, old.range)) => {
    variables.set(old, made);
    return made;
  };
  const copy = (statements: Body): Body =>
    statements.map((original) => {
      let s = mapExpressions(original, substitute);
      if (s.kind === 'declare') locals.set(s.local, { ...s.local });
      if (s.kind === 'block') labels.set(s.label, { ...s.label });
      if (s.kind === 'allocate') buffers.set(s.buffer, { ...s.buffer });
      if ('buffer' in s) s = { ...s, buffer: buffers.get(s.buffer) ?? s.buffer };
      if ('local' in s) s = { ...s, local: locals.get(s.local) ?? s.local };
      if ('label' in s) s = { ...s, label: labels.get(s.label) ?? s.label };
      if (s.kind === 'for') {
        const made = s.variable.type.kind === 'index' ? counter(s.variable.name, s.start, s.end) : undefined;
        const tighter = made && made.range.max - made.range.min < s.variable.range.max - s.variable.range.min;
        s = { ...s, variable: fresh(s.variable, tighter ? made : undefined), thread: s.thread && fresh(s.thread) };
      } else if ('variable' in s) s = { ...s, variable: fresh(s.variable) };
      return mapBodies(s, copy);
    });
  return copy(body);
}

export const declare = (local: Local, value: Expr, location: Location): Statement[] => [
  { kind: 'declare', local, location },
  { kind: 'assign', local, value, location },
];

/** Appends a read of a local, and returns its value. */
export function readInto(body: Statement[], local: Local, location: Location): Variable {
  const value = variable(local.name, local.type, local.range);
  body.push({ kind: 'read', variable: value, local, location });
  return value;
}

export const when = (condition: Expr, then: Body, location: Location, otherwise: Body = []): Statement => ({
  kind: 'if',
  condition,
  then,
  otherwise,
  location,
});
