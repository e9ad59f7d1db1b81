// The 30 computations of PolyBench/C 4.2.1 (Louis-Noël Pouchet and Tomofumi Yuki), the spellings of a matrix product,
// and other loop nests, which show whether what holds for PolyBench holds for code that is written differently.
//
// A case is `{ name, group, fn, sizes, inputs }`. `inputs(sizes?, allocate?)` returns the arguments of `fn`: the sizes in
// the order of `sizes`, then scalars, then arrays, which come from `allocate(Type, length)`.

import { fillUniform } from '../inputs.js';
import blas from './kernels/blas.js';
import matmul from './kernels/matmul.js';
import medley from './kernels/medley.js';
import otherArrays from './kernels/other-arrays.js';
import otherProducts from './kernels/other-products.js';
import otherSolvers from './kernels/other-solvers.js';
import otherStencils from './kernels/other-stencils.js';
import products from './kernels/products.js';
import solvers from './kernels/solvers.js';
import statistics from './kernels/statistics.js';
import stencils from './kernels/stencils.js';

const ordinary = (Type, length) => new Type(length);

/** Makes the arrays of one call. Outputs and temporaries are random too, so that a lost initialization shows. */
function arrayMaker(allocate) {
  let seed = 0;
  const uniform = (Type, length, low, high) => fillUniform(allocate(Type, length), low, high, ++seed);
  return {
    uniform,
    zeros: (Type, length) => allocate(Type, length).fill(0),
    doubles: (...lengths) => lengths.map((length) => uniform(Float64Array, length, -1, 1)),
    /** A matrix whose diagonal outweighs the rest of each row and column, and so needs no pivoting. */
    dominant(rows, columns) {
      const matrix = uniform(Float64Array, rows * columns, -1, 1);
      for (let i = 0; i < Math.min(rows, columns); i++) matrix[i * columns + i] += Math.max(rows, columns) + 1;
      return matrix;
    },
  };
}

function casesOf(groups) {
  return Object.entries(groups).flatMap(([group, kernels]) =>
    kernels.map(({ name, fn, sizes, data, restrict = (wanted) => wanted }) => ({
      name,
      group,
      fn,
      sizes,
      inputs(wanted = sizes, allocate = ordinary) {
        const chosen = restrict({ ...sizes, ...wanted });
        return [...Object.keys(sizes).map((size) => chosen[size]), ...data(chosen, arrayMaker(allocate))];
      },
    })),
  );
}

export const cases = casesOf({ statistics, blas, products, solvers, medley, stencils });
export const matmulCases = casesOf({ matmul });
/** The same products on each type of float, for the native target under fast math. */
export const fastMatmulCases = [Float64Array, Float32Array].flatMap((Type) =>
  matmulCases.map((it) => ({
    ...it,
    name: it.name.replace('matmul', `fast-f${8 * Type.BYTES_PER_ELEMENT}`),
    isSingle: Type === Float32Array,
    inputs: () => it.inputs().map((input) => (typeof input === 'number' ? input : Type.from(input))),
  })),
);
/** These have no C twins. */
export const otherCases = casesOf({ otherProducts, otherArrays, otherSolvers, otherStencils });

/** A case's sizes with each one replaced by `sizeAt(its position)`. */
export function resized({ sizes }, sizeAt) {
  return Object.fromEntries(Object.keys(sizes).map((size, position) => [size, sizeAt(position)]));
}
