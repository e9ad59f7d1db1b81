// Arithmetic on the rows that stand for affine expressions. The loops are indexed because they mostly run before V8
// has optimized them, when an iterator or a callback costs several times the arithmetic.

import { absolute, add, floorDivide, gcd, multiply, type Int } from './integers.ts';

/** `[constant, coefficient of x0, of x1, ...]`. A "column" is an index into a row, so x0 has column 1. */
export type Row = readonly Int[];

/** Two numbers below this can be added exactly. */
const half = 2 ** 52;

export function zeroRow(length: number): Int[] {
  const row: Int[] = [];
  for (let column = 0; column < length; column++) row.push(0);
  return row;
}

export function unitRow(length: number, column: number, value: Int = 1): Int[] {
  const row = zeroRow(length);
  row[column] = value;
  return row;
}

/** Adds `factor` times `source` to the start of `target`, in place. */
export function accumulate(target: Int[], factor: Int, source: Row, length = source.length): Int[] {
  if (factor === 0) return target;
  for (let column = 0; column < length; column++) {
    const entry = source[column];
    if (entry === 0) continue;
    const old = target[column];
    if (typeof entry === 'number' && typeof old === 'number' && typeof factor === 'number') {
      const product = factor * entry;
      if (product < half && product > -half && old < half && old > -half) {
        target[column] = old + product;
        continue;
      }
    }
    target[column] = add(old, multiply(factor, entry));
  }
  return target;
}

export function scaled(row: Row, factor: Int): Int[] {
  const result = row.slice();
  if (factor === 1) return result;
  for (let column = 0; column < row.length; column++) {
    if (row[column] !== 0) result[column] = multiply(row[column], factor);
  }
  return result;
}

export function negated(row: Row): Int[] {
  const result = row.slice();
  for (let column = 0; column < row.length; column++) if (row[column] !== 0) result[column] = -row[column];
  return result;
}

/** `a * first + b * second`. */
export function combine(a: Int, first: Row, b: Int, second: Row): Int[] {
  return accumulate(scaled(first, a), b, second);
}

export function plusConstant(row: Row, constant: Int): Int[] {
  const result = row.slice();
  result[0] = add(row[0], constant);
  return result;
}

/** The inequality that holds at just the integer points where the given one fails. */
export function complement(inequality: Row): Int[] {
  const result = negated(inequality);
  result[0] = add(result[0], -1);
  return result;
}

export function dot(first: Row, second: Row): Int {
  let sum: Int = 0;
  for (let column = 0; column < first.length; column++) {
    if (first[column] !== 0 && second[column] !== 0) sum = add(sum, multiply(first[column], second[column]));
  }
  return sum;
}

/** The greatest common divisor of the entries from `start` on: zero if they all are. */
export function content(row: Row, start: number): Int {
  let divisor: Int = 0;
  for (let column = row.length - 1; column >= start; column--) {
    const entry = row[column];
    if (entry === 0) continue;
    if (entry === 1 || entry === -1) return 1;
    divisor = gcd(entry, divisor);
    if (divisor === 1) return 1;
  }
  return divisor;
}

/** Each entry divided by a positive `divisor` and rounded down. */
export function divided(row: Row, divisor: Int): Int[] {
  const result = row.slice();
  for (let column = 0; column < row.length; column++) {
    if (row[column] !== 0) result[column] = floorDivide(row[column], divisor);
  }
  return result;
}

/** The shortest integer row that is a positive multiple of `row`. */
export function primitive(row: Row): Row {
  const divisor = content(row, 0);
  return divisor > 1 ? divided(row, divisor) : row;
}

/** The strongest inequality with the same integer solutions. */
export function tightened(inequality: Row): Row {
  const divisor = content(inequality, 1);
  return divisor > 1 ? divided(inequality, divisor) : inequality;
}

/** A positive multiple of `row` plus a multiple of `pivot`, which has zero in `column`. */
export function eliminated(row: Row, pivot: Row, column: number): Row {
  const entry = row[column];
  if (entry === 0) return row;
  const factor = pivot[column] > 0 ? -entry : entry;
  const scale = absolute(pivot[column]);
  return scale === 1 ? accumulate(row.slice(), factor, pivot) : primitive(combine(scale, row, factor, pivot));
}

/** The last column that is not zero, or 0 for a constant row. */
export function lastColumn(row: Row): number {
  let column = row.length - 1;
  while (column > 0 && row[column] === 0) column--;
  return column;
}

export function areEqual(first: Row, second: Row): boolean {
  return first[0] === second[0] && areParallel(first, second, 1);
}

/** Whether the coefficients of one row are `direction` (1 or -1) times those of the other. */
export function areParallel(first: Row, second: Row, direction: number): boolean {
  for (let column = 1; column < first.length; column++) {
    const entry = second[column];
    if (first[column] !== (direction > 0 || entry === 0 ? entry : -entry)) return false;
  }
  return true;
}

/** `row` with zeros appended up to `length`. */
export function padded(row: Row, length: number): Row {
  if (row.length === length) return row;
  const result = row.slice();
  while (result.length < length) result.push(0);
  return result;
}

/** `first + factor * second`, where the shorter row counts as padded. */
export function plusMultiple(first: Row, factor: Int, second: Row): Row {
  return accumulate(padded(first, Math.max(first.length, second.length)).slice(), factor, second);
}

/** The integers from `start` on. */
export function sequence(start: number, count: number): number[] {
  const result: number[] = [];
  for (let index = 0; index < count; index++) result.push(start + index);
  return result;
}

/** A row of the given length, to which the coefficient of each variable has moved as `variables` says. */
export function moved(row: Row, length: number, variables: readonly number[]): Int[] {
  const result = unitRow(length, 0, row[0]);
  const count = Math.min(variables.length, row.length - 1);
  for (let variable = 0; variable < count; variable++) result[variables[variable] + 1] = row[variable + 1];
  return result;
}
