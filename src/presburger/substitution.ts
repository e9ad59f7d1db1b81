// Changes of variables that keep the integer points, and with them the solving of equalities over the integers by
// Euclid's algorithm on columns (Knuth, The Art of Computer Programming, volume 2, section 4.5.2).

import { spend, spendOnRows } from './budget.ts';
import { absolute, add, floorDivide, modulo, negate, type Int } from './integers.ts';
import { accumulate, content, divided, dot, negated, type Row } from './rows.ts';

/** Gives the old variables in terms of new ones, which take the same columns. */
export class Substitution {
  private readonly columns: number[] = [];
  private readonly offsets: Row[] = [];

  /** Replaces the variable in `column` by itself plus `offset`. An offset of -1 in that column removes the variable. */
  shift(column: number, offset: Row): void {
    this.columns.push(column);
    this.offsets.push(offset);
  }

  /** An expression in the old variables, rewritten in the new. */
  apply(row: Row): Row {
    const { columns, offsets } = this;
    let result: Int[] | undefined;
    let work = 1 + (columns.length >> 3);
    for (let index = 0; index < columns.length; index++) {
      const factor = (result ?? row)[columns[index]];
      if (factor === 0) continue;
      result = accumulate(result ?? row.slice(), factor, offsets[index]);
      work++;
    }
    spendOnRows(work, row.length);
    return result ?? row;
  }

  /** A point `[1, y0, y1, ...]` in the new variables, in the old. */
  restore(point: Row): Int[] {
    spendOnRows(this.columns.length, point.length);
    const result = point.slice();
    for (let index = this.columns.length - 1; index >= 0; index--) {
      const column = this.columns[index];
      result[column] = add(result[column], dot(this.offsets[index], result));
    }
    return result;
  }

  /** Removes one variable so that `equality`, in the old variables, always holds. */
  solve(equality: Row): 'solved' | 'implied' | 'impossible' {
    let row = this.apply(equality);
    const divisor = content(row, 1);
    if (divisor === 0) return row[0] === 0 ? 'implied' : 'impossible';
    if (divisor !== 1) {
      if (modulo(row[0], divisor) !== 0) return 'impossible';
      row = divided(row, divisor);
    }
    let column = Math.max(row.lastIndexOf(1), row.lastIndexOf(-1));
    if (column < 1) ({ row, column } = this.gather(row, []));
    this.shift(column, row[column] === 1 ? negated(row) : row);
    return 'solved';
  }

  /**
   * Changes the variables outside the columns `fixed` until `given`, which is in the new variables, has only one of
   * them. Returns the row that it becomes and that variable's column, which is 0 if it has none.
   */
  gather(given: Row, fixed: readonly number[]): { row: Row; column: number } {
    const row = given.slice();
    for (;;) {
      spend(row.length);
      const columns: number[] = [];
      for (let index = 1; index < row.length; index++) {
        if (row[index] !== 0 && !fixed.includes(index)) columns.push(index);
      }
      if (columns.length <= 1) return { row, column: columns[0] ?? 0 };
      const least = columns.reduce((a, b) => (absolute(row[b]) <= absolute(row[a]) ? b : a));
      const offset = row.map((entry, index) =>
        index !== least && columns.includes(index) ? negate(floorDivide(entry, row[least])) : 0,
      );
      this.shift(least, offset);
      accumulate(row, row[least], offset);
    }
  }
}
