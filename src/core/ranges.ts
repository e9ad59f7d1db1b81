/** Value ranges: what is known about every value that an expression can take. */

import { isBool, signed, type Scalar, type Type } from './types.ts';

/**
 * For an `int` the interval holds a value congruent to the real one modulo 2^bits, so that one range serves both the
 * signed and the unsigned reading. It is empty when min > max, which leaves NaN or nothing.
 */
export interface Range {
  readonly min: number;
  readonly max: number;
  /** A power of two that divides every finite value, or 0 when none is known. 1 or more means an integer. */
  readonly step: number;
  readonly nan: boolean;
  readonly negativeZero: boolean;
  /** Every value is an f32, whatever `step` says. */
  readonly single: boolean;
}

export const maxSafe = Number.MAX_SAFE_INTEGER;
const coarsestStep = 2 ** 32;
const finestStep = 2 ** -24;

export function range(min: number, max: number, step = 1, nan = false, negativeZero = false, single = false): Range {
  const usable = step < finestStep ? 0 : Math.min(step, coarsestStep);
  return {
    min: min + 0,
    max: max + 0,
    step: usable,
    nan,
    negativeZero: negativeZero && min <= 0 && max >= 0,
    single,
  };
}

export const emptyRange = range(Infinity, -Infinity, coarsestStep, false, false, true);
export const anyFloat = range(-Infinity, Infinity, 0, true, true);

