/**
 * Symbolic interval arithmetic. Integers are read as polynomials first, so that correlated terms cancel. Every rule is
 * monotonic: smaller intervals for the variables never give a larger result. Storage that is sized for a whole loop
 * therefore holds what any of its iterations computes.
 */

import type { Operation } from '../../core/operations.ts';
import { Polynomial } from '../../core/polynomial.ts';
import { range, signedRange, unsignedRange, type Range } from '../../core/ranges.ts';
import { index } from '../../core/types.ts';
import { upperBound } from '../../loops/bounds.ts';
import {
  allOf,
  apply,
  applyTo,
  constant,
  integer,
  nodesOf,
  operationOf,
  variableFinder,
  withOperands,
} from '../../loops/expressions.ts';
import { Facts } from '../../loops/facts.ts';
import type { Expr } from '../../loops/ir.ts';
import {
  difference,
  expressionOf,
  normalized,
  quotientOf,
  sumOf,
  sumOfConstant,
  type Sum,
} from '../../loops/polynomials.ts';
import type { Box, Interval } from '../binding.ts';

export const pointAt = (e: Expr): Interval => ({ min: e, max: e });
export const spanOf = (min: Expr, extent: Expr): Interval => ({
  min,
  max: expressionOf(sumOf(min).plus(sumOf(extent)).minus(1n)),
});
export const extentOf = ({ min, max }: Interval): Expr => expressionOf(difference(max, min).plus(1n));
export const rangeOfInterval = ({ min, max }: Interval): Range =>
  range(min.range.min, Math.max(min.range.min, max.range.max));

const tightEnough = 4;

/** The search is costly, and a loop, its allocation and its guards all ask about one extent. */
const ceilings = new WeakMap<Expr, number>();

/** A number that the expression never exceeds. */
export function atMost(e: Expr): number {
  if (e.kind === 'constant') return e.range.max;
  if (!ceilings.has(e)) ceilings.set(e, ceilingOf(e));
  return ceilings.get(e) as number;
}

function ceilingOf(e: Expr): number {
  const times = (scale: number) =>
    Math.floor(upperBound(sumOf(e).times(BigInt(scale)), new Facts(), -1).range.max / scale);
  const plain = Math.min(e.range.max, times(1));
  if (plain <= tightEnough) return plain;
  // A quotient cancels against other terms only in a multiple of its divisor.
  const divisors = [...nodesOf([e])].flatMap((it) => divisorOf(it) ?? []).filter(({ kind }) => kind === 'constant');
  const scale = divisors.reduce(
    (all, { range }) => (all * range.max <= 2 ** 12 ? all * Math.max(1, range.max) : all),
    1,
  );
  return scale > 1 && e.range.max < 2 ** 32 ? Math.min(plain, times(scale)) : plain;
}

/** A minimum or maximum, with one operand left of those that differ by a constant. */
function extremum(operation: 'smin' | 'smax', a: Expr, b: Expr): Expr {
  if (a === b) return a;
  const kept: Expr[] = [];
  const add = (e: Expr): void => {
    const gaps = kept.map((other) => difference(e, other).value);
    const at = gaps.findIndex((gap) => gap !== undefined);
    if (at < 0 && operationOf(e) === operation) e.operands.forEach(add);
    else if (at < 0) kept.push(e);
    else if (gaps[at] !== 0n && (gaps[at] as bigint) < 0n === (operation === 'smin')) kept[at] = e;
  };
  const gap = difference(a, b).value;
  if (gap !== undefined) return gap < 0n === (operation === 'smin') ? a : b;
  [a, b].forEach(add);
  return kept.reduce((all, e) => apply(operation, all, e));
}

export const least = (a: Expr, b: Expr): Expr => (a.type === index ? extremum('smin', a, b) : apply('fmin', a, b));
export const greatest = (a: Expr, b: Expr): Expr => (a.type === index ? extremum('smax', a, b) : apply('fmax', a, b));
export const hull = (a: Interval, b: Interval): Interval => ({ min: least(a.min, b.min), max: greatest(a.max, b.max) });
export const hullOfBoxes = (a: Box | undefined, b: Box): Box => a?.map((it, at) => hull(it, b[at])) ?? b;

/** What a division that rounds down divides by. */
export function divisorOf(e: Expr): Expr | undefined {
  const [, by] = e.operands;
  if (operationOf(e) === 'ashr' && by.kind === 'constant' && by.range.min >= 0 && by.range.min < 48)
    return integer(2 ** by.range.min);
  return operationOf(e) === 'floorDiv' ? by : undefined;
}

/** A remainder as `x - d * floor(x / d)`. */
function spelledOut(e: Expr): Sum | undefined {
  const [whole, mask] = e.operands;
  if (operationOf(e) === 'within') return sumOf(whole);
  if (operationOf(e) !== 'and' || mask.kind !== 'constant' || mask.range.min < 1) return undefined;
  const size = BigInt(mask.value) + 1n;
  if ((size & (size - 1n)) !== 0n) return undefined;
  return sumOf(whole).plus(sumOf(quotientOf(whole, applyTo('add', mask, 1))), -size);
}

