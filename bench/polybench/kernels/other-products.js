// Matrix products and their relatives, as different programmers would write them. They have no C twins.

function multiplyFloats(m, n, p, out, a, b) {
  for (let row = 0; row < m; row++) {
    for (let col = 0; col < n; col++) {
      let acc = 0;
      for (let k = 0; k < p; k++) acc += a[row * p + k] * b[k * n + col];
      out[row * n + col] = acc;
    }
  }
}

function multiplyIntegers(n, C, A, B) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum = (sum + Math.imul(A[i * n + k], B[k * n + j])) | 0;
      C[i * n + j] = sum;
    }
  }
}

function transposedTimes(M, N, K, C, A, B) {
  for (let i = 0; i < M; ++i) {
    for (let j = 0; j < N; ++j) {
      C[i * N + j] = 0;
      for (let k = 0; k < K; ++k) C[i * N + j] += A[k * M + i] * B[k * N + j];
    }
  }
}

function timesTransposed(rows, cols, depth, result, left, right) {
  for (let r = 0; r < rows; r += 1) {
    for (let c = 0; c < cols; c += 1) {
      let dot = 0;
      for (let d = 0; d < depth; d += 1) dot += left[depth * r + d] * right[depth * c + d];
      result[cols * r + c] = dot;
    }
  }
}

function batched(batch, m, n, p, C, A, B) {
  for (let b = 0; b < batch; b++) {
    for (let i = 0; i < m; i++) {
      for (let j = 0; j < n; j++) {
        let sum = 0;
        for (let k = 0; k < p; k++) sum += A[b * m * p + i * p + k] * B[b * p * n + k * n + j];
        C[b * m * n + i * n + j] = sum;
      }
    }
  }
}

/** Column-major, with leading dimensions and offsets. */
function submatrices(m, n, k, offA, lda, offB, ldb, offC, ldc, a, b, c) {
  for (let j = 0; j < n; j++) {
    for (let l = 0; l < k; l++) {
      for (let i = 0; i < m; i++) {
        c[offC + i + j * ldc] += a[offA + i + l * lda] * b[offB + l + j * ldb];
      }
    }
  }
}

function scaledProduct(M, N, K, alpha, beta, A, B, C) {
  for (let m = 0; m < M; m++) {
    for (let n = 0; n < N; n++) {
      let sum = 0.0;
      for (let k = 0; k < K; k++) sum += A[m * K + k] * B[k * N + n];
      C[m * N + n] = alpha * sum + beta * C[m * N + n];
    }
  }
}

function denseLayer(samples, inputs, units, x, weights, bias, y) {
  for (let s = 0; s < samples; s++) {
    for (let u = 0; u < units; u++) {
      let z = bias[u];
      for (let i = 0; i < inputs; i++) z += x[s * inputs + i] * weights[i * units + u];
      y[s * units + u] = z > 0 ? z : 0;
    }
  }
}

function complexSplit(n, aRe, aIm, bRe, bIm, cRe, cIm) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let re = 0;
      let im = 0;
      for (let k = 0; k < n; k++) {
        re += aRe[i * n + k] * bRe[k * n + j] - aIm[i * n + k] * bIm[k * n + j];
        im += aRe[i * n + k] * bIm[k * n + j] + aIm[i * n + k] * bRe[k * n + j];
      }
      cRe[i * n + j] = re;
      cIm[i * n + j] = im;
    }
  }
}

function complexInterleaved(n, A, B, C) {
  for (let i = 0; i < n; i++) {
    for (let k = 0; k < n; k++) {
      const ar = A[2 * (i * n + k)];
      const ai = A[2 * (i * n + k) + 1];
      for (let j = 0; j < n; j++) {
        const br = B[2 * (k * n + j)];
        const bi = B[2 * (k * n + j) + 1];
        C[2 * (i * n + j)] += ar * br - ai * bi;
        C[2 * (i * n + j) + 1] += ar * bi + ai * br;
      }
    }
  }
}

function literalSizes(a, b, c) {
  for (let i = 0; i < 400; i++) {
    for (let j = 0; j < 400; j++) {
      let s = 0;
      for (let k = 0; k < 400; k++) s += a[i * 400 + k] * b[k * 400 + j];
      c[i * 400 + j] = s;
    }
  }
}

function hoisted(m, n, p, A, B, C) {
  for (let i = 0; i < m; i++) {
    const rowA = i * p;
    const rowC = i * n;
    for (let j = 0; j < n; j++) C[rowC + j] = 0;
    for (let k = 0; k < p; k++) {
      const a = A[rowA + k];
      const rowB = k * n;
      for (let j = 0; j < n; j++) C[rowC + j] += a * B[rowB + j];
    }
  }
}

function project(points, features, axes, data, basis, projected) {
  for (let p = 0; p < points; p++) {
    for (let a = 0; a < axes; a++) {
      let total = 0;
      for (let f = 0; f < features; f++) total = total + data[p * features + f] * basis[f * axes + a];
      projected[p * axes + a] = total;
    }
  }
}

function handTiled(n, A, B, C) {
  const block = 32;
  for (let ii = 0; ii < n; ii += block) {
    for (let kk = 0; kk < n; kk += block) {
      for (let jj = 0; jj < n; jj += block) {
        for (let i = ii; i < Math.min(ii + block, n); i++) {
          for (let k = kk; k < Math.min(kk + block, n); k++) {
            for (let j = jj; j < Math.min(jj + block, n); j++) C[i * n + j] += A[i * n + k] * B[k * n + j];
          }
        }
      }
    }
  }
}

