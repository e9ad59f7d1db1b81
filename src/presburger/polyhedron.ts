// The integer points that satisfy a conjunction of affine constraints. Projection is Fourier-Motzkin elimination with
// the tightening of Pugh, "The Omega test" (1991).

import { spendOnRows } from './budget.ts';
import { ConstraintTable } from './constraint-table.ts';
import { integerPoint } from './integer-points.ts';
import { absolute, type Int } from './integers.ts';
import { Relaxation } from './relaxation.ts';
import { eliminated, negated, unitRow, type Row } from './rows.ts';

export type { Row } from './rows.ts';

const noRows: readonly Row[] = [];

/** Immutable. An equality row means `= 0`, an inequality `>= 0`, and the variables are integers of either sign. */
export class Polyhedron {
  readonly dimensions: number;
  readonly equalities: readonly Row[];
  readonly inequalities: readonly Row[];
  private readonly table: ConstraintTable;
  private cachedRelaxation: Relaxation | undefined = undefined;
  /** The relaxation of the polyhedron that this one was cut from, and the cuts, until its own is built from them. */
  private origin: { relaxation: Relaxation; cuts: readonly Row[] } | undefined = undefined;
  private point: Row | 'none' | undefined = undefined;
  private isIrredundant = false;

  private constructor(dimensions: number, table: ConstraintTable) {
    this.dimensions = dimensions;
    this.table = table;
    this.equalities = table.isContradictory ? noRows : table.equalities;
    this.inequalities = table.isContradictory ? [unitRow(dimensions + 1, 0, -1)] : table.inequalities;
  }

  /**
   * Divides each row by the gcd of its coefficients, drops trivial rows and the weaker of parallel ones, and turns
   * opposite inequalities that meet into an equality. A plain contradiction leaves the single inequality `-1 >= 0`.
   */
  static of(dimensions: number, inequalities: readonly Row[], equalities: readonly Row[] = noRows): Polyhedron {
    return Polyhedron.filled(dimensions, new ConstraintTable(), inequalities, equalities);
  }

  static empty(dimensions: number): Polyhedron {
    return Polyhedron.of(dimensions, [unitRow(dimensions + 1, 0, -1)]);
  }

  private static filled(
    dimensions: number,
    table: ConstraintTable,
    inequalities: readonly Row[],
    equalities: readonly Row[],
  ): Polyhedron {
    checkLengths(inequalities, dimensions);
    checkLengths(equalities, dimensions);
    table.addAll(inequalities, equalities, dimensions);
    return new Polyhedron(dimensions, table);
  }

  /** Whether the rows are the single contradiction `-1 >= 0`. */
  get isPlainlyEmpty(): boolean {
    return this.table.isContradictory;
  }

  with(inequalities: readonly Row[], equalities: readonly Row[] = noRows): Polyhedron {
    if (inequalities.length + equalities.length === 0) return this;
    const result = Polyhedron.filled(this.dimensions, new ConstraintTable(this.table), inequalities, equalities);
    if (this.cachedRelaxation && result.equalities.length === this.equalities.length) {
      result.origin = { relaxation: this.cachedRelaxation, cuts: inequalities.slice() };
    }
    return result;
  }

  intersect(other: Polyhedron): Polyhedron {
    return this.with(other.inequalities, other.equalities);
  }

  /** Exact over the integers, whether or not the polyhedron is bounded. */
  isEmpty(): boolean {
    return this.somePoint() === undefined;
  }

  /** The values of the variables at some integer point. */
  sample(): Int[] | undefined {
    return this.somePoint()?.slice(1);
  }

  /** True only if there is no integer point: decided over the rationals, after solving the equalities exactly. */
  isSurelyEmpty(): boolean {
    if (this.point !== undefined) return this.point === 'none';
    return this.isPlainlyEmpty || this.relaxation().tableau.isEmpty;
  }

  /** True only if every integer point satisfies `inequality`. It misses what `isSurelyEmpty` would. */
  implies(inequality: Row): boolean {
    checkLength(inequality, this.dimensions);
    spendOnRows(1, this.dimensions);
    return this.isPlainlyEmpty || this.table.holds(inequality) || this.relaxation().implies(inequality);
  }

  /**
   * A lower bound on `objective` at the integer points: its rational minimum, rounded up to a value that the equalities
   * allow. It is undefined if the objective is unbounded or the polyhedron is surely empty.
   */
  minimum(objective: Row): Int | undefined {
    checkLength(objective, this.dimensions);
    return this.isPlainlyEmpty ? undefined : this.relaxation().minimum(objective);
  }

  /** The same integer points, with implicit equalities made explicit and no row that the others imply. */
  withoutRedundancy(): Polyhedron {
    if (this.isIrredundant || this.isPlainlyEmpty) return this;
    const { dimensions, inequalities } = this;
    const relaxation = Relaxation.of(dimensions, this.equalities);
    const { tableau, equalities } = relaxation;
    const variables = relaxation.addAll(inequalities);
    if (tableau.isEmpty) return Polyhedron.empty(dimensions);

    const kept: number[] = [];
    for (let index = inequalities.length - 1; index >= 0; index--) {
      if (!tableau.removeIfRedundant(variables[index])) kept.push(index);
    }
    const loose: Row[] = [];
    const implicit: Row[] = [];
    for (let position = kept.length - 1; position >= 0; position--) {
      const index = kept[position];
      if (tableau.isTight(variables[index])) implicit.push(relaxation.boundaryOf(inequalities[index]));
      else loose.push(inequalities[index]);
    }
    if (implicit.length > 0) return Polyhedron.of(dimensions, loose, [...equalities, ...implicit]).withoutRedundancy();

    const isSame = loose.length === inequalities.length && equalities.length === this.equalities.length;
    const result = isSame ? this : Polyhedron.of(dimensions, loose, equalities);
    result.cachedRelaxation ??= relaxation;
    result.isIrredundant = true;
    return result;
  }

