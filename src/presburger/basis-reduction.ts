// Lattice basis reduction (Lenstra, Lenstra and Lovász, "Factoring polynomials with rational coefficients", 1982), in
// the all-integer form of Cohen, A Course in Computational Algebraic Number Theory, algorithm 2.6.7.

import { absolute, add, floorDivide, multiply, negate, subtract, type Int } from './integers.ts';
import { spend } from './budget.ts';
import { combine, dot, type Row } from './rows.ts';

/** Told each time that `factor` times the vector `source` is added to the vector `target`. */
export type BasisChange = (target: number, factor: Int, source: number) => void;

/** Reduces independent vectors, and returns their indexes in the reduced order, short ones first. */
export function reduceBasis(vectors: readonly Row[], onChange: BasisChange): number[] {
  const count = vectors.length;
  const order = vectors.map((_, index) => index);
  // `volumes[k]` is the Gram determinant of the first k vectors, and `weights[k][j] / volumes[j + 1]` is the
  // Gram-Schmidt coefficient of vector k on vector j.
  const volumes: Int[] = [1];
  const weights: Int[][] = [];
  const cross = (a: Int, b: Int, c: Int, d: Int, divisor: Int) =>
    floorDivide(subtract(multiply(a, b), multiply(c, d)), divisor);

  for (let k = 0; k < count; k++) {
    spend(count * count);
    weights.push([]);
    for (let j = 0; j <= k; j++) {
      let product = dot(vectors[k], vectors[j]);
      for (let i = 0; i < j; i++) product = cross(volumes[i + 1], product, weights[k][i], weights[j][i], volumes[i]);
      (j < k ? weights[k] : volumes).push(product);
    }
  }

  function shorten(k: number, j: number): void {
    const twice = multiply(2, weights[k][j]);
    if (absolute(twice) <= volumes[j + 1]) return;
    const factor = negate(floorDivide(add(twice, volumes[j + 1]), multiply(2, volumes[j + 1])));
    onChange(order[k], factor, order[j]);
    weights[k] = combine(1, weights[k], factor, [...weights[j], volumes[j + 1]]);
  }

  for (let k = 1; k < count;) {
    spend(2 * count);
    shorten(k, k - 1);
    const weight = weights[k][k - 1];
    const swapped = cross(volumes[k - 1], volumes[k + 1], negate(weight), weight, volumes[k]);
    if (multiply(4, swapped) >= multiply(3, volumes[k])) {
      for (let j = k - 2; j >= 0; j--) shorten(k, j);
      k++;
      continue;
    }
    [order[k - 1], order[k]] = [order[k], order[k - 1]];
    [weights[k - 1], weights[k]] = [weights[k].slice(0, k - 1), [...weights[k - 1], weight]];
    for (const later of weights.slice(k + 1)) {
      const old = later[k];
      later[k] = cross(volumes[k + 1], later[k - 1], weight, old, volumes[k]);
      later[k - 1] = cross(swapped, old, negate(weight), later[k], volumes[k + 1]);
    }
    volumes[k] = swapped;
    k = Math.max(1, k - 1);
  }
  return order;
}
