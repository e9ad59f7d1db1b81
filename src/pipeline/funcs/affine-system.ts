/** Reads integer expressions as affine constraints, and decides whether they can all hold. */

import { Polynomial } from '../../core/polynomial.ts';
import { index } from '../../core/types.ts';
import { apply, isFalse, operationOf, variable } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { sumOf, type Sum } from '../../loops/polynomials.ts';
import { Polyhedron, type Row } from '../../presburger/polyhedron.ts';

/** A sum stands for `sum >= 0`. */
export type Formula = Sum | { readonly all: readonly Formula[] } | { readonly any: readonly Formula[] };

export const isZero = (sum: Sum): Formula => ({ all: [sum, sum.times(-1n)] });
export const isNotZero = (sum: Sum): Formula => ({ any: [sum.minus(1n), sum.times(-1n).minus(1n)] });

const unknown = (): Sum => Polynomial.atom<Expr>(variable('unknown', index));
const truth: Formula = { all: [] };

/** The operand and the width of a wrap to a narrower type. */
function wrapOf(e: Expr): { operand: Expr; bits: number } | undefined {
  const [narrow] = e.operands;
  const isExtension = operationOf(e) === 'sext' || operationOf(e) === 'zext';
  if (!isExtension || operationOf(narrow) !== 'trunc' || narrow.operands[0].type !== index) return undefined;
  return { operand: narrow.operands[0], bits: narrow.type.bits };
}

/** Whatever is not affine becomes an unknown, so the constraints allow at least what the expressions do. */
export class AffineSystem {
  /** What holds of the unknowns. */
  private readonly facts: Formula[] = [];
  private readonly described = new Set<Expr>();
  private readonly conditions = new Map<Expr, Formula>();
  private readonly unwrapped = new Map<Expr, Sum>();

  value(e: Expr): Sum {
    return this.linear(sumOf(e));
  }

  /** For an index or a bound, whose outermost i32 arithmetic cannot wrap without leaving every image. */
  coordinate(e: Expr): Sum {
    const terms = this.withoutWraps(e).terms.map(({ coefficient, factors }) => ({
      coefficient: BigInt.asIntN(32, coefficient),
      factors,
    }));
    return this.linear(Polynomial.of(terms));
  }

  condition(e: Expr): Formula {
    let formula = this.conditions.get(e);
    if (!formula) this.conditions.set(e, (formula = this.readCondition(e)));
    return formula;
  }

  /** Exact over the integers. It spends the ambient budget. */
  isSatisfiable(formulas: readonly Formula[]): boolean {
    const whole: Formula = { all: [...formulas, ...this.facts] };
    const columns = new Map<Expr, number>();
    const parts = new Set<Formula>([whole]);
    for (const part of parts) {
      if (!(part instanceof Polynomial)) for (const child of 'all' in part ? part.all : part.any) parts.add(child);
      else for (const atom of part.atoms) if (!columns.has(atom)) columns.set(atom, columns.size + 1);
    }
    const rowOf = (sum: Sum): Row => {
      const row: (number | bigint)[] = Array.from({ length: columns.size + 1 }, () => 0);
      for (const { coefficient, factors } of sum.terms) {
        const small = Number(coefficient);
        row[columns.get(factors[0]) ?? 0] = Number.isSafeInteger(small) ? small : coefficient;
      }
      return row;
    };
    const search = (known: Polyhedron, pending: readonly Formula[]): boolean => {
      const rows: Row[] = [];
      const choices: (readonly Formula[])[] = [];
      const conjuncts = new Set(pending);
      for (const part of conjuncts) {
        if (part instanceof Polynomial) rows.push(rowOf(part));
        else if ('any' in part) choices.push(part.any);
        else for (const child of part.all) conjuncts.add(child);
      }
      const narrowed = known.with(rows);
      if (narrowed.isSurelyEmpty()) return false;
      if (choices.length === 0) return !narrowed.isEmpty();
      const rest = choices.slice(1).map((any) => ({ any }));
      return choices[0].some((choice) => search(narrowed, [choice, ...rest]));
    };
    return search(Polyhedron.of(columns.size, []), [whole]);
  }

