/**
 * Takes a part apart into affine loops, affine branches, and the statements between them. Each statement is made to
 * stand alone: it repeats the loads that it needs, and a value that cannot be loaded again reaches it through a scalar.
 */

import { defined } from '../core/diagnostics.ts';
import { expressionMapper, nodesOf, operationOf, variable, variableFinder } from '../loops/expressions.ts';
import { Facts } from '../loops/facts.ts';
import type { Body, Expr, For, Local, Statement, Variable } from '../loops/ir.ts';
import {
  assignedIn,
  bodiesOf,
  boundIn,
  declare,
  expressionsOf,
  hasLoop,
  mapExpressions,
  storedIn,
} from '../loops/traversal.ts';
import { freeVariables, mapStatements, nodesIn } from '../loops/traversal.ts';
import { both, whereHolds, whereRuns, type Pieces, type Scope } from './conditions.ts';
import { mentions } from './copies.ts';
import type { Invariants } from './invariants.ts';
import { TooLarge, type Storage } from './model.ts';

const statementLimit = 48;
const depthLimit = 8;

/** A point in the part. */
export interface Place {
  readonly loops: readonly For[];
  readonly domain: Pieces;
  readonly facts: Facts;
}

export interface Separated {
  readonly statements: readonly (Place & { readonly body: Body })[];
  readonly scalars: Map<Local, readonly For[]>;
}

type Definition = Statement & { kind: 'load' | 'read' };

const isDefinition = (s: Statement): s is Definition => s.kind === 'load' || s.kind === 'read';
const sourceOf = (s: Definition): Storage => (s.kind === 'load' ? s.buffer : s.local);
const isConversion = (e: Expr) => ['fconvert', 'sext', 'zext', 'trunc'].includes(operationOf(e) ?? '');

const writtenBy = (s: Statement): Set<Storage> => new Set([...assignedIn([s]), ...storedIn([s])]);

export const scopeOf = (loops: readonly For[], invariants: Invariants): Scope => ({
  isCounter: (e) => loops.some((loop) => loop.variable === e),
  isInvariant: (e) => invariants.has(e),
});