/** Whether the result rises (1) or falls (-1) with each operand. */
const slopes: Readonly<Partial<Record<Operation, readonly number[]>>> = {
  fromInteger: [1],
  toInteger: [1],
  fconvert: [1],
  floor: [1],
  ceil: [1],
  ftrunc: [1],
  roundEven: [1],
  fneg: [-1],
  fadd: [1, 1],
  fsub: [1, -1],
  fmin: [1, 1],
  fmax: [1, 1],
  lesser: [1, 1],
  greater: [1, 1],
};

export class Intervals {
  private readonly known: Map<Expr, Interval | undefined>;
  private readonly varies: (e: Expr) => boolean;

  /** Any other variable has one value. One that maps to undefined has a float value of which nothing is known. */
  constructor(variables: ReadonlyMap<Expr, Interval | undefined>) {
    this.known = new Map(variables);
    this.varies = variableFinder((it) => variables.has(it));
  }

  /** Of an `index`. */
  of(e: Expr): Interval {
    return this.ofAny(e) as Interval;
  }

  /** Undefined for a float that may be NaN on account of data. */
  private ofAny(e: Expr): Interval | undefined {
    if (!this.varies(e)) return pointAt(e);
    if (this.known.get(e) === undefined) {
      const { min, max, nan } = e.range;
      const ofRange = nan ? undefined : { min: constant(e.type, min), max: constant(e.type, max) };
      const isSum = e.type === index && sumOf(e).atoms[0] !== e;
      this.known.set(e, (isSum ? this.ofSum(sumOf(e)) : this.ofOperation(e)) ?? ofRange);
    }
    return this.known.get(e);
  }

  private ofSum(given: Sum): Interval {
    let [min, max] = [sumOfConstant(0), sumOfConstant(0)];
    const add = (scale: bigint, ends: Interval) => {
      min = min.plus(sumOf(scale > 0n ? ends.min : ends.max), scale);
      max = max.plus(sumOf(scale > 0n ? ends.max : ends.min), scale);
    };
    let sum = given;
    const count = (it: Sum) => it.atoms.filter(this.varies).length;
    // A remainder is spelled out where that cancels something, as in `x - x % d`.
    for (const atom of given.atoms.filter(this.varies)) {
      const spelled = spelledOut(atom);
      if (!spelled) continue;
      const { coefficient, rest } = sum.split(atom);
      const other = rest.plus(spelled.times(coefficient));
      if (count(other) < count(sum)) sum = other;
    }
    // `x - d * floor(x / d)` lies from 0 to d - 1, wherever x does.
    for (const atom of given.atoms.filter(this.varies)) {
      const divisor = divisorOf(atom);
      if (!divisor || divisor.range.min < 1 || this.varies(divisor)) continue;
      const { coefficient, rest } = sum.split(atom);
      const times = coefficient.divide(sumOf(divisor).terms[0]).quotient.constantTerm;
      const without = rest.plus(sumOf(atom.operands[0]), times);
      if (coefficient.plus(sumOf(divisor), -times).size > 0 || count(without) > count(sum) - 2) continue;
      add(-times, spanOf(integer(0), divisor));
      sum = without;
    }
    for (const { coefficient, factors } of sum.terms) {
      const fixed = expressionOf(
        Polynomial.of([{ coefficient: 1n, factors: factors.filter((it) => !this.varies(it)) }]),
      );
      add(
        coefficient,
        factors
          .filter(this.varies)
          .map((it) => this.of(it))
          .reduce(product, pointAt(fixed)),
      );
    }
    return { min: expressionOf(min), max: expressionOf(max) };
  }

