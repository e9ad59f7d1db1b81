// Combines the lexicographic minima of several polyhedra into that of their union, as in Feautrier, "Dataflow analysis
// of array and scalar references" (1991).

import { spend } from './budget.ts';
import { subtractAll, whereLexicographicallyPositive } from './disjunctions.ts';
import type { Optimum } from './elimination.ts';
import type { Piece } from './piece.ts';
import { negated, plusMultiple, unitRow, type Row } from './rows.ts';

/** The domain of an optimum among `visible` variables, with its values over the columns of that piece. */
export function placed({ domain, columns, values }: Optimum, visible: number): { piece: Piece; values: Row[] } {
  const piece = visible === domain.visible ? domain : domain.embedded(visible);
  const table = piece.table();
  const translated = values.map(table.translator(columns));
  return { piece: table.widened(piece), values: translated };
}

/** The points of the domain, each followed by its values negated if `isNegated`. */
export function graphOf(optimum: Optimum, isNegated: boolean): Piece {
  const { visible } = optimum.domain;
  const { piece, values } = placed(optimum, visible + optimum.values.length);
  const equalities = values.map((value, index) =>
    plusMultiple(unitRow(1 + piece.visible, 1 + visible + index), 1, isNegated ? value : negated(value)),
  );
  return piece.with([], equalities);
}

/** Where `rival` is defined and less than `optimum`, or also equal to it if it `winsTies`. */
function whereBeaten(optimum: Optimum, rival: Optimum, winsTies: boolean): Piece[] {
  const both = optimum.domain.intersect(rival.domain);
  if (both.polyhedron.isSurelyEmpty()) return [];
  const table = both.table();
  const count = Math.min(optimum.values.length, rival.values.length);
  const theirs = rival.values.slice(0, count).map(table.translator(rival.columns));
  const mine = optimum.values.slice(0, count).map(table.translator(optimum.columns));
  const differences = mine.map((value, index) => plusMultiple(value, -1, theirs[index]));
  return whereLexicographicallyPositive(table.widened(both), winsTies ? [...differences, [1]] : differences);
}

/**
 * Each group holds the minima of one polyhedron. Returns the groups cut down to where they are the least of all, so
 * that no two domains meet. Vectors of different lengths must differ before the shorter one ends.
 */
export function leastOf(groups: readonly (readonly Optimum[])[]): Optimum[][] {
  return groups.map((group, index) =>
    group.flatMap((optimum) => {
      spend(groups.length);
      const beaten = groups.flatMap((rivals, other) =>
        other === index ? [] : rivals.flatMap((rival) => whereBeaten(optimum, rival, other < index)),
      );
      return subtractAll([optimum.domain], beaten).map((domain) => ({ ...optimum, domain }));
    }),
  );
}