export function separate(part: Body, invariants: Invariants): Separated {
  const statements: Separated['statements'][number][] = [];
  const scalars = new Map<Local, readonly For[]>();
  /** In an order in which they can run. */
  const definitions = new Map<Expr, Definition>();
  const isData = variableFinder((it) => definitions.has(it));

  /** The bodies of a statement that is part of the model's control flow, each with its place. */
  function open(s: Statement, place: Place, siblings: Body): (readonly [Body, Place])[] | undefined {
    // Data that cancels out of a bound or a condition is still named there, and would not be in scope in the new code.
    if (expressionsOf(s).some(isData)) return undefined;
    if (s.kind === 'for') {
      const loops = [...place.loops, s];
      const domain = both(place.domain, whereRuns(s, scopeOf(loops, invariants)));
      if (!domain || s.thread || loops.length > depthLimit) return undefined;
      return [[s.body, { loops, domain, facts: place.facts.within(s)[0] }]];
    }
    if (s.kind !== 'if') return undefined;
    // Opening a small branch that shares values with its neighbours would only send them through memory.
    const isShared = (it: Statement) =>
      it.kind === 'declare' ? mentions([s], it.local) : isDefinition(it) && nodesIn([s]).has(it.variable);
    if (!hasLoop([s]) && siblings.some(isShared)) return undefined;
    const scope = scopeOf(place.loops, invariants);
    const arms = [s.then, s.otherwise].map((arm, side) => {
      const domain = arm.length > 0 ? both(place.domain, whereHolds(s.condition, side === 0, scope)) : [];
      return domain && ([arm, { ...place, domain, facts: place.facts.given(s.condition, side === 0) }] as const);
    });
    return arms.every((arm) => arm !== undefined) ? arms : undefined;
  }

  /** The definitions that a statement needs, with those that they need. */
  function needsOf(s: Statement): Set<Definition> {
    const needs = new Set(freeVariables([s]).flatMap((it) => definitions.get(it) ?? []));
    for (const need of needs)
      for (const node of nodesOf(expressionsOf(need)))
        if (definitions.has(node)) needs.add(definitions.get(node) as Definition);
    return needs;
  }

  /** Puts into scalars what `rest` needs of `run` and could not load again. It returns `rest` as it is then. */
  function spill(run: Statement[], rest: Body): Body {
    const uses = rest.map((s) => new Set(freeVariables([s])));
    for (const [at, s] of [...rest.entries()].toReversed()) {
      if (!isDefinition(s)) continue;
      const last = uses.findLast((it) => it.has(s.variable));
      for (const it of uses[at]) last?.add(it);
    }
    const stale = new Set<Variable>();
    for (const [at, s] of run.entries()) {
      const last = isDefinition(s) ? uses.findLastIndex((it) => it.has(s.variable)) : -1;
      if (!isDefinition(s) || last < 0) continue;
      const between = [...run.slice(at + 1), ...rest.slice(0, bodiesOf(rest[last]).length > 0 ? last + 1 : last)];
      const sources = [s, ...needsOf(s)].map(sourceOf);
      const earlier = run.slice(0, sources.length > 1 ? at : 0);
      if ([...earlier, ...between].some((it) => sources.some((source) => writtenBy(it).has(source))))
        stale.add(s.variable);
    }
    if (stale.size === 0) return rest;
    const later = boundIn(rest);
    const [isStale, isLater] = [stale, later].map((set) => variableFinder((it) => set.has(it)));
    const { location } = run[run.length - 1];
    const replace = expressionMapper((e, descend) => {
      if (!isStale(e)) return e;
      if (isLater(e)) return descend();
      const local: Local = { name: e.kind === 'variable' ? e.name : 'value', type: e.type, range: e.range };
      const read: Definition = { kind: 'read', variable: variable(local.name, e.type, e.range), local, location };
      run.push(...declare(local, e, location), read);
      definitions.set(read.variable, read);
      invariants.exclude(read.variable);
      return read.variable;
    });
    return mapStatements(rest, (s) => mapExpressions(s, replace));
  }

  /** Cuts straight-line code into as many statements as can run apart without doing work twice. */
  function group(run: Body, rest: Body, place: Place): void {
    const reach = run.map((_, at) => at);
    const join = (from: number, to: number) => (reach[from] = Math.max(reach[from], to));
    const written = run.map(writtenBy);
    const computedBy = new Map<Expr, number>();
    const isEffect = (s: Statement) => !isDefinition(s) && s.kind !== 'declare';
    const needs = run.map((s) => (isEffect(s) ? needsOf(s) : new Set<Definition>()));
    for (const [at, s] of run.entries()) {
      if (s.kind === 'declare' && mentions(rest, s.local)) scalars.set(s.local, place.loops);
      else if (s.kind === 'declare') {
        const touches = (it: Statement, other: number) =>
          mentions([it], s.local) || [...needs[other]].some((need) => sourceOf(need) === s.local);
        join(at, run.findLastIndex(touches));
      }
      for (const need of needs[at]) {
        const from = run.indexOf(need);
        if (written.slice(from + 1, at).some((it) => it.has(sourceOf(need))) && from >= 0) join(from, at);
      }
      for (const node of isEffect(s) ? nodesIn([s]) : []) {
        if (node.kind !== 'operation' || isConversion(node) || !isData(node)) continue;
        join(computedBy.get(node) ?? at, at);
        computedBy.set(node, at);
      }
    }
    for (let first = 0, last = 0; first < run.length; first = last = last + 1) {
      for (let at = first; at <= last; at++) last = Math.max(last, reach[at]);
      const own = run.slice(first, last + 1);
      if (!own.some(isEffect)) continue;
      const needed = new Set(needs.slice(first, last + 1).flatMap((it) => [...it]));
      const body = [
        ...[...definitions.values()].filter((it) => needed.has(it) && !own.includes(it)),
        ...own.filter((s) => (isDefinition(s) ? needed.has(s) : s.kind !== 'declare' || !scalars.has(s.local))),
      ];
      if (statements.push({ ...place, body }) > statementLimit) throw new TooLarge(statementLimit, 'statements');
    }
  }

  function visit(body: Body, place: Place): void {
    let run: Statement[] = [];
    let rest = body;
    const scope = scopeOf(place.loops, invariants);
    while (rest.length > 0) {
      if (invariants.materialize(rest[0], place.domain, scope)) {
        rest = rest.slice(1);
        continue;
      }
      const siblings = body.filter((s) => !isDefinition(s) || definitions.has(s.variable));
      if (open(rest[0], place, siblings)) {
        rest = spill(run, rest);
        const inner = defined(open(rest[0], place, []), 'bodies of an affine statement');
        // What the later statements need of this run keeps its scalars alive too.
        const held = rest.flatMap((s) => [...needsOf(s)]);
        group(run, [...rest, ...held], place);
        run = [];
        for (const [nested, within] of inner) visit(nested, within);
      } else {
        run.push(rest[0]);
        if (isDefinition(rest[0])) definitions.set(rest[0].variable, rest[0]);
      }
      rest = rest.slice(1);
    }
    group(run, [], place);
  }

  visit(part, { loops: [], domain: [[]], facts: new Facts() });
  return { statements, scalars };
}
