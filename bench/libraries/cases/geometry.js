// Polygons, polylines, triangulations and a spatial index.

import { uniform } from '../../inputs.js';
import { asMethod, coast, numbers } from '../inputs.js';

export const geometry = [
  {
    name: 'point-in-polygon nested',
    input: '100 points, 10,000 vertices',
    file: 'point-in-polygon/nested.js',
    setUp({ exports }) {
      const polygon = coast(10_000);
      const ys = numbers(100, -120, 120, 2);
      const points = numbers(100, -120, 120).map((x, at) => [x, ys[at]]);
      return {
        hot: exports,
        args: () => [points, polygon],
        call: (fn) => points.map((point) => fn(point, polygon)),
      };
    },
  },
  {
    name: 'd3-polygon polygonCentroid',
    input: '100,000 vertices',
    file: 'd3-polygon/dist/d3-polygon.mjs',
    setUp({ scope }) {
      const polygon = coast(100_000);
      return { hot: scope.centroid, args: () => [polygon] };
    },
  },
  {
    name: 'simplify-js simplifyDPStep',
    input: '50,000 points',
    file: 'simplify-js/simplify.js',
    beside: 'simplifyDPStep',
    setUp({ scope }) {
      const points = coast(50_000).map(([x, y]) => ({ x, y }));
      return { hot: scope.simplifyDPStep, args: () => [points, 0, points.length - 1, 0.25, []] };
    },
  },
  {
    name: 'kdbush sort',
    input: '100,000 points',
    file: 'kdbush/index.js',
    setUp({ scope }) {
      const count = 100_000;
      const coordinates = uniform(Float64Array, 2 * count, 0, 1000);
      return {
        hot: scope.sort,
        args() {
          const index = new scope.KDBush(count);
          for (let at = 0; at < count; at++) index.add(coordinates[2 * at], coordinates[2 * at + 1]);
          return [index.ids, index.coords, index.nodeSize, 0, count - 1, 0];
        },
      };
    },
  },
  {
    name: 'earcut earcut',
    input: '10,000 vertices',
    file: 'earcut/src/earcut.js',
    setUp({ scope }) {
      const polygon = coast(10_000).flat();
      return { hot: scope.earcut, args: () => [polygon] };
    },
  },
  {
    name: 'delaunator update',
    input: '20,000 points',
    file: 'delaunator/index.js',
    setUp({ scope: { Delaunator } }) {
      const triangulation = new Delaunator(uniform(Float64Array, 40_000, 0, 1000));
      return { hot: Delaunator.prototype.update, args: () => [triangulation], call: asMethod };
    },
  },
];
