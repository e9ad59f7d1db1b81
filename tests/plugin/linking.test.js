// Kernels that are compiled at run time get their variables from the loader and the plugin.

import { join } from 'node:path';
import { build } from 'esbuild';
import { esbuild as plugin } from 'polyloom/plugin';
import { expect, test } from 'vitest';
import { linkedProgram } from './programs.js';
import { plainPackage, project } from './project.js';

const bundle = ({ folder }, outfile, options) =>
  build({
    absWorkingDir: folder,
    entryPoints: ['main.js'],
    bundle: true,
    format: 'esm',
    platform: 'node',
    outfile,
    logLevel: 'silent',
    ...options,
  });

test('free variables of every kind give what plain JavaScript gives, loaded and minified', async () => {
  const app = project({ ...linkedProgram, ...plainPackage });
  await bundle(app, 'plain.js', { alias: { polyloom: join(app.folder, 'plain/index.js') } });
  const expected = app.node('plain.js');
  expect(Object.keys(JSON.parse(expected.stdout))).toHaveLength(6);
  expect(app.node('--import', 'polyloom/register', 'main.js')).toEqual(expected);
  await bundle(app, 'minified.js', { plugins: [plugin()], minify: true, external: ['polyloom'] });
  expect(app.node('minified.js')).toEqual(expected);
});

test('a file that imports only `alloc` does not bring the compiler', async () => {
  const app = project({ 'main.js': `import { alloc } from 'polyloom'; console.log(alloc(Int8Array, 3).length);` });
  const { outputFiles } = await bundle(app, 'out.js', { platform: 'browser', minify: true, write: false });
  expect(outputFiles[0].contents.length).toBeLessThan(30_000);
});

test('remarks name the file and its lines, in CommonJS too', () => {
  const { node } = project({
    'lib/scan.cjs': `\uFEFFconst { kernel } = require('polyloom');\r\nconst step = 2;\r\n\r\nexports.scan = kernel((a) => {\r\n  for (let i = 1; i < a.length; i++) a[i] = a[i - 1] * step + a[i];\r\n});`,
    'main.cjs': `console.log(String(require('./lib/scan.cjs').scan.explain(new Float64Array(99))));`,
  });
  const { stdout, stderr } = node('--import', 'polyloom/register', 'main.cjs');
  expect(stderr).toBe('');
  expect(stdout).toMatch(/^lib\/scan\.cjs:5:3 scalar: .*\n {2}5 \| {3}for \(let i = 1;/m);
});

test('counters that a coverage tool adds afterwards do not matter', async () => {
  const app = project({
    'main.js': `import { kernel } from 'polyloom';
      const twice = (x) => { return 2 * x; };
      console.log(kernel((a) => { for (let i = 0; i < a.length; i++) { a[i] = twice(i); } return a[9]; }, { fallback: 'throw' })(new Int32Array(10)));`,
  });
  const { outputFiles } = await bundle(app, 'out.js', { plugins: [plugin()], external: ['polyloom'], write: false });
  const counted = `const cov = () => ({ s: [0] });${outputFiles[0].text.replaceAll(/\{\n/g, (open, at, all) => (/(\)|=>) $/.test(all.slice(at - 3, at)) ? '{ cov().s[0]++;\n' : open))}`;
  expect(counted).toMatch(/i\+\+\) \{ cov/);
  expect(app.node('--input-type=module', '-e', counted)).toMatchObject({ stdout: '18\n', stderr: '' });
});

test("the user's own captures come first", () => {
  const { node } = project({
    'main.js': `import { kernel } from 'polyloom';
      const [gain, offset] = [2, 100], captures = { gain: 5, total: 0 };
      kernel((n) => { for (let i = 0; i < n; i++) total += gain * i + offset; }, { captures, fallback: 'throw' })(4);
      console.log(captures.total);`,
  });
  expect(node('--import', 'polyloom/register', 'main.js')).toMatchObject({ stdout: '430\n', stderr: '' });
});

test.for([
  ['is assigned', 'let k = 2; export const bump = () => k++;', 'k'],
  ['is written later', 'const k = [2]; export const bump = () => k[0]++;', 'k[0]'],
  ['escapes', 'const k = [2], other = { k }; export const bump = () => other.k[0]++;', 'k[0]'],
  ['is random', 'const k = Math.random(); export const bump = () => 0;', 'k'],
])("another file's private variable is not copied if it %s", ([, declaration, read]) => {
  const { node } = project({
    'helper.js': `${declaration} export const scale = (x) => x * ${read};`,
    'main.js': `import { kernel } from 'polyloom'; import { bump, scale } from './helper.js';
      bump();
      const fill = kernel((a) => { for (let i = 0; i < a.length; i++) a[i] = scale(i); });
      const a = new Float64Array(4);
      console.log(fill.explain(a).compiled, fill(a) ?? a[1] === scale(1));`,
  });
  expect(node('--import', 'polyloom/register', 'main.js').stdout).toBe('false true\n');
});
