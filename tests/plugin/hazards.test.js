// The programs of hazards.js give what plain JavaScript gives, with their kernels linked and with them built.

import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { esbuild as plugin } from '../../src/plugin/index.ts';
import { hazards, tools } from './hazards.js';
import { plainPackage, project } from './project.js';

const cases = Object.entries(hazards).map(([name, { files, stays = [] }], at) => ({
  name,
  files,
  stays,
  folder: `case${at}`,
}));

function application() {
  const files = cases.flatMap((it) => Object.entries(it.files).map(([file, text]) => [`${it.folder}/${file}`, text]));
  const loads = cases.map((it) => `() => import('./${it.folder}/${Object.keys(it.files)[0]}')`);
  const main = `const results = [];
    for (const load of [${loads.join(', ')}]) results.push(await load().then((it) => JSON.stringify(it.default), String));
    console.log(JSON.stringify(results));`;
  return project({ ...Object.fromEntries(files), ...plainPackage, 'tools.js': tools, 'main.js': main });
}

async function resultsOf({ folder, node }, options) {
  const { warnings } = await build({
    absWorkingDir: folder,
    entryPoints: ['main.js'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    outfile: 'out.js',
    logLevel: 'silent',
    banner: { js: "import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);" },
    ...options,
  });
  const { stdout, stderr } = node('out.js');
  expect(stderr).toBe('');
  return { results: JSON.parse(stdout), warnings: warnings.map(({ text }) => text) };
}

test.for([
  ['linked', false],
  ['built', 'only'],
])('%s kernels give what JavaScript gives', { timeout: 300_000 }, async ([mode, aheadOfTime]) => {
  const app = application();
  const plain = await resultsOf(app, { alias: { polyloom: join(app.folder, 'plain/index.js') } });
  const { results, warnings } = await resultsOf(app, { plugins: [plugin({ aheadOfTime })], external: ['polyloom'] });
  cases.forEach(({ name, stays, folder }, at) => {
    expect.soft(plain.results[at], name).not.toMatch(/^\w*Error/);
    if (!stays.includes(mode))
      expect
        .soft(
          warnings.filter((it) => it.startsWith(`${folder}/`)),
          name,
        )
        .toEqual([]);
    if (!stays.includes(mode) || !results[at].startsWith('FallbackError'))
      expect.soft(results[at], name).toBe(plain.results[at]);
  });
});
