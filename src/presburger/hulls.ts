// Polyhedra over the visible variables that enclose a list of pieces. The affine hull is grown from sample points, as
// in Verdoolaege, "isl: an integer set library for the polyhedral model" (2010).

import { halfSpacesOf } from './disjunctions.ts';
import { dualOf, generatorsOf } from './generators.ts';
import { negate, type Int } from './integers.ts';
import type { Piece } from './piece.ts';
import { Polyhedron } from './polyhedron.ts';
import { complement, padded, plusConstant, sequence, type Row } from './rows.ts';

/** A basis of the rows whose product with each of `rows` is zero. */
export function orthogonalTo(length: number, rows: readonly Row[]): Row[] {
  return dualOf(length, [], rows).lines;
}

/** The least affine space that holds the integer points. */
export function affineHullOf(visible: number, pieces: readonly Piece[]): Polyhedron {
  const points: Row[] = [];
  let hull = Polyhedron.empty(visible);
  for (const piece of pieces) {
    for (let point = pointOutside(piece, hull); point; point = pointOutside(piece, hull)) {
      points.push([1, ...point.slice(0, visible)]);
      hull = Polyhedron.of(visible, [], orthogonalTo(visible + 1, points));
    }
  }
  return hull;
}

function pointOutside(piece: Piece, hull: Polyhedron): Int[] | undefined {
  for (const row of halfSpacesOf(hull)) {
    const point = piece.with([complement(row)]).polyhedron.sample();
    if (point) return point;
  }
  return undefined;
}

function withoutDivisions({ visible, divisions, polyhedron }: Piece): Polyhedron {
  const { inequalities, equalities } = polyhedron.shadow(sequence(visible, divisions.length));
  const shorten = (row: Row) => row.slice(0, visible + 1);
  return Polyhedron.of(visible, inequalities.map(shorten), equalities.map(shorten));
}

/** The affine hull, bounded by those constraints of the pieces that can be shifted until they hold on all. */
export function simpleHullOf(visible: number, pieces: readonly Piece[]): Polyhedron {
  const rows = pieces.flatMap((piece) => halfSpacesOf(withoutDivisions(piece)));
  const shifted = rows.flatMap((row) => {
    const minima = pieces.map(({ polyhedron }) => polyhedron.minimum(padded(row, polyhedron.dimensions + 1)));
    if (!minima.every((minimum) => minimum !== undefined)) return [];
    return [plusConstant(row, negate(minima.reduce((a, b) => (a < b ? a : b))))];
  });
  return affineHullOf(visible, pieces).with(shifted);
}

/** The closed convex hull of the pieces taken as rational polyhedra. */
export function convexHullOf(visible: number, pieces: readonly Piece[]): Polyhedron {
  const generators = pieces.map((piece) => generatorsOf(withoutDivisions(piece)));
  const rays = generators.flatMap(({ rays }) => rays);
  const constraints = dualOf(
    visible + 1,
    rays,
    generators.flatMap(({ lines }) => lines),
  );
  return Polyhedron.of(visible, constraints.rays, constraints.lines);
}