  private withoutWraps(e: Expr): Sum {
    let sum = this.unwrapped.get(e);
    if (sum) return sum;
    sum = sumOf(e).substitute((atom) => {
      const wrap = operationOf(atom) === 'sext' ? wrapOf(atom) : undefined;
      const inside = wrap?.bits === 32 ? this.withoutWraps(wrap.operand) : undefined;
      return inside?.terms.every(({ factors }) => factors.length <= 1) ? inside : undefined;
    });
    this.unwrapped.set(e, sum);
    return sum;
  }

  private linear(sum: Sum): Sum {
    const terms = sum.terms.map(({ coefficient, factors }) => ({
      coefficient,
      factors: factors.length > 1 ? [factors.reduce((a, b) => apply('mul', a, b))] : factors,
    }));
    const result = Polynomial.of(terms);
    for (const atom of result.atoms) this.describe(atom);
    return result;
  }

  private describe(e: Expr): void {
    if (this.described.has(e)) return;
    this.described.add(e);
    const self = Polynomial.atom(e);
    const { min, max } = e.range;
    if (Number.isSafeInteger(min)) this.facts.push(self.minus(BigInt(min)));
    if (Number.isSafeInteger(max)) this.facts.push(self.times(-1n).plus(BigInt(max)));
    this.facts.push(this.meaningOf(e, self));
  }

  private meaningOf(e: Expr, self: Sum): Formula {
    const [a, b, c] = e.operands;
    const operation = operationOf(e);
    const by = b?.kind === 'constant' ? BigInt(b.value) : 0n;
    const isBelow = (remainder: Sum, modulus: bigint): Formula => ({
      all: [remainder, remainder.times(-1n).plus(modulus - 1n)],
    });
    const isCongruent = (other: Expr, modulus: bigint) =>
      isZero(this.value(other).minus(self).plus(unknown(), modulus));
    switch (operation) {
      case 'floorDiv':
      case 'ashr': {
        if (by <= 0n) return truth;
        const divisor = operation === 'ashr' ? 1n << (by & 63n) : by;
        return isBelow(this.value(a).plus(self, -divisor), divisor);
      }
      case 'within':
        return isZero(this.value(a).minus(self));
      case 'srem':
        return by > 0n ? isCongruent(a, by) : truth;
      case 'and':
        return by > 0n && (by & (by + 1n)) === 0n ? isCongruent(a, by + 1n) : truth;
      case 'sext':
      case 'zext': {
        const wrap = wrapOf(e);
        if (!wrap) return truth;
        if (wrap.bits < 32) return isCongruent(wrap.operand, 1n << BigInt(wrap.bits));
        // A modulus of 2^32 makes the search for integer points slow, so after an overflow the value is unknown.
        const exact = this.value(wrap.operand);
        const least = operation === 'sext' ? -(2n ** 31n) : 0n;
        return { any: [isZero(exact.minus(self)), exact.times(-1n).plus(least - 1n), exact.minus(least + 2n ** 32n)] };
      }
      case 'smin':
      case 'smax': {
        const gaps = [a, b].map((operand) => this.value(operand).minus(self));
        const slacks = gaps.map((gap) => gap.times(operation === 'smin' ? 1n : -1n));
        return { all: [...slacks, { any: slacks.map((slack) => slack.times(-1n)) }] };
      }
      case 'select': {
        const arm = (condition: Expr, chosen: Expr): Formula => ({
          all: [this.condition(condition), isZero(this.value(chosen).minus(self))],
        });
        return { any: [arm(a, b), arm(apply('not', a), c)] };
      }
      default:
        return truth;
    }
  }

  private readCondition(e: Expr): Formula {
    const [a, b] = e.operands;
    const operation = operationOf(e);
    if (isFalse(e)) return { any: [] };
    if (operation === 'and') return { all: [this.condition(a), this.condition(b)] };
    if (operation === 'or') return { any: [this.condition(a), this.condition(b)] };
    if (operation === 'not' && (operationOf(a) === 'and' || operationOf(a) === 'or')) {
      const parts = a.operands.map((operand) => this.condition(apply('not', operand)));
      return operationOf(a) === 'and' ? { any: parts } : { all: parts };
    }
    if (a?.type !== index) return truth;
    const gap = () => this.value(b).minus(this.value(a));
    switch (operation) {
      case 'sle':
        return gap();
      case 'slt':
        return gap().minus(1n);
      case 'eq':
        return isZero(gap());
      case 'ne':
        return isNotZero(gap());
      default:
        return truth;
    }
  }
}
