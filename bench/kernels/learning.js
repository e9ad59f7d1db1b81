// Machine-learning kernels. Their C twins are in learning.c.

import { uniform } from '../inputs.js';

function denseLayer(input, weights, bias, output, batch, inputs, units) {
  for (let b = 0; b < batch; b++) {
    for (let u = 0; u < units; u++) {
      let sum = bias[u];
      for (let i = 0; i < inputs; i++) sum += weights[u * inputs + i] * input[b * inputs + i];
      output[b * units + u] = sum > 0 ? sum : 0;
    }
  }
}

function matmul(a, b, c, n) {
  for (let i = 0; i < n; i++)
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

function kMeansAssign(labels, points, centroids, k, dimensions) {
  let changed = 0;
  for (let p = 0; p < labels.length; p++) {
    let best = -1;
    let bestDistance = Infinity;
    for (let c = 0; c < k; c++) {
      let distance = 0;
      for (let d = 0; d < dimensions; d++) {
        distance += (points[p * dimensions + d] - centroids[c * dimensions + d]) ** 2;
      }
      if (distance < bestDistance) {
        bestDistance = distance;
        best = c;
      }
    }
    if (labels[p] !== best) changed++;
    labels[p] = best;
  }
  return changed;
}

function int8Dot(scores, vectors, query, size) {
  let offset = 0;
  for (let v = 0; v < scores.length; v++) {
    let dot = 0;
    for (let i = 0; i < size; i++) dot += vectors[offset++] * query[i];
    scores[v] = dot;
  }
}

function softmax(logits, probabilities, rows, classes) {
  for (let row = 0; row < rows; row++) {
    const start = row * classes;
    const end = start + classes;
    let max = -Infinity;
    for (let i = start; i < end; i++) if (logits[i] > max) max = logits[i];
    let total = 0;
    for (let i = start; i < end; i++) {
      const e = Math.exp(logits[i] - max);
      probabilities[i] = e;
      total += e;
    }
    for (let i = start; i < end; i++) probabilities[i] /= total;
  }
}

const floats = (length, seed) => uniform(Float32Array, length, -1, 1, seed);
const doubles = (length, seed) => uniform(Float64Array, length, -1, 1, seed);
const bytes = (length, seed) => uniform(Int8Array, length, -128, 128, seed);

export default [
  {
    fn: denseLayer,
    inputs: () => [floats(64 * 784), floats(256 * 784, 2), floats(256, 3), new Float32Array(64 * 256), 64, 784, 256],
  },
  { fn: matmul, inputs: () => [doubles(240 * 240), doubles(240 * 240, 2), new Float64Array(240 * 240), 240] },
  { fn: kMeansAssign, inputs: () => [new Int32Array(40000), floats(40000 * 8), floats(16 * 8, 2), 16, 8] },
  { fn: int8Dot, inputs: () => [new Int32Array(20000), bytes(20000 * 384), bytes(384, 2), 384] },
  { fn: softmax, inputs: () => [uniform(Float32Array, 5e5, -8, 8), new Float32Array(5e5), 500, 1000] },
];
