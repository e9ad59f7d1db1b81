/**
 * Array expansion (Feautrier). A scratch array that each iteration of some loops fills before it reads it ties those
 * iterations together for no reason. Each gets a part of a new array instead, and the values that the source would have
 * left behind are copied back.
 */

import type { Buffer } from '../core/types.ts';
import { lowerBound, upperBound } from '../loops/bounds.ts';
import { always, apply, variable } from '../loops/expressions.ts';
import type { Body, Expr } from '../loops/ir.ts';
import { normalized, sumOf } from '../loops/polynomials.ts';
import { mapStatements } from '../loops/traversal.ts';
import type { Dependence } from './dependences.ts';
import { Flow, usesOf, type Use } from './flow.ts';
import { commonDepth, firstIterator, isScalar, type Computation, type Model, type Reference } from './model.ts';
import { denseIndex, factsIn, nested } from './storage.ts';
import { inequalitiesOf, unit } from './vectors.ts';

/** The reference as it would be with a copy of the array for each iteration of the outer loops. */
function perIteration({ computation, reference }: Use, depth: number, model: Model): Use {
  const iterators = Array.from({ length: depth }, (_, at) =>
    unit(computation.domain.dimensions + 1, firstIterator(model) + at),
  );
  return { computation, reference: { ...reference, subscripts: [...iterators, ...(reference.subscripts ?? [])] } };
}

/** The most loops within each iteration of which the array gets every value that is read from it. */
function privateDepth(uses: readonly Use[], model: Model, flow: Flow): number {
  const first = firstIterator(model);
  const isReused = (depth: number) =>
    uses.every(({ reference }) => reference.subscripts?.every((row) => row[first + depth] === 0));
  const common = Math.min(...uses.map(({ computation }) => commonDepth(computation, uses[0].computation)));
  let depth = 0;
  for (; depth < common && isReused(depth); depth++) {
    const own = uses.map((use) => perIteration(use, depth + 1, model));
    const writes = own.filter(({ reference }) => reference.isWrite);
    if (own.some((use) => !use.reference.isWrite && !flow.sourcesOf(use, writes).unwritten.isEmpty())) break;
  }
  return depth;
}

function expand(buffer: Buffer, depth: number, model: Model, flow: Flow): Model | undefined {
  const uses = usesOf(model, buffer);
  const writes = uses.filter(({ reference }) => reference.isWrite);
  const last = flow.lastOf(writes).map((set) => set.coalesce().polyhedra);
  const isConvex = ({ computation, reference }: Use, at: number) =>
    last[at].every(({ dimensions }) => reference.isCertain && dimensions === computation.domain.dimensions);
  if (!writes.every(isConvex)) return undefined;

  const [least, most] = [lowerBound, upperBound].map((bound) =>
    uses
      .map(({ computation, reference }) => bound(sumOf(reference.index as Expr), factsIn(computation.loops), 0))
      .reduce((a, b) => apply(bound === lowerBound ? 'smin' : 'smax', a, b)),
  );
  const outer = denseIndex(uses[0].computation.loops.slice(0, depth));
  const copy: Buffer = { name: `${buffer.name}Expanded`, element: buffer.element };
  const indexOf = (index: Expr) => normalized(nested(outer, index, least, most).index);
  const moved = (computation: Computation, reference: Reference): Reference =>
    reference.storage === buffer
      ? {
          ...perIteration({ computation, reference }, depth, model).reference,
          storage: copy,
          index: indexOf(reference.index as Expr),
        }
      : reference;

  // What is last in the source is last in its own copy too, so it can be copied back at once.
  const copiesOf = ({ computation: s, reference }: Use, at: number) =>
    last[at].map((domain): Computation => {
      const access = { mask: always, site: reference.site, location: s.location };
      const [value, index] = [variable(buffer.name, buffer.element), reference.index as Expr];
      const body: Body = [
        { kind: 'load', variable: value, buffer: copy, index: indexOf(index), ...access },
        { kind: 'store', value, buffer, index, ...access },
      ];
      const references = [{ ...moved(s, reference), isWrite: false }, reference];
      const constraints = [...s.constraints, ...inequalitiesOf(domain)];
      return {
        ...s,
        order: 2 * s.order + 1,
        domain: s.domain.intersect(domain).withoutRedundancy(),
        constraints,
        body,
        references,
      };
    });
  const rewritten = model.computations.map((s) => ({
    ...s,
    order: 2 * s.order,
    body: mapStatements(s.body, (it) =>
      (it.kind === 'load' || it.kind === 'store') && it.buffer === buffer
        ? { ...it, buffer: copy, index: indexOf(it.index) }
        : it,
    ),
    references: s.references.map((reference) => moved(s, reference)),
  }));
  const all = [...rewritten, ...writes.flatMap(copiesOf)].toSorted((a, b) => a.order - b.order);
  const orders = [...new Set(all.map(({ order }) => order))];
  return {
    ...model,
    computations: all.map((s) => ({ ...s, order: orders.indexOf(s.order) })),
    arrays: [...model.arrays, { buffer: copy, length: nested(outer, least, least, most).length }],
  };
}

/** The model with its scratch arrays expanded, where they are all that some loop carries dependences through. */
export function expandArrays(model: Model, dependences: readonly Dependence[]): Model | undefined {
  const carried = dependences.filter(({ depth, earlier }) => depth !== undefined && !isScalar(earlier.storage));
  const isCandidate = (buffer: Buffer) => {
    const uses = usesOf(model, buffer);
    const isReused = ({ computation: { loops }, reference: { subscripts } }: Use) =>
      loops[0] === uses[0].computation.loops[0] && subscripts?.every((row) => row[firstIterator(model)] === 0);
    // A statement with two writes would need two copies in order.
    const writers = uses.flatMap(({ computation, reference }) => (reference.isWrite ? computation : []));
    const isReadFirst = uses.some(
      ({ computation, reference }) => computation === uses[0].computation && !reference.isWrite,
    );
    return !isReadFirst && uses.every(isReused) && new Set(writers).size === writers.length;
  };
  const candidates = [...new Set(carried.map(({ earlier }) => earlier.storage as Buffer))].filter(isCandidate);
  let result = model;
  for (const buffer of candidates) {
    const [loop] = usesOf(result, buffer)[0].computation.loops;
    const isTied = carried.some(
      ({ depth, source, earlier }) =>
        depth === 0 && source.loops[0] === loop && !candidates.includes(earlier.storage as Buffer),
    );
    const flow = new Flow(result);
    const depth = isTied ? 0 : privateDepth(usesOf(result, buffer), result, flow);
    if (depth > 0) result = expand(buffer, depth, result, flow) ?? result;
  }
  return result === model ? undefined : result;
}
