// Matrix products, factorizations, a distance and a transform of many vectors.

import { uniform } from '../../inputs.js';
import { asMethod, rows } from '../inputs.js';

export const linearAlgebra = [
  {
    name: 'ml-matrix mmul',
    input: '200×200',
    file: 'ml-matrix/matrix.js',
    setUp({ exports: { Matrix } }) {
      const factors = [new Matrix(rows(200, 1)), new Matrix(rows(200, 2))];
      return { hot: Matrix.prototype.mmul, args: () => factors, call: asMethod };
    },
  },
  {
    name: 'numeric dotMMbig',
    input: '200×200',
    file: 'numeric/numeric-1.2.6.js',
    setUp({ exports }) {
      const factors = [rows(200, 1), rows(200, 2)];
      return { hot: exports.dotMMbig, args: () => factors };
    },
  },
  {
    name: 'numeric LU',
    input: '300×300, in place',
    file: 'numeric/numeric-1.2.6.js',
    setUp({ exports }) {
      const matrix = rows(300, 1);
      return { hot: exports.LU, args: () => [matrix.map((row) => row.slice()), true] };
    },
  },
  {
    name: 'gl-matrix vec3.forEach',
    input: '500,000 vertices, transformMat4',
    file: 'gl-matrix/esm/vec3.js',
    beside: 'vec',
    setUp({ scope }) {
      const vertices = uniform(Float32Array, 1_500_000, -10, 10);
      const matrix = uniform(Float32Array, 16, -1, 1, 2);
      return { hot: scope.forEach, args: () => [vertices.slice(), 0, 0, 0, scope.transformMat4, matrix] };
    },
  },
  {
    name: 'ml-matrix QrDecomposition solve',
    input: '150×150',
    file: 'ml-matrix/matrix.js',
    setUp({ exports: { Matrix, QrDecomposition } }) {
      const given = [new QrDecomposition(rows(150, 1)), new Matrix(rows(150, 2))];
      return { hot: QrDecomposition.prototype.solve, args: () => given, call: asMethod };
    },
  },
  {
    name: 'numeric inv',
    input: '150×150',
    file: 'numeric/numeric-1.2.6.js',
    setUp({ exports }) {
      const matrix = rows(150, 1);
      return { hot: exports.inv, args: () => [matrix] };
    },
  },
  {
    name: 'ml-distance-euclidean euclidean',
    input: '2,000,000 dimensions',
    file: 'ml-distance-euclidean/lib/euclidean.js',
    setUp({ scope }) {
      const vectors = [1, 2].map((seed) => uniform(Float32Array, 2e6, -1, 1, seed));
      return { hot: scope.euclidean, args: () => vectors };
    },
  },
];
