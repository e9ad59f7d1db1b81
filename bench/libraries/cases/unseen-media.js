// The unseen cases for images, codecs and audio.

import { asMethod, bytes, numbers, photo, prose, sound } from '../inputs.js';

export const images = [
  {
    name: '@jimp/plugin-blur blur',
    input: '320×240, radius 5',
    file: '@jimp/plugin-blur/dist/esm/index.js',
    setUp({ scope }) {
      const pixels = photo(Uint8Array, 320, 240);
      const image = () => ({ bitmap: { data: Buffer.from(pixels), width: 320, height: 240 } });
      return { hot: scope.methods.blur, args: () => [image(), 5] };
    },
  },
  {
    name: 'pica unsharp',
    input: '800×600, amount 160, radius 0.6',
    file: 'pica/dist/pica_main.mjs',
    setUp({ scope }) {
      const pixels = photo(Uint8Array, 800, 600);
      return { hot: scope.unsharp$1, args: () => [pixels.slice(), 800, 600, 160, 0.6, 1] };
    },
  },
  {
    name: 'rgbquant reduce',
    input: '160×120, 64 colors',
    file: 'rgbquant/src/rgbquant.js',
    beside: 'RgbQuant',
    setUp({ scope: { RgbQuant } }) {
      const pixels = photo(Uint8Array, 160, 120);
      const quantizer = new RgbQuant({ colors: 64 });
      quantizer.sample(pixels, 160);
      quantizer.palette();
      return { hot: RgbQuant.prototype.reduce, args: () => [quantizer, pixels], call: asMethod };
    },
  },
  {
    name: 'gifenc quantize',
    input: '128×96, 256 colors',
    file: 'gifenc/src/pnnquant2.js',
    setUp({ scope }) {
      const pixels = photo(Uint8Array, 128, 96);
      return { hot: scope.quantize, args: () => [pixels, 256] };
    },
  },
];

export const codecs = [
  {
    name: 'fast-png decodeInterlaceNull',
    input: '1280×720, all five filters',
    file: 'fast-png/lib/helpers/decode_interlace_null.js',
    setUp({ scope }) {
      const stride = 4 * 1280 + 1;
      const data = bytes(720 * stride).map((value, at) => (at % stride === 0 ? value % 5 : value & 3));
      return {
        hot: scope.decodeInterlaceNull,
        args: () => [{ data, width: 1280, height: 720, channels: 4, depth: 8 }],
      };
    },
  },
  {
    name: 'qoijs encode',
    input: '800×600',
    file: 'qoijs/src/encode.js',
    setUp({ scope }) {
      const pixels = photo(Uint8Array, 800, 600);
      return { hot: scope.encode, args: () => [pixels, { width: 800, height: 600, channels: 4, colorspace: 0 }] };
    },
  },
  {
    name: 'lz-string _compress',
    input: '50 kB of text, through compress',
    file: 'lz-string/libs/lz-string.js',
    beside: 'keyStrBase64',
    setUp({ exports }) {
      const text = prose(5e4);
      return {
        hot: exports._compress,
        args: () => [text],
        call(fn, [data]) {
          exports._compress = fn;
          return exports.compress(data);
        },
      };
    },
  },
  {
    name: 'base-x encode',
    input: '1,000 keys of 32 bytes, Base58',
    file: 'base-x/src/cjs/index.cjs',
    beside: 'BASE_MAP',
    setUp({ exports }) {
      const { encode } = exports.default('123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz');
      const data = bytes(32_000);
      const keys = Array.from({ length: 1000 }, (_, at) => data.slice(32 * at, 32 * (at + 1)));
      return { hot: encode, args: () => keys, call: (fn) => keys.map((key) => fn(key)) };
    },
  },
];

/** Consecutive frames of one sound. */
function frames(count, size) {
  const samples = sound(Float32Array, count * size);
  return Array.from({ length: count }, (_, at) => samples.slice(at * size, (at + 1) * size));
}

export const audio = [
  {
    name: 'imaadpcm encode',
    input: '5 s, 16 bits',
    file: 'imaadpcm/index.js',
    setUp({ scope }) {
      const samples = Int16Array.from(sound(Float32Array, 220_500), (value) => value * 30_000);
      return { hot: scope.encode, args: () => [samples] };
    },
  },
  {
    name: 'meyda melBands',
    input: '100 frames of 2,048, 26 bands',
    file: 'meyda/dist/esm/extractors/melBands.js',
    setUp({ byDefault: melBands, scope }) {
      const meyda = Object.assign(scope.require('meyda'), { bufferSize: 2048 });
      const spectra = frames(100, 2048).map((frame) => meyda.extract('amplitudeSpectrum', frame));
      const { melFilterBank } = meyda;
      return {
        hot: melBands,
        args: () => spectra.map((ampSpectrum) => ({ ampSpectrum, melFilterBank, bufferSize: 2048 })),
        call: (fn, list) => list.map((frame) => fn(frame)),
      };
    },
  },
  {
    name: 'dsp.js FFT forward',
    input: '64 frames of 2,048',
    file: 'dsp.js/dsp.js',
    setUp({ exports: { FFT } }) {
      const signal = frames(64, 2048);
      return {
        hot: FFT.prototype.forward,
        args: () => [new FFT(2048, 44_100), signal],
        call: (fn, [fft]) =>
          signal.map((frame) => {
            fn.call(fft, frame);
            return fft.spectrum.slice();
          }),
      };
    },
  },
  {
    name: 'ml-convolution directConvolution',
    input: '44,100 samples, 101 taps',
    file: 'ml-convolution/lib/index.js',
    setUp({ exports }) {
      const given = [sound(Float32Array, 44_100), numbers(101, -0.1, 0.1)];
      return { hot: exports.directConvolution, args: () => given };
    },
  },
];
