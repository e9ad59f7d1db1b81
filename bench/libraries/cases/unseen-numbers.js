// The unseen cases for linear algebra and geometry.

import { asMethod, coast, numbers } from '../inputs.js';
import { open } from '../open.js';

export const linearAlgebra = [
  {
    name: 'ml-matrix hqr2',
    input: '80×80, through EigenvalueDecomposition',
    file: 'ml-matrix/matrix.js',
    replaced: 'hqr2',
    setUp({ exports: { Matrix, EigenvalueDecomposition }, scope }) {
      const matrix = Matrix.from1DArray(80, 80, numbers(80 * 80, -1, 1));
      return {
        hot: scope.hqr2,
        args: () => [matrix],
        call(fn) {
          scope.hqr2 = fn;
          return new EigenvalueDecomposition(matrix);
        },
      };
    },
  },
  {
    name: 'svd-js SVD',
    input: '100×100',
    file: 'svd-js/src/svd.js',
    setUp({ scope }) {
      const values = numbers(100 * 100, -1, 1);
      const matrix = Array.from({ length: 100 }, (_, row) => values.slice(100 * row, 100 * (row + 1)));
      return { hot: scope.SVD, args: () => [matrix] };
    },
  },
  {
    name: 'ml-kmeans updateClusterID',
    input: '20,000 points of 16 dimensions, 16 centers',
    file: 'ml-kmeans/lib/utils.js',
    setUp({ scope }) {
      const values = numbers(20_000 * 16, 0, 1);
      const points = Array.from({ length: 20_000 }, (_, at) => values.slice(16 * at, 16 * (at + 1)));
      const { squaredEuclidean } = open({ file: 'ml-distance-euclidean/lib/euclidean.js' }).scope;
      const centers = points.slice(0, 16).map((point) => point.slice());
      return { hot: scope.updateClusterID, args: () => [points, centers, points.map(() => 0), squaredEuclidean] };
    },
  },
  {
    name: 'ml-matrix determinant',
    input: '250×250, by LU decomposition',
    file: 'ml-matrix/matrix.js',
    setUp({ exports: { Matrix, determinant } }) {
      const matrix = Matrix.from1DArray(250, 250, numbers(250 * 250, -0.25, 0.25));
      return { hot: determinant, args: () => [matrix] };
    },
  },
];

/** The heights of rolling hills, row by row. */
const terrain = (size) =>
  Float64Array.from({ length: size * size }, (_, at) => {
    const [x, y] = [at % size, Math.floor(at / size)];
    return 50 * Math.sin(x / 23) * Math.cos(y / 31) + 8 * Math.sin(x / 7 + y / 5);
  });

export const geometry = [
  {
    name: 'd3-contour contour',
    input: '256×256, 5 thresholds',
    file: 'd3-contour/dist/d3-contour.js',
    beside: 'isorings',
    setUp({ exports }) {
      const heights = terrain(256);
      return {
        hot: exports.contours().size([256, 256]).contour,
        args: () => [heights],
        call: (fn) => [-40, -20, 0, 20, 40].map((threshold) => fn(heights, threshold)),
      };
    },
  },
  {
    name: 'polylabel polylabel',
    input: '100,000 vertices, precision 0.01',
    file: 'polylabel/polylabel.js',
    setUp({ scope }) {
      const polygon = [coast(100_000)];
      return { hot: scope.polylabel, args: () => [polygon, 0.01] };
    },
  },
  {
    name: 'three computeVertexNormals',
    input: 'a terrain of 256×256 vertices',
    file: 'three/build/three.core.js',
    setUp({ scope }) {
      const plane = new scope.PlaneGeometry(256, 256, 255, 255);
      terrain(256).forEach((height, at) => plane.attributes.position.setZ(at, height));
      // These identifiers are random, so the two sides would differ.
      for (const it of [plane, ...Object.values(scope)]) {
        for (const part of [it, it?.geometry, it?.material, it?.source]) if (part?.uuid) part.uuid = '';
      }
      return { hot: scope.BufferGeometry.prototype.computeVertexNormals, args: () => [plane], call: asMethod };
    },
  },
  {
    name: 'flatbush finish',
    input: '100,000 rectangles',
    file: 'flatbush/index.js',
    setUp({ scope: { Flatbush } }) {
      const count = 100_000;
      const [corners, sides] = [numbers(2 * count, 0, 1000), numbers(2 * count, 0, 5, 2)];
      return {
        hot: Flatbush.prototype.finish,
        args() {
          const index = new Flatbush(count);
          for (let at = 0; at < 2 * count; at += 2) {
            index.add(corners[at], corners[at + 1], corners[at] + sides[at], corners[at + 1] + sides[at + 1]);
          }
          return [index];
        },
        call: asMethod,
      };
    },
  },
];
