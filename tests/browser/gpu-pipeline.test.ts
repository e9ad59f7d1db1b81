/** The example pipelines run on Chromium's own WebGPU, and agree with their references. */
import { fileURLToPath } from 'node:url';
import { build, type Plugin } from 'esbuild';
import { expect, test } from 'vitest';
import { cases } from '../pipeline/gpu/examples.js';
import { describeInChromium, runInChromium } from './chromium.ts';

const served: Plugin = {
  name: 'the entries as they are served',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^polyloom/ }, ({ path }) => ({
      path: `/polyloom/${path.split('/')[1] ?? 'index'}.js`,
      external: true,
    })),
};

const body = `const { cases, outcomeOf } = await import('/examples.js');
  const outcomes = {};
  for (const name of Object.keys(cases)) outcomes[name] = await outcomeOf(name);
  return outcomes;`;

describeInChromium('on WebGPU in Chromium', () => {
  test('every example pipeline agrees with its reference', { timeout: 240_000 }, async () => {
    const entryPoints = [fileURLToPath(new URL('../pipeline/gpu/examples.js', import.meta.url))];
    const { outputFiles } = await build({ entryPoints, bundle: true, format: 'esm', write: false, plugins: [served] });
    const modules = { '/examples.js': outputFiles[0].text };
    const { value } = await runInChromium(body, { isolated: false, inWorker: false }, modules);
    for (const [name, [, tolerance]] of Object.entries(cases)) {
      const { target, error } = (value as Record<string, { target: string; error: number }>)[name];
      expect(target, name).toBe('webgpu');
      expect(error, name).toBeLessThanOrEqual(tolerance);
    }
  });
});
