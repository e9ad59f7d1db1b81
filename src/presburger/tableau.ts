// An incremental primal simplex method over the rationals, with Bland's rule. The tableau is that of Detlefs, Nelson
// and Saxe, "Simplify: a theorem prover for program checking" (2005), section 8.

import { spend, spendOnRows } from './budget.ts';
import { absolute, add, floorDivide, multiply, subtract, type Int } from './integers.ts';
import { addFraction, solvedFor, substituted, substitutedInAll, valuesOf } from './pivoting.ts';
import { negated, primitive, unitRow, type Row } from './rows.ts';

/**
 * Variables 1 to `dimensions` are the unknowns, of either sign. Each later one is the value of a constraint, and is
 * never negative. The current point is where the variables in the columns are zero.
 */
export class Tableau {
  readonly dimensions: number;
  /** Once this is set, no other question may be asked. */
  isEmpty: boolean;
  private rows: Row[];
  private readonly rowVariables: number[];
  private readonly columnVariables: number[];
  /** The row of each variable, or its column negated. */
  private readonly places: number[];

  constructor(dimensions: number, source?: Tableau) {
    this.dimensions = dimensions;
    this.isEmpty = source ? source.isEmpty : false;
    this.rows = source ? source.rows.slice() : [];
    this.rowVariables = source ? source.rowVariables.slice() : [];
    this.columnVariables = source ? source.columnVariables.slice() : [0];
    this.places = source ? source.places.slice() : [0];
    for (let variable = this.places.length; variable <= dimensions; variable++) {
      this.columnVariables.push(variable);
      this.places.push(-variable);
    }
    spend(2 + (this.places.length >> 4));
  }

  static of(dimensions: number, inequalities: readonly Row[]): Tableau {
    const tableau = new Tableau(dimensions);
    for (let index = 0; index < inequalities.length; index++) tableau.add(inequalities[index]);
    return tableau;
  }

  copy(): Tableau {
    return new Tableau(this.dimensions, this);
  }

  /** Adds a constraint and returns its variable. */
  add(inequality: Row): number {
    if (this.isEmpty) return 0;
    const index = this.rows.push(this.express(inequality)) - 1;
    const variable = this.places.push(index) - 1;
    this.rowVariables.push(variable);
    this.isEmpty = !this.restore(index);
    return variable;
  }

  /** The current point, as `[denominator, numerators...]`. */
  point(): Int[] {
    spendOnRows(2, this.dimensions);
    const rows: Row[] = [];
    const zero = [0, 1];
    for (let variable = 1; variable <= this.dimensions; variable++) {
      rows.push(this.places[variable] < 0 ? zero : this.rows[this.places[variable]]);
    }
    return valuesOf(rows);
  }

  /** The greatest value of an expression, rounded down, or undefined if it has none. */
  maximum(objective: Row): Int | undefined {
    const best = this.maximize(this.express(objective), undefined, -1);
    return best && floorDivide(best[0], best[this.dimensions + 1]);
  }

  /** Whether an expression is at least `goal` somewhere. */
  reaches(objective: Row, goal: Int): boolean {
    return this.maximize(this.express(objective), goal, -1) === undefined;
  }

  /** Whether a constraint stays below 1, and so is zero at every integer point. */
  isTight(variable: number): boolean {
    const place = this.places[variable];
    if (place >= 0) return this.maximize(this.rows[place], 1, -1) !== undefined;
    const objective = unitRow(this.dimensions + 2, -place);
    objective[this.dimensions + 1] = 1;
    return this.maximize(objective, 1, -1) !== undefined;
  }

  /** Removes a constraint if the others keep it above -1, so that it excludes no integer point. */
  removeIfRedundant(variable: number): boolean {
    if (this.places[variable] < 0) {
      const column = -this.places[variable];
      const blocking = this.blockingRow(column, false, -1);
      if (blocking < 0 || this.rows[blocking][0] >= this.rows[blocking][column]) return false;
      this.pivot(blocking, column);
    }
    const index = this.places[variable];
    const objective = negated(this.rows[index]);
    objective[this.dimensions + 1] = this.rows[index][this.dimensions + 1];
    if (this.maximize(objective, 1, index) === undefined) {
      this.restore(index);
      return false;
    }
    const last = this.rows.length - 1;
    this.rows[index] = this.rows[last];
    this.rowVariables[index] = this.rowVariables[last];
    this.places[this.rowVariables[index]] = index;
    this.rows.pop();
    this.rowVariables.pop();
    return true;
  }

