// Factorizations and solvers as textbooks give them, where PolyBench has other forms. They have no C twins.

function rightLookingLu(n, a) {
  for (let k = 0; k < n - 1; k++) {
    for (let i = k + 1; i < n; i++) a[i * n + k] /= a[k * n + k];
    for (let i = k + 1; i < n; i++) {
      for (let j = k + 1; j < n; j++) a[i * n + j] -= a[i * n + k] * a[k * n + j];
    }
  }
}

function pivotingLu(n, A, pivots) {
  for (let k = 0; k < n; k++) {
    let p = k;
    for (let i = k + 1; i < n; i++) {
      if (Math.abs(A[i * n + k]) > Math.abs(A[p * n + k])) p = i;
    }
    pivots[k] = p;
    if (p !== k) {
      for (let j = 0; j < n; j++) {
        const tmp = A[k * n + j];
        A[k * n + j] = A[p * n + j];
        A[p * n + j] = tmp;
      }
    }
    for (let i = k + 1; i < n; i++) {
      A[i * n + k] /= A[k * n + k];
      for (let j = k + 1; j < n; j++) A[i * n + j] -= A[i * n + k] * A[k * n + j];
    }
  }
}

function eliminate(n, M, rhs) {
  for (let col = 0; col < n; col++) {
    for (let row = col + 1; row < n; row++) {
      const factor = M[row * n + col] / M[col * n + col];
      for (let j = col; j < n; j++) M[row * n + j] -= factor * M[col * n + j];
      rhs[row] -= factor * rhs[col];
    }
  }
}

function gaussJordan(n, aug) {
  const width = n + 1;
  for (let k = 0; k < n; k++) {
    const pivot = aug[k * width + k];
    for (let j = 0; j < width; j++) aug[k * width + j] /= pivot;
    for (let i = 0; i < n; i++) {
      if (i !== k) {
        const f = aug[i * width + k];
        for (let j = 0; j < width; j++) aug[i * width + j] -= f * aug[k * width + j];
      }
    }
  }
}

function choleskyByRows(n, A, L) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) {
      let sum = 0;
      for (let k = 0; k < j; k++) sum += L[i * n + k] * L[j * n + k];
      if (i === j) L[i * n + j] = Math.sqrt(A[i * n + i] - sum);
      else L[i * n + j] = (A[i * n + j] - sum) / L[j * n + j];
    }
  }
}

function forwardSubstitution(n, count, L, B, X) {
  for (let r = 0; r < count; r++) {
    for (let i = 0; i < n; i++) {
      let x = B[i * count + r];
      for (let k = 0; k < i; k++) x -= L[i * n + k] * X[k * count + r];
      X[i * count + r] = x / L[i * n + i];
    }
  }
}

/** Solves several systems in turn, because one large enough to time would need a matrix of a gigabyte. */
function backSubstitution(n, systems, U, b, x) {
  for (let s = 0; s < systems; s++) {
    for (let i = n - 1; i >= 0; i--) {
      let sum = b[s * n + i];
      for (let j = n - 1; j > i; j--) sum -= U[i * n + j] * x[s * n + j];
      x[s * n + i] = sum / U[i * n + i];
    }
  }
}

function householder(n, A, v, w) {
  for (let k = 0; k < n - 1; k++) {
    let squares = 0;
    for (let i = k; i < n; i++) {
      v[i] = A[i * n + k];
      squares += v[i] * v[i];
    }
    const norm = v[k] < 0 ? -Math.sqrt(squares) : Math.sqrt(squares);
    v[k] += norm;
    const tau = 1 / (norm * v[k]);
    for (let j = k; j < n; j++) {
      w[j] = 0;
      for (let i = k; i < n; i++) w[j] += v[i] * A[i * n + j];
    }
    for (let i = k; i < n; i++) {
      for (let j = k; j < n; j++) A[i * n + j] -= tau * v[i] * w[j];
    }
  }
}

/** A random matrix has no eigenvalue that stands out, so it is the limit that ends the loop. */
function powerIteration(n, limit, tolerance, A, x, y) {
  let estimate = 0;
  let change = 1;
  let iteration = 0;
  while (iteration < limit && change > tolerance) {
    for (let i = 0; i < n; i++) {
      let dot = 0;
      for (let j = 0; j < n; j++) dot += A[i * n + j] * x[j];
      y[i] = dot;
    }
    let squares = 0;
    for (let i = 0; i < n; i++) squares += y[i] * y[i];
    const norm = Math.sqrt(squares);
    for (let i = 0; i < n; i++) x[i] = y[i] / norm;
    change = Math.abs(norm - estimate);
    estimate = norm;
    iteration++;
  }
}

export default [
  {
    name: 'lu-kij',
    fn: rightLookingLu,
    sizes: { n: 640 },
    data: ({ n }, make) => [make.dominant(n, n)],
  },
  {
    name: 'lu-pivoting',
    fn: pivotingLu,
    sizes: { n: 640 },
    data: ({ n }, make) => [...make.doubles(n * n), make.uniform(Int32Array, n, 0, 100)],
  },
  {
    name: 'gauss-elimination',
    fn: eliminate,
    sizes: { n: 660 },
    data: ({ n }, make) => [make.dominant(n, n), ...make.doubles(n)],
  },
  {
    name: 'gauss-jordan',
    fn: gaussJordan,
    sizes: { n: 450 },
    data: ({ n }, make) => [make.dominant(n, n + 1)],
  },
  {
    name: 'cholesky-sum',
    fn: choleskyByRows,
    sizes: { n: 850 },
    data: ({ n }, make) => [make.dominant(n, n), ...make.doubles(n * n)],
  },
  {
    name: 'solve-many',
    fn: forwardSubstitution,
    sizes: { n: 600, count: 500 },
    data: ({ n, count }, make) => [make.dominant(n, n), ...make.doubles(n * count, n * count)],
  },
  {
    name: 'back-substitution',
    fn: backSubstitution,
    sizes: { n: 1000, systems: 160 },
    data: ({ n, systems }, make) => [make.dominant(n, n), ...make.doubles(systems * n, systems * n)],
  },
  {
    name: 'householder',
    fn: householder,
    sizes: { n: 500 },
    data: ({ n }, make) => make.doubles(n * n, n, n),
  },
  {
    name: 'power-iteration',
    fn: powerIteration,
    sizes: { n: 1300, limit: 50 },
    data: ({ n }, make) => [1e-12, make.uniform(Float64Array, n * n, -1, 1), ...make.doubles(n, n)],
  },
];
