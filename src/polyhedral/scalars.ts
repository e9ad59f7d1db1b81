/**
 * Moves scalars into array elements that are free meanwhile (after Kruse and Grosser, "DeLICM"), and recognises
 * reductions. A scalar that finds no element is made private to a loop or expanded into an array, as the schedule allows.
 */

import { rangeOfType } from '../core/ranges.ts';
import type { Buffer } from '../core/types.ts';
import { accessesIn, type Access } from '../loops/dependence.ts';
import { always } from '../loops/expressions.ts';
import type { Body, Expr, Local, Statement } from '../loops/ir.ts';
import { removeDeadCode } from '../loops/passes/remove-dead-code.ts';
import { findReductions } from '../loops/reductions.ts';
import { mapStatements, statementsIn } from '../loops/traversal.ts';
import { Pairing } from './dependences.ts';
import { commonDepth, isScalar, type Computation, type Model, type Reference } from './model.ts';
import { padded } from './vectors.ts';

/** An element that can stand in for a scalar. */
interface Home {
  readonly element: Reference;
  /** It gets the scalar's value anyway, so assignments can go. */
  readonly isCopy: boolean;
}

const accessesTo = (body: Body, { storage, index }: Reference) =>
  accessesIn(body).filter((it) => it.buffer === storage && it.index === index);

const valueOf = (access: Access) => (access.kind === 'store' ? access.value : access.variable);

export function inLocal(body: Body, buffer: Buffer, index: Expr, local: Local): Body {
  return mapStatements(body, (s) => {
    if ((s.kind !== 'load' && s.kind !== 'store') || s.buffer !== buffer || s.index !== index) return s;
    const { location } = s;
    return s.kind === 'load'
      ? { kind: 'read', variable: s.variable, local, location }
      : { kind: 'assign', local, value: s.value, location };
  });
}

function homeOf(local: Local, depth: number, model: Model): Home | undefined {
  const { computations } = model;
  const uses = (s: Computation) => s.references.filter(({ storage }) => storage === local);
  const users = computations.filter((s) => uses(s).length > 0);
  if (users.length === 0) return undefined;
  const [first, last] = [users[0], users[users.length - 1]];
  const isWhole = (owner: Computation) =>
    owner.loops.length === depth &&
    users.every(({ domain }) => owner.constraints.every((row) => domain.implies(padded(row, domain.dimensions + 1))));
  const elementsOf = (owner: Computation) =>
    owner.references.filter(
      (it) => it.isCertain && it.subscripts && !isScalar(it.storage) && it.storage.element === local.type,
    );
  // The rest of an inner loop runs between one iteration's use and the next's, wherever it stands in the text.
  const meanwhile = computations.filter(
    (s) => (s.order >= first.order && s.order <= last.order) || [first, last].some((it) => commonDepth(it, s) > depth),
  );
  /** Whether, while the scalar lives, none of the references that matter touches the element. */
  const isFree = (owner: Computation, element: Reference, matters: (s: Computation, other: Reference) => boolean) =>
    meanwhile.every((s) => {
      const pairing = new Pairing(model, owner, s);
      return s.references.every(
        (other) =>
          other.storage !== element.storage ||
          (s === owner && other === element) ||
          !matters(s, other) ||
          pairing.meeting(element, other).with([], pairing.sameIteration(depth)).isEmpty(),
      );
    });
  const positionOf = (s: Computation, test: (it: Statement) => boolean) =>
    s.body.findIndex((it) => statementsIn([it]).some(test));

  // The scalar is set once, to what an element holds.
  const assignments = users.flatMap((s) =>
    statementsIn(s.body).filter((it) => it.kind === 'assign' && it.local === local),
  );
  const [set] = assignments;
  if (
    assignments.length === 1 &&
    set.kind === 'assign' &&
    first.body.includes(set) &&
    uses(first).length === 1 &&
    isWhole(first)
  ) {
    const element = elementsOf(first).find((it) => {
      const accesses = accessesTo(first.body, it).filter((s) => (s.kind === 'store') === it.isWrite);
      const holds = accesses.length === 1 && valueOf(accesses[0]) === set.value;
      return holds && isFree(first, it, (_, other) => other.isWrite);
    });
    if (element) return { element, isCopy: true };
  }

  // The scalar's last use overwrites an element, which until then only the scalar's first value may be read from.
  if (first === last || !isWhole(last)) return undefined;
  const assigned = positionOf(first, (it) => it.kind === 'assign' && it.local === local);
  const isReadFirst = (s: Computation, other: Reference) =>
    s.order === first.order &&
    s.loops.length === depth &&
    !other.isWrite &&
    assigned >= 0 &&
    accessesTo(s.body.slice(assigned), other).length === 0;
  const element = elementsOf(last).find((it) => {
    const stored = positionOf(last, (s) => s.kind === 'store' && s.buffer === it.storage);
    const isUsedAfter = statementsIn(last.body.slice(stored)).some((s) => 'local' in s && s.local === local);
    return it.isWrite && !isUsedAfter && isFree(last, it, (s, other) => !isReadFirst(s, other));
  });
  return element && { element, isCopy: false };
}