  /** An expression in the unknowns, as a row of the tableau. */
  private express(row: Row): Row {
    const last = this.dimensions + 1;
    const sum = unitRow(last + 1, last);
    sum[0] = row[0];
    let work = 1;
    for (let variable = 1; variable < last; variable++) {
      const factor = row[variable];
      if (factor === 0) continue;
      const place = this.places[variable];
      if (place < 0) {
        sum[-place] = add(sum[-place], multiply(factor, sum[last]));
      } else {
        addFraction(sum, factor, this.rows[place]);
        work++;
      }
    }
    spendOnRows(work, last);
    return sum[last] === 1 ? sum : primitive(sum);
  }

  /** A column whose variable can move so as to raise `objective`, or 0. */
  private raisingColumn(objective: Row): number {
    const { columnVariables, dimensions } = this;
    let best = 0;
    for (let column = dimensions; column > 0; column--) {
      if (objective[column] === 0) continue;
      if (columnVariables[column] <= dimensions) return column;
      if (objective[column] > 0 && (best === 0 || columnVariables[column] < columnVariables[best])) best = column;
    }
    return best;
  }

  /** The constraint that first falls to zero as the variable in `column` moves, or -1. */
  private blockingRow(column: number, isRising: boolean, ignored: number): number {
    const { rows, rowVariables, dimensions } = this;
    spend(1 + (rows.length >> 3));
    let best = -1;
    for (let index = 0; index < rows.length; index++) {
      const entry = rows[index][column];
      if (entry === 0 || entry > 0 === isRising || rowVariables[index] <= dimensions || index === ignored) continue;
      if (best >= 0) {
        const mine = multiply(rows[index][0], absolute(rows[best][column]));
        const theirs = multiply(rows[best][0], absolute(entry));
        if (mine > theirs || (mine === theirs && rowVariables[index] > rowVariables[best])) continue;
      }
      best = index;
    }
    return best;
  }

  /** Whether `objective` gets to `goal` before the row `blocking` stops the variable in `column`. */
  private arrives(objective: Row, goal: Int, column: number, blocking: number): boolean {
    const row = this.rows[blocking];
    const distance = subtract(multiply(goal, objective[this.dimensions + 1]), objective[0]);
    return multiply(absolute(objective[column]), row[0]) >= multiply(distance, absolute(row[column]));
  }

  /** The row of an objective at its maximum, or undefined as soon as it is seen to be unbounded or to reach `goal`. */
  private maximize(start: Row, goal: Int | undefined, ignored: number): Row | undefined {
    if (goal !== undefined && start[0] >= multiply(goal, start[this.dimensions + 1])) return undefined;
    for (let objective = start; ;) {
      const column = this.raisingColumn(objective);
      if (column === 0) return objective;
      const blocking = this.blockingRow(column, objective[column] > 0, ignored);
      if (blocking < 0 || (goal !== undefined && this.arrives(objective, goal, column, blocking))) return undefined;
      objective = substituted(objective, column, this.pivot(blocking, column));
    }
  }

  /** Moves to a point where the constraint in a row holds too, if there is one. */
  private restore(index: number): boolean {
    while (this.rows[index][0] < 0) {
      const row = this.rows[index];
      const column = this.raisingColumn(row);
      if (column === 0) return false;
      const blocking = this.blockingRow(column, row[column] > 0, index);
      if (blocking < 0 || this.arrives(row, 0, column, blocking)) {
        this.pivot(index, column);
        break;
      }
      this.pivot(blocking, column);
    }
    return true;
  }

  private pivot(index: number, column: number): Row {
    const solved = solvedFor(this.rows[index], column);
    this.rows = substitutedInAll(this.rows, column, solved);
    this.rows[index] = solved;
    const leaving = this.rowVariables[index];
    const entering = this.columnVariables[column];
    this.rowVariables[index] = entering;
    this.columnVariables[column] = leaving;
    this.places[entering] = index;
    this.places[leaving] = -column;
    return solved;
  }
}
