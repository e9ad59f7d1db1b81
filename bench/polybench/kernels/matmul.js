// The naive product of two square matrices, in each loop order and with a scalar accumulator. Where C starts at zero,
// all give the same bits. Their peer is in matmul.c.

function ijk(n, C, A, B) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      for (let k = 0; k < n; k++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function ikj(n, C, A, B) {
  for (let i = 0; i < n; i++) {
    for (let k = 0; k < n; k++) {
      for (let j = 0; j < n; j++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function jik(n, C, A, B) {
  for (let j = 0; j < n; j++) {
    for (let i = 0; i < n; i++) {
      for (let k = 0; k < n; k++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function jki(n, C, A, B) {
  for (let j = 0; j < n; j++) {
    for (let k = 0; k < n; k++) {
      for (let i = 0; i < n; i++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function kij(n, C, A, B) {
  for (let k = 0; k < n; k++) {
    for (let i = 0; i < n; i++) {
      for (let j = 0; j < n; j++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function kji(n, C, A, B) {
  for (let k = 0; k < n; k++) {
    for (let j = 0; j < n; j++) {
      for (let i = 0; i < n; i++) C[i * n + j] += A[i * n + k] * B[k * n + j];
    }
  }
}

function accumulator(n, C, A, B) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += A[i * n + k] * B[k * n + j];
      C[i * n + j] = sum;
    }
  }
}

export default [ijk, ikj, jik, jki, kij, kji, accumulator].map((fn) => ({
  name: `matmul-${fn.name}`,
  fn,
  sizes: { n: 700 },
  data: ({ n }, make) => [make.zeros(Float64Array, n * n), ...make.doubles(n * n, n * n)],
}));
