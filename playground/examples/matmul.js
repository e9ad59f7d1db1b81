// Three plain loops. The polyhedral optimizer reorders and tiles them,
// and every sum keeps its bits. See the Schedule tab.

import { alloc, kernel } from 'polyloom';

export default kernel(function matmul(a, b, c, n) {
  for (let i = 0; i < n; i++) {
    for (let j = 0; j < n; j++) {
      let sum = 0;
      for (let k = 0; k < n; k++) {
        sum += a[i * n + k] * b[k * n + j];
      }
      c[i * n + j] = sum;
    }
  }
});

// With this export, the kernel gets these arguments in place of a photo.
export function inputs() {
  const n = 512;
  const [a, b, c] = [0, 1, 2].map(() => alloc(Float64Array, n * n));
  for (let i = 0; i < n * n; i++) {
    a[i] = Math.sin(i);
    b[i] = Math.cos(i);
  }
  return [a, b, c, n];
}
