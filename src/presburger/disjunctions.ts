// The Boolean operations on lists of pieces over the same visible variables.

import type { Piece } from './piece.ts';
import type { Polyhedron } from './polyhedron.ts';
import { complement, negated, plusConstant, type Row } from './rows.ts';

/** Each piece simplified, and the empty ones left out. */
export function simplifyAll(pieces: readonly Piece[]): Piece[] {
  return pieces.flatMap((piece) => piece.simplified() ?? []);
}

/** The constraints as inequalities, two for each equality. */
export function halfSpacesOf({ equalities, inequalities }: Polyhedron): Row[] {
  return [...equalities.flatMap((row) => [row, negated(row)]), ...inequalities];
}

/** `variables` says which variable of the first pieces each one of the second is, if not the same. */
export function intersectAll(
  first: readonly Piece[],
  second: readonly Piece[],
  variables?: readonly number[],
): Piece[] {
  return first.flatMap((piece) => simplifyAll(second.map((other) => piece.intersect(other, variables))));
}

/** Disjoint pieces, each of which breaks one constraint of `removed` and keeps those before it. */
function subtractPiece(piece: Piece, removed: Piece): Piece[] {
  const table = piece.table();
  const translate = table.translator(removed);
  const { inequalities, equalities } = removed.constraints;
  const constraints = table.polyhedron(inequalities.map(translate), equalities.map(translate));
  let inside = table.widened(piece);
  if (inside.polyhedron.intersect(constraints).isEmpty()) return [piece];
  const outside: Piece[] = [];
  for (const row of halfSpacesOf(constraints.gist(inside.polyhedron))) {
    outside.push(inside.with([complement(row)]));
    inside = inside.with([row]);
  }
  return simplifyAll(outside);
}

export function subtractAll(pieces: readonly Piece[], removed: readonly Piece[]): readonly Piece[] {
  return removed.reduce((rest, other) => rest.flatMap((piece) => subtractPiece(piece, other)), pieces);
}

/** Whether each point of the pieces, none of which is empty, lies in one of `cover`. */
export function areCovered(pieces: readonly Piece[], cover: readonly Piece[]): boolean {
  return pieces.every((piece) => subtractAll([piece], cover).length === 0);
}

/** The parts of a piece where the first of `differences` that is not zero is positive. Some may be empty. */
export function whereLexicographicallyPositive(piece: Piece, differences: readonly Row[]): Piece[] {
  const parts: Piece[] = [];
  let tied = piece;
  for (const difference of differences) {
    const ahead = tied.with([plusConstant(difference, -1)]);
    if (!ahead.polyhedron.isPlainlyEmpty) parts.push(ahead);
    tied = tied.with([], [difference]);
    if (tied.polyhedron.isPlainlyEmpty) break;
  }
  return parts;
}

/** The piece with only the constraints that it needs within `context`, or nothing if the two do not meet. */
export function gistOf(piece: Piece, context: readonly Piece[]): Piece[] {
  if (context.every((part) => piece.intersect(part).polyhedron.isEmpty())) return [];
  const table = piece.table();
  const parts = context.map((part) => table.piece([]).intersect(part));
  let rows = halfSpacesOf(piece.constraints);
  for (let index = rows.length - 1; index >= 0; index--) {
    const others = rows.toSpliced(index, 1);
    const beyond = [...others, complement(rows[index])];
    if (parts.every((part) => part.with(beyond).polyhedron.isEmpty())) rows = others;
  }
  return [table.piece(rows).embedded(piece.visible)];
}
