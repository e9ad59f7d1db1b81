// Random nests on WebGPU. GPU_KERNEL_SEEDS sets how many of each family.

import { expect, test } from 'vitest';
import { lacksWebGpu } from '../../runtime/gpu/adapter.js';
import { compareOnGpu } from './random-programs.js';

const seeds = Number(process.env.GPU_KERNEL_SEEDS ?? 6);

test.skipIf(lacksWebGpu).for(['affine', 'tidy'])('%s programs', { timeout: 10_000 * seeds }, async (family) => {
  let ran = 0;
  for (let seed = 0; seed < seeds; seed++) ran += (await compareOnGpu(family, seed)).ran;
  expect(ran).toBeGreaterThan(seeds / 2);
});
