import { describe, expect, test } from 'vitest';
import { lacksWebGpu } from '../../runtime/gpu/adapter.js';
import { cases, outcomeOf } from './examples.js';

describe.skipIf(lacksWebGpu)('on WebGPU in Node', () => {
  test.for(Object.keys(cases))('%s agrees with its reference', async (name) => {
    const { target, error } = await outcomeOf(name);
    expect(target).toBe('webgpu');
    expect(error).toBeLessThanOrEqual(cases[name][1]);
  });
});