function minPlus(n, first, second, shortest) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let best = Infinity;
      for (let k = 0; k < n; k++) {
        const length = first[i * n + k] + second[k * n + j];
        if (length < best) best = length;
      }
      shortest[i * n + j] = best;
    }
  }
}

function squaredDistances(n, m, dim, X, Y, D) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < m; j++) {
      let d2 = 0;
      for (let k = 0; k < dim; k++) {
        const diff = X[i * dim + k] - Y[j * dim + k];
        d2 += diff * diff;
      }
      D[i * m + j] = d2;
    }
  }
}

/** R[a, b, i, j] += V[a, c, b, k] T[c, i, k, j], summed over c and k. */
function contraction(o, v, R, V, T) {
  for (let a = 0; a < v; a++) {
    for (let b = 0; b < v; b++) {
      for (let i = 0; i < o; i++) {
        for (let j = 0; j < o; j++) {
          for (let c = 0; c < v; c++) {
            for (let k = 0; k < o; k++) {
              R[((a * v + b) * o + i) * o + j] += V[((a * v + c) * v + b) * o + k] * T[((c * o + i) * o + k) * o + j];
            }
          }
        }
      }
    }
  }
}

export default [
  {
    name: 'mm-f32',
    fn: multiplyFloats,
    sizes: { m: 440, n: 460, p: 480 },
    data: ({ m, n, p }, make) => [m * n, m * p, p * n].map((length) => make.uniform(Float32Array, length, -1, 1)),
  },
  {
    name: 'mm-i32',
    fn: multiplyIntegers,
    sizes: { n: 460 },
    data: ({ n }, make) => [n * n, n * n, n * n].map((length) => make.uniform(Int32Array, length, -50000, 50000)),
  },
  {
    name: 'mm-a-transposed',
    fn: transposedTimes,
    sizes: { M: 420, N: 440, K: 460 },
    data: ({ M, N, K }, make) => make.doubles(M * N, K * M, K * N),
  },
  {
    name: 'mm-b-transposed',
    fn: timesTransposed,
    sizes: { rows: 460, cols: 480, depth: 500 },
    data: ({ rows, cols, depth }, make) => make.doubles(rows * cols, rows * depth, cols * depth),
  },
  {
    name: 'mm-batched',
    fn: batched,
    sizes: { batch: 120, m: 90, n: 100, p: 80 },
    data: ({ batch, m, n, p }, make) => make.doubles(batch * m * n, batch * m * p, batch * p * n),
  },
  {
    name: 'mm-submatrix',
    fn: submatrices,
    sizes: { m: 420, n: 440, k: 460 },
    data: ({ m, n, k }, make) => [
      3,
      m + 5,
      7,
      k + 2,
      11,
      m + 9,
      ...make.doubles(3 + (m + 5) * k, 7 + (k + 2) * n, 11 + (m + 9) * n),
    ],
  },
  {
    name: 'mm-alpha-beta',
    fn: scaledProduct,
    sizes: { M: 440, N: 460, K: 480 },
    data: ({ M, N, K }, make) => [0.75, -0.3, ...make.doubles(M * K, K * N, M * N)],
  },
  {
    name: 'mm-bias-relu',
    fn: denseLayer,
    sizes: { samples: 256, inputs: 784, units: 500 },
    data: ({ samples, inputs, units }, make) =>
      [samples * inputs, inputs * units, units, samples * units].map((length) =>
        make.uniform(Float32Array, length, -1, 1),
      ),
  },
  {
    name: 'mm-complex-split',
    fn: complexSplit,
    sizes: { n: 370 },
    data: ({ n }, make) => make.doubles(n * n, n * n, n * n, n * n, n * n, n * n),
  },
  {
    name: 'mm-complex-pairs',
    fn: complexInterleaved,
    sizes: { n: 370 },
    data: ({ n }, make) => make.doubles(2 * n * n, 2 * n * n, 2 * n * n),
  },
  {
    name: 'mm-literal',
    fn: literalSizes,
    sizes: {},
    data: (_, make) => make.doubles(400 * 400, 400 * 400, 400 * 400),
  },
  {
    name: 'mm-hoisted',
    fn: hoisted,
    sizes: { m: 460, n: 480, p: 500 },
    data: ({ m, n, p }, make) => make.doubles(m * p, p * n, m * n),
  },
  {
    name: 'mm-skinny',
    fn: project,
    sizes: { points: 40000, features: 300, axes: 6 },
    data: ({ points, features, axes }, make) => make.doubles(points * features, features * axes, points * axes),
  },
  {
    name: 'mm-hand-tiled',
    fn: handTiled,
    sizes: { n: 460 },
    data: ({ n }, make) => make.doubles(n * n, n * n, n * n),
  },
  {
    name: 'min-plus',
    fn: minPlus,
    sizes: { n: 440 },
    data: ({ n }, make) => make.doubles(n * n, n * n, n * n),
  },
  {
    name: 'distances',
    fn: squaredDistances,
    sizes: { n: 1200, m: 1100, dim: 64 },
    data: ({ n, m, dim }, make) => make.doubles(n * dim, m * dim, n * m),
  },
  {
    name: 'contraction',
    fn: contraction,
    sizes: { o: 18, v: 24 },
    data: ({ o, v }, make) => make.doubles(v * v * o * o, v * v * v * o, v * o * o * o),
  },
];
