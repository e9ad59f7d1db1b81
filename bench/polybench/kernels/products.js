// The chains of matrix and vector products of PolyBench. The C twins are in products.c.

function twoProducts(ni, nj, nk, nl, alpha, beta, tmp, A, B, C, D) {
  for (let i = 0; i < ni; i++) {
    for (let j = 0; j < nj; j++) {
      tmp[i * nj + j] = 0;
      for (let k = 0; k < nk; k++) tmp[i * nj + j] += alpha * A[i * nk + k] * B[k * nj + j];
    }
  }
  for (let i = 0; i < ni; i++) {
    for (let j = 0; j < nl; j++) {
      D[i * nl + j] *= beta;
      for (let k = 0; k < nj; k++) D[i * nl + j] += tmp[i * nj + k] * C[k * nl + j];
    }
  }
}

function threeProducts(ni, nj, nk, nl, nm, E, A, B, F, C, D, G) {
  for (let i = 0; i < ni; i++) {
    for (let j = 0; j < nj; j++) {
      E[i * nj + j] = 0;
      for (let k = 0; k < nk; k++) E[i * nj + j] += A[i * nk + k] * B[k * nj + j];
    }
  }
  for (let i = 0; i < nj; i++) {
    for (let j = 0; j < nl; j++) {
      F[i * nl + j] = 0;
      for (let k = 0; k < nm; k++) F[i * nl + j] += C[i * nm + k] * D[k * nl + j];
    }
  }
  for (let i = 0; i < ni; i++) {
    for (let j = 0; j < nl; j++) {
      G[i * nl + j] = 0;
      for (let k = 0; k < nj; k++) G[i * nl + j] += E[i * nj + k] * F[k * nl + j];
    }
  }
}

function atax(m, n, A, x, y, tmp) {
  for (let i = 0; i < n; i++) y[i] = 0;
  for (let i = 0; i < m; i++) {
    tmp[i] = 0;
    for (let j = 0; j < n; j++) tmp[i] += A[i * n + j] * x[j];
    for (let j = 0; j < n; j++) y[j] += A[i * n + j] * tmp[i];
  }
}

function bicg(m, n, A, s, q, p, r) {
  for (let i = 0; i < m; i++) s[i] = 0;
  for (let i = 0; i < n; i++) {
    q[i] = 0;
    for (let j = 0; j < m; j++) {
      s[j] += r[i] * A[i * m + j];
      q[i] += A[i * m + j] * p[j];
    }
  }
}

function doitgen(nr, nq, np, A, C4, sum) {
  for (let r = 0; r < nr; r++) {
    for (let q = 0; q < nq; q++) {
      for (let p = 0; p < np; p++) {
        sum[p] = 0;
        for (let s = 0; s < np; s++) sum[p] += A[(r * nq + q) * np + s] * C4[s * np + p];
      }
      for (let p = 0; p < np; p++) A[(r * nq + q) * np + p] = sum[p];
    }
  }
}

function mvt(n, x1, x2, y1, y2, A) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) x1[i] += A[i * n + j] * y1[j];
  }
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) x2[i] += A[j * n + i] * y2[j];
  }
}

export default [
  {
    name: '2mm',
    fn: twoProducts,
    sizes: { ni: 380, nj: 430, nk: 520, nl: 570 },
    data: ({ ni, nj, nk, nl }, make) => [1.5, 1.2, ...make.doubles(ni * nj, ni * nk, nk * nj, nj * nl, ni * nl)],
  },
  {
    name: '3mm',
    fn: threeProducts,
    sizes: { ni: 440, nj: 500, nk: 550, nl: 600, nm: 660 },
    data: ({ ni, nj, nk, nl, nm }, make) => make.doubles(ni * nj, ni * nk, nk * nj, nj * nl, nj * nm, nm * nl, ni * nl),
  },
  { name: 'atax', fn: atax, sizes: { m: 4200, n: 4600 }, data: ({ m, n }, make) => make.doubles(m * n, n, n, m) },
  { name: 'bicg', fn: bicg, sizes: { m: 5500, n: 6100 }, data: ({ m, n }, make) => make.doubles(n * m, m, n, m, n) },
  {
    name: 'doitgen',
    fn: doitgen,
    sizes: { nr: 85, nq: 80, np: 90 },
    data: ({ nr, nq, np }, make) => make.doubles(nr * nq * np, np * np, np),
  },
  { name: 'mvt', fn: mvt, sizes: { n: 4000 }, data: ({ n }, make) => make.doubles(n, n, n, n, n * n) },
];
