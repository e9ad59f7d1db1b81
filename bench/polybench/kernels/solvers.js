// The factorizations and solvers of PolyBench. The C twins are in solvers.c.

function cholesky(n, A) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      for (let k = 0; k < j; k++) A[i * n + j] -= A[i * n + k] * A[j * n + k];
      A[i * n + j] /= A[j * n + j];
    }
    for (let k = 0; k < i; k++) A[i * n + i] -= A[i * n + k] * A[i * n + k];
    A[i * n + i] = Math.sqrt(A[i * n + i]);
  }
}

function durbin(n, r, y, z) {
  y[0] = -r[0];
  let beta = 1;
  let alpha = -r[0];
  for (let k = 1; k < n; k++) {
    beta = (1 - alpha * alpha) * beta;
    let sum = 0;
    for (let i = 0; i < k; i++) sum += r[k - i - 1] * y[i];
    alpha = -(r[k] + sum) / beta;
    for (let i = 0; i < k; i++) z[i] = y[i] + alpha * y[k - i - 1];
    for (let i = 0; i < k; i++) y[i] = z[i];
    y[k] = alpha;
  }
}

function gramschmidt(m, n, A, R, Q) {
  for (let k = 0; k < n; k++) {
    let norm = 0;
    for (let i = 0; i < m; i++) norm += A[i * n + k] * A[i * n + k];
    R[k * n + k] = Math.sqrt(norm);
    for (let i = 0; i < m; i++) Q[i * n + k] = A[i * n + k] / R[k * n + k];
    for (let j = k + 1; j < n; j++) {
      R[k * n + j] = 0;
      for (let i = 0; i < m; i++) R[k * n + j] += Q[i * n + k] * A[i * n + j];
      for (let i = 0; i < m; i++) A[i * n + j] -= Q[i * n + k] * R[k * n + j];
    }
  }
}

function lu(n, A) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      for (let k = 0; k < j; k++) A[i * n + j] -= A[i * n + k] * A[k * n + j];
      A[i * n + j] /= A[j * n + j];
    }
    for (let j = i; j < n; j++) {
      for (let k = 0; k < i; k++) A[i * n + j] -= A[i * n + k] * A[k * n + j];
    }
  }
}

function ludcmp(n, A, b, x, y) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < i; j++) {
      let w = A[i * n + j];
      for (let k = 0; k < j; k++) w -= A[i * n + k] * A[k * n + j];
      A[i * n + j] = w / A[j * n + j];
    }
    for (let j = i; j < n; j++) {
      let w = A[i * n + j];
      for (let k = 0; k < i; k++) w -= A[i * n + k] * A[k * n + j];
      A[i * n + j] = w;
    }
  }
  for (let i = 0; i < n; i++) {
    let w = b[i];
    for (let j = 0; j < i; j++) w -= A[i * n + j] * y[j];
    y[i] = w;
  }
  for (let i = n - 1; i >= 0; i--) {
    let w = y[i];
    for (let j = i + 1; j < n; j++) w -= A[i * n + j] * x[j];
    x[i] = w / A[i * n + i];
  }
}

function trisolv(n, L, x, b) {
  for (let i = 0; i < n; i++) {
    x[i] = b[i];
    for (let j = 0; j < i; j++) x[i] -= L[i * n + j] * x[j];
    x[i] /= L[i * n + i];
  }
}

export default [
  // Only the lower triangle is read, so the matrix stands for a symmetric one.
  { name: 'cholesky', fn: cholesky, sizes: { n: 600 }, data: ({ n }, make) => [make.dominant(n, n)] },
  {
    name: 'durbin',
    fn: durbin,
    sizes: { n: 6000 },
    // Correlations that sum to less than a half make the Toeplitz matrix diagonally dominant.
    data: ({ n }, make) => [make.uniform(Float64Array, n, -0.4 / n, 0.4 / n), ...make.doubles(n, n)],
  },
  {
    name: 'gramschmidt',
    fn: gramschmidt,
    sizes: { m: 340, n: 290 },
    // More columns than rows cannot be independent, and would be divided by a norm of zero.
    restrict: ({ m, n }) => ({ m, n: Math.min(m, n) }),
    data: ({ m, n }, make) => [make.dominant(m, n), ...make.doubles(n * n, m * n)],
  },
  { name: 'lu', fn: lu, sizes: { n: 500 }, data: ({ n }, make) => [make.dominant(n, n)] },
  {
    name: 'ludcmp',
    fn: ludcmp,
    sizes: { n: 500 },
    data: ({ n }, make) => [make.dominant(n, n), ...make.doubles(n, n, n)],
  },
  {
    name: 'trisolv',
    fn: trisolv,
    sizes: { n: 6500 },
    data: ({ n }, make) => [make.dominant(n, n), ...make.doubles(n, n)],
  },
];