  /** Drops the rows that `context` and the remaining rows imply. It is empty if the two surely do not meet. */
  gist(context: Polyhedron): Polyhedron {
    const { dimensions } = this;
    const known = context.with(noRows, this.equalities);
    if (this.isPlainlyEmpty || known.isPlainlyEmpty) return Polyhedron.empty(dimensions);
    const candidates = this.inequalities.filter((row) => !known.table.holds(row));
    const relaxation = known.relaxation().copy();
    const variables = relaxation.addAll(candidates);
    if (relaxation.tableau.isEmpty) return Polyhedron.empty(dimensions);

    const inequalities: Row[] = [];
    for (let index = candidates.length - 1; index >= 0; index--) {
      if (!relaxation.tableau.removeIfRedundant(variables[index])) inequalities.push(candidates[index]);
    }
    let { equalities } = this;
    for (let index = equalities.length - 1; index >= 0; index--) {
      const others = equalities.toSpliced(index, 1);
      const rest = context.with(inequalities, others);
      if (rest.implies(equalities[index]) && rest.implies(negated(equalities[index]))) equalities = others;
    }
    return Polyhedron.of(dimensions, inequalities.reverse(), equalities);
  }

  /** The real shadow along `variables`, a superset of the integer projection, with zeros in their columns. */
  shadow(variables: readonly number[]): Polyhedron {
    const columns = variables.map((variable) => variable + 1);
    return withoutColumns(this, columns).withoutRedundancy();
  }

  private relaxation(): Relaxation {
    if (this.cachedRelaxation) return this.cachedRelaxation;
    const { origin } = this;
    const relaxation = origin ? origin.relaxation.copy() : Relaxation.of(this.dimensions, this.equalities);
    relaxation.addAll(origin ? origin.cuts : this.inequalities);
    this.origin = undefined;
    return (this.cachedRelaxation = relaxation);
  }

  private somePoint(): Row | undefined {
    if (this.isPlainlyEmpty) return undefined;
    this.point ??= integerPoint(this.relaxation(), this.inequalities) ?? 'none';
    return this.point === 'none' ? undefined : this.point;
  }
}

function checkLength(row: Row, dimensions: number): void {
  if (row.length === dimensions + 1) return;
  throw new RangeError(`a row over ${dimensions} variables has ${dimensions + 1} entries, not ${row.length}`);
}

function checkLengths(rows: readonly Row[], dimensions: number): void {
  for (let index = 0; index < rows.length; index++) checkLength(rows[index], dimensions);
}

/** How many rows the elimination of a column adds. One that has an equality always goes first. */
function growth({ equalities, inequalities }: Polyhedron, column: number): number {
  for (let index = 0; index < equalities.length; index++) if (equalities[index][column] !== 0) return -Infinity;
  let lower = 0;
  let upper = 0;
  for (let index = 0; index < inequalities.length; index++) {
    const entry = inequalities[index][column];
    if (entry > 0) lower++;
    else if (entry < 0) upper++;
  }
  return lower * upper - lower - upper;
}

function withoutColumns(start: Polyhedron, columns: number[]): Polyhedron {
  let polyhedron = start;
  let settled = start.inequalities.length;
  while (columns.length > 0 && !polyhedron.isPlainlyEmpty) {
    spendOnRows(columns.length, polyhedron.inequalities.length);
    const growths = columns.map((column) => growth(polyhedron, column));
    const least = Math.min(...growths);
    // Removing redundant rows costs more than carrying a few along, so it waits until they would multiply.
    if (least > 0 && polyhedron.inequalities.length > settled) {
      polyhedron = polyhedron.withoutRedundancy();
      settled = polyhedron.inequalities.length;
    } else {
      polyhedron = withoutColumn(polyhedron, columns.splice(growths.indexOf(least), 1)[0]);
    }
  }
  return polyhedron;
}

/** One step of Fourier-Motzkin elimination, or of Gauss's if an equality has the column. */
export function withoutColumn({ dimensions, equalities, inequalities }: Polyhedron, column: number): Polyhedron {
  let pivot: Row | undefined;
  for (const row of equalities) {
    if (row[column] !== 0 && (!pivot || absolute(row[column]) < absolute(pivot[column]))) pivot = row;
  }
  if (pivot) {
    const substitute = (row: Row) => eliminated(row, pivot, column);
    spendOnRows(equalities.length + inequalities.length, dimensions);
    return Polyhedron.of(dimensions, inequalities.map(substitute), equalities.map(substitute));
  }
  const rows: Row[] = [];
  const lower: Row[] = [];
  const upper: Row[] = [];
  for (let index = 0; index < inequalities.length; index++) {
    const row = inequalities[index];
    (row[column] === 0 ? rows : row[column] > 0 ? lower : upper).push(row);
  }
  spendOnRows(2 * lower.length * upper.length, dimensions);
  for (const first of lower) for (const second of upper) rows.push(eliminated(first, second, column));
  return Polyhedron.of(dimensions, rows, equalities);
}
