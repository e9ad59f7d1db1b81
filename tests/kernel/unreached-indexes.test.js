// An index made of parameters has the range that the tests around it imply. The part of an array that is copied is
// computed from it before the loops, also when those tests are going to fail.

import { describe, expect, test } from 'vitest';
import { eagerKernel, interpretedKernel } from '../../src/driver/testing.ts';

const kernels = {
  'a masked read'(b, c, p) {
    for (let i = 0; i < 1; i++) c[9] = (b[Math.atan2(p, p)] | 0) + b[0];
  },
  'a masked write'(b, c, p) {
    for (let i = 0; i < 1; i++) b[Math.atan2(p, p)] = 5;
  },
  'a read behind a test of data'(b, c, p) {
    const t = Math.atan2(p, p);
    for (let i = 0; i < 4; i++) {
      if (t >= c[i]) c[9] += b[Math.floor(t)];
      c[10] += b[0];
    }
  },
  'a write behind a test of data'(b, c, p) {
    const t = Math.floor(Math.atan2(p, p));
    for (let i = 0; i < 4; i++) {
      if (t >= c[i]) b[t] = 1;
      b[0] = 7;
    }
  },
  'the root of a negative number'(b, c, p) {
    const t = Math.sqrt(p + 6) + 5;
    for (let i = 0; i < 4; i++) {
      if (t >= c[i]) b[Math.floor(t)] = 1;
      b[2] = 7;
    }
  },
  'a division by zero'(b, c, p) {
    const d = Math.ceil(p) & 1;
    for (let i = 0; i < 4; i++) {
      if (d > c[i] - 2) b[Math.floor(40 / d)] = 1;
      b[2] = 7;
    }
  },
};

describe.each(Object.entries({ interpretedKernel, eagerKernel }))('%s', (_, compile) => {
  test.each(Object.entries(kernels))('%s has no effect on other accesses', (_name, fn) => {
    const [expected, actual] = [0, 1].map(() => [new Uint8Array(9000).fill(3), new Uint8Array(17).fill(2), -6.5]);
    fn(...expected);
    compile(fn)(...actual);
    expect(actual).toEqual(expected);
  });
});
