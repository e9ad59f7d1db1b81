// The step that all simplex methods here share. A row of a tableau is `[constant, coefficients..., denominator]`: the
// value of one variable in terms of those in the columns, over a positive denominator.

import { spend } from './budget.ts';
import { floorDivide, lcm, multiply, type Int } from './integers.ts';
import { accumulate, negated, primitive, scaled, type Row } from './rows.ts';

/** The variable in `column` in terms of the other columns and of the variable of `row`, which takes its place. */
export function solvedFor(row: Row, column: number): Row {
  const last = row.length - 1;
  const isPositive = row[column] > 0;
  const solved = isPositive ? negated(row) : row.slice();
  solved[column] = isPositive ? row[last] : -row[last];
  solved[last] = isPositive ? row[column] : -row[column];
  return solved;
}

/** `row` with the variable in `column` replaced by `solved`. */
export function substituted(row: Row, column: number, solved: Row): Row {
  const factor = row[column];
  if (factor === 0) return row;
  const last = row.length - 1;
  const result = solved[last] === 1 ? row.slice() : scaled(row, solved[last]);
  result[column] = 0;
  accumulate(result, factor, solved, last);
  return result[last] === 1 ? result : primitive(result);
}

/** New rows, so that tableaus can share the old ones, and running out of budget leaves none half changed. */
export function substitutedInAll(rows: readonly Row[], column: number, solved: Row): Row[] {
  const result = rows.slice();
  let changed = 2;
  for (let index = 0; index < rows.length; index++) {
    if (rows[index][column] === 0) continue;
    result[index] = substituted(rows[index], column, solved);
    changed++;
  }
  spend((rows.length >> 2) + changed * (1 + (solved.length >> 4)) * (solved[solved.length - 1] === 1 ? 1 : 2));
  return result;
}

/** Adds `factor` times `row` to `sum`, in place. Both have denominators. */
export function addFraction(sum: Int[], factor: Int, row: Row): void {
  const last = row.length - 1;
  if (sum[last] === row[last]) {
    accumulate(sum, factor, row, last);
    return;
  }
  const denominator = lcm(sum[last], row[last]);
  const scale = floorDivide(denominator, sum[last]);
  if (scale !== 1) for (let column = 0; column <= last; column++) sum[column] = multiply(sum[column], scale);
  accumulate(sum, multiply(factor, floorDivide(denominator, row[last])), row, last);
}

/** The values that `rows` have when all columns are zero, as `[denominator, numerators...]`. */
export function valuesOf(rows: readonly Row[]): Int[] {
  let denominator: Int = 1;
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    if (row[0] !== 0) denominator = lcm(denominator, row[row.length - 1]);
  }
  const point = [denominator];
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index];
    point.push(row[0] === 0 ? 0 : multiply(row[0], floorDivide(denominator, row[row.length - 1])));
  }
  return point;
}

/**
 * The column from `start` on in which a pivot raises `violated` and raises the variables, the first `count` of `rows`,
 * least in lexicographic order. It is -1 if no column raises it.
 */
export function lexicographicColumn(rows: readonly Row[], count: number, violated: Row, start: number): number {
  let best = -1;
  let compared = 0;
  for (let column = start; column < violated.length - 1; column++) {
    if (violated[column] <= 0) continue;
    if (best < 0) best = column;
    for (let index = 0; index < count && best !== column; index++) {
      const row = rows[index];
      compared++;
      if (row[column] === 0 && row[best] === 0) continue;
      const mine = multiply(row[column], violated[best]);
      const theirs = multiply(row[best], violated[column]);
      if (mine < theirs) best = column;
      else if (mine > theirs) break;
    }
  }
  spend(1 + (compared >> 4));
  return best;
}