/** The computation with the scalar in its home, unless nothing is left of it. */
function moved(s: Computation, local: Local, { element, isCopy }: Home): Computation[] {
  if (!s.references.some(({ storage }) => storage === local)) return [s];
  const access = { buffer: element.storage as Buffer, index: element.index as Expr, mask: always, site: element.site };
  const body = removeDeadCode(
    mapStatements(s.body, (it) => {
      if (it.kind === 'read' && it.local === local)
        return { kind: 'load', variable: it.variable, ...access, location: it.location };
      if (it.kind !== 'assign' || it.local !== local) return it;
      return isCopy ? [] : { kind: 'store', value: it.value, ...access, location: it.location };
    }),
  );
  const [load, store] = body;
  const changesNothing =
    body.length === 2 &&
    load.kind === 'load' &&
    store.kind === 'store' &&
    store.value === load.variable &&
    accessesTo(body, element).length === 2;
  if (body.length === 0 || changesNothing) return [];
  const subscripts = element.subscripts?.map((row) => padded(row, s.domain.dimensions + 1));
  const references = s.references.flatMap((it) => {
    const { storage, isWrite, isCertain } = it;
    if (storage !== local) return it;
    return isCopy && isWrite ? [] : { ...element, subscripts, isWrite, isCertain };
  });
  return [{ ...s, body, references }];
}

export function mapScalars(model: Model): Model {
  let result = model;
  for (const [local, loops] of model.scalars) {
    const home = homeOf(local, loops.length, result);
    if (!home) continue;
    const scalars = new Map(result.scalars);
    scalars.delete(local);
    result = { ...result, scalars, computations: result.computations.flatMap((s) => moved(s, local, home)) };
  }
  return result;
}

/** The storage that a computation only accumulates into, by an operation whose order does not change the result. */
export function reductionsOf(s: Computation, fastMath: boolean): Set<Reference['storage']> {
  const locals = new Map<Local, Reference['storage']>();
  let { body } = s;
  for (const { storage, index, isWrite } of s.references) {
    if (!isWrite) continue;
    if (isScalar(storage)) locals.set(storage, storage);
    else if (
      index &&
      s.references.every((it) => it.storage !== storage || (it.index === index && it.isCertain && it.subscripts))
    ) {
      const local = { name: storage.name, type: storage.element, range: rangeOfType(storage.element) };
      const isRead = s.references.some((it) => it.storage === storage && !it.isWrite);
      if (isRead) body = inLocal(body, storage, index, local);
      locals.set(local, storage);
    }
  }
  const found = findReductions(body, fastMath);
  return new Set(
    Array.isArray(found) ? found.flatMap((it) => (it.ordersZeros ? [] : (locals.get(it.local) ?? []))) : [],
  );
}
