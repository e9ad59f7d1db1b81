// The packed package in a fresh application, built minified by each bundler, and run in Chromium.

import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { bundlers } from '../../bench/bundlers/bundlers.js';
import { oneKernel, runtimeBytesIn, scriptsIn } from '../../bench/bundlers/size.js';
import { describeInChromium, resultAt, resultOfPage } from '../browser/chromium.ts';
import { outerEnvironment, projectRoot } from '../scratch.js';
import { writeFiles } from './project.js';

const policy = "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'";

const shade = `const limit = 255;
  const clamp = (value: number) => (value > limit ? limit : value);
  export function shade(value: number, gain: number): number { return clamp(value * gain); }`;

/** `types` are those of the parameters. The closure, the import and the assigned variable are all free. */
const program = (types, ...around) => `import { alloc, kernel } from 'polyloom';
  import { shade } from './shade.ts';

  let brightest = 0;
  const filterWith = (gain${types[1]}) =>
    kernel((pixels${types[0]}) => {
      ${around.join('')}
      for (let i = 0; i < pixels.length; i++) pixels[i] = shade(pixels[i], gain);
      for (let i = 0; i < pixels.length; i++) brightest = Math.max(brightest, pixels[i]);
    }, { fallback: 'throw' });

  let workers = 0;
  globalThis.Worker = class extends Worker {
    constructor(...args) { super(...args); workers++; }
  };
  globalThis.result = (async () => {
    const pixels = alloc(Uint8Array, 1 << 22).fill(10);
    const filter = filterWith(1.5);
    filter(pixels);
    await filter.async(pixels);
    return { isRight: pixels.every((it) => it === 22), brightest, hasThreads: workers > 1 };
  })();`;

const app = realpathSync(mkdtempSync(join(tmpdir(), 'polyloom-')));
let plugin;

beforeAll(() => {
  const npm = (cwd, ...args) =>
    execFileSync('npm', [...args, '--loglevel=error'], { cwd, env: outerEnvironment, encoding: 'utf8' });
  writeFiles(app, {
    'package.json': '{ "private": true, "type": "module" }',
    'shade.ts': shade,
    'built.ts': program([': Uint8Array', ': number'], "if (!pixels.length) console.log('empty');"),
    'late.js': program(['', '']),
    'one.ts': oneKernel,
    'unbuilt.ts':
      "import { kernel } from 'polyloom';\nglobalThis.k = kernel((a: Float64Array, gain) => {\n  for (let i = 0; i < a.length; i++) a[i] *= gain;\n});",
  });
  // Packing the project itself would build it again, under the other tests.
  const { scripts: _, ...manifest } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));
  writeFiles(app, { 'source/package.json': JSON.stringify(manifest) });
  for (const folder of manifest.files)
    cpSync(join(projectRoot, folder), join(app, 'source', folder), { recursive: true });
  npm(
    app,
    'install',
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    `./source/${npm(join(app, 'source'), 'pack').trim()}`,
  );
  plugin = createRequire(join(app, 'package.json'))('polyloom/plugin');
}, 300_000);
afterAll(() => rmSync(app, { recursive: true, force: true }));

async function bundled(name, entry, options) {
  const folder = join(app, 'out', name, entry);
  await bundlers[name](app, entry, folder, { [name]: () => plugin[name](options) });
  return folder;
}

const page = '<!doctype html><link rel="icon" href="/main.js"><script type="module" src="/main.js"></script>';
const serving = (folder) => (url) =>
  url === '/' ? page : existsSync(join(folder, url)) ? readFileSync(join(folder, url)) : undefined;

describeInChromium('an application', () => {
  describe.for(Object.keys(bundlers))('built with %s', (name) => {
    test.for([
      ['ahead of time', 'built.ts'],
      // The other two take a minute each to minify the compiler.
      ...(/vite|esbuild/.test(name) ? [['at run time', 'late.js']] : []),
    ])(
      'runs a kernel that is compiled %s, with threads only when it is isolated',
      { timeout: 240_000 },
      async ([, entry]) => {
        const folder = await bundled(name, entry, { unbuilt: 'error' });
        expect(scriptsIn(folder).some((it) => it.includes('this loop runs on'))).toBe(entry === 'late.js');
        for (const isolated of [true, false]) {
          const hasThreads = isolated && availableParallelism() > 1;
          expect(await resultOfPage(serving(folder), isolated, policy)).toEqual({
            value: { isRight: true, brightest: 22, hasThreads },
            warnings: [],
          });
        }
      },
    );
  });
});

describe.for(Object.keys(bundlers))('%s', (name) => {
  test('ships at most 12 kB of runtime for one built kernel', async () => {
    expect(runtimeBytesIn(await bundled(name, 'one.ts'))).toBeLessThanOrEqual(12_000);
  });

  test('can fail on a kernel that cannot be built, and shows where', async () => {
    const frame = /unbuilt\.ts:3:3 .*the type of `gain` does not follow.*\n.*3 \| {3}for \(let i/;
    await expect(bundled(name, 'unbuilt.ts', { unbuilt: 'error', aheadOfTime: 'only' })).rejects.toThrow(frame);
  });
});

describeInChromium("Vite's server", () => {
  test('sends the headers for threads when it is asked to', async () => {
    writeFiles(app, { 'index.html': page.replaceAll('main.js', 'built.ts') });
    const { createServer } = await import('vite');
    const server = await createServer({
      root: app,
      configFile: false,
      plugins: [plugin.vite({ isolate: true })],
      server: { host: '127.0.0.1', port: 0 },
    });
    try {
      const [url] = (await server.listen()).resolvedUrls.local;
      const value = { isRight: true, brightest: 22, hasThreads: availableParallelism() > 1 };
      expect(await resultAt(url)).toEqual({ value, warnings: [] });
    } finally {
      await server.close();
    }
  });
});

test('CommonJS can load every entry', () => {
  const entries = ['', '/pipeline', '/runtime', '/spirv', '/llvm', '/plugin'].map((it) => `polyloom${it}`);
  const script = `for (const it of ${JSON.stringify(entries)}) require(it);
    console.log(require('polyloom').kernel((a) => { let s = 0; for (const x of a) s += x; return s; }, { fallback: 'throw' })(Int8Array.of(1, 2)))`;
  expect(execFileSync(process.execPath, ['--input-type=commonjs', '-e', script], { cwd: app, encoding: 'utf8' })).toBe(
    '3\n',
  );
});
