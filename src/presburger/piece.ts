// One disjunct of a set: a polyhedron over the visible variables and over integer divisions of them. Since every
// quantified variable is such a division, and so a function of the point, a piece can be negated row by row. The form
// is that of Verdoolaege, "isl: an integer set library for the polyhedral model" (2010).

import { spendOnRows } from './budget.ts';
import { absolute, add, floorDivide, gcd, modulo, multiply, negate, subtract, type Int } from './integers.ts';
import { Polyhedron } from './polyhedron.ts';
import {
  accumulate,
  areEqual,
  complement,
  content,
  divided,
  eliminated,
  lastColumn,
  moved,
  negated,
  padded,
  plusConstant,
  plusMultiple,
  primitive,
  sequence,
  unitRow,
  type Row,
} from './rows.ts';

/** `floor(numerator / denominator)`. The numerator has no trailing zeros, and uses only earlier columns. */
export interface Division {
  readonly numerator: Row;
  readonly denominator: Int;
}

/** What the columns of a row stand for: the visible variables, then the divisions. */
export interface Columns {
  readonly visible: number;
  readonly divisions: readonly Division[];
}

/** Grows a list of distinct divisions. A row that was made before the list grew stays valid: it counts as padded. */
export class DivisionTable implements Columns {
  readonly visible: number;
  readonly divisions: Division[];

  constructor(visible: number, divisions: readonly Division[] = []) {
    this.visible = visible;
    this.divisions = divisions.slice();
  }

  get rowLength(): number {
    return 1 + this.visible + this.divisions.length;
  }

  /** An expression for `floor(numerator / denominator)`, with a positive denominator. */
  floor(numerator: Row, denominator: Int): Row {
    spendOnRows(4 + (this.divisions.length >> 2), numerator.length);
    const common = gcd(content(numerator, 1), denominator);
    const top = divided(numerator, common);
    const bottom = floorDivide(denominator, common);
    if (bottom === 1) return top;

    // Whole multiples are taken out, and the sign is fixed, so that equal divisions are mostly written alike.
    const leading = top.slice(1).find((entry) => modulo(multiply(2, entry), bottom) !== 0) ?? 0;
    if (multiply(2, modulo(leading, bottom)) > bottom) {
      return negated(this.floor(plusConstant(negated(top), subtract(bottom, 1)), bottom));
    }
    const offset = floorDivide(subtract(bottom, 1), 2);
    const whole = top.map((entry, column) => floorDivide(column === 0 ? entry : add(entry, offset), bottom));
    const rest = accumulate(top, negate(bottom), whole);
    rest.length = lastColumn(rest) + 1;
    let index = this.divisions.findIndex(
      (old) => old.denominator === bottom && old.numerator.length === rest.length && areEqual(old.numerator, rest),
    );
    if (index < 0) index = this.divisions.push({ numerator: rest, denominator: bottom }) - 1;
    return plusMultiple(whole, 1, unitRow(this.rowLength, 1 + this.visible + index));
  }

  /**
   * Rewrites rows over the columns of `source` as rows over these, and takes over the divisions that they use.
   * `variables` says where each visible variable goes, if not to the same place.
   */
  translator(source: Columns, variables: readonly number[] = sequence(0, source.visible)): (row: Row) => Row {
    const values: Row[] = [];
    const translate = (row: Row): Row => {
      spendOnRows(1, row.length);
      let result: Row = moved(row, this.rowLength, variables);
      for (let index = 0; 1 + source.visible + index < row.length; index++) {
        const factor = row[1 + source.visible + index];
        if (factor === 0) continue;
        const { numerator, denominator } = source.divisions[index];
        values[index] ??= this.floor(translate(numerator), denominator);
        result = plusMultiple(result, factor, values[index]);
      }
      return result;
    };
    return translate;
  }

  /** The inequalities that hold just when each division has its value. */
  definitions(): Row[] {
    return this.divisions.flatMap(({ numerator, denominator }, index) => {
      const remainder = padded(numerator, this.rowLength).with(1 + this.visible + index, negate(denominator));
      return [remainder, plusConstant(complement(remainder), denominator)];
    });
  }

  polyhedron(inequalities: readonly Row[], equalities: readonly Row[] = []): Polyhedron {
    const pad = (row: Row) => padded(row, this.rowLength);
    return Polyhedron.of(this.rowLength - 1, inequalities.map(pad), equalities.map(pad));
  }

  piece(inequalities: readonly Row[], equalities: readonly Row[] = []): Piece {
    const constraints = this.polyhedron(inequalities, equalities);
    return new Piece(this.visible, this.divisions.slice(), constraints, constraints.with(this.definitions()));
  }

  /** A piece whose divisions this table began with, over all the columns that it has now. */
  widened(piece: Piece): Piece {
    if (piece.divisions.length === this.divisions.length) return piece;
    return this.piece(piece.constraints.inequalities, piece.constraints.equalities);
  }
}

export class Piece implements Columns {
  readonly visible: number;
  readonly divisions: readonly Division[];
  /** The conditions on a point, given the values of its divisions. */
  readonly constraints: Polyhedron;
  /** Those and the definitions of the divisions. The piece is its projection onto the visible variables. */
  readonly polyhedron: Polyhedron;

