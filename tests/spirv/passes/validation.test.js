// A seeded sample of what `npm run bench:spirv -- --passes` checks in full.

import { describe, expect, test } from 'vitest';
import { corpusModules, countInstructions, everyPass, ownModules } from '../../../bench/spirv/inputs.js';
import { attempt, faultOf } from '../../../bench/spirv/judge.js';
import { optimize } from '../../../src/spirv/optimize.ts';
import { lacksCorpus, lacksTools } from '../tools.js';

const faultsOf = (modules, flag) =>
  modules.flatMap((module) => {
    const fault = faultOf(module, [flag], attempt(optimize, module, [flag]));
    return fault ? `${module.name}: ${fault}` : [];
  });

/** About one in `period`, and others for each `seed`. */
const sampleOf = (modules, period, seed) => modules.filter((_, at) => (at * 7 + seed) % period === 0);

describe.skipIf(lacksTools || lacksCorpus)('on the corpus', { timeout: 60_000 }, () => {
  const corpus = corpusModules();

  test.each(everyPass)('spirv-val accepts a sample after %s', (flag) =>
    expect(faultsOf(sampleOf(corpus, flag.startsWith('-O') ? 4 : 32, everyPass.indexOf(flag)), flag)).toEqual([]),
  );

  test('--graphics-robust-access refuses what spirv-opt refuses', () => {
    const isRefused = (module) => attempt(optimize, module, ['--graphics-robust-access']).error !== undefined;
    expect(corpus.filter((it) => isRefused(it) !== it.isRobustAccessRefused).map(({ name }) => name)).toEqual([]);
  });

  test("-O leaves at most 0.97 of spirv-opt's instructions", () => {
    const logarithms = corpus
      .filter(({ counts }) => counts['-O'] > 0)
      .map(({ words, counts }) => Math.log(countInstructions(optimize(words, ['-O'])) / counts['-O']));
    expect(Math.exp(logarithms.reduce((sum, each) => sum + each) / logarithms.length)).toBeLessThanOrEqual(0.97);
  });
});

describe.skipIf(lacksTools)("on glslang's output", { timeout: 60_000 }, () => {
  const shaders = lacksTools ? [] : ownModules(({ name }) => /lighting|march|surface|deferred|histogram/.test(name));

  test.each(everyPass)('spirv-val accepts a sample after %s', (flag) =>
    expect(faultsOf(sampleOf(shaders, flag.startsWith('-O') ? 1 : 5, everyPass.indexOf(flag)), flag)).toEqual([]),
  );

  test('debug information changes nothing in the code', () => {
    const normalize = ['--strip-debug', '--eliminate-dead-code-aggressive'];
    for (const { name, words } of shaders.filter((shader) => shader.name.endsWith('-gVS'))) {
      const [late, early] = [['-O'], ['--strip-debug', '-O']].map((flags) => optimize(words, [...flags, ...normalize]));
      expect([name, countInstructions(late)]).toEqual([name, countInstructions(early)]);
    }
  });
});
