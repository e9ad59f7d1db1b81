// Removes unknowns from a polyhedron: by projection, or by choosing their lexicographic minimum. Equalities, divisions
// and the exact shadows of Pugh, "The Omega test" (1991), go first, and parametric programming takes what they leave.

import { spendOnRows } from './budget.ts';
import { simplifyAll } from './disjunctions.ts';
import { absolute, add, multiply, negate, subtract } from './integers.ts';
import { solveParametric, type Solution } from './parametric-simplex.ts';
import { DivisionTable, substituteValues, type Columns, type Piece } from './piece.ts';
import { Polyhedron, withoutColumn } from './polyhedron.ts';
import { areParallel, combine, eliminated, negated, padded, plusConstant, sequence, type Row } from './rows.ts';
import { Substitution } from './substitution.ts';
import { Tableau } from './tableau.ts';

/** A vector of expressions over `columns`, on a part of the parameter space. */
export interface Optimum {
  readonly domain: Piece;
  readonly columns: Columns;
  readonly values: readonly Row[];
}

/** Thrown when a lexicographic minimum or maximum is asked of a set that has none for some parameters. */
export class Unbounded extends Error {
  constructor() {
    super('the set is unbounded in the direction of its lexicographic optimum');
    this.name = 'Unbounded';
  }
}

/** A polyhedron whose first variables are visible. Each later one is unknown, gone, or a known function of those. */
class System {
  private polyhedron: Polyhedron;
  private objectives: readonly Row[];
  private unknowns: number[];
  private readonly table: DivisionTable;
  /** For each known variable after the visible ones, its value over the columns of the table. */
  private readonly values: Row[] = [];

  constructor(polyhedron: Polyhedron, visible: number, objectives: readonly Row[]) {
    this.polyhedron = polyhedron;
    this.objectives = objectives;
    this.unknowns = sequence(1 + visible, polyhedron.dimensions - visible);
    this.table = new DivisionTable(visible);
  }

  projection(): Piece[] {
    while (this.unknowns.length > 0) {
      if (this.recognizeDivision() || this.solveEquality() || this.castExactShadow(false)) continue;
      const irredundant = this.polyhedron.withoutRedundancy();
      if (irredundant !== this.polyhedron) this.polyhedron = irredundant;
      else if (!this.dropEscapableRows() && !this.castExactShadow(true) && !this.dropLines()) break;
    }
    if (this.unknowns.length === 0) return simplifyAll([this.context()]);
    return simplifyAll(this.solve(this.unknowns).map(({ domain }) => domain));
  }

  minima(): Optimum[] {
    while (this.unknowns.length > 0) {
      if (this.recognizeDivision() || this.solveEquality()) continue;
      const irredundant = this.polyhedron.withoutRedundancy();
      if (irredundant === this.polyhedron) break;
      this.polyhedron = irredundant;
    }
    const order = this.orderUnknowns();
    const objectives = this.objectives.map((row) => this.arranged(row, order));
    return this.solve([...order, ...this.unknowns.filter((column) => !order.includes(column))]).map((solution) => {
      const chosen = solution.values.slice(0, order.length);
      if (!chosen.every((value) => value !== undefined)) throw new Unbounded();
      const values = objectives.map((row) => substituteValues(row, this.table.rowLength - 1, chosen));
      return { domain: solution.domain, columns: solution.domain, values };
    });
  }

  private unknownsIn(row: Row): number[] {
    return this.unknowns.filter((column) => row[column] !== 0);
  }

  private forget(column: number): void {
    this.unknowns = this.unknowns.filter((other) => other !== column);
  }

  private rewrite(change: (row: Row) => Row): void {
    const { dimensions, inequalities, equalities } = this.polyhedron;
    spendOnRows(inequalities.length + equalities.length + this.objectives.length, dimensions);
    this.polyhedron = Polyhedron.of(dimensions, inequalities.map(change), equalities.map(change));
    this.objectives = this.objectives.map(change);
  }

  /** A row over the columns of the table and then the unknowns in `order`, which must be all that it has. */
  private arranged(row: Row, order: readonly number[]): Row {
    const known = row.slice();
    for (const column of order) known[column] = 0;
    const start = padded(substituteValues(known, this.table.visible, this.values), this.table.rowLength);
    return start.concat(order.map((column) => row[column]));
  }

  /** Records that the only unknown of an upper bound is as large as the bound lets it be. */
  private define(column: number, bound: Row): void {
    const numerator = this.arranged(bound.with(column, 0), []);
    this.values[column - 1 - this.table.visible] = this.table.floor(numerator, negate(bound[column]));
    this.forget(column);
  }

  /** Finds an unknown between two bounds that leave room for one value at most. */
  private recognizeDivision(): boolean {
    const { inequalities } = this.polyhedron;
    spendOnRows(1 + ((inequalities.length * this.unknowns.length) >> 3), 0);
    for (const column of this.unknowns) {
      for (const upper of inequalities) {
        if (upper[column] >= -1 || this.unknownsIn(upper).length > 1) continue;
        spendOnRows(1 + (inequalities.length >> 2), 0);
        const lower = inequalities.find((row) => areParallel(row, upper, -1));
        if (!lower || add(lower[0], upper[0]) >= lower[column]) continue;
        this.define(column, upper);
        return true;
      }
    }
    return false;
  }

