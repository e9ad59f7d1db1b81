/**
 * The pairs of instances that must keep their order: those that touch one element, which at least one of them writes.
 * Each set of pairs is a polyhedron over [constant, parameters, the source's iterators, the target's iterators], and is
 * kept with its generators, on which an affine function's sign is a matter of dot products.
 */

import { generatorsOf } from '../presburger/generators.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import { commonDepth, firstIterator, type Computation, type Model, type Reference } from './model.ts';
import { dot, plus, scaled, shifted, unit, vectorOf, zeros, type Vector } from './vectors.ts';

/** A convex set of pairs of instances. */
export interface Pairs {
  readonly source: Computation;
  readonly target: Computation;
  /** Each point of the set is a sum of these. One whose first entry is not 0 is a vertex, with that as its denominator. */
  readonly rays: readonly Vector[];
}

export interface Dependence extends Pairs {
  readonly earlier: Reference;
  readonly later: Reference;
  /** The depth of the loop that carries it, or undefined within one iteration of all common loops. */
  readonly depth: number | undefined;
  /** It is between steps of a reduction, which may run in any order but not at once. */
  readonly isReduction: boolean;
}

/** Places the affine functions of two computations side by side. */
export class Pairing {
  readonly length: number;
  private readonly first: number;
  private readonly source: Computation;
  private readonly target: Computation;
  private product: Polyhedron | undefined;

  constructor(model: Model, source: Computation, target: Computation) {
    this.first = firstIterator(model);
    this.source = source;
    this.target = target;
    this.length = this.first + source.loops.length + target.loops.length;
  }

  ofSource(row: Vector): Vector {
    return [...row, ...zeros(this.target.loops.length)];
  }

  ofTarget(row: Vector): Vector {
    return [...row.slice(0, this.first), ...zeros(this.source.loops.length), ...row.slice(this.first)];
  }

  /** How many iterations of the common loop at `depth` the target comes after the source. */
  distance(depth: number): Vector {
    return unit(this.length, this.first + depth, -1).with(this.first + this.source.loops.length + depth, 1);
  }

  sameIteration(depth: number): Vector[] {
    return Array.from({ length: depth }, (_, at) => this.distance(at));
  }

  get all(): Polyhedron {
    const { source, target } = this;
    return (this.product ??= Polyhedron.of(this.length - 1, [
      ...source.constraints.map((it) => this.ofSource(it)),
      ...target.constraints.map((it) => this.ofTarget(it)),
    ]));
  }

  /** The pairs in which the two references may touch the same element. */
  meeting({ subscripts: a }: Reference, { subscripts: b }: Reference): Polyhedron {
    return a && b
      ? this.all.with(
          [],
          a.map((it, at) => plus(this.ofSource(it), this.ofTarget(b[at]), -1)),
        )
      : this.all;
  }
}

export function raysOf(set: Polyhedron): Vector[] {
  const { rays, lines } = generatorsOf(set);
  return [...rays.map(vectorOf), ...lines.map(vectorOf).flatMap((line) => [line, scaled(line, -1)])];
}

export function dependencesOf(
  model: Model,
  isReduction: (s: Computation, reference: Reference) => boolean,
): Dependence[] {
  const found: Dependence[] = [];
  for (const source of model.computations) {
    for (const target of model.computations) {
      const pairing = new Pairing(model, source, target);
      const common = commonDepth(source, target);
      if (common === 0 && source.order >= target.order) continue;
      for (const earlier of source.references) {
        for (const later of target.references) {
          if (earlier.storage !== later.storage || !(earlier.isWrite || later.isWrite)) continue;
          const shared = {
            source,
            target,
            earlier,
            later,
            isReduction: source.order === target.order && isReduction(source, earlier),
          };
          const add = (set: Polyhedron, depth?: number) =>
            set.isEmpty() || found.push({ ...shared, depth, rays: raysOf(set) });
          let left = pairing.meeting(earlier, later);
          for (let depth = 0; depth < common && !left.isSurelyEmpty(); depth++) {
            add(left.with([shifted(pairing.distance(depth), -1)]), depth);
            left = left.with([], [pairing.distance(depth)]);
          }
          if (source.order < target.order) add(left);
        }
      }
    }
  }
  return found;
}

/** An affine function for each computation: one dimension of a schedule. */
export type Hyperplane = ReadonlyMap<Computation, Vector>;

/** The function that gives, on a ray of the pairs, how far the target is past the source. */
export function distanceAlong(plane: Hyperplane, { source, target }: Pairs): Vector {
  const [from, to] = [plane.get(source), plane.get(target)] as Vector[];
  const first = from.length - source.loops.length;
  return [...from.map((it, at) => (at < first ? to[at] - it : -it)), ...to.slice(first)];
}

export function crosses(plane: Hyperplane, pairs: Pairs): boolean {
  const distance = distanceAlong(plane, pairs);
  return pairs.rays.some((ray) => dot(distance, ray) !== 0);
}

/**
 * What is left of the dependences inside one iteration of a loop over the hyperplane. No distance along it may be
 * negative, so the pairs at distance 0 are a face of each polyhedron. A reduction's may be, and it is kept whole unless
 * all its pairs are carried.
 */
export function within(plane: Hyperplane, dependences: readonly Dependence[]): Dependence[] {
  return dependences.flatMap((dependence) => {
    const distance = distanceAlong(plane, dependence);
    const steps = dependence.rays.map((ray) => dot(distance, ray));
    if (steps.every((step) => step === 0) || steps.some((step) => step < 0)) return dependence;
    const rays = dependence.rays.filter((_, at) => steps[at] === 0);
    return rays.some((ray) => ray[0] !== 0) ? { ...dependence, rays } : [];
  });
}

export const among = <P extends Pairs>(computations: readonly Computation[], all: readonly P[]): P[] =>
  all.filter(({ source, target }) => computations.includes(source) && computations.includes(target));

/** The strongly connected components, in an order that keeps the dependences and otherwise follows the text. */
export function components(computations: readonly Computation[], dependences: readonly Dependence[]): Computation[][] {
  if (computations.length === 1) return [[...computations]];
  const before = new Map(computations.map((s) => [s, new Set([s])]));
  for (const { source, target, isReduction } of dependences) {
    before.get(target)?.add(source);
    if (isReduction) before.get(source)?.add(target);
  }
  for (const set of before.values()) for (const s of set) for (const earlier of before.get(s) ?? []) set.add(earlier);
  const left = new Set(computations);
  const result: Computation[][] = [];
  while (left.size > 0) {
    const isReady = (s: Computation) =>
      [...(before.get(s) ?? [])].every((it) => !left.has(it) || before.get(it)?.has(s));
    const next = [...left].find(isReady) as Computation;
    const component = [...left].filter((s) => before.get(next)?.has(s));
    for (const s of component) left.delete(s);
    result.push(component);
  }
  return result;
}
