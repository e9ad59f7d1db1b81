// The data mining kernels of PolyBench, on `n` samples of `m` variables. The C twins are in statistics.c.

function correlation(m, n, count, data, corr, mean, deviation) {
  const epsilon = 0.1;
  for (let j = 0; j < m; j++) {
    mean[j] = 0;
    for (let i = 0; i < n; i++) mean[j] += data[i * m + j];
    mean[j] /= count;
  }
  for (let j = 0; j < m; j++) {
    deviation[j] = 0;
    for (let i = 0; i < n; i++) deviation[j] += (data[i * m + j] - mean[j]) * (data[i * m + j] - mean[j]);
    deviation[j] /= count;
    deviation[j] = Math.sqrt(deviation[j]);
    deviation[j] = deviation[j] <= epsilon ? 1 : deviation[j];
  }
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < m; j++) {
      data[i * m + j] -= mean[j];
      data[i * m + j] /= Math.sqrt(count) * deviation[j];
    }
  }
  for (let i = 0; i < m - 1; i++) {
    corr[i * m + i] = 1;
    for (let j = i + 1; j < m; j++) {
      corr[i * m + j] = 0;
      for (let k = 0; k < n; k++) corr[i * m + j] += data[k * m + i] * data[k * m + j];
      corr[j * m + i] = corr[i * m + j];
    }
  }
  corr[(m - 1) * m + m - 1] = 1;
}

function covariance(m, n, count, data, cov, mean) {
  for (let j = 0; j < m; j++) {
    mean[j] = 0;
    for (let i = 0; i < n; i++) mean[j] += data[i * m + j];
    mean[j] /= count;
  }
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < m; j++) data[i * m + j] -= mean[j];
  }
  for (let i = 0; i < m; i++) {
    for (let j = i; j < m; j++) {
      cov[i * m + j] = 0;
      for (let k = 0; k < n; k++) cov[i * m + j] += data[k * m + i] * data[k * m + j];
      cov[i * m + j] /= count - 1;
      cov[j * m + i] = cov[i * m + j];
    }
  }
}

/** The number of samples as a divisor: neither it nor one less is zero. */
const countOf = (n) => Math.max(n, 2);

export default [
  {
    name: 'correlation',
    fn: correlation,
    sizes: { m: 760, n: 880 },
    data: ({ m, n }, make) => [countOf(n), ...make.doubles(n * m, m * m, m, m)],
  },
  {
    name: 'covariance',
    fn: covariance,
    sizes: { m: 760, n: 880 },
    data: ({ m, n }, make) => [countOf(n), ...make.doubles(n * m, m * m, m)],
  },
];
