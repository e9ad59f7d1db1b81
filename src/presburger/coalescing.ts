// Merges pieces whose union is one piece. The candidate for a pair is their envelope, the constraints of each that hold
// on the other: Bemporad, Fukuda and Torrisi, "Convexity recognition of the union of polyhedra" (2001).

import { areCovered, halfSpacesOf } from './disjunctions.ts';
import { orthogonalTo } from './hulls.ts';
import type { Piece } from './piece.ts';
import type { Polyhedron } from './polyhedron.ts';
import { complement, plusConstant, type Row } from './rows.ts';

/** Whether some constraint of one polyhedron is so far from holding on the other that points lie between them. */
function areApart(rows: readonly Row[], other: Polyhedron): boolean {
  return rows.some((row) => other.implies(plusConstant(complement(row), -1)));
}

function sharedEqualities(first: Polyhedron, second: Polyhedron): Row[] {
  if (first.equalities.length === 0 || second.equalities.length === 0) return [];
  const length = first.dimensions + 1;
  return orthogonalTo(length, [...orthogonalTo(length, first.equalities), ...orthogonalTo(length, second.equalities)]);
}

function merged(first: Piece, second: Piece): Piece | undefined {
  const table = first.table();
  const translate = table.translator(second);
  const { inequalities, equalities } = second.constraints;
  const right = table.piece(inequalities.map(translate), equalities.map(translate));
  const left = table.widened(first);
  const leftRows = halfSpacesOf(left.constraints);
  const rightRows = halfSpacesOf(right.constraints);

  const validLeft = leftRows.filter((row) => right.polyhedron.implies(row));
  if (validLeft.length === leftRows.length) return first;
  const validRight = rightRows.filter((row) => left.polyhedron.implies(row));
  if (validRight.length === rightRows.length) return second;

  // On a lattice, which equalities make, the points between two pieces may all be missing.
  const shared = sharedEqualities(left.polyhedron, right.polyhedron);
  if (shared.length === 0 && areApart(leftRows, right.polyhedron)) return undefined;
  const envelope = table.piece([...validLeft, ...validRight], shared);
  return areCovered([envelope], [left, right]) ? envelope.simplified() : undefined;
}

export function coalesceAll(pieces: readonly Piece[]): Piece[] {
  const result: Piece[] = [];
  for (let piece of pieces) {
    for (let index = result.length - 1; index >= 0; index--) {
      const union = merged(result[index], piece);
      if (!union) continue;
      piece = union;
      result.splice(index, 1);
      index = result.length;
    }
    result.push(piece);
  }
  return result;
}