  private solveEquality(): boolean {
    const { equalities } = this.polyhedron;
    spendOnRows(equalities.length, this.unknowns.length);
    for (const equality of equalities) {
      const column = this.unknowns.findLast((column) => equality[column] === 1 || equality[column] === -1);
      if (column === undefined) continue;
      this.rewrite((row) => eliminated(row, equality, column));
      this.forget(column);
      return true;
    }
    const equality = equalities.find((row) => this.unknownsIn(row).length > 0);
    if (!equality) return false;
    const { row, column } = this.gather(equality, this.unknowns);
    if (absolute(row[column]) !== 1) this.define(column, row[column] < 0 ? row : negated(row));
    return true;
  }

  /** Changes the unknowns in `free` so that `row` has at most one of them. */
  private gather(row: Row, free: readonly number[]): { row: Row; column: number } {
    const present = free.filter((column) => row[column] !== 0);
    if (present.length <= 1) return { row, column: present[0] ?? 0 };
    const substitution = new Substitution();
    const result = substitution.gather(
      row,
      sequence(1, row.length - 1).filter((column) => !free.includes(column)),
    );
    this.rewrite((other) => substitution.apply(other));
    return result;
  }

  /** Changes the unknowns so that the objectives are in the same lexicographic order as the returned ones. */
  private orderUnknowns(): number[] {
    const order: number[] = [];
    for (let index = 0; index < this.objectives.length; index++) {
      const free = this.unknowns.filter((column) => !order.includes(column));
      const { row, column } = this.gather(this.objectives[index], free);
      if (column === 0) continue;
      if (row[column] < 0) this.rewrite((other) => other.with(column, negate(other[column])));
      order.push(column);
    }
    return order;
  }

  /**
   * Eliminates an unknown that has an integer value wherever it has a rational one. That is plain if one of each pair
   * of bounds has the coefficient 1. Otherwise the real shadow must imply the dark one, tested if `mayProve`.
   */
  private castExactShadow(mayProve: boolean): boolean {
    const { inequalities } = this.polyhedron;
    spendOnRows(this.unknowns.length, inequalities.length * 4);
    const candidates = this.unknowns.map((column) => {
      const lower = inequalities.filter((row) => row[column] > 0);
      const upper = inequalities.filter((row) => row[column] < 0);
      return { column, lower, upper, growth: lower.length * upper.length - lower.length - upper.length };
    });
    for (const { column, lower, upper, growth } of candidates.sort((a, b) => a.growth - b.growth)) {
      const steepLower = lower.filter((row) => row[column] > 1);
      const steepUpper = upper.filter((row) => row[column] < -1);
      // Rows that would multiply wait for the redundant ones to go, too.
      if (!mayProve && (growth > 4 || (steepLower.length > 0 && steepUpper.length > 0))) continue;
      const shadow = withoutColumn(this.polyhedron, column);
      if (!steepLower.every((low) => steepUpper.every((high) => shadow.implies(darkShadow(low, high, column)))))
        continue;
      this.polyhedron = shadow;
      this.forget(column);
      return true;
    }
    return false;
  }

  /** The coefficients of the unknowns in each inequality: the cone of directions in which they can go on forever. */
  private recessionCone(): Row[] {
    return this.polyhedron.inequalities.map((row) => [0, ...this.unknowns.map((column) => row[column])]);
  }

  /** Drops the rows that grow along such a direction, since going far enough meets them. */
  private dropEscapableRows(): boolean {
    const { dimensions, inequalities, equalities } = this.polyhedron;
    const cone = this.recessionCone();
    const tableau = Tableau.of(this.unknowns.length, cone);
    const binding = inequalities.filter((_, index) => !tableau.reaches(cone[index], 1));
    if (binding.length === inequalities.length) return false;
    this.polyhedron = Polyhedron.of(dimensions, binding, equalities);
    return true;
  }

  /** Drops the directions that no row depends on. What remains is then bounded, so that cuts come to an end. */
  private dropLines(): boolean {
    const substitution = new Substitution();
    const count = this.unknowns.length;
    if (this.recessionCone().filter((row) => substitution.solve(row) === 'solved').length === count) return false;
    const needed: number[] = [];
    for (let index = 0; index < this.polyhedron.inequalities.length; index++) {
      const free = this.unknowns.filter((column) => !needed.includes(column));
      const { column } = this.gather(this.polyhedron.inequalities[index], free);
      if (column > 0) needed.push(column);
    }
    this.unknowns = needed;
    return true;
  }

  /** The constraints without unknowns. */
  private context(): Piece {
    const known = (rows: readonly Row[]) =>
      rows.filter((row) => this.unknownsIn(row).length === 0).map((row) => this.arranged(row, []));
    return this.table.piece(known(this.polyhedron.inequalities), known(this.polyhedron.equalities));
  }

  private solve(order: readonly number[]): Solution[] {
    const rows = this.polyhedron.inequalities.filter((row) => this.unknownsIn(row).length > 0);
    return solveParametric(
      this.context(),
      order.length,
      rows.map((row) => this.arranged(row, order)),
    );
  }
}

/** Holds where the two bounds are far enough apart to have an integer between them. */
function darkShadow(lower: Row, upper: Row, column: number): Row {
  const [rise, fall] = [lower[column], negate(upper[column])];
  return plusConstant(combine(fall, lower, rise, upper), multiply(subtract(1, rise), subtract(fall, 1)));
}

/** The exact integer projection onto the first `visible` variables, in disjoint pieces. */
export function project(polyhedron: Polyhedron, visible: number): Piece[] {
  return new System(polyhedron, visible, []).projection();
}

/** The least value of `objectives` for each value of the first `visible` variables, on disjoint domains. */
export function minimize(polyhedron: Polyhedron, visible: number, objectives: readonly Row[]): Optimum[] {
  const rows = objectives.map((row) => padded(row, polyhedron.dimensions + 1));
  return new System(polyhedron, visible, rows).minima();
}
