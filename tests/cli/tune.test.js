// The built `polyloom tune`.

import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { beforeEach, expect, test } from 'vitest';
import { urlOf } from '../cache/child.js';
import { projectRoot, scratchFolder } from '../scratch.js';

const cli = join(projectRoot, 'dist/cli.js');
const programs = urlOf('tests/tuning/programs.js');
const modules = {
  'kernel.mjs': `export { product } from '${programs}';
    export const inputs = () => [...[1, 2, 3].map((it) => new Float64Array(900).fill(it)), 30];`,
  'pipeline.mjs': `import * as library from 'polyloom/pipeline';
    import { smoothing } from '${programs}';
    export default smoothing(library);
    export const inputs = () => [{ photo: library.image(new Float32Array(6000).fill(1), [100, 60]) }, [100, 60]];`,
  'random.mjs': `export default function noise(a) { for (let i = 0; i < a.length; i++) a[i] = Math.random(); }
    export const inputs = () => [new Float64Array(100)];`,
};

let cwd;
beforeEach(() => {
  cwd = scratchFolder();
  for (const [name, text] of Object.entries(modules)) writeFileSync(join(cwd, name), text);
});

const polyloom = (...args) => spawnSync(process.execPath, [cli, ...args], { cwd, encoding: 'utf8' });
const read = (name) => readFileSync(join(cwd, name), 'utf8');
const success = (pattern) => ({ status: 0, stderr: '', stdout: expect.stringMatching(pattern) });

test('one file collects programs and modes, and explain shows what it chose', () => {
  for (const args of [['kernel.mjs'], ['pipeline.mjs'], ['pipeline.mjs', '--math', 'fast'], ['kernel.mjs']])
    expect(polyloom('tune', ...args, '--time', '0.3', '-o', 't.json')).toMatchObject(
      success(/speed-up[^]*wrote t.json/),
    );
  const entries = JSON.parse(read('t.json')).entries.map(({ name, math }) => `${name} ${math}`);
  expect(entries).toEqual(['product exact', 'smooth exact', 'smooth fast']);
  expect(polyloom('explain', 'kernel.mjs', '--tuning', 't.json')).toMatchObject(success(/tuned: /));
  expect(polyloom('explain', 'pipeline.mjs', '--tuning', 't.json')).toMatchObject(success(/tuned: [^]*schedule:/));
});

test.skipIf(process.platform === 'win32').for([
  ['SIGINT', 130],
  ['SIGKILL', null],
])('%s leaves a file that can be used', async ([signal, status]) => {
  const child = spawn(process.execPath, [cli, 'tune', 'pipeline.mjs', '--time', '20'], { cwd });
  const exit = once(child, 'exit');
  while (!existsSync(join(cwd, 'pipeline.tuning.json')) && child.exitCode === null) await setTimeout(20);
  child.kill(signal);
  expect((await exit)[0]).toBe(status);
  expect(polyloom('explain', 'pipeline.mjs', '--tuning', 'pipeline.tuning.json')).toMatchObject(success(/tuned: /));
});

test.for([
  [1, /nothing to tune: .*by hand/, ['matrix-product']],
  [1, /another output each time/, ['random.mjs']],
  [2, /seconds above 0/, ['kernel.mjs', '--time', 'soon']],
])('exits with %i and writes nothing: %s', ([status, message, args]) => {
  expect(polyloom('tune', ...args, '-o', 't.json')).toMatchObject({ status, stderr: expect.stringMatching(message) });
  expect(existsSync(join(cwd, 't.json'))).toBe(false);
});

test('another kind of file is not overwritten', () => {
  expect(polyloom('tune', 'kernel.mjs', '-o', 'kernel.mjs').stderr).toMatch(/kernel.mjs is left as it is/);
  expect(read('kernel.mjs')).toBe(modules['kernel.mjs']);
});
