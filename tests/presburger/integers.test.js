// Exact integers against BigInt, around the edge of the safe ones.

import { expect, test } from 'vitest';
import * as integers from '../../src/presburger/integers.ts';

const sizes = [0n, 1n, 2n, 3n, 6n, 2n ** 31n, 94906267n, 2n ** 53n - 1n, 2n ** 53n, 2n ** 53n + 1n, 6n ** 120n];
const edges = sizes.flatMap((size) => [size, -size]);
const canonical = (value) => (Number.isSafeInteger(Number(value)) ? Number(value) : value);
const remainder = (a, b) => ((a % b) + b) % b;
const gcd = (a, b) => (b === 0n ? (a < 0n ? -a : a) : gcd(b, a % b));

test.each([
  ['add', (a, b) => a + b],
  ['subtract', (a, b) => a - b],
  ['multiply', (a, b) => a * b],
  ['floorDivide', (a, b) => (b === 0n ? undefined : (a - remainder(a, b)) / b)],
  ['ceilDivide', (a, b) => (b === 0n ? undefined : (a + remainder(-a, b)) / b)],
  ['modulo', (a, b) => (b > 0n ? remainder(a, b) : undefined)],
  ['gcd', gcd],
  ['lcm', (a, b) => (a > 0n && b > 0n ? (a * b) / gcd(a, b) : undefined)],
])('%s is exact and canonical', (name, reference) => {
  for (const a of edges) {
    for (const b of edges) {
      const expected = reference(a, b);
      if (expected !== undefined) expect(integers[name](canonical(a), canonical(b))).toBe(canonical(expected));
    }
  }
});
