/**
 * Where every iteration overwrites a local or a few fixed elements before it reads them, as with a scratch vector, only the
 * last iteration's values outlast the loop. That one runs apart, and the others keep the values to themselves, which frees
 * them for lanes and threads.
 */

import { rangeOfType } from '../../core/ranges.ts';
import type { Buffer } from '../../core/types.ts';
import type { PassContext } from '../context.ts';
import { tripsOf } from '../costs.ts';
import { accessesIn, analyzeDependences } from '../dependence.ts';
import { apply, applyTo, isTrue } from '../expressions.ts';
import { factsOf } from '../facts.ts';
import type { Body, Expr, For, Label, Local, Statement } from '../ir.ts';
import { duplicate, exitsOf, mapBodies, mapStatements, statementsIn, when } from '../traversal.ts';
import { reductionsOrObstacle } from './plan-vectors.ts';
import { simplify } from './simplify.ts';

const statementLimit = 1500;
/** A shorter loop gains nothing from lanes or threads. */
const leastTrips = 8;

/** The locals that a body assigns on every path, and on none reads first. */
function overwrittenIn(body: Body): Set<Local> {
  const exposed = new Set<Local>();
  const atExits = new Map<Label, Assigned>();
  /** Undefined where control cannot be. */
  type Assigned = Set<Local> | undefined;
  const meet = (a: Assigned, b: Assigned) => (a && b ? new Set([...a].filter((it) => b.has(it))) : (a ?? b));
  function walk(statements: Body, before: ReadonlySet<Local>): Assigned {
    let assigned: Assigned = new Set(before);
    for (const s of statements) {
      if (s.kind === 'assign') assigned.add(s.local);
      else if (s.kind === 'read' && !assigned.has(s.local)) exposed.add(s.local);
      else if (s.kind === 'exit') return void atExits.set(s.label, meet(atExits.get(s.label), assigned));
      else if (s.kind === 'if') assigned = meet(walk(s.then, assigned), walk(s.otherwise, assigned));
      else if (s.kind === 'block') assigned = meet(walk(s.body, assigned), atExits.get(s.label));
      else if ('body' in s) walk(s.body, assigned);
      if (!assigned) return undefined;
    }
    return assigned;
  }
  return new Set([...(walk(body, new Set()) ?? [])].filter((local) => !exposed.has(local)));
}

/** The loop's body with locals of its own in place of whatever it always overwrites, if there is any such thing. */
function privatized({ body, location }: For): Body | undefined {
  const accesses = accessesIn(body);
  const elements = new Map<Buffer, Map<Expr, Local>>();
  for (const { kind, buffer, index } of accesses) {
    if (kind !== 'store') continue;
    const local = { name: buffer.name, type: buffer.element, range: rangeOfType(buffer.element) };
    elements.set(buffer, (elements.get(buffer) ?? new Map<Expr, Local>()).set(index, local));
  }
  for (const { buffer, index, mask } of accesses)
    if (index.kind !== 'constant' || !isTrue(mask)) elements.delete(buffer);
  const promoted = (keeps: (local: Local) => boolean) =>
    mapStatements(body, (s): Statement => {
      if (s.kind !== 'load' && s.kind !== 'store') return s;
      const local = elements.get(s.buffer)?.get(s.index);
      if (!local || !keeps(local)) return s;
      return s.kind === 'load'
        ? { kind: 'read', variable: s.variable, local, location: s.location }
        : { kind: 'assign', local, value: s.value, location: s.location };
    });
  const own = overwrittenIn(promoted(() => true));
  for (const s of statementsIn(body)) if (s.kind === 'declare') own.delete(s.local);
  if (own.size === 0) return undefined;
  const declarations = Array.from(own, (local): Statement => ({ kind: 'declare', local, location }));
  return [...declarations, ...promoted((local) => own.has(local))];
}

function peel(loop: For, context: PassContext): Body | undefined {
  const { start, end, location } = loop;
  if (exitsOf(loop.body).size > 0 || statementsIn(loop.body).length > statementLimit) return undefined;
  const body = privatized(loop);
  if (!body) return undefined;
  const last = applyTo('add', end, -1);
  const most = simplify(duplicate([{ ...loop, end: last, body }]));
  const freed = most.find((s) => s.kind === 'for' && s.location === location) as For | undefined;
  if (!freed || !('reductions' in reductionsOrObstacle(freed, context))) return undefined;
  if (!analyzeDependences(freed, factsOf(most), context, { lanes: 4 }).independent) return undefined;
  const final = duplicate(loop.body, { variables: new Map([[loop.variable, last]]) });
  return [...most, when(apply('slt', start, end), final, location)];
}

export function peelLast(root: Body, context: PassContext): Body {
  let changed = false;
  const visit = (body: Body, outer: readonly For[]): Body =>
    body.flatMap((s) => {
      const isLong = s.kind === 'for' && !s.schedule && (context.eager || tripsOf(s, outer, context) >= leastTrips);
      const peeled = isLong && !s.plan && peel(s, context);
      changed ||= !!peeled;
      return peeled || mapBodies(s, (inner) => visit(inner, s.kind === 'for' ? [...outer, s] : outer));
    });
  const result = visit(root, []);
  return changed ? simplify(result) : root;
}
