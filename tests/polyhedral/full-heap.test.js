// A schedule whose new array finds no room. It has a file of its own, since it needs a fresh heap.

import { expect, test } from 'vitest';
import { setHeapLimit } from '../../src/runtime/heap.ts';
import { compiledFor, doubles } from './schedules.js';

test('the original loops run when an expanded scalar does not fit in the heap', () => {
  setHeapLimit(4 << 20);
  const source = `function (n, depth, A, B, totals) {
    for (let i = 0; i < n; i++) for (let j = 0; j < n; j++) {
      let s = 0;
      for (let k = 0; k < depth; k++) s += A[i * depth + k] * B[k * n + j];
      totals[i] += s * s;
    }
  }`;
  const argsAt = (n, depth) => [n, depth, ...doubles(n * depth, n * depth, n)];
  const { report, check } = compiledFor(source, argsAt(1000, 1000));
  expect(report).toContain('there is room for the new array sExpanded');
  check(argsAt(1000, 3), 'with 8 MB to allocate');
  check(argsAt(100, 3), 'with room');
});
