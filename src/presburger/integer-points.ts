// Finds an integer point of a polyhedron, or proves that it has none. A short branch and bound settles nearly every
// case. The rest go to the method of Lenstra, "Integer programming with a fixed number of variables" (1983), which
// branches along the directions in which the polyhedron is thin.

import { reduceBasis } from './basis-reduction.ts';
import { spendOnRows } from './budget.ts';
import { add, ceilDivide, floorDivide, modulo, multiply, negate, subtract, type Int } from './integers.ts';
import { Relaxation } from './relaxation.ts';
import { accumulate, complement, divided, dot, lastColumn, negated, plusConstant, unitRow, type Row } from './rows.ts';
import { Substitution } from './substitution.ts';
import { Tableau } from './tableau.ts';

/** How many branches are tried before the basis is reduced. */
const plainBranches = 16;

/** A point `[1, x0, x1, ...]` of the system that `relaxation` was built from, given its inequalities. */
export function integerPoint(relaxation: Relaxation, inequalities: readonly Row[]): Row | undefined {
  const { tableau, substitution } = relaxation;
  let point = branchAndBound(tableau, { branches: plainBranches });
  if (point === 'undecided') {
    const rows = inequalities.map((row) => relaxation.reduce(row)).filter((row) => lastColumn(row) > 0);
    point = search(tableau.dimensions, rows);
  }
  return point && substitution.restore(point);
}

function solve(dimensions: number, inequalities: readonly Row[], equalities: readonly Row[]): Row | undefined {
  const relaxation = Relaxation.of(dimensions, equalities);
  relaxation.addAll(inequalities);
  return integerPoint(relaxation, inequalities);
}

function branchAndBound(tableau: Tableau, left: { branches: number }): Row | 'undecided' | undefined {
  if (tableau.isEmpty) return undefined;
  const point = tableau.point();
  const denominator = point[0];
  if (denominator === 1) return point;
  const column = point.findIndex((numerator) => modulo(numerator, denominator) !== 0);
  if (column < 0) return divided(point, denominator);
  if (left.branches-- <= 0) return 'undecided';
  const above = plusConstant(unitRow(point.length, column), negate(ceilDivide(point[column], denominator)));
  for (const side of [above, complement(above)]) {
    const branch = tableau.copy();
    branch.add(side);
    const found = branchAndBound(branch, left);
    if (found !== undefined) return found;
  }
  return undefined;
}

/** Searches a system that has rational points. */
function search(dimensions: number, rows: readonly Row[]): Row | undefined {
  const tableau = Tableau.of(dimensions, rows);
  const widths: Int[] = [];
  const bounded: Row[] = [];
  const unbounded: Row[] = [];
  for (const row of rows) {
    const highest = tableau.maximum(row);
    if (highest === undefined) {
      unbounded.push(row);
      continue;
    }
    // The rows may be bounded below by more than zero, and the true width is what describes the shape.
    const width = add(highest, tableau.maximum(negated(row)) ?? 0);
    if (width < 0) return undefined;
    if (width === 0) return solve(dimensions, rows, [plusConstant(row, negate(highest))]);
    bounded.push(row);
    widths.push(width);
  }
  if (unbounded.length === 0) return searchSlices(dimensions, rows, widths);
  const point = solve(dimensions, bounded, []);
  return point && movedInside(point, bounded, unbounded);
}

/** Some integer direction keeps the bounded rows as they are and raises all others, so those can always be met. */
function movedInside(point: Row, bounded: readonly Row[], unbounded: readonly Row[]): Row {
  const cone = [...bounded.map((row) => row.with(0, 0)), ...unbounded.map((row) => row.with(0, -1))];
  const direction = Tableau.of(point.length - 1, cone)
    .point()
    .with(0, 0);
  let distance: Int = 0;
  for (const row of unbounded) {
    const needed = ceilDivide(negate(dot(row, point)), dot(row, direction));
    if (needed > distance) distance = needed;
  }
  return accumulate(point.slice(), distance, direction);
}

/** Changes variables so that the one whose column is returned takes few values. */
function thinColumn(substitution: Substitution, rows: readonly Row[], widths: readonly Int[]): number {
  const columns: number[] = [];
  for (const row of rows) {
    const { column } = substitution.gather(substitution.apply(row), columns);
    if (column > 0) columns.push(column);
  }
  // With each row scaled to the same width the polyhedron is roughly round, and long vectors cross it in few steps.
  const scale = multiply(
    4,
    widths.reduce((a, b) => (a > b ? a : b)),
  );
  const changed = rows.map((row) => substitution.apply(row));
  const vectors = columns.map((column) =>
    changed.map((row, index) => multiply(row[column], floorDivide(scale, widths[index]))),
  );
  spendOnRows(rows.length, columns.length);
  const order = reduceBasis(vectors, (target, factor, source) =>
    substitution.shift(columns[source], unitRow(rows[0].length, columns[target], factor)),
  );
  return columns[order[order.length - 1]];
}

/** Searches a system whose rows are all bounded, one slice at a time from the middle outward. */
function searchSlices(dimensions: number, rows: readonly Row[], widths: readonly Int[]): Row | undefined {
  const substitution = new Substitution();
  const variable = unitRow(dimensions + 1, thinColumn(substitution, rows, widths));
  const changed = rows.map((row) => substitution.apply(row));
  const tableau = Tableau.of(dimensions, changed);
  const highest = tableau.maximum(variable)!;
  const lowest = negate(tableau.maximum(negated(variable))!);
  let value = floorDivide(add(lowest, highest), 2);
  for (let step: Int = 1; value >= lowest && value <= highest; step = subtract(step > 0 ? -1 : 1, step)) {
    const point = solve(dimensions, changed, [plusConstant(variable, negate(value))]);
    if (point) return substitution.restore(point);
    value = add(value, step);
  }
  return undefined;
}
