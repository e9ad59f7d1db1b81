/**
 * Symbolic bounds. The latest atom of a polynomial is replaced by each bound that the facts or its own shape give it, as
 * in Fourier-Motzkin elimination, until only early variables are left. Terms cancel, so `i + k` with k < n - i is below n.
 */

import type { Operation } from '../core/operations.ts';
import { Polynomial } from '../core/polynomial.ts';
import { magnitude, maxSafe } from '../core/ranges.ts';
import { index } from '../core/types.ts';
import { allOf, apply, applyTo, constant, convert, integer, never, operationOf, withOperands } from './expressions.ts';
import type { Facts } from './facts.ts';
import type { Expr } from './ir.ts';
import { difference, expressionOf, sumOf, sumOfConstant, type Sum } from './polynomials.ts';

/** After this many steps only the first bound of each atom is followed, and after ten times as many only its range. */
const stepBudget = 300;
/** Stands in for a bound that is not known. Sums of it do not overflow 64 bits. */
const huge = 2 ** 58;

const clampEnd = (end: number) => Math.max(-huge, Math.min(huge, end));

/** Whether the result rises (1) or falls (-1) with each operand. */
const monotonic: Readonly<Partial<Record<Operation, readonly number[]>>> = {
  fromInteger: [1],
  fconvert: [1],
  sqrt: [1],
  fneg: [-1],
  fadd: [1, 1],
  fsub: [1, -1],
  floor: [1],
  ceil: [1],
  ftrunc: [1],
  roundEven: [1],
  roundHalfUp: [1],
  fmin: [1, 1],
  fmax: [1, 1],
  lesser: [1, 1],
  greater: [1, 1],
};

class Bounder {
  /** Variables up to this rank may stay. */
  private readonly floor: number;
  private steps = 0;

  constructor(floor: number) {
    this.floor = floor;
  }

  lower(sum: Sum, facts: Facts): Expr {
    return apply('sub', integer(0), this.upper(sum.times(-1n), facts));
  }

  upper(sum: Sum, facts: Facts): Expr {
    const atom = this.latest(sum, facts);
    if (!atom || ++this.steps > stepBudget * 10) {
      const whole = expressionOf(sum);
      return !atom && magnitude(whole.range) <= huge * 4 ? whole : integer(clampEnd(whole.range.max));
    }
    const { coefficient, rest } = sum.split(atom);
    const { min, max } = expressionOf(coefficient).range;
    if (coefficient.atoms.includes(atom)) {
      // A power of an atom grows with it only while nothing is negative.
      const grows =
        atom.range.min >= 0 && coefficient.terms.every((term) => expressionOf(Polynomial.of([term])).range.min >= 0);
      const most = grows ? sumOf(this.upper(Polynomial.atom(atom), facts)) : undefined;
      if (most)
        return this.upper(
          sum.substitute((it) => (it === atom ? most : undefined)),
          facts,
        );
      return this.upper(rest.plus(BigInt(clampEnd(expressionOf(sum.minus(rest)).range.max))), facts);
    }
    const sides = [...(max > 0 || min >= 0 ? [1n] : []), ...(min < 0 ? [-1n] : [])];
    return sides
      .map((side) => this.eliminate(atom, side, coefficient, rest, facts, sides.length === 1))
      .reduce(greatest);
  }

  private latest(sum: Sum, { ranks }: Facts): Expr | undefined {
    let latest: Expr | undefined;
    for (const atom of sum.atoms) {
      if (ranks.of(atom) > this.floor && (!latest || (ranks.of(atom) - ranks.of(latest) || atom.id - latest.id) > 0))
        latest = atom;
    }
    return latest;
  }

  /** Bounds `coefficient * atom + rest` by moving the atom as far as it goes to one side: up for 1, down for -1. */
  private eliminate(atom: Expr, side: bigint, coefficient: Sum, rest: Sum, facts: Facts, signKnown: boolean): Expr {
    const at = (value: Sum, known = facts) => this.upper(coefficient.times(value).plus(rest), known);
    const options: (() => Expr)[] = [];
    for (const fact of this.factsOn(atom, facts)) {
      // The fact is `scale * atom + other >= 0`.
      const { coefficient: scale, rest: other } = fact.split(atom);
      const direction =
        scale.size === 1 && !scale.atoms.includes(atom) ? expressionOf(scale.times(-side)).range : undefined;
      if (!direction || direction.min < 1) continue;
      const { quotient, remainder } = coefficient.divide(scale.terms[0]);
      if (remainder.size === 0 && (signKnown || scale.value === -side)) {
        options.push(() => this.upper(rest.minus(quotient.times(other)), facts));
      } else if (scale.value !== undefined) {
        const divisor = scale.value * -side;
        options.push(() => at(sumOf(applyTo('floorDiv', this.upper(other, facts), divisor)).times(side)));
      }
    }
    options.push(...this.byShape(atom, side, facts, at));
    const end = side > 0n ? atom.range.max : atom.range.min;
    const isCounter = facts.loops.some((loop) => loop.variable === atom);
    if (options.length === 0 || (!isCounter && Math.abs(end) <= 2 ** 16)) {
      options.push(() => at(sumOfConstant(clampEnd(end))));
    }
    let best = options[0]();
    for (const option of options.slice(1)) if (this.steps < stepBudget) best = apply('smin', best, option());
    return best;
  }

