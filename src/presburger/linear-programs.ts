// The lexicographically least integer point of a polyhedron, by the lexicographic dual simplex method with Gomory's
// cuts, as in Feautrier, "Parametric integer programming" (1988).

import { spend, spendOnRows } from './budget.ts';
import { add, ceilDivide, floorDivide, modulo, multiply, negate, subtract, type Int } from './integers.ts';
import { lexicographicColumn, solvedFor, substitutedInAll } from './pivoting.ts';
import type { Polyhedron } from './polyhedron.ts';
import { negated, plusConstant, sequence, unitRow, type Row } from './rows.ts';

/** Cuts may crawl, and never end on an unbounded polyhedron without integer points. After this many, bisection does. */
const cutLimit = 200;

/** The lexicographically least integer point among those with no negative coordinate. */
export function leastPoint(polyhedron: Polyhedron): Int[] | undefined {
  const { dimensions, equalities, inequalities } = polyhedron;
  const last = dimensions + 1;
  const variables = sequence(1, dimensions).map((column) => unitRow(last, column));
  spendOnRows(dimensions + inequalities.length + equalities.length, dimensions);
  let rows: Row[] = [...variables, ...inequalities, ...equalities].map((row) => row.concat(1));

  // The slack of an equality is always zero, so its column is cleared for good.
  for (let count = equalities.length; count > 0; count--) {
    let row = rows.pop()!;
    if (row[0] > 0 || (row[0] === 0 && raisingColumns(row) === 0)) row = negated(row).with(last, row[last]);
    const column = lexicographicColumn(rows, dimensions, row, 1);
    if (column >= 0) rows = substitutedInAll(rows, column, solvedFor(row, column).with(column, 0));
    else if (row[0] !== 0) return undefined;
  }

  for (let cuts = 0; cuts <= cutLimit;) {
    let violated = mostForcing(rows);
    if (!violated) {
      const values = rows.slice(0, dimensions);
      const fractional = values.find((row) => modulo(row[0], row[last]) !== 0);
      if (!fractional) return values.map((row) => floorDivide(row[0], row[last]));
      violated = cutFrom(fractional);
      cuts++;
    }
    const column = lexicographicColumn(rows, dimensions, violated, 1);
    if (column < 0) return undefined;
    rows = substitutedInAll(rows, column, solvedFor(violated, column));
  }
  return leastByBisection(polyhedron.with(variables), variables);
}

function raisingColumns(row: Row): number {
  let count = 0;
  for (let column = row.length - 2; column > 0; column--) if (row[column] > 0) count++;
  return count;
}

/**
 * The violated row that leaves the fewest columns to choose from. On scheduling problems, which are very degenerate,
 * this takes about a fifth of the pivots that the first or the most violated row does.
 */
function mostForcing(rows: readonly Row[]): Row | undefined {
  let best: Row | undefined;
  let fewest = Infinity;
  let scanned = rows.length >> 1;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (row[0] >= 0) continue;
    const count = raisingColumns(row);
    scanned += row.length >> 1;
    if (count > fewest) continue;
    if (best && count === fewest && multiply(row[0], best.at(-1)!) >= multiply(best[0], row.at(-1)!)) continue;
    best = row;
    fewest = count;
  }
  spend(1 + (scanned >> 4));
  return best;
}

function cutFrom(row: Row): Row {
  const denominator = row[row.length - 1];
  const cut = row.map((entry) => modulo(entry, denominator));
  cut[0] = subtract(cut[0], denominator);
  cut[row.length - 1] = denominator;
  return cut;
}

function leastByBisection(polyhedron: Polyhedron, variables: readonly Row[]): Int[] | undefined {
  let rest = polyhedron;
  let best = rest.sample();
  if (!best) return undefined;
  for (const [index, variable] of variables.entries()) {
    for (let low = rest.minimum(variable) ?? 0; low < best[index];) {
      const middle: Int = subtract(ceilDivide(add(low, best[index]), 2), 1);
      const better = rest.with([plusConstant(negated(variable), middle)]).sample();
      if (better) best = better;
      else low = add(middle, 1);
    }
    rest = rest.with([], [plusConstant(variable, negate(best[index]))]);
  }
  return best;
}
