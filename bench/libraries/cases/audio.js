// Pitch detection, Fourier transforms, filters, resampling, µ-law and WAV output.

import { numbers, repeated, sound } from '../inputs.js';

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
  {
    name: 'fourier-transform rfft',
    input: '32 frames of 8,192',
    file: 'fourier-transform/index.js',
    setUp({ scope }) {
      const samples = sound(Float32Array, 8192);
      return { hot: scope.rfft, args: () => [samples, new Float64Array(4096)], call: repeated(32) };
    },
  },
  {
    name: 'alawmulaw encode',
    input: '2,000,000 samples, µ-law',
    file: 'alawmulaw/lib/mulaw.js',
    setUp({ scope }) {
      const samples = Int16Array.from(sound(Float32Array, 2e6), (value) => value * 30_000);
      return { hot: scope.encode, args: () => [samples] };
    },
  },
  {
    name: 'fili FIR multiStep',
    input: '40,000 samples, 64 taps',
    file: 'fili/src/firFilter.js',
    beside: 'doStep',
    setUp({ exports: FirFilter }) {
      const samples = Array.from(sound(Float64Array, 40_000));
      return { hot: FirFilter(numbers(65, -0.1, 0.1)).multiStep, args: () => [samples] };
    },
  },
  {
    name: 'fili IIR multiStep',
    input: '200,000 samples, 4 biquads',
    file: 'fili/src/iirFilter.js',
    beside: 'runStage',
    setUp({ exports: IirFilter }) {
      const samples = Array.from(sound(Float64Array, 200_000));
      const stages = [1, 2, 3, 4].map((at) => ({ b: [0.2, 0.4, 0.2], a: [-0.1 * at, 0.2], k: 1 }));
      return { hot: IirFilter(stages).multiStep, args: () => [samples] };
    },
  },
];
