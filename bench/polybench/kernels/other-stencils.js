// Time-stepped stencils in forms that PolyBench lacks. They have no C twins.

function jacobiWithCopy(steps, h, w, grid, next) {
  for (let step = 0; step < steps; step++) {
    for (let y = 1; y < h - 1; y++) {
      for (let x = 1; x < w - 1; x++) {
        const at = y * w + x;
        next[at] = 0.25 * (grid[at - 1] + grid[at + 1] + grid[at - w] + grid[at + w]);
      }
    }
    for (let y = 1; y < h - 1; y++) {
      for (let x = 1; x < w - 1; x++) grid[y * w + x] = next[y * w + x];
    }
  }
}

/** A ring of ghost cells repeats the edge of the grid. */
function ninePoint(steps, n, u, v) {
  const s = n + 2;
  for (let t = 0; t < steps; t++) {
    for (let i = 1; i <= n; i++) {
      u[i * s] = u[i * s + 1];
      u[i * s + n + 1] = u[i * s + n];
    }
    for (let j = 0; j < s; j++) {
      u[j] = u[s + j];
      u[(n + 1) * s + j] = u[n * s + j];
    }
    for (let i = 1; i <= n; i++) {
      for (let j = 1; j <= n; j++) {
        const sides = u[(i - 1) * s + j] + u[(i + 1) * s + j] + u[i * s + j - 1] + u[i * s + j + 1];
        const corners =
          u[(i - 1) * s + j - 1] + u[(i - 1) * s + j + 1] + u[(i + 1) * s + j - 1] + u[(i + 1) * s + j + 1];
        v[i * s + j] = 0.25 * u[i * s + j] + 0.125 * sides + 0.0625 * corners;
      }
    }
    for (let i = 1; i <= n; i++) {
      for (let j = 1; j <= n; j++) u[i * s + j] = v[i * s + j];
    }
  }
}

function wave(steps, ny, nx, c2, prev, cur, next) {
  for (let t = 0; t < steps; t++) {
    for (let j = 1; j < ny - 1; j++) {
      for (let i = 1; i < nx - 1; i++) {
        const here = cur[i + nx * j];
        const laplacian =
          cur[i - 1 + nx * j] + cur[i + 1 + nx * j] + cur[i + nx * (j - 1)] + cur[i + nx * (j + 1)] - 4 * here;
        next[i + nx * j] = 2 * here - prev[i + nx * j] + c2 * laplacian;
      }
    }
    for (let j = 1; j < ny - 1; j++) {
      for (let i = 1; i < nx - 1; i++) {
        prev[i + nx * j] = cur[i + nx * j];
        cur[i + nx * j] = next[i + nx * j];
      }
    }
  }
}

function redBlack(sweeps, n, u, f) {
  for (let sweep = 0; sweep < sweeps; sweep++) {
    for (let color = 0; color < 2; color++) {
      for (let i = 1; i < n - 1; i++) {
        for (let j = 1 + ((i + color) % 2); j < n - 1; j += 2) {
          u[i * n + j] =
            (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] + u[i * n + j + 1] - f[i * n + j]) / 4;
        }
      }
    }
  }
}

function overRelax(sweeps, rows, cols, omega, G) {
  for (let p = 0; p < sweeps; p++) {
    for (let i = 1; i < rows - 1; i++) {
      const row = i * cols;
      const above = row - cols;
      const below = row + cols;
      for (let j = 1; j < cols - 1; j++) {
        G[row + j] =
          omega * 0.25 * (G[above + j] + G[below + j] + G[row + j - 1] + G[row + j + 1]) + (1 - omega) * G[row + j];
      }
    }
  }
}

function sevenPoint(steps, nz, ny, nx, a, b) {
  const plane = nx * ny;
  for (let t = 0; t < steps; t++) {
    for (let z = 1; z < nz - 1; z++) {
      for (let y = 1; y < ny - 1; y++) {
        for (let x = 1; x < nx - 1; x++) {
          const c = z * plane + y * nx + x;
          b[c] = 0.4 * a[c] + 0.1 * (a[c - 1] + a[c + 1] + a[c - nx] + a[c + nx] + a[c - plane] + a[c + plane]);
        }
      }
    }
    for (let z = 1; z < nz - 1; z++) {
      for (let y = 1; y < ny - 1; y++) {
        for (let x = 1; x < nx - 1; x++) {
          const c = z * plane + y * nx + x;
          a[c] = 0.4 * b[c] + 0.1 * (b[c - 1] + b[c + 1] + b[c - nx] + b[c + nx] + b[c - plane] + b[c + plane]);
        }
      }
    }
  }
}

export default [
  {
    name: 'jacobi-copy',
    fn: jacobiWithCopy,
    sizes: { steps: 40, h: 900, w: 1000 },
    data: ({ h, w }, make) => make.doubles(h * w, h * w),
  },
  {
    name: 'nine-point',
    fn: ninePoint,
    sizes: { steps: 36, n: 800 },
    data: ({ n }, make) => make.doubles((n + 2) * (n + 2), (n + 2) * (n + 2)),
  },
  {
    name: 'wave',
    fn: wave,
    sizes: { steps: 36, ny: 800, nx: 900 },
    data: ({ ny, nx }, make) => [0.2, ...make.doubles(ny * nx, ny * nx, ny * nx)],
  },
  {
    name: 'red-black',
    fn: redBlack,
    sizes: { sweeps: 50, n: 1000 },
    data: ({ n }, make) => make.doubles(n * n, n * n),
  },
  {
    name: 'sor',
    fn: overRelax,
    sizes: { sweeps: 36, rows: 800, cols: 900 },
    data: ({ rows, cols }, make) => [1.25, ...make.doubles(rows * cols)],
  },
  {
    name: 'seven-point',
    fn: sevenPoint,
    sizes: { steps: 2, nz: 230, ny: 240, nx: 250 },
    data: ({ nz, ny, nx }, make) => make.doubles(nz * ny * nx, nz * ny * nx),
  },
];