export const signedRange = (bits: number): Range => range(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
export const unsignedRange = (bits: number): Range => range(0, 2 ** bits - 1);

export function rangeOfType(type: Type): Range {
  if (type.kind === 'float') return type.bits <= 32 ? { ...anyFloat, single: true } : anyFloat;
  if (type.bits === 0) return anyFloat;
  return isBool(type) ? unsignedRange(1) : signedRange(type.bits);
}

function stepOf(value: number): number {
  if (value === 0 || !Number.isFinite(value)) return coarsestStep;
  let step = 1;
  while (step >= finestStep && value % step !== 0) step /= 2;
  while (step < coarsestStep && value % (step * 2) === 0) step *= 2;
  return step;
}

export function rangeOfNumber(value: number): Range {
  if (Number.isNaN(value)) return { ...emptyRange, nan: true };
  return range(value, value, stepOf(value), false, Object.is(value, -0), Math.fround(value) === value);
}

export function rangeOfConstant(type: Type, value: Scalar): Range {
  if (type.kind === 'float') return rangeOfNumber(Number(value));
  const near = Number(isBool(type) ? value : signed(type, value));
  return Math.abs(near) <= maxSafe ? range(near, near, stepOf(near)) : outward(near, near, 1);
}

/** An integer interval whose ends were computed in f64, moved outward where they may have been rounded. */
export function outward(min: number, max: number, step: number): Range {
  const slack = (end: number) => (Math.abs(end) > maxSafe && Number.isFinite(end) ? Math.abs(end) * 2 ** -50 : 0);
  return range(min - slack(min), max + slack(max), step);
}

export const isEmpty = (r: Range): boolean => r.min > r.max;
export const magnitude = (r: Range): number => (isEmpty(r) ? 0 : Math.max(-r.min, r.max));
export const includes = (r: Range, value: number): boolean => r.min <= value && value <= r.max;
export const fits = (r: Range, outer: Range): boolean => r.min >= outer.min && r.max <= outer.max;
/** Past 53 bits the ends of an interval are inexact, so the top of the type is left out. */
export const fitsSigned = (r: Range, bits: number): boolean => r.min >= -(2 ** (bits - 1)) && r.max < 2 ** (bits - 1);
export const fitsUnsigned = (r: Range, bits: number): boolean => r.min >= 0 && r.max < 2 ** bits;
/** NaN and the sign of zero aside, every value is an integer that f64 arithmetic treats exactly. */
export const isSafeInteger = (r: Range): boolean => r.step >= 1 && magnitude(r) <= maxSafe;
export const isSingle = (r: Range): boolean => r.single || (r.step > 0 && magnitude(r) <= r.step * 2 ** 24);

/** The one value in the range, if there is just one. */
export function onlyValue(r: Range): number | undefined {
  if (r.nan) return isEmpty(r) ? NaN : undefined;
  return r.min === r.max && !r.negativeZero && Math.abs(r.min) <= maxSafe ? r.min : undefined;
}

export function contains(r: Range, value: number): boolean {
  if (!(value >= r.min && value <= r.max)) return r.nan && Number.isNaN(value);
  if (value === 0) return r.negativeZero || 1 / value > 0;
  if (r.single && Math.fround(value) !== value) return false;
  const steps = value / r.step;
  // The quotient of a subnormal number may underflow to 0.
  return r.step === 0 || (Math.floor(steps) === steps && steps !== 0);
}

export function union(a: Range, b: Range): Range {
  return range(
    Math.min(a.min, b.min),
    Math.max(a.max, b.max),
    Math.min(a.step, b.step),
    a.nan || b.nan,
    a.negativeZero || b.negativeZero,
    isSingle(a) && isSingle(b),
  );
}

export function intersection(a: Range, b: Range): Range {
  const step = Math.max(a.step, b.step);
  let [min, max] = [Math.max(a.min, b.min), Math.min(a.max, b.max)];
  if (step > 0 && Math.abs(min) <= maxSafe) min = Math.ceil(min / step) * step;
  if (step > 0 && Math.abs(max) <= maxSafe) max = Math.floor(max / step) * step;
  if (min > max) return { ...emptyRange, nan: a.nan && b.nan };
  return range(min, max, step, a.nan && b.nan, a.negativeZero && b.negativeZero, a.single || b.single);
}

export const sameRange = (a: Range, b: Range): boolean =>
  a.min === b.min &&
  a.max === b.max &&
  a.step === b.step &&
  a.nan === b.nan &&
  a.negativeZero === b.negativeZero &&
  isSingle(a) === isSingle(b);

/** The values of an integer when it is read as `whole`, which is its type's signed or unsigned range. */
function readAs(r: Range, bits: number, whole: Range): Range {
  if (isEmpty(r) || (fits(r, whole) && magnitude(r) <= maxSafe)) return r;
  const modulus = 2 ** bits;
  const step = Math.min(r.step, modulus);
  if (magnitude(r) <= maxSafe && bits < 53) {
    const shift = Math.floor((r.min - whole.min) / modulus) * modulus;
    if (r.max - shift <= whole.max) return range(r.min - shift, r.max - shift, step);
  }
  return fits(r, whole) && r.max < whole.max ? r : range(whole.min, whole.max, step);
}

export const asSigned = (r: Range, type: Type): Range =>
  type.kind === 'int' ? readAs(r, type.bits, signedRange(type.bits)) : r;
export const asUnsigned = (r: Range, type: Type): Range =>
  type.kind === 'int' ? readAs(r, type.bits, unsignedRange(type.bits)) : r;

export type Relation = 'less' | 'lessOrEqual' | 'equal' | 'notEqual' | 'greaterOrEqual' | 'greater';

export const mirrored: Readonly<Record<Relation, Relation>> = {
  less: 'greater',
  lessOrEqual: 'greaterOrEqual',
  equal: 'equal',
  notEqual: 'notEqual',
  greaterOrEqual: 'lessOrEqual',
  greater: 'less',
};

const negated: Readonly<Record<Relation, Relation>> = {
  less: 'greaterOrEqual',
  lessOrEqual: 'greater',
  equal: 'notEqual',
  notEqual: 'equal',
  greaterOrEqual: 'less',
  greater: 'lessOrEqual',
};

/** What is left of `r` once `r relation other` is known to hold, or to fail. A comparison with NaN always fails. */
export function refine(r: Range, relation: Relation, other: Range, holds: boolean): Range {
  if (!holds && other.nan) return r;
  const between = (min: number, max: number) => intersection(r, range(min, max, 0, !holds, true));
  const gap = magnitude(other) < maxSafe * r.step ? Math.min(r.step, other.step) : 0;
  const strict = (end: number, by: number) => (Math.abs(end) < maxSafe * gap ? end + by : end);
  switch (holds ? relation : negated[relation]) {
    case 'less':
      return between(-Infinity, strict(other.max, -gap));
    case 'lessOrEqual':
      return between(-Infinity, other.max);
    case 'greater':
      return between(strict(other.min, gap), Infinity);
    case 'greaterOrEqual':
      return between(other.min, Infinity);
    case 'equal':
      return between(other.min, other.max);
    case 'notEqual':
      if (other.min !== other.max) return between(-Infinity, Infinity);
      return between(
        r.min === other.min ? strict(r.min, gap) : r.min,
        r.max === other.max ? strict(r.max, -gap) : r.max,
      );
  }
}
