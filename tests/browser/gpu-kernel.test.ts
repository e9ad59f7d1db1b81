/** Kernels run on Chromium's own WebGPU, under a policy that forbids `eval`, and give what plain JavaScript gives. */
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { exact, fast, tolerance } from '../kernel/gpu/programs.js';
import { describeInChromium, runInChromium } from './chromium.ts';

const body = `const { kernel } = await import('/polyloom/index.js');
  const { errorOf, exact, fast } = await import('/programs.js');
  const outcomes = {};
  for (const [math, programs] of Object.entries({ exact, fast })) {
    for (const { fn, make } of programs) {
      const compiled = kernel(fn, { target: 'webgpu', math, fallback: 'throw' });
      const error = await errorOf(compiled, fn, make);
      outcomes[fn.name] = { error, loopNest: compiled.explain().loopNest };
    }
  }
  return outcomes;`;

describeInChromium('on WebGPU in Chromium', () => {
  test('kernels agree with JavaScript', { timeout: 240_000 }, async () => {
    const modules = { '/programs.js': readFileSync(new URL('../kernel/gpu/programs.js', import.meta.url), 'utf8') };
    const { value } = await runInChromium(body, { isolated: false, inWorker: false }, modules);
    for (const program of [...exact, ...fast]) {
      const name = program.fn.name;
      const { error, loopNest } = (value as Record<string, { error: number; loopNest: string }>)[name];
      expect(error, name).toBeLessThanOrEqual(exact.some((it) => it === program) ? 0 : tolerance);
      expect(loopNest, name).toMatch(program.nest);
    }
  });
});
