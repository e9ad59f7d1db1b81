// The stencils of PolyBench. The C twins are in stencils.c.

function adi(steps, n, u, v, p, q) {
  const dx = 1 / n;
  const dy = 1 / n;
  const dt = 1 / steps;
  const rateX = (2 * dt) / (dx * dx);
  const rateY = dt / (dy * dy);
  const a = -rateX / 2;
  const b = 1 + rateX;
  const c = a;
  const d = -rateY / 2;
  const e = 1 + rateY;
  const f = d;
  for (let t = 1; t <= steps; t++) {
    for (let i = 1; i < n - 1; i++) {
      v[i] = 1;
      p[i * n] = 0;
      q[i * n] = v[i];
      for (let j = 1; j < n - 1; j++) {
        p[i * n + j] = -c / (a * p[i * n + j - 1] + b);
        q[i * n + j] =
          (-d * u[j * n + i - 1] + (1 + 2 * d) * u[j * n + i] - f * u[j * n + i + 1] - a * q[i * n + j - 1]) /
          (a * p[i * n + j - 1] + b);
      }
      v[(n - 1) * n + i] = 1;
      for (let j = n - 2; j >= 1; j--) v[j * n + i] = p[i * n + j] * v[(j + 1) * n + i] + q[i * n + j];
    }
    for (let i = 1; i < n - 1; i++) {
      u[i * n] = 1;
      p[i * n] = 0;
      q[i * n] = u[i * n];
      for (let j = 1; j < n - 1; j++) {
        p[i * n + j] = -f / (d * p[i * n + j - 1] + e);
        q[i * n + j] =
          (-a * v[(i - 1) * n + j] + (1 + 2 * a) * v[i * n + j] - c * v[(i + 1) * n + j] - d * q[i * n + j - 1]) /
          (d * p[i * n + j - 1] + e);
      }
      u[i * n + n - 1] = 1;
      for (let j = n - 2; j >= 1; j--) u[i * n + j] = p[i * n + j] * u[i * n + j + 1] + q[i * n + j];
    }
  }
}

function fdtd2d(steps, nx, ny, ex, ey, hz, source) {
  for (let t = 0; t < steps; t++) {
    for (let j = 0; j < ny; j++) ey[j] = source[t];
    for (let i = 1; i < nx; i++) {
      for (let j = 0; j < ny; j++) ey[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[(i - 1) * ny + j]);
    }
    for (let i = 0; i < nx; i++) {
      for (let j = 1; j < ny; j++) ex[i * ny + j] -= 0.5 * (hz[i * ny + j] - hz[i * ny + j - 1]);
    }
    for (let i = 0; i < nx - 1; i++) {
      for (let j = 0; j < ny - 1; j++) {
        hz[i * ny + j] -= 0.7 * (ex[i * ny + j + 1] - ex[i * ny + j] + ey[(i + 1) * ny + j] - ey[i * ny + j]);
      }
    }
  }
}

function heat3d(steps, n, A, B) {
  for (let t = 1; t <= steps; t++) {
    for (let i = 1; i < n - 1; i++) {
      for (let j = 1; j < n - 1; j++) {
        for (let k = 1; k < n - 1; k++) {
          B[(i * n + j) * n + k] =
            0.125 * (A[((i + 1) * n + j) * n + k] - 2 * A[(i * n + j) * n + k] + A[((i - 1) * n + j) * n + k]) +
            0.125 * (A[(i * n + j + 1) * n + k] - 2 * A[(i * n + j) * n + k] + A[(i * n + j - 1) * n + k]) +
            0.125 * (A[(i * n + j) * n + k + 1] - 2 * A[(i * n + j) * n + k] + A[(i * n + j) * n + k - 1]) +
            A[(i * n + j) * n + k];
        }
      }
    }
    for (let i = 1; i < n - 1; i++) {
      for (let j = 1; j < n - 1; j++) {
        for (let k = 1; k < n - 1; k++) {
          A[(i * n + j) * n + k] =
            0.125 * (B[((i + 1) * n + j) * n + k] - 2 * B[(i * n + j) * n + k] + B[((i - 1) * n + j) * n + k]) +
            0.125 * (B[(i * n + j + 1) * n + k] - 2 * B[(i * n + j) * n + k] + B[(i * n + j - 1) * n + k]) +
            0.125 * (B[(i * n + j) * n + k + 1] - 2 * B[(i * n + j) * n + k] + B[(i * n + j) * n + k - 1]) +
            B[(i * n + j) * n + k];
        }
      }
    }
  }
}

function jacobi1d(steps, n, A, B) {
  for (let t = 0; t < steps; t++) {
    for (let i = 1; i < n - 1; i++) B[i] = 0.33333 * (A[i - 1] + A[i] + A[i + 1]);
    for (let i = 1; i < n - 1; i++) A[i] = 0.33333 * (B[i - 1] + B[i] + B[i + 1]);
  }
}

function jacobi2d(steps, n, A, B) {
  for (let t = 0; t < steps; t++) {
    for (let i = 1; i < n - 1; i++) {
      for (let j = 1; j < n - 1; j++) {
        B[i * n + j] =
          0.2 * (A[i * n + j] + A[i * n + j - 1] + A[i * n + j + 1] + A[(i + 1) * n + j] + A[(i - 1) * n + j]);
      }
    }
    for (let i = 1; i < n - 1; i++) {
      for (let j = 1; j < n - 1; j++) {
        A[i * n + j] =
          0.2 * (B[i * n + j] + B[i * n + j - 1] + B[i * n + j + 1] + B[(i + 1) * n + j] + B[(i - 1) * n + j]);
      }
    }
  }
}

function seidel2d(steps, n, A) {
  for (let t = 0; t <= steps - 1; t++) {
    for (let i = 1; i <= n - 2; i++) {
      for (let j = 1; j <= n - 2; j++) {
        A[i * n + j] =
          (A[(i - 1) * n + j - 1] +
            A[(i - 1) * n + j] +
            A[(i - 1) * n + j + 1] +
            A[i * n + j - 1] +
            A[i * n + j] +
            A[i * n + j + 1] +
            A[(i + 1) * n + j - 1] +
            A[(i + 1) * n + j] +
            A[(i + 1) * n + j + 1]) /
          9;
      }
    }
  }
}

export default [
  {
    name: 'adi',
    fn: adi,
    sizes: { steps: 80, n: 200 },
    data: ({ n }, make) => make.doubles(n * n, n * n, n * n, n * n),
  },
  {
    name: 'fdtd-2d',
    fn: fdtd2d,
    sizes: { steps: 160, nx: 330, ny: 400 },
    data: ({ steps, nx, ny }, make) => make.doubles(nx * ny, nx * ny, nx * ny, steps),
  },
  { name: 'heat-3d', fn: heat3d, sizes: { steps: 150, n: 55 }, data: ({ n }, make) => make.doubles(n ** 3, n ** 3) },
  { name: 'jacobi-1d', fn: jacobi1d, sizes: { steps: 4400, n: 17500 }, data: ({ n }, make) => make.doubles(n, n) },
  { name: 'jacobi-2d', fn: jacobi2d, sizes: { steps: 160, n: 410 }, data: ({ n }, make) => make.doubles(n * n, n * n) },
  { name: 'seidel-2d', fn: seidel2d, sizes: { steps: 60, n: 250 }, data: ({ n }, make) => make.doubles(n * n) },
];
