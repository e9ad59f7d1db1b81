// The lexicographically least integer point of a polyhedron, by the lexicographic dual simplex method with Gomory's
// cuts, as in Feautrier, "Parametric integer programming" (1988).

import { spend, spendOnRows } from './budget.ts';
import { add, ceilDivide, floorDivide, modulo, multiply, negate, subtract, type Int } from './integers.ts';
import { addFraction, lexicographicColumn, solvedFor, substitutedInAll, valuesOf } from './pivoting.ts';
import type { Polyhedron } from './polyhedron.ts';
import { negated, plusConstant, primitive, unitRow, type Row } from './rows.ts';

/** Cuts may crawl, and never end on an unbounded polyhedron without integer points. After this many, bisection does. */
const cutLimit = 200;

/** A constraint with the columns of its variables, since most of its entries are zero. */
interface SparseRow {
  readonly row: Row;
  readonly columns: readonly number[];
}

function sparse(row: Row): SparseRow {
  const columns: number[] = [];
  for (let column = 1; column < row.length; column++) if (row[column] !== 0) columns.push(column);
  return { row, columns };
}

/** The lexicographically least integer point among those with no negative coordinate. */
export function leastPoint(polyhedron: Polyhedron): Int[] | undefined {
  const { dimensions, equalities, inequalities } = polyhedron;
  const constraints = [...equalities, ...equalities.map(negated), ...inequalities].map(sparse);
  spendOnRows(constraints.length + dimensions, dimensions);
  // The tableau has a row for each variable only. A constraint is brought into it when it is violated, for one pivot.
  let rows: Row[] = [];
  for (let column = 1; column <= dimensions; column++) rows.push(unitRow(dimensions + 2, column).with(-1, 1));

  for (let cuts = 0; cuts <= cutLimit;) {
    let violated = rows.find((row) => row[0] < 0) ?? mostViolated(constraints, rows);
    if (!violated) {
      const fractional = rows.find((row) => modulo(row[0], row[dimensions + 1]) !== 0);
      if (!fractional) return rows.map((row) => floorDivide(row[0], row[dimensions + 1]));
      violated = cutFrom(fractional);
      cuts++;
    }
    const column = lexicographicColumn(rows, dimensions, violated, 1);
    if (column < 0) return undefined;
    rows = substitutedInAll(rows, column, solvedFor(violated, column));
  }
  return leastByBisection(polyhedron);
}

/** The row in the tableau of the constraint that is most negative at the current point, if any is. */
function mostViolated(constraints: readonly SparseRow[], rows: readonly Row[]): Row | undefined {
  const point = valuesOf(rows);
  let worst: SparseRow | undefined;
  let least: Int = 0;
  let terms = rows.length;
  for (let index = 0; index < constraints.length; index++) {
    const { row, columns } = constraints[index];
    let value = multiply(row[0], point[0]);
    for (let term = 0; term < columns.length; term++) {
      const column = columns[term];
      if (point[column] !== 0) value = add(value, multiply(row[column], point[column]));
    }
    terms += 2 + columns.length;
    if (value >= least) continue;
    least = value;
    worst = constraints[index];
  }
  spend(1 + (terms >> 4));
  if (!worst) return undefined;
  spendOnRows(worst.columns.length, rows.length);
  const sum = unitRow(rows.length + 2, rows.length + 1);
  sum[0] = worst.row[0];
  for (const column of worst.columns) addFraction(sum, worst.row[column], rows[column - 1]);
  return primitive(sum);
}

function cutFrom(row: Row): Row {
  const denominator = row[row.length - 1];
  const cut = row.map((entry) => modulo(entry, denominator));
  cut[0] = subtract(cut[0], denominator);
  cut[row.length - 1] = denominator;
  return cut;
}

function leastByBisection(polyhedron: Polyhedron): Int[] | undefined {
  const { dimensions } = polyhedron;
  const variables = Array.from({ length: dimensions }, (_, index) => unitRow(dimensions + 1, index + 1));
  let rest = polyhedron.with(variables);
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
