// Pitch detection, a Fourier transform, resampling and WAV output.

import { sound } from '../inputs.js';

export const audio = [
  {
    name: 'pitchfinder YINDetector',
    input: '8,192 samples',
    file: 'pitchfinder/lib/detectors/yin.js',
    beside: 'config',
    setUp({ exports }) {
      const samples = sound(Float32Array, 8192);
      return { hot: exports.YIN(), args: () => [samples] };
    },
  },
  {
    name: 'fft.js _transform4',
    input: '32 frames of 4,096, through transform',
    file: 'fft.js/lib/fft.js',
    setUp({ exports: FFT }) {
      const [size, count] = [4096, 32];
      const fft = new FFT(size);
      const samples = sound(Float64Array, size * count);
      const frames = Array.from({ length: count }, (_, at) => fft.toComplexArray(samples.subarray(at * size)));
      return {
        hot: FFT.prototype._transform4,
        args: () => [fft, frames, frames.map(() => fft.createComplexArray())],
        call(fn, [, from, to]) {
          FFT.prototype._transform4 = fn;
          for (let at = 0; at < count; at++) fft.transform(to[at], from[at]);
        },
      };
    },
  },
  {
    name: 'wave-resampler resample_',
    input: '10 s, 44.1 to 48 kHz, cubic',
    file: 'wave-resampler/index.js',
    setUp({ scope }) {
      const [from, to] = [441_000, 480_000];
      const samples = sound(Float32Array, from);
      const interpolator = new scope.Interpolator(from, to, { method: 'cubic' });
      return { hot: scope.resample_, args: () => [samples, new Float64Array(to), interpolator] };
    },
  },
  {
    name: 'audiobuffer-to-wav encodeWAV',
    input: '10 s of stereo, 16 bits',
    file: 'audiobuffer-to-wav/index.js',
    setUp({ scope }) {
      const samples = sound(Float32Array, 882_000);
      return { hot: scope.encodeWAV, args: () => [samples, 1, 44_100, 2, 16] };
    },
  },
];
