// Convolutions, sweeps over whole arrays and dynamic programs, in everyday spellings. They have no C twins.

/** The filters are 3 by 3, and the input has a border of one pixel. */
function convolutionLayer(filters, channels, height, width, input, weights, bias, output) {
  const inHeight = height + 2;
  const inWidth = width + 2;
  for (let f = 0; f < filters; f++) {
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < width; x++) {
        let acc = bias[f];
        for (let c = 0; c < channels; c++) {
          for (let ky = 0; ky < 3; ky++) {
            for (let kx = 0; kx < 3; kx++) {
              acc +=
                input[(c * inHeight + y + ky) * inWidth + x + kx] * weights[((f * channels + c) * 3 + ky) * 3 + kx];
            }
          }
        }
        output[(f * height + y) * width + x] = acc;
      }
    }
  }
}

function convolve(h, w, size, src, taps, dst) {
  for (let y = 0; y <= h - size; y++) {
    for (let x = 0; x <= w - size; x++) {
      let sum = 0;
      for (let u = 0; u < size; u++) {
        for (let v = 0; v < size; v++) sum += src[(y + u) * w + (x + v)] * taps[u * size + v];
      }
      dst[y * w + x] = sum;
    }
  }
}

function transpose(rows, cols, src, dst) {
  for (let r = 0; r < rows; r++) {
    for (let c = 0; c < cols; c++) dst[c * rows + r] = src[r * cols + c];
  }
}

function columnSums(rows, cols, table, totals) {
  for (let c = 0; c < cols; c++) {
    let total = 0;
    for (let r = 0; r < rows; r++) total += table[r * cols + c];
    totals[c] = total;
  }
}

function elementwiseChain(n, gain, x, y, mixed, out) {
  for (let i = 0; i < n; i++) mixed[i] = gain * x[i] + y[i];
  for (let i = 0; i < n; i++) out[i] = mixed[i] * mixed[i];
  for (let i = 0; i < n; i++) out[i] = 0.5 * (out[i] - x[i]);
}

function gravity(n, mass, pos, force) {
  for (let i = 0; i < n; i++) {
    let fx = 0;
    let fy = 0;
    let fz = 0;
    for (let j = 0; j < n; j++) {
      const dx = pos[3 * j] - pos[3 * i];
      const dy = pos[3 * j + 1] - pos[3 * i + 1];
      const dz = pos[3 * j + 2] - pos[3 * i + 2];
      const r2 = dx * dx + dy * dy + dz * dz + 1e-4;
      const s = mass[j] / (r2 * Math.sqrt(r2));
      fx += s * dx;
      fy += s * dy;
      fz += s * dz;
    }
    force[3 * i] = mass[i] * fx;
    force[3 * i + 1] = mass[i] * fy;
    force[3 * i + 2] = mass[i] * fz;
  }
}

function shortestPathsIf(n, dist) {
  for (let via = 0; via < n; via++) {
    for (let from = 0; from < n; from++) {
      for (let to = 0; to < n; to++) {
        const detour = dist[from * n + via] + dist[via * n + to];
        if (detour < dist[from * n + to]) dist[from * n + to] = detour;
      }
    }
  }
}

function shortestPathsMin(n, d) {
  for (let k = 0; k < n; k++) {
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) d[i * n + j] = Math.min(d[i * n + j], d[i * n + k] + d[k * n + j]);
    }
  }
}

function commonSubsequence(n, m, a, b, dp) {
  for (let j = 0; j <= m; j++) dp[j] = 0;
  for (let i = 1; i <= n; i++) {
    dp[i * (m + 1)] = 0;
    for (let j = 1; j <= m; j++) {
      if (a[i - 1] === b[j - 1]) dp[i * (m + 1) + j] = dp[(i - 1) * (m + 1) + j - 1] + 1;
      else dp[i * (m + 1) + j] = Math.max(dp[(i - 1) * (m + 1) + j], dp[i * (m + 1) + j - 1]);
    }
  }
}

export default [
  {
    name: 'conv-layer',
    fn: convolutionLayer,
    sizes: { filters: 48, channels: 32, height: 66, width: 70 },
    data: ({ filters, channels, height, width }, make) =>
      [channels * (height + 2) * (width + 2), filters * channels * 9, filters, filters * height * width].map((length) =>
        make.uniform(Float32Array, length, -1, 1),
      ),
  },
  {
    name: 'conv-2d',
    fn: convolve,
    sizes: { h: 1000, w: 1100, size: 9 },
    data: ({ h, w, size }, make) => make.doubles(h * w, size * size, h * w),
  },
  {
    name: 'transpose',
    fn: transpose,
    sizes: { rows: 3600, cols: 4000 },
    data: ({ rows, cols }, make) => make.doubles(rows * cols, rows * cols),
  },
  {
    name: 'column-sums',
    fn: columnSums,
    sizes: { rows: 5000, cols: 4000 },
    data: ({ rows, cols }, make) => make.doubles(rows * cols, cols),
  },
  {
    name: 'elementwise-chain',
    fn: elementwiseChain,
    sizes: { n: 16000000 },
    data: ({ n }, make) => [1.5, ...[n, n, n, n].map((length) => make.uniform(Float32Array, length, -1, 1))],
  },
  {
    name: 'n-body',
    fn: gravity,
    sizes: { n: 6000 },
    data: ({ n }, make) => [make.uniform(Float64Array, n, 0.5, 2), ...make.doubles(3 * n, 3 * n)],
  },
  {
    name: 'paths-if',
    fn: shortestPathsIf,
    sizes: { n: 450 },
    data: ({ n }, make) => [make.uniform(Float64Array, n * n, 1, 100)],
  },
  {
    name: 'paths-min',
    fn: shortestPathsMin,
    sizes: { n: 420 },
    data: ({ n }, make) => [make.uniform(Float64Array, n * n, 1, 100)],
  },
  {
    name: 'lcs',
    fn: commonSubsequence,
    sizes: { n: 4800, m: 5000 },
    data: ({ n, m }, make) => [
      make.uniform(Uint8Array, n, 0, 4),
      make.uniform(Uint8Array, m, 0, 4),
      make.uniform(Int32Array, (n + 1) * (m + 1), 0, 100),
    ],
  },
];
