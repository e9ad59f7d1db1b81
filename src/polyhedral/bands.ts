/**
 * Finds bands of hyperplanes along which no dependence runs backwards, so that they can be permuted and tiled at will
 * (Bondhugula et al., "A Practical Automatic Polyhedral Parallelizer and Locality Optimizer"). The constraints come from
 * the generators of the dependences, which is the dual of applying Farkas's lemma.
 */

import { leastPoint } from '../presburger/linear-programs.ts';
import { Polyhedron } from '../presburger/polyhedron.ts';
import type { Dependence, Hyperplane, Pairs } from './dependences.ts';
import type { Computation } from './model.ts';
import { isZero, nullSpace, plus, unit, vectorOf, zeros, type Vector } from './vectors.ts';

/** Steeper hyperplanes make poor tiles. */
const slopeLimit = 8;

export const linearPart = (s: Computation, row: Vector): Vector => row.slice(row.length - s.loops.length);

/** The directions in which the instances of a computation can still move once the hyperplanes are fixed. */
export function freeDirections(s: Computation, fixed: readonly Hyperplane[]): Vector[] {
  const rows = [...s.domain.equalities.map(vectorOf), ...fixed.map((plane) => plane.get(s) as Vector)];
  return nullSpace(
    rows.map((row) => linearPart(s, row)),
    s.loops.length,
  );
}

/** The unknowns, in the order in which they are made least. Those of each computation follow. */
const [reach, parameterSum, slopeSum, totals] = [1, 2, 3, 4];

/**
 * The widest band inside the `fixed` hyperplanes. Where they can be, distances are bounded and short along the dependences
 * and between the `neighbours`, which are pairs that read the same element.
 */
export function bandOf(
  computations: readonly Computation[],
  dependences: readonly Dependence[],
  fixed: readonly Hyperplane[],
  neighbours: readonly Pairs[] = [],
): Hyperplane[] {
  const first = computations[0].domain.dimensions + 1 - computations[0].loops.length;
  const deepest = Math.max(...computations.map(({ loops }) => loops.length));
  // For each entry of a computation's row, its unknown. Inner iterators come first, so that outer ones are preferred.
  // Only a shallow computation, such as a stencil's border, can be placed at a parameter.
  let length = totals;
  const slopes = computations.map(({ loops }) => loops.map(() => length++).toReversed());
  const unknowns = new Map(
    computations.map((s, at) => {
      const shifts = Array.from({ length: first - 1 }, () => (s.loops.length < deepest ? length++ : -1));
      return [s, [length++, ...shifts, ...slopes[at]]];
    }),
  );
  const columnsOf = (s: Computation) => unknowns.get(s) as number[];

  const [rows, bounds] = [new Map<string, Vector>(), new Map<string, Vector>()];
  const demand = (row: Vector, into = rows) => isZero(row) || into.set(row.join(), row);
  for (const pairs of [...dependences.filter((it) => !it.isReduction), ...neighbours]) {
    const [from, to] = [columnsOf(pairs.source), columnsOf(pairs.target)];
    for (const ray of pairs.rays) {
      const distance = zeros(length);
      from.forEach((column, at) => column >= 0 && (distance[column] -= ray[at]));
      to.forEach((column, at) => column >= 0 && (distance[column] += ray[at < first ? at : at + from.length - first]));
      if (isZero(distance)) continue;
      const bound = unit(length, reach, ray[0]);
      demand(plus(bound, distance, -1), bounds);
      if (neighbours.includes(pairs)) demand(plus(bound, distance), bounds);
      else demand(distance);
    }
  }
  for (const column of slopes.flat()) demand(unit(length, column, -1).with(0, slopeLimit));
  const sumOver = (total: number, columns: readonly number[]) =>
    zeros(length).map((_, at) => (at === total ? 1 : columns.includes(at) ? -1 : 0));
  demand(sumOver(slopeSum, slopes.flat()));
  demand(
    sumOver(
      parameterSum,
      computations.flatMap((s) => columnsOf(s).slice(1, first)),
    ),
  );
  const legal = Polyhedron.of(length - 1, [...rows.values()]);

  let close: Polyhedron | undefined = legal.with([...bounds.values()]);

  const band: Hyperplane[] = [];
  for (;;) {
    const free = computations.map((s) => freeDirections(s, [...fixed, ...band]));
    const most = Math.max(...free.map((it) => it.length));
    if (most === 0) return band;
    /** Asks the computations with at least so many directions left to move along one. */
    const solve = (set: Polyhedron | undefined, least: number) => {
      const independent = free.flatMap((directions, which) => {
        if (directions.length < least) return [];
        const along = directions.map((direction) => {
          const row = zeros(length);
          direction.forEach((entry, at) => (row[slopes[which][at]] = entry));
          return row;
        });
        return [...along, along.reduce<Vector>((a, b) => plus(a, b), unit(length, 0, -1))];
      });
      return set && leastPoint(set.with(independent));
    };
    const isUneven = free.some((it) => it.length > 0 && it.length < most);
    const near = solve(close, 1) ?? (isUneven ? solve(close, most) : undefined);
    if (!near) close = undefined;
    const point = near ?? solve(legal, 1) ?? (isUneven ? solve(legal, most) : undefined);
    if (!point) return band;
    const values = vectorOf([0, ...point]);
    band.push(new Map(computations.map((s) => [s, columnsOf(s).map((column) => (column < 0 ? 0 : values[column]))])));
  }
}
