// `polyloom explain --print-after` and `--html`, and the report in Chromium.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { parseProcedure } from '../../src/loops/parse.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { describeInChromium, inPage } from '../browser/chromium.ts';
import { projectRoot, scratchFolder } from '../scratch.js';

const markup = `</code></script><img src=x onerror="document.title='ran'">`;
const kernelModule = `export const inputs = () => [new Int32Array(9999), 3];

export default function scale(a, by) {
  for (let i = 0; i < a.length; i++) // ${markup}
    a[i] = Math.imul(a[i], by) ^ 77;
}`;
const pipelineModule = `import { func, i32, vars } from 'polyloom/pipeline';
const [x] = vars('x');
export default func('<i>ramp', [x], i32(x).xor(77)).vectorize(x, 8);
export const inputs = () => [{}, [999]];`;

let folder;
beforeEach(() => {
  folder = scratchFolder();
  writeFileSync(join(folder, 'kernel.mjs'), kernelModule);
  writeFileSync(join(folder, 'pipeline.mjs'), pipelineModule);
});

const explain = (...args) =>
  spawnSync(process.execPath, [join(projectRoot, 'dist/cli.js'), 'explain', ...args], {
    cwd: folder,
    encoding: 'utf8',
  });

const snapshotsIn = (text) =>
  Array.from(text.matchAll(/^\/\/ after (\w+).*\n([^]*?)(?=\n\n|(?![^]))/gm), ([, pass, code]) => ({ pass, code }));

test('the lines that remarks and the loop nest name are those of the file', () => {
  const { stdout } = explain('matmul');
  const lines = readFileSync(join(projectRoot, 'examples/matmul.js'), 'utf8').split('\n');
  const named = Array.from(stdout.matchAll(/\bline (\d+)/g), ([, line]) => lines[line - 1].trim().slice(0, 3));
  expect(new Set(named)).toEqual(new Set(['for']));
});

describe('--print-after', () => {
  test.for(['kernel.mjs', 'pipeline.mjs'])('all gives IR that reads back, after each pass that %s lists', (file) => {
    const refused = explain(file, '--print-after', 'vectorise');
    expect(refused).toMatchObject({ status: 2, stdout: '' });
    const listed = /no pass called vectorise; --print-after takes all, (.*)\n$/.exec(refused.stderr)[1].split(', ');
    const snapshots = snapshotsIn(explain(file, '--print-after', 'all').stdout);
    expect([...new Set(snapshots.map(({ pass }) => pass))]).toEqual(listed);
    expect(listed).toEqual(expect.arrayContaining(['simplify', 'vectorize', 'narrow']));
    for (const { code } of snapshots)
      expect(() => (/^b0:/m.test(code) ? parseFunction : parseProcedure)(code)).not.toThrow();
  });

  test('can be repeated, and prints in the order of the passes', () => {
    const [before, after, ...others] = snapshotsIn(
      explain('kernel.mjs', '--print-after', 'vectorize', '--print-after', 'structure').stdout,
    );
    expect([before.pass, after.pass, others]).toEqual(['structure', 'vectorize', []]);
    expect(before.code).not.toContain('ramp');
    expect(after.code).toContain('ramp');
  });

  test('says so when a kernel never gets to the pass', () => {
    writeFileSync(
      join(folder, 'keys.mjs'),
      'export const inputs = [{}]; export default (o) => { for (const k in o); }',
    );
    const { status, stdout, stderr } = explain('keys.mjs', '--print-after', 'vectorize');
    expect({ status, stderr }).toEqual({ status: 0, stderr: 'polyloom: vectorize did not run on default\n' });
    expect(stdout).toContain('for…in');
  });
});

describe('--html', () => {
  test('- is standard output, and names stay text', () => {
    const { stdout } = explain('pipeline.mjs', '--html', '-');
    expect(stdout).toMatch(/^<!doctype html>[^]*<\/html>\n$/);
    expect(stdout).toContain('<h2>&#60;i&#62;ramp');
    expect(stdout).not.toContain('<i>ramp');
  });

  test('leaves an earlier report alone when the kernel throws', () => {
    writeFileSync(
      join(folder, 'throws.mjs'),
      'export const inputs = [1]; export default (a) => { while (a.b.c) a--; };',
    );
    writeFileSync(join(folder, 'report.html'), 'earlier');
    expect(explain('throws.mjs', '--html', 'report.html').status).toBe(1);
    expect(readFileSync(join(folder, 'report.html'), 'utf8')).toBe('earlier');
    expect(readdirSync(folder)).toHaveLength(4);
  });
});

describeInChromium('the report', () => {
  test('loads nothing, keeps the source as text, and links its lines to each stage', async () => {
    expect(explain('kernel.mjs', '--html', 'out/report.html').status).toBe(0);
    await inPage(async (page) => {
      const [requests, errors] = [[], []];
      page.on('request', (request) => requests.push(request.url()));
      page.on('console', (message) => errors.push(message.text()));
      await page.goto(`file://${join(folder, 'out/report.html')}`);

      expect(await page.textContent('.source [data-line="4"]')).toContain(markup);
      expect(await page.textContent('.source [data-line="4"] + .remark')).toMatch(/^(vectorized|serial)/);
      await page.getByRole('button', { name: 'Line 5' }).press('Enter');
      await page.getByRole('radio', { name: 'Loops' }).press('ArrowRight');
      const chosen = await page.locator('.views .chosen:visible').allTextContents();
      expect(chosen.join('\n')).toContain('v128.xor');

      const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
      const light = await background();
      await page.emulateMedia({ colorScheme: 'dark' });
      expect(await background()).not.toBe(light);
      await page.setViewportSize({ width: 360, height: 700 });
      expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);
      expect({ requests: requests.length, errors, images: await page.locator('img').count() }).toEqual({
        requests: 1,
        errors: [],
        images: 0,
      });
    });
  });
});
