// Blurs, a comparison and a distance transform.

import { photo } from '../inputs.js';

const [width, height] = [1280, 720];

export const images = [
  {
    name: 'glur convolveRGBA',
    input: '1280×720, radius 8',
    file: 'glur/lib/blur_rgba.mjs',
    setUp({ scope }) {
      const pixels = new Uint32Array(photo(Uint8Array, width, height).buffer);
      const scratch = () => [new Uint32Array(pixels.length), new Float32Array(4 * width)];
      return { hot: scope.convolveRGBA, args: () => [pixels, ...scratch(), scope.gaussCoef(8), width, height] };
    },
  },
  {
    name: 'stackblur-canvas imageDataRGBA',
    input: '1280×720, radius 8',
    file: 'stackblur-canvas/dist/stackblur.mjs',
    setUp({ scope }) {
      const pixels = photo(Uint8ClampedArray, width, height);
      return {
        hot: scope.processImageDataRGBA,
        args: () => [{ data: pixels.slice(), width, height }, 0, 0, width, height, 8],
      };
    },
  },
  {
    name: 'pixelmatch pixelmatch',
    input: '1280×720, 5% changed',
    file: 'pixelmatch/index.js',
    setUp({ scope }) {
      const before = photo(Uint8Array, width, height);
      const isChanged = (at) => at % 4 !== 3 && at % (4 * width) < width && at < before.length / 5;
      const after = before.map((value, at) => (isChanged(at) ? 255 - value : value));
      return { hot: scope.pixelmatch, args: () => [before, after, new Uint8Array(before.length), width, height] };
    },
  },
  {
    name: '@mapbox/tiny-sdf edt',
    input: '512×512',
    file: '@mapbox/tiny-sdf/index.js',
    setUp({ scope }) {
      const size = 512;
      const isInk = (at) => Math.sin((at % size) / 23) * Math.cos(at / size / 31) > 0.5;
      const grid = Float64Array.from({ length: size * size }, (_, at) => (isInk(at) ? 0 : scope.INF));
      const scratch = () => [new Float64Array(size), new Uint16Array(size), new Float64Array(size + 1)];
      return { hot: scope.edt, args: () => [grid.slice(), 0, 0, size, size, size, ...scratch()] };
    },
  },
];
