// A kernel that is not an image filter, so the module says what to call it with.
// polyloom explain matmul
// polyloom bench matmul

import { alloc, kernel } from 'polyloom';

export const matmul = kernel(function (a, b, c, n) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
  }
});

export function inputs() {
  const n = 300;
  const [a, b, c] = [0, 1, 2].map(() => alloc(Float64Array, n * n));
  for (let i = 0; i < n * n; i++) {
    a[i] = Math.sin(i);
    b[i] = Math.cos(i);
  }
  return [a, b, c, n];
}
