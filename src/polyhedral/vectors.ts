/** Affine functions with small coefficients, laid out as the rows of a polyhedron are: the constant comes first. */

import { spend } from '../presburger/budget.ts';
import { gcd } from '../presburger/integers.ts';
import type { Polyhedron, Row } from '../presburger/polyhedron.ts';

export type Vector = readonly number[];

/** Products of two such numbers, and sums of a few products, are exact. */
export const coefficientLimit = 2 ** 24;

/** A row as plain numbers. One with huge entries uses up the budget, and the nest stays as it is. */
export function vectorOf(row: Row): Vector {
  if (row.some((it, at) => typeof it === 'bigint' || Math.abs(it) > (at ? coefficientLimit : 2 ** 40))) spend(Infinity);
  return row as Vector;
}

export const zeros = (length: number): number[] => Array<number>(length).fill(0);

export function unit(length: number, at: number, value = 1): number[] {
  const vector = zeros(length);
  vector[at] = value;
  return vector;
}

/** `a + scale * b`, as long as `a`. */
export const plus = (a: Vector, b: Vector, scale = 1): Vector =>
  vectorOf(a.map((it, at) => it + scale * (b[at] ?? 0) || 0));

export const scaled = (a: Vector, by: number): Vector => vectorOf(a.map((it) => it * by || 0));
export const shifted = (a: Vector, by: number): Vector => a.with(0, a[0] + by);
export const padded = (a: Vector, length: number): Vector => [...a, ...zeros(length - a.length)];
export const isZero = (a: Vector): boolean => a.every((it) => it === 0);
export const same = (a: Vector, b: Vector): boolean => a.length === b.length && a.every((it, at) => it === b[at]);

/** Over the integers, the inequality that holds wherever this one fails. */
export const opposite = (inequality: Vector): Vector => shifted(scaled(inequality, -1), -1);

export function dot(a: Vector, b: Vector): number {
  let sum = 0;
  for (let at = 0; at < a.length; at++) sum += a[at] * b[at];
  return sum;
}

/** The constraints of a polyhedron, with each equality as two. */
export function inequalitiesOf({ equalities, inequalities }: Polyhedron): Vector[] {
  return [...inequalities.map(vectorOf), ...equalities.map(vectorOf).flatMap((row) => [row, scaled(row, -1)])];
}

/** A basis of the directions in which none of the linear `rows` changes. Each ends in a positive entry. */
export function nullSpace(rows: readonly Vector[], length: number): Vector[] {
  let basis: Vector[] = Array.from({ length }, (_, at) => unit(length, at));
  for (const row of rows) {
    const pivot = basis.find((it) => dot(row, it) !== 0);
    if (!pivot) continue;
    const size = dot(row, pivot);
    basis = basis
      .filter((it) => it !== pivot)
      .map((it) => {
        const mixed = plus(scaled(it, Math.abs(size)), pivot, -Math.sign(size) * dot(row, it));
        const divisor = mixed.reduce((all, entry) => Number(gcd(all, entry)), 0);
        return mixed.map((entry) => entry / divisor || 0);
      });
  }
  return basis;
}
