// Blurs, resizing, comparisons, placeholders, edges and a distance transform.

import { picture } from '../../inputs.js';
import { photo, repeated } from '../inputs.js';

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
  {
    name: 'pica convolveHor',
    input: '1280×720 to 320 columns, Lanczos',
    file: 'pica/dist/pica_main.mjs',
    setUp({ scope }) {
      const [pixels, to] = [photo(Uint8Array, width, height), 320];
      const filters = scope.resizeFilterGen('lanczos3', width, to, to / width, 0);
      return {
        hot: scope.convolveHor,
        args: () => [pixels, new Uint16Array(4 * to * height), width, height, to, filters],
      };
    },
  },
  {
    name: 'blurhash encode',
    input: '96×96, 4×3 components',
    file: 'blurhash/dist/esm/index.js',
    setUp({ scope }) {
      const pixels = photo(Uint8ClampedArray, 96, 96);
      return { hot: scope.O, args: () => [pixels, 96, 96, 4, 3] };
    },
  },
  {
    name: 'blurhash decode',
    input: '160×120, 4×3 components',
    file: 'blurhash/dist/esm/index.js',
    setUp({ scope }) {
      const hash = scope.O(photo(Uint8ClampedArray, 32, 32), 32, 32, 4, 3);
      return { hot: scope.U, args: () => [hash, 160, 120] };
    },
  },
  {
    name: 'thumbhash rgbaToThumbHash',
    input: '10 images of 100×100',
    file: 'thumbhash/thumbhash.js',
    setUp({ scope }) {
      const pixels = photo(Uint8Array, 100, 100);
      return { hot: scope.rgbaToThumbHash, args: () => [100, 100, pixels], call: repeated(10) };
    },
  },
  {
    name: 'sobel Sobel',
    input: '480×360',
    file: 'sobel/sobel.js',
    beside: 'FakeImageData',
    setUp({ scope }) {
      const image = { data: photo(Uint8ClampedArray, 480, 360), width: 480, height: 360 };
      return { hot: scope.Sobel, args: () => [image], call: (Sobel, list) => new Sobel(...list).slice() };
    },
  },
  {
    name: 'jsqr binarize',
    input: '1280×720',
    file: 'jsqr/dist/jsQR.js',
    beside: 'REGION_SIZE',
    setUp({ scope }) {
      const pixels = photo(Uint8ClampedArray, width, height);
      return { hot: scope.binarize, args: () => [pixels, width, height, true] };
    },
  },
  {
    name: 'ssim.js weberSsim',
    input: '400×300',
    file: 'ssim.js/dist/weberSsim.js',
    setUp({ scope }) {
      const gray = (change) => ({
        data: Array.from(picture(Uint8Array, 400, 300, 1), change),
        width: 400,
        height: 300,
      });
      const pair = [gray((value) => value), gray((value, at) => value ^ (at & 7))];
      return { hot: scope.weberSsim, args: () => [...pair, { bitDepth: 8, k1: 0.01, k2: 0.03, windowSize: 11 }] };
    },
  },
  {
    name: 'd3-array blur2',
    input: '640×480, radius 4.5',
    file: 'd3-array/dist/d3-array.mjs',
    setUp({ scope }) {
      const data = picture(Float32Array, 640, 480, 1);
      // In the closure that `Blur2` makes, this name is a parameter.
      Object.defineProperty(scope, 'blur', { value: scope.blurf });
      return { hot: scope.blur2, args: () => [{ data: data.slice(), width: 640, height: 480 }, 4.5] };
    },
  },
];
