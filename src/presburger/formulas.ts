// The formulas of Presburger arithmetic as the parser leaves them, and the pieces that they describe.

import { spendOnRows } from './budget.ts';
import { intersectAll, simplifyAll, subtractAll } from './disjunctions.ts';
import { project } from './elimination.ts';
import { floorDivide, lcm, multiply, negate, type Int } from './integers.ts';
import { DivisionTable, Piece } from './piece.ts';
import { complement, negated, plusMultiple, scaled, unitRow, type Row } from './rows.ts';

/** A rational, piecewise quasi-affine expression. Variables are numbered from the outermost binding inward. */
export type Term =
  | { readonly kind: 'constant'; readonly value: Int }
  | { readonly kind: 'variable'; readonly index: number }
  | { readonly kind: 'scale'; readonly operand: Term; readonly numerator: Int; readonly denominator: Int }
  | { readonly kind: 'floor'; readonly operand: Term }
  | { readonly kind: 'modulo'; readonly operand: Term; readonly modulus: Int }
  | { readonly kind: 'sum' | 'min' | 'max'; readonly operands: readonly Term[] };

export type Formula =
  | { readonly kind: '<' | '<=' | '='; readonly left: Term; readonly right: Term }
  | { readonly kind: 'and' | 'or'; readonly operands: readonly Formula[] }
  | { readonly kind: 'not'; readonly operand: Formula }
  | { readonly kind: 'exists'; readonly count: number; readonly operand: Formula };

/** The value of a term where some inequalities hold. */
interface Case {
  readonly conditions: readonly Row[];
  readonly numerator: Row;
  readonly denominator: Int;
}

/** Each case of one term with each of another, over a common denominator. */
function pairs(first: readonly Case[], second: readonly Case[]): (Case & { other: Row })[] {
  return first.flatMap((left) =>
    second.map((right) => {
      const conditions = [...left.conditions, ...right.conditions];
      spendOnRows(4 + conditions.length, left.numerator.length + right.numerator.length);
      const denominator = lcm(left.denominator, right.denominator);
      const expand = (side: Case) => scaled(side.numerator, floorDivide(denominator, side.denominator));
      return { conditions, numerator: expand(left), other: expand(right), denominator };
    }),
  );
}

function combined(kind: 'sum' | 'min' | 'max', first: readonly Case[], second: readonly Case[]): Case[] {
  return pairs(first, second).flatMap(({ conditions, numerator, other, denominator }) => {
    if (kind === 'sum') return [{ conditions, numerator: plusMultiple(numerator, 1, other), denominator }];
    const excess = plusMultiple(numerator, -1, other);
    const isFirst = kind === 'max' ? excess : negated(excess);
    return [
      { conditions: [...conditions, isFirst], numerator, denominator },
      { conditions: [...conditions, complement(isFirst)], numerator: other, denominator },
    ];
  });
}

function casesOf(term: Term, table: DivisionTable): Case[] {
  switch (term.kind) {
    case 'constant':
      return [{ conditions: [], numerator: [term.value], denominator: 1 }];
    case 'variable':
      return [{ conditions: [], numerator: unitRow(term.index + 2, term.index + 1), denominator: 1 }];
    case 'scale':
      return casesOf(term.operand, table).map(({ conditions, numerator, denominator }) => ({
        conditions,
        numerator: scaled(numerator, term.numerator),
        denominator: multiply(denominator, term.denominator),
      }));
    case 'floor':
      return casesOf(term.operand, table).map(({ conditions, numerator, denominator }) => ({
        conditions,
        numerator: table.floor(numerator, denominator),
        denominator: 1,
      }));
    case 'modulo':
      return casesOf(term.operand, table).map(({ conditions, numerator, denominator }) => {
        const period = multiply(denominator, term.modulus);
        const remainder = plusMultiple(numerator, negate(period), table.floor(numerator, period));
        return { conditions, numerator: remainder, denominator };
      });
    case 'sum':
    case 'min':
    case 'max':
      return term.operands.map((operand) => casesOf(operand, table)).reduce((a, b) => combined(term.kind, a, b));
  }
}

function comparison(kind: '<' | '<=' | '=', left: Term, right: Term, visible: number): readonly Piece[] {
  // Loop bounds stay convex: `i < min(a, b)` is `i < a and i < b`.
  if (kind !== '=' && left.kind === 'max') {
    return piecesOf({ kind: 'and', operands: left.operands.map((left) => ({ kind, left, right })) }, visible);
  }
  if (kind !== '=' && right.kind === 'min') {
    return piecesOf({ kind: 'and', operands: right.operands.map((right) => ({ kind, left, right })) }, visible);
  }
  const table = new DivisionTable(visible);
  const pieces = pairs(casesOf(left, table), casesOf(right, table)).map(({ conditions, numerator, other }) => {
    const excess = plusMultiple(numerator, -1, other);
    if (kind === '=') return table.piece(conditions, [excess]);
    return table.piece([...conditions, kind === '<' ? complement(excess) : negated(excess)]);
  });
  return simplifyAll(pieces);
}

/** The points that satisfy a formula with `visible` free variables. */
export function piecesOf(formula: Formula, visible: number): readonly Piece[] {
  switch (formula.kind) {
    case '<':
    case '<=':
    case '=':
      return comparison(formula.kind, formula.left, formula.right, visible);
    case 'and':
      return formula.operands.reduce(
        (pieces, operand) => intersectAll(pieces, piecesOf(operand, visible)),
        [Piece.universe(visible)],
      );
    case 'or':
      return formula.operands.flatMap((operand) => piecesOf(operand, visible));
    case 'not':
      return subtractAll([Piece.universe(visible)], piecesOf(formula.operand, visible));
    case 'exists':
      return piecesOf(formula.operand, visible + formula.count).flatMap(({ polyhedron }) =>
        project(polyhedron, visible),
      );
  }
}