  /** The inequalities in which the atom is the latest, with those that a division or a test for equality implies. */
  private factsOn(atom: Expr, facts: Facts): Sum[] {
    const isAbout = (fact: Sum) => this.latest(fact, facts) === atom;
    const found = facts.nonNegative.filter(isAbout);
    for (const unequal of facts.nonZero.filter(isAbout)) {
      for (const gap of [unequal, unequal.times(-1n)]) {
        const implied = expressionOf(gap).range.min >= 0 || found.some((fact) => (gap.minus(fact).value ?? -1n) >= 0n);
        if (implied) found.push(gap.minus(1n));
      }
    }
    const [dividend, by] = atom.operands;
    const operation = operationOf(atom);
    const divisor =
      operation === 'ashr' && by.kind === 'constant' ? integer(2 ** by.range.min) : operation === 'floorDiv' && by;
    if (divisor && divisor.range.min >= 1) {
      const left = sumOf(dividend).minus(sumOf(divisor).times(Polynomial.atom(atom)));
      found.push(left, sumOf(divisor).minus(left).minus(1n));
    }
    return found.toReversed();
  }

  /** A bound on a float. Rounding is monotonic, so the same operations on the bounds of the operands give one. */
  private extreme(x: Expr, up: boolean, facts: Facts): Expr | undefined {
    if (x.range.nan || magnitude(x.range) > maxSafe || ++this.steps > stepBudget) return undefined;
    if (facts.ranks.of(x) <= this.floor) return x;
    const ofRange = constant(x.type, up ? x.range.max : x.range.min);
    if (x.kind !== 'operation') return ofRange;
    const [a, b] = x.operands;
    const signOf = ({ range }: Expr) => (range.min >= 0 ? 1 : range.max <= 0 ? -1 : 0);
    const slopes =
      x.operation === 'fmul'
        ? [signOf(b), signOf(a)]
        : x.operation === 'fdiv'
          ? [signOf(b), -signOf(a)]
          : monotonic[x.operation];
    const ends = x.operands.map((operand, at) => {
      if (facts.ranks.of(operand) <= this.floor) return operand;
      if (!slopes?.[at]) return undefined;
      const isUp = up === slopes[at] > 0;
      if (operand.type !== index) return this.extreme(operand, isUp, facts);
      // Keeping the bound within the operand's range keeps the signs that the slopes rest on.
      const end = isUp ? this.upper(sumOf(operand), facts) : this.lower(sumOf(operand), facts);
      return applyTo('smin', applyTo('smax', end, clampEnd(operand.range.min)), clampEnd(operand.range.max));
    });
    return ends.every((end) => end !== undefined) ? withOperands(x, ends) : ofRange;
  }

  private byShape(atom: Expr, side: bigint, facts: Facts, at: (value: Sum, facts?: Facts) => Expr): (() => Expr)[] {
    const [a, b, c] = atom.operands;
    const up = side > 0n;
    const each = (...bounds: Sum[]) => bounds.map((bound) => () => at(bound));
    const both = (first: Sum, second: Sum) => [() => greatest(at(first), at(second))];
    switch (operationOf(atom)) {
      case 'smin':
      case 'smax':
        return (operationOf(atom) === 'smin') === up ? each(sumOf(a), sumOf(b)) : both(sumOf(a), sumOf(b));
      case 'select':
        return [() => greatest(at(sumOf(b), facts.given(a)), at(sumOf(c), facts.given(a, false)))];
      case 'within':
        return each(sumOf(a), sumOf(up ? c : b));
      case 'toInteger': {
        const end = this.extreme(a, up, facts);
        return end ? each(sumOf(convert('toInteger', index, end))) : [];
      }
      case 'sext': {
        // `x | 0` of a float that fits is its whole part.
        const [x] = a.operands;
        return operationOf(a) === 'toInt32' && magnitude(x.range) < 2 ** 31 && !x.range.nan
          ? each(sumOf(convert('toInteger', index, x)))
          : [];
      }
      case 'abs':
        return up ? both(sumOf(a), sumOf(a).times(-1n)) : [];
      case 'srem':
        if (b.range.min < 1) return [];
        if (up) return each(sumOf(b).minus(1n));
        // A remainder has the sign of its dividend.
        return [
          () => at(sumOf(apply('smax', applyTo('smin', this.lower(sumOf(a), facts), 0), apply('sub', integer(1), b)))),
        ];
      case 'and':
        return up ? each(...[a, b].filter((operand) => operand.range.min >= 0).map(sumOf)) : [];
      case 'floorDiv':
        if (b.range.min < 1 || a.range.min < 0 || b.kind === 'constant' || !up) return [];
        return [
          () =>
            at(sumOf(apply('floorDiv', this.upper(sumOf(a), facts), applyTo('smax', this.lower(sumOf(b), facts), 1)))),
        ];
      default:
        return [];
    }
  }
}

const greatest = (a: Expr, b: Expr) => apply('smax', a, b);

/**
 * An expression that is at least the sum wherever the facts hold, in the variables of rank `floor` and below. A sum that
 * is not known to stay below 2^58 gets that as its bound, which no length or distance reaches.
 */
export const upperBound = (sum: Sum, facts: Facts, floor: number): Expr => new Bounder(floor).upper(sum, facts);
export const lowerBound = (sum: Sum, facts: Facts, floor: number): Expr => new Bounder(floor).lower(sum, facts);

export const whenNegative = (sum: Sum, facts: Facts, floor: number): Expr =>
  applyTo('slt', upperBound(sum, facts, floor), 0);

/** A condition in the variables of rank `floor` and below under which `condition` holds wherever the facts do. */
export function sufficient(condition: Expr, facts: Facts, floor: number): Expr {
  if (facts.ranks.of(condition) <= floor) return condition;
  const operation = operationOf(condition);
  const [a, b] = condition.operands;
  if (operation === 'and') return allOf([sufficient(a, facts, floor), sufficient(b, facts, floor)]);
  if ((operation !== 'slt' && operation !== 'sle') || a.type !== index) return never;
  return whenNegative(difference(a, b).minus(operation === 'sle' ? 1n : 0n), facts, floor);
}
