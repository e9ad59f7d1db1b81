// The lexicographic minimum of integer unknowns as a function of parameters: Feautrier, "Parametric integer
// programming" (1988). An unknown of either sign starts from -M, for a parameter M that is larger than any other and a
// multiple of everything.

import { spendOnRows } from './budget.ts';
import { modulo, negate, subtract, type Int } from './integers.ts';
import type { Piece } from './piece.ts';
import { lexicographicColumn, solvedFor, substitutedInAll } from './pivoting.ts';
import {
  complement,
  divided,
  lastColumn,
  negated,
  padded,
  plusMultiple,
  primitive,
  scaled,
  sequence,
  unitRow,
  type Row,
} from './rows.ts';

/** The minimum on a part of the parameter space. A value is over the columns of `domain`, or undefined if unbounded. */
export interface Solution {
  readonly domain: Piece;
  readonly values: readonly (Row | undefined)[];
}

/**
 * A branch of the search. Its rows are `[constant, parameters..., M, columns..., denominator]`: first one for each
 * unknown, then one for each constraint.
 */
class Branch {
  private readonly count: number;
  private rows: Row[];
  private context: Piece;
  /** The rows that are known not to be negative in the context. */
  private readonly satisfied: Set<Row>;

  constructor(count: number, rows: Row[], context: Piece, satisfied: Iterable<Row>) {
    this.count = count;
    this.rows = rows;
    this.context = context;
    this.satisfied = new Set(satisfied);
  }

  /** Solves a part of the context, and leaves the other parts in `pending`. */
  solve(pending: Branch[]): Solution | undefined {
    for (;;) {
      const { row, isNegative } = this.unsatisfiedRow() ?? {};
      if (row && isNegative) {
        if (!this.pivot(row)) return undefined;
      } else if (row) {
        this.split(row, pending);
      } else {
        const index = this.rows.findIndex((row, index) => index < this.count && this.isFractional(row));
        if (index < 0) return this.solution();
        if (!this.cut(index)) return undefined;
      }
    }
  }

  /** The column of M. */
  private get big(): number {
    return this.context.polyhedron.dimensions + 1;
  }

  private solution(): Solution {
    const valueOf = (row: Row) =>
      row[this.big] === 0 ? divided(row.slice(0, this.big), row[row.length - 1]) : undefined;
    return { domain: this.context, values: this.rows.slice(0, this.count).map(valueOf) };
  }

  private isFractional(row: Row): boolean {
    const denominator = row[row.length - 1];
    return denominator !== 1 && row.slice(0, this.big).some((entry) => modulo(entry, denominator) !== 0);
  }

  private canRise(row: Row): boolean {
    return row.slice(this.big + 1, -1).some((entry) => entry > 0);
  }

  private canHold(inequality: Row): boolean {
    const { polyhedron } = this.context;
    return !polyhedron.implies(complement(inequality)) && !polyhedron.with([inequality]).isEmpty();
  }

  /** A constraint that is negative in the context, or else one whose sign depends on the parameters. */
  private unsatisfiedRow(): { row: Row; isNegative: boolean } | undefined {
    const { big } = this;
    spendOnRows(this.rows.length, big);
    const open = this.rows.slice(this.count).filter((row) => row[big] <= 0 && !this.satisfied.has(row));
    const plain = open.find((row) => row[big] < 0 || (row[0] < 0 && lastColumn(row.slice(0, big)) === 0));
    if (plain) return { row: plain, isNegative: true };
    let undecided: Row | undefined;
    for (const row of open) {
      const value = row.slice(0, big);
      if (lastColumn(value) === 0 || !this.canHold(complement(value))) this.satisfied.add(row);
      // A pivot is harmless where the row is zero, and saves a split.
      else if (!this.canHold(this.canRise(row) ? complement(negated(value)) : value)) return { row, isNegative: true };
      else if (!undecided || (this.canRise(undecided) && !this.canRise(row))) undecided = row;
    }
    return undecided && { row: undecided, isNegative: false };
  }

  private split(row: Row, pending: Branch[]): void {
    const value = row.slice(0, this.big);
    if (this.canRise(row)) {
      const below = new Branch(this.count, this.rows, this.context.with([complement(value)]), this.satisfied);
      below.pivot(row);
      pending.push(below);
    }
    this.context = this.context.with([value]);
    this.satisfied.add(row);
  }

  private pivot(row: Row): boolean {
    const column = lexicographicColumn(this.rows, this.count, row, this.big + 1);
    if (column >= 0) this.rows = substitutedInAll(this.rows, column, solvedFor(row, column));
    return column >= 0;
  }

  /** Applies Gomory's cut to an unknown, with its rounded value as a new parameter. False if nothing is left. */
  private cut(index: number): boolean {
    const row = this.rows[index];
    const denominator = row[row.length - 1];
    const value = row.slice(0, this.big);
    const columns = row.slice(this.big + 1, -1);
    const table = this.context.table();
    const ceiling = scaled(table.floor(negated(value), denominator), negate(denominator));
    if (table.rowLength > this.big) {
      spendOnRows(this.rows.length, row.length);
      this.rows = this.rows.map((old) => {
        const wider = old.toSpliced(this.big, 0, 0);
        if (this.satisfied.delete(old)) this.satisfied.add(wider);
        return wider;
      });
      this.context = table.widened(this.context);
    }
    const shortfall = padded(plusMultiple(value, -1, ceiling), this.big);
    const fractions = columns.map((entry) => modulo(entry, denominator));
    if (fractions.some((entry) => entry !== 0) && this.canHold(complement(shortfall))) {
      const cut = primitive([...shortfall, 0, ...fractions, denominator]);
      this.rows = [...this.rows, cut];
      return this.pivot(cut);
    }
    // Either the value is whole throughout the context, or no column can make it so.
    this.context = this.context.with([shortfall]);
    const whole = [...padded(ceiling, this.big), ...this.rows[index].slice(this.big)];
    this.rows = this.rows.with(index, primitive(whole));
    return !this.context.polyhedron.isEmpty();
  }
}

/**
 * Disjoint parts of `context` that together hold the parameters for which there is a solution. The inequalities are
 * over the columns of `context` and then `count` unknowns.
 */
export function solveParametric(context: Piece, count: number, inequalities: readonly Row[]): Solution[] {
  if (context.polyhedron.isEmpty()) return [];
  const big = context.polyhedron.dimensions + 1;
  const unknowns = sequence(big, count).map((column) => unitRow(big + count, column));
  spendOnRows(2 * (count + inequalities.length), big + count);
  const rows = [...unknowns, ...inequalities].map((row) => {
    const total = row.slice(big).reduce<Int>(subtract, 0);
    return [...row.toSpliced(big, 0, total), 1];
  });
  const pending = [new Branch(count, rows, context, [])];
  const solutions: Solution[] = [];
  for (let branch = pending.pop(); branch; branch = pending.pop()) {
    const solution = branch.solve(pending);
    if (solution) solutions.push(solution);
  }
  return solutions;
}