  constructor(visible: number, divisions: readonly Division[], constraints: Polyhedron, polyhedron: Polyhedron) {
    this.visible = visible;
    this.divisions = divisions;
    this.constraints = constraints;
    this.polyhedron = polyhedron;
  }

  static of(polyhedron: Polyhedron): Piece {
    return new Piece(polyhedron.dimensions, [], polyhedron, polyhedron);
  }

  static universe(visible: number): Piece {
    return Piece.of(Polyhedron.of(visible, []));
  }

  table(): DivisionTable {
    return new DivisionTable(this.visible, this.divisions);
  }

  /** Rows that are too short count as padded. */
  with(inequalities: readonly Row[], equalities: readonly Row[] = []): Piece {
    const pad = (row: Row) => padded(row, this.polyhedron.dimensions + 1);
    const cut = (polyhedron: Polyhedron) => polyhedron.with(inequalities.map(pad), equalities.map(pad));
    if (this.divisions.length === 0) return Piece.of(cut(this.polyhedron));
    return new Piece(this.visible, this.divisions, cut(this.constraints), cut(this.polyhedron));
  }

  /** `variables` says which variable here each visible one of `other` is, if not the same. */
  intersect(other: Piece, variables?: readonly number[]): Piece {
    const table = this.table();
    const translate = table.translator(other, variables);
    const inequalities = other.constraints.inequalities.map(translate);
    const equalities = other.constraints.equalities.map(translate);
    return table.widened(this).with(inequalities, equalities);
  }

  /** The same conditions on some of `visible` variables, with the others free. */
  embedded(visible: number, variables?: readonly number[]): Piece {
    return Piece.universe(visible).intersect(this, variables);
  }

  /** The same points with no needless row or division, or undefined if there are none. */
  simplified(): Piece | undefined {
    const irredundant = this.polyhedron.withoutRedundancy();
    if (irredundant.isEmpty()) return undefined;
    if (this.divisions.length === 0 && irredundant.equalities.length === 0) return Piece.of(irredundant);
    const equalities = echelonForm([...irredundant.equalities, ...constantDivisions(this.visible, irredundant)]);
    const inequalities = irredundant.inequalities.map((row) => reduced(row, equalities));
    if (this.divisions.length === 0) return Piece.of(Polyhedron.of(this.visible, inequalities, equalities));

    // Any expression may stand for a division, if the two agree on the piece.
    const table = new DivisionTable(this.visible);
    const values: Row[] = [];
    const translate = (row: Row) => substituteValues(row, this.visible, values);
    for (const [index, { numerator, denominator }] of this.divisions.entries()) {
      const column = 1 + this.visible + index;
      const value = reduced(unitRow(irredundant.dimensions + 1, column), equalities);
      const shortened = reduced(padded(numerator, value.length), equalities);
      values.push(value[column] === 0 ? translate(value) : table.floor(translate(shortened), denominator));
    }
    const all = table.polyhedron(inequalities.map(translate), equalities.map(translate));
    const needed = all.gist(table.polyhedron(table.definitions()));
    return new Piece(this.visible, table.divisions, needed, all).embedded(this.visible);
  }
}

/** Keeps the first `kept` variables of a row, and replaces each later one that it uses by its entry of `values`. */
export function substituteValues(row: Row, kept: number, values: readonly Row[]): Row {
  spendOnRows(1, row.length);
  let result: Row = row.slice(0, 1 + kept);
  for (let column = 1 + kept; column < row.length; column++) {
    if (row[column] !== 0) result = plusMultiple(result, row[column], values[column - 1 - kept]);
  }
  return result;
}

/** An equality for each division that has one value throughout. */
function constantDivisions(visible: number, polyhedron: Polyhedron): Row[] {
  return sequence(1 + visible, polyhedron.dimensions - visible).flatMap((column) => {
    const variable = unitRow(polyhedron.dimensions + 1, column);
    const least = polyhedron.minimum(variable);
    if (least === undefined) return [];
    const excess = plusConstant(variable, negate(least));
    return polyhedron.implies(negated(excess)) ? [excess] : [];
  });
}

/** Equivalent equalities that each end in a column of their own, the latest column first. */
function echelonForm(equalities: readonly Row[]): Row[] {
  let rest = equalities;
  const result: Row[] = [];
  for (let column = (rest[0]?.length ?? 0) - 1; column > 0 && rest.length > 0; column--) {
    let pivot: Row | undefined;
    for (const row of rest) {
      if (row[column] !== 0 && (!pivot || absolute(row[column]) < absolute(pivot[column]))) pivot = row;
    }
    if (!pivot) continue;
    spendOnRows(rest.length, pivot.length);
    rest = rest.filter((row) => row !== pivot).map((row) => primitive(eliminated(row, pivot, column)));
    result.push(pivot);
  }
  return result.map((row, index) => primitive(reduced(row, result.slice(index + 1))));
}

/** An expression with the same value, without the variables that equalities in echelon form give exactly. */
function reduced(row: Row, equalities: readonly Row[]): Row {
  spendOnRows(1 + (equalities.length >> 1), row.length);
  let result = row;
  for (const equality of equalities) {
    const column = lastColumn(equality);
    if (absolute(equality[column]) === 1) result = eliminated(result, equality, column);
  }
  return result;
}
