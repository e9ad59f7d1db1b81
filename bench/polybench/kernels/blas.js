// The BLAS routines of PolyBench. The C twins are in blas.c.

function gemm(ni, nj, nk, alpha, beta, C, A, B) {
  for (let i = 0; i < ni; i++) {
    for (let j = 0; j < nj; j++) C[i * nj + j] *= beta;
    for (let k = 0; k < nk; k++) {
      for (let j = 0; j < nj; j++) C[i * nj + j] += alpha * A[i * nk + k] * B[k * nj + j];
    }
  }
}

function gemver(n, alpha, beta, A, u1, v1, u2, v2, w, x, y, z) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) A[i * n + j] = A[i * n + j] + u1[i] * v1[j] + u2[i] * v2[j];
  }
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) x[i] += beta * A[j * n + i] * y[j];
  }
  for (let i = 0; i < n; i++) x[i] += z[i];
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) w[i] += alpha * A[i * n + j] * x[j];
  }
}

function gesummv(n, alpha, beta, A, B, tmp, x, y) {
  for (let i = 0; i < n; i++) {
    tmp[i] = 0;
    y[i] = 0;
    for (let j = 0; j < n; j++) {
      tmp[i] = A[i * n + j] * x[j] + tmp[i];
      y[i] = B[i * n + j] * x[j] + y[i];
    }
    y[i] = alpha * tmp[i] + beta * y[i];
  }
}

function symm(m, n, alpha, beta, C, A, B) {
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < i; k++) {
        C[k * n + j] += alpha * B[i * n + j] * A[i * m + k];
        sum += B[k * n + j] * A[i * m + k];
      }
      C[i * n + j] = beta * C[i * n + j] + alpha * B[i * n + j] * A[i * m + i] + alpha * sum;
    }
  }
}

function syr2k(n, m, alpha, beta, C, A, B) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) C[i * n + j] *= beta;
    for (let k = 0; k < m; k++) {
      for (let j = 0; j <= i; j++) {
        C[i * n + j] += A[j * m + k] * alpha * B[i * m + k] + B[j * m + k] * alpha * A[i * m + k];
      }
    }
  }
}

function syrk(n, m, alpha, beta, C, A) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j <= i; j++) C[i * n + j] *= beta;
    for (let k = 0; k < m; k++) {
      for (let j = 0; j <= i; j++) C[i * n + j] += alpha * A[i * m + k] * A[j * m + k];
    }
  }
}

function trmm(m, n, alpha, A, B) {
  for (let i = 0; i < m; i++) {
    for (let j = 0; j < n; j++) {
      for (let k = i + 1; k < m; k++) B[i * n + j] += A[k * m + i] * B[k * n + j];
      B[i * n + j] = alpha * B[i * n + j];
    }
  }
}

const [alpha, beta] = [1.5, 1.2];

export default [
  {
    name: 'gemm',
    fn: gemm,
    sizes: { ni: 480, nj: 530, nk: 580 },
    data: ({ ni, nj, nk }, make) => [alpha, beta, ...make.doubles(ni * nj, ni * nk, nk * nj)],
  },
  {
    name: 'gemver',
    fn: gemver,
    sizes: { n: 2500 },
    data: ({ n }, make) => [alpha, beta, ...make.doubles(n * n, n, n, n, n, n, n, n, n)],
  },
  {
    name: 'gesummv',
    fn: gesummv,
    sizes: { n: 4500 },
    data: ({ n }, make) => [alpha, beta, ...make.doubles(n * n, n * n, n, n, n)],
  },
  {
    name: 'symm',
    fn: symm,
    sizes: { m: 350, n: 420 },
    data: ({ m, n }, make) => [alpha, beta, ...make.doubles(m * n, m * m, m * n)],
  },
  {
    name: 'syr2k',
    fn: syr2k,
    sizes: { n: 480, m: 400 },
    data: ({ n, m }, make) => [alpha, beta, ...make.doubles(n * n, n * m, n * m)],
  },
  {
    name: 'syrk',
    fn: syrk,
    sizes: { n: 580, m: 490 },
    data: ({ n, m }, make) => [alpha, beta, ...make.doubles(n * n, n * m)],
  },
  {
    name: 'trmm',
    fn: trmm,
    sizes: { m: 380, n: 450 },
    data: ({ m, n }, make) => [alpha, ...make.doubles(m * m, m * n)],
  },
];
