// A few of the random shaders that `npm run fuzz:spirv` runs many of, and the runner itself.

import { expect, test } from 'vitest';
import { optimize } from '../../../src/spirv/optimize.ts';
import { glslang, lacksTools, spirvVal } from '../tools.js';
import { fuzz, singleFlags } from './campaign.js';
import { checkOddModule } from './odd-flow.js';
import { randomShader } from './random-shader.js';
import { randomVectorJob } from './random-vectors.js';
import { lacksVulkan, runShaders } from './vulkan.js';

const withDriver = test.skipIf(lacksTools || lacksVulkan);

withDriver('the runner gives back what a shader wrote', () => {
  const module = glslang(`#version 450
    layout(local_size_x = 2) in;
    layout(binding = 0) buffer Values { float values[]; };
    layout(binding = 1) uniform Settings { float factor; };
    void main() { values[gl_GlobalInvocationID.x] *= factor; }`);
  const job = (factor) => ({
    module,
    groups: [2, 1, 1],
    buffers: [{ data: Float32Array.of(1, 2, 3, 4, 5) }, { data: Float32Array.of(factor), isUniform: true }],
  });
  expect(runShaders([job(2), job(-1)]).map(({ buffers }) => [...buffers[0]])).toEqual([
    [2, 4, 6, 8, 5],
    [-1, -2, -3, -4, 5],
  ]);
});

test('a seed gives one shader, and the first few have every kind of jump', () => {
  expect(randomShader(3)).toBe(randomShader(3));
  const text = Array.from({ length: 20 }, (_, seed) => randomShader(seed)).join('');
  for (const word of ['break;', 'continue;', 'return', 'switch', 'do {', 'inout', '[[unroll]]'])
    expect(text).toContain(word);
});

test('control flow of any valid shape stays valid, and stores the same values', () => {
  const optimized = Array.from({ length: 200 }, (_, seed) => checkOddModule(seed)).filter(Boolean);
  expect(optimized.length).toBeGreaterThan(50);
}, 60_000);

withDriver(
  'random shaders stay valid and give the same words, under every flag',
  () => {
    const seeds = Array.from({ length: Math.ceil(singleFlags.length / 2) }, (_, seed) => seed);
    const listsOf = (seed) => [
      [seed % 2 ? '-Os' : '-O'],
      [
        '--inline-entry-points-exhaustive',
        '--scalar-replacement',
        '--ssa-rewrite',
        ...singleFlags.slice(2 * seed, 2 * seed + 2),
      ],
    ];
    expect(fuzz(seeds, listsOf)).toEqual({ faults: [], compared: 2 * seeds.length });
  },
  180_000,
);

withDriver(
  'random work on vectors, matrices and structs in every layout gives the same floats',
  () => {
    const jobs = Array.from({ length: Number(process.env.SPIRV_SEEDS ?? 8) }, (_, seed) => randomVectorJob(seed));
    const optimized = jobs.map((job, seed) => ({ ...job, module: optimize(job.module, [seed % 3 ? '-O' : '-Os']) }));
    expect(optimized.map(({ module, env }) => spirvVal(module, env)).join('')).toBe('');
    // Adding 0 drops the sign of a zero, which a shader need not keep.
    const floatsOf = (list) => runShaders(list).map(({ buffers }) => buffers.map((it) => it.map((x) => x + 0)));
    expect(floatsOf(optimized)).toEqual(floatsOf(jobs));
  },
  600_000,
);
