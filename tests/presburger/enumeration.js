// Seeded random systems, and their integer points by brute force.

import { fromBigInt } from '../../src/presburger/integers.ts';

/** A function that draws integers from `low` to `high`, both included. */
export function randomIntegers(seed) {
  let state = Math.imul(seed + 1, 0x9e3779b1);
  return (low, high) => {
    state = (state + 0x6d2b79f5) | 0;
    let bits = Math.imul(state ^ (state >>> 15), state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return low + (((bits ^ (bits >>> 14)) >>> 0) % (high - low + 1));
  };
}

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The points of a cube, in lexicographic order. */
export function cube(dimensions, low, high) {
  if (dimensions === 0) return [[]];
  return cube(dimensions - 1, low, high).flatMap((point) => times(high - low + 1, (step) => [...point, low + step]));
}

export function cubeRows(dimensions, low, high) {
  const bound = (constant, variable, sign) => [constant, ...times(dimensions, (i) => (i === variable ? sign : 0))];
  return times(dimensions, (variable) => [bound(0 - low, variable, 1), bound(high, variable, -1)]).flat();
}

export function valueAt(row, point) {
  let sum = BigInt(row[0]);
  for (let index = 0; index < point.length; index++) {
    if (row[index + 1] !== 0) sum += BigInt(point[index]) * BigInt(row[index + 1]);
  }
  return sum;
}

export const satisfies = ({ inequalities, equalities }, point) =>
  equalities.every((row) => valueAt(row, point) === 0n) && inequalities.every((row) => valueAt(row, point) >= 0n);

/** A row of small entries, or one that is near a multiple of such a row and so still cuts a small cube. */
export function randomRow(random, dimensions, isHuge = false) {
  const size = [1, 1, 3, 7][random(0, 3)];
  const row = [random(-2 * size, 4 * size), ...times(dimensions, () => (random(0, 3) ? random(-size, size) : 0))];
  if (!isHuge) return row;
  const scale = 1n << BigInt([26, 50, 53, 80][random(0, 3)]);
  return row.map((entry) => fromBigInt(BigInt(entry) * scale + BigInt(random(-9, 9))));
}

/** The points of a relation in a cube, found by evaluating its divisions. */
export function pointsOf({ space, pieces }, low, high) {
  const dimensions = space.parameters.length + (space.input?.size ?? 0) + (space.output?.size ?? 0);
  return cube(dimensions, low, high).filter((point) =>
    pieces.some(({ divisions, polyhedron }) => {
      const all = point.slice();
      for (const { numerator, denominator } of divisions) {
        const [top, bottom] = [valueAt(numerator, all.slice(0, numerator.length - 1)), BigInt(denominator)];
        all.push(top / bottom - (top % bottom < 0n ? 1n : 0n));
      }
      return satisfies(polyhedron, all);
    }),
  );
}

/** How many random cases a test runs. `PRESBURGER_EFFORT=10` runs ten times as many. */
export const caseCount = (usual) => usual * Number(process.env.PRESBURGER_EFFORT ?? 1);