  private ofOperation(e: Expr): Interval | undefined {
    const operation = operationOf(e);
    const [a, b, c] = e.operands;
    if (!operation || (e.type !== index && e.type.kind !== 'float')) return undefined;
    const divisor = divisorOf(e);
    if (divisor && divisor.range.min >= 1)
      return corners(this.of(a), this.of(divisor), quotientOf, !this.varies(divisor));
    switch (operation) {
      case 'smin':
      case 'smax': {
        const [x, y, pick] = [this.of(a), this.of(b), operation === 'smin' ? least : greatest];
        return { min: pick(x.min, y.min), max: pick(x.max, y.max) };
      }
      case 'abs': {
        const { min, max } = this.of(a);
        const negated = (it: Expr) => expressionOf(sumOf(it).times(-1n));
        return { min: [min, negated(max), integer(0)].reduce(greatest), max: greatest(max, negated(min)) };
      }
      case 'within': {
        const inner = this.of(a);
        // The two terms of a remainder cancel only if its divisor is fixed and positive.
        const hasDivisor = [...nodesOf([a])].some((it) => (divisorOf(it)?.kind ?? 'constant') !== 'constant');
        if (!hasDivisor) return inner;
        return { min: greatest(inner.min, this.of(b).min), max: least(inner.max, this.of(c).max) };
      }
      case 'or':
      case 'xor': {
        // Changing low bits keeps a value within its aligned block, as in the `x ^ 1` of a Bayer pattern or a butterfly.
        if (b.kind !== 'constant' || b.range.min < 1 || b.range.min >= 2 ** 30) return undefined;
        const size = 2 ** (32 - Math.clz32(b.range.min));
        const startOf = (it: Expr) => sumOf(quotientOf(it, integer(size))).times(BigInt(size));
        const { min, max } = this.of(a);
        const set = operation === 'or' ? BigInt(b.value) : 0n;
        return { min: expressionOf(startOf(min).plus(set)), max: expressionOf(startOf(max).plus(BigInt(size - 1))) };
      }
      case 'select': {
        const found = this.ofSelect(a, b, c);
        return found && e.type === index ? inRange(found, e.range) : found;
      }
      case 'sext':
      case 'zext':
        return operationOf(a) === 'trunc' && a.operands[0].type === index && a.type.bits === 32
          ? this.ofWrap(a.operands[0], operation)
          : undefined;
      case 'fmul':
      case 'fdiv': {
        const [x, y] = [this.ofAny(a), this.ofAny(b)];
        const isMonotonic = operation === 'fmul' || !this.varies(b);
        return x && y && isMonotonic ? corners(x, y, (p, q) => apply(operation, p, q), false) : undefined;
      }
      default: {
        const slope = slopes[operation];
        const ends =
          slope && e.operands.map((it) => (it.type === index || it.type.kind === 'float' ? this.ofAny(it) : undefined));
        if (!ends?.every((it) => it !== undefined)) return undefined;
        const at = (side: number) =>
          withOperands(
            e,
            ends.map((it, which) => ((slope as number[])[which] === side ? it.max : it.min)),
          );
        return { min: at(-1), max: at(1) };
      }
    }
  }

  private ofSelect(condition: Expr, yes: Expr, no: Expr): Interval | undefined {
    const [a, b] = [this.ofAny(yes), this.ofAny(no)];
    if (!a || !b) return undefined;
    if (!this.varies(condition))
      return { min: apply('select', condition, a.min, b.min), max: apply('select', condition, a.max, b.max) };
    // A cast that saturates has its greatest value only from some float on.
    const [limit, tested] = condition.operands;
    const reach =
      operationOf(condition) === 'fle' && !this.varies(limit) && yes.range.min >= no.range.max && this.ofAny(tested);
    if (reach) return { min: b.min, max: apply('select', apply('fle', limit, reach.max), a.max, b.max) };
    // The guard of a cast against NaN. One that arguments cause shows in the ends too.
    const isGuard = operationOf(condition) === 'feq' && condition.operands.every((it) => it === yes);
    const guarded = (end: Expr) => apply('select', apply('feq', end, end), end, b.min);
    return isGuard ? { min: guarded(a.min), max: guarded(a.max) } : hull(a, b);
  }

  /** Ranges could not show that it stays within 32 bits, but the arguments of a call may. */
  private ofWrap(e: Expr, extension: Operation): Interval {
    const { min, max } = this.of(e);
    const limits = (extension === 'sext' ? signedRange : unsignedRange)(32);
    const fits = allOf([apply('sle', integer(limits.min), min), applyTo('sle', max, limits.max)]);
    const orElse = (end: Expr, limit: number) =>
      apply('select', fits, apply('within', end, integer(limits.min), integer(limits.max)), integer(limit));
    const isExact = Math.max(-min.range.min, max.range.max) < 2 ** 62;
    return isExact
      ? { min: orElse(min, limits.min), max: orElse(max, limits.max) }
      : { min: integer(limits.min), max: integer(limits.max) };
  }
}

/** The range of a select knows what its condition says of an arm, and a clamp around it may have been dropped for that. */
function inRange(interval: Interval, limits: Range): Interval {
  const clamped = (e: Expr) => {
    const below = e.range.max > limits.max ? least(e, integer(limits.max)) : e;
    return e.range.min < limits.min ? greatest(below, integer(limits.min)) : below;
  };
  return { min: clamped(interval.min), max: clamped(interval.max) };
}

/** For an operation that is monotonic in each operand. `rises` says that it does with the first, and the second is fixed. */
function corners(a: Interval, b: Interval, combine: (x: Expr, y: Expr) => Expr, rises: boolean): Interval {
  if (rises) return { min: combine(a.min, b.min), max: combine(a.max, b.min) };
  const all = [...new Set([a.min, a.max].flatMap((x) => [b.min, b.max].map((y) => combine(x, y))))];
  return { min: all.reduce(least), max: all.reduce(greatest) };
}

function product(a: Interval, b: Interval): Interval {
  const times = (x: Expr, y: Expr) => normalized(apply('mul', x, y));
  if (a.min.range.min >= 0 && b.min.range.min >= 0) return { min: times(a.min, b.min), max: times(a.max, b.max) };
  return corners(b, a, times, a.min === a.max && a.min.range.min >= 0);
}
