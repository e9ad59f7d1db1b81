// Audio kernels. Their C twins are in audio.c.

import { uniform } from '../inputs.js';

function fir(input, output, taps, tapCount) {
  for (let n = tapCount - 1; n < input.length; n++) {
    let acc = 0;
    for (let k = 0; k < tapCount; k++) acc += taps[k] * input[n - k];
    output[n] = acc;
  }
}

function mixAndClip(a, b, pcm, gainA, gainB) {
  for (let i = 0; i < a.length; i++) {
    let sample = a[i] * gainA + b[i] * gainB;
    if (sample > 1) sample = 1;
    else if (sample < -1) sample = -1;
    pcm[i] = sample < 0 ? sample * 0x8000 : sample * 0x7fff;
  }
}

function biquad(samples, b0, b1, b2, a1, a2) {
  let x1 = 0,
    x2 = 0,
    y1 = 0,
    y2 = 0;
  for (let i = 0; i < samples.length; i++) {
    const x = samples[i];
    const y = b0 * x + b1 * x1 + b2 * x2 - a1 * y1 - a2 * y2;
    x2 = x1;
    x1 = x;
    y2 = y1;
    y1 = y;
    samples[i] = y;
  }
}

function peak(samples) {
  let loudest = 0;
  for (let i = 0; i < samples.length; i++) loudest = Math.max(loudest, Math.abs(samples[i]));
  return loudest;
}

const seconds = (count, seed) => uniform(Float32Array, count * 48000, -1, 1, seed);

export default [
  { fn: fir, inputs: () => [seconds(4), seconds(4, 2), uniform(Float32Array, 64, -0.1, 0.1), 64] },
  { fn: mixAndClip, inputs: () => [seconds(30), seconds(30, 2), new Int16Array(30 * 48000), 0.8, 0.6] },
  { fn: biquad, inputs: () => [seconds(40), 0.0675, 0.135, 0.0675, -1.143, 0.4128] },
  { fn: peak, inputs: () => [seconds(90)] },
];
