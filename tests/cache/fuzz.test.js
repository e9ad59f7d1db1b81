// Generated kernels and pipelines against plain JavaScript, with an empty cache and then with the one that this left.

import { beforeEach, describe, expect, test } from 'vitest';
import { scratchFolder } from '../scratch.js';
import { inChild, urlOf } from './child.js';
import { targets } from './targets.js';

const flags = ['--import', 'tsx'];
const timeout = 3_600_000;

describe.for(targets)('on $target', ({ target, skip }) => {
  const seeds = Number(process.env.CACHE_SEEDS ?? (target === 'wasm' ? 3 : 2));
  beforeEach((context) => context.skip(skip, 'there is no C compiler'));

  const kernels = (order) => `
    const { compare, families, generate } = await import('${urlOf('tests/fuzz/compare.js')}');
    const engines = { cached: (fn) => kernel(fn, { fallback: 'throw', target: '${target}' }) };
    const totals = { compiled: 0, failures: [] };
    for (let seed = 1; seed <= ${seeds}; seed++) {
      for (const family of Object.keys(families)) {
        const { source, calls } = generate(family, seed);
        const { compiled, failure } = compare({ source, calls: calls.${order}() }, engines);
        totals.compiled += compiled;
        if (failure) totals.failures.push({ family, seed, ...failure });
      }
    }
    return totals;`;

  test('kernels, also with their calls in another order', { timeout }, async () => {
    const cache = scratchFolder();
    const cold = await inChild(cache, kernels('slice'), { flags });
    expect([cold.result.failures, cold.result.compiled > seeds * 10]).toEqual([[], true]);
    const warm = await inChild(cache, kernels('slice'), { flags });
    expect(warm.result).toEqual(cold.result);
    // A version that was compiled for a later call may now serve an earlier one, which changes what is compiled after it.
    expect(warm.writes).toBeLessThan(cold.writes / 5);
    expect((await inChild(cache, kernels('toReversed'), { flags })).result.failures).toEqual([]);
  });

  const pipelines = `
    const { checkSeed } = await import('${urlOf('tests/pipeline/fuzz/check.js')}');
    const compile = (outputs, options) => library.compile(outputs, { ...options, target: '${target}' });
    return Array.from({ length: ${seeds} }, (_, seed) => checkSeed(seed + 1, 'library', { ...library, compile }).fault ?? []).flat();`;

  test('pipelines', { timeout }, async () => {
    const [cache, options] = [scratchFolder(), { flags, entry: 'pipeline-node.js' }];
    const cold = await inChild(cache, pipelines, options);
    expect([cold.result, cold.writes >= seeds]).toEqual([[], true]);
    expect(await inChild(cache, pipelines, options)).toMatchObject({ result: [], writes: 0, warnings: [] });
  });
});
