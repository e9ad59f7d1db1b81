// Whole programs that use the built package: compilers that are missing or fail, warm starts, workers, and exits.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, describe, expect, test } from 'vitest';
import { wordsOf } from '../../src/host/c-compiler.ts';
import { projectRoot, scratchFolder } from '../scratch.js';
import { lacksCompiler, usualCompiler } from './compilers.js';

const cache = realpathSync(mkdtempSync(join(tmpdir(), 'polyloom-')));
afterAll(() => rmSync(cache, { recursive: true, force: true }));

const prelude = `
import { isMainThread, parentPort, Worker } from 'node:worker_threads';
import { alloc, kernel } from '${pathToFileURL(join(projectRoot, 'dist/node.js')).href}';
import { compile, func, vars } from '${pathToFileURL(join(projectRoot, 'dist/pipeline-node.js')).href}';
function fill(out) { for (let i = 0; i < out.length; i++) out[i] = Math.sqrt(i) * 3; }
const isFilled = (out) => out.every((it, i) => it === Math.sqrt(i) * 3);
const native = { target: 'native', fallback: 'throw' };
const [x] = vars('x');
const squares = (options) => compile(func('squares', [x], x.mul(x)), options);`;

function run(text, variables = {}) {
  const file = join(scratchFolder(), 'main.mjs');
  writeFileSync(file, `${prelude}\n${text}`);
  const env = { ...process.env, CC: '', POLYLOOM_CACHE: cache, ...variables };
  const { status, stdout, stderr } = spawnSync(process.execPath, [file], { env, encoding: 'utf8' });
  return { status, stdout: stdout.trim(), stderr };
}

function script(name, text) {
  const path = join(scratchFolder(), name);
  writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o700 });
  return path;
}

const both = (options) => `
  const [k, p, out] = [kernel(fill, ${options}), squares(${options}), new Float64Array(1 << 21)];
  for (let i = 0; i < 20; i++) k(out);
  console.log(isFilled(out), k.explain().compiled, k.explain().target, p({}, [4]).data.join(), p.explain().target);`;
const succeeded = (target) => ({ status: 0, stdout: `true true ${target} 0,1,4,9 ${target}`, stderr: '' });

test('CC is split as a shell would split it, and nothing is expanded', () => {
  expect(wordsOf(` ccache "/my tools/cc" -DA='b c' d\\ e $(f);`)).toEqual([
    'ccache',
    '/my tools/cc',
    '-DA=b c',
    'd e',
    '$(f);',
  ]);
});

describe.skipIf(process.platform === 'win32')('without a working compiler', () => {
  test.each([
    ['none is on PATH', () => ({ PATH: scratchFolder() }), /there is no C compiler/],
    ['CC names none', () => ({ CC: 'no-such-cc -O1' }), /CC is 'no-such-cc -O1'/],
    ['it fails', () => ({ CC: script('cc', 'echo "error: out of tea" >&2; exit 3') }), /status 3: error: out of tea/],
    ['it writes nothing', () => ({ CC: script('cc', '') }), /wrote no file/],
    ['it writes rubbish', () => ({ CC: script('cc', 'echo rubbish > "$2"') }), /\.node/],
    ['it hangs', () => ({ CC: script('cc', 'exec sleep 50'), POLYLOOM_CC_SECONDS: '0.2' }), /did not finish in 0.2 s/],
  ])('when %s, WebAssembly runs with one warning', (_, variables, reason) => {
    const result = run(both("{ target: 'native' }"), variables());
    expect(result).toEqual({ ...succeeded('wasm'), stderr: expect.stringMatching(reason) });
    expect(result.stderr.match(/polyloom: .*\n {2}help: install clang/g)).toHaveLength(1);
  });

  test('what a compiler that hangs has started is ended with it', () => {
    const log = join(scratchFolder(), 'log');
    const CC = script('cc', `(while [ -d "$(dirname ${log})" ]; do echo >> ${log}; sleep 0.02; done) & wait`);
    const text = `try { kernel(fill, native)(new Float64Array(9)); } catch {}
      const { statSync } = await import('node:fs');
      const sizeLater = () => new Promise((resolve) => setTimeout(() => resolve(statSync('${log}').size), 200));
      console.log((await sizeLater()) === (await sizeLater()));`;
    expect(run(text, { CC, POLYLOOM_CC_SECONDS: '1' }).stdout).toBe('true');
  });

  test("'silent' says nothing, and 'throw' throws at each call before any effect", () => {
    expect(run(both("{ target: 'native', fallback: 'silent' }"), { CC: 'no-such-cc' })).toEqual(succeeded('wasm'));
    const text = `const [k, p, out] = [kernel(fill, native), squares(native), new Float64Array(9)];
      for (const call of [() => k(out), () => k(out), () => p({}, [4])])
        try { call(); } catch (error) { console.log(error.name, /install clang/.test(error.message), out[8]); }`;
    expect(run(text, { CC: 'no-such-cc' }).stdout.split('\n')).toEqual(Array(3).fill('FallbackError true 0'));
  });
});

describe.skipIf(lacksCompiler)('with a compiler', { timeout: 240_000 }, () => {
  test('a launcher and arguments in CC are used, and a warm start runs neither', () => {
    const log = join(scratchFolder(), 'log');
    const CC = `"${script('my launcher', `echo "$1 $2" >> ${log}; exec "$@"`)}" ${usualCompiler} -g0`;
    for (let start = 0; start < 2; start++) {
      expect(run(both('native'), { CC })).toEqual(succeeded('native'));
      expect(readFileSync(log, 'utf8')).toBe(`${usualCompiler} -g0\n`.repeat(3));
    }
  });

  test('flags in CC change no result, not even of the JavaScript around', () => {
    const text = `function thirds(a) { for (let i = 0; i < a.length; i++) a[i] = a[i] !== a[i] ? 7 : a[i] + 1e16 - 1e16 + a[i] / 3; }
      const [expected, actual] = [0, 1].map(() => Float64Array.from({ length: 99 }, (_, i) => [NaN, 1e-310, i * 1.1][i % 3]));
      thirds(expected);
      kernel(thirds, native)(actual);
      console.log(Buffer.compare(Buffer.from(expected.buffer), Buffer.from(actual.buffer)), expected[1] / 2 > 0);`;
    const CC = `${usualCompiler} -ffast-math -funsafe-math-optimizations -ffp-contract=fast -Wall -Wextra -Werror`;
    expect(run(text, { CC })).toEqual({ status: 0, stdout: '0 true', stderr: '' });
  });

  test('with nowhere to put a library, the warning asks for a folder', () => {
    const result = run(both("{ target: 'native' }"), { POLYLOOM_CACHE: 'off', TMPDIR: join(cache, 'missing') });
    expect(result).toEqual({ ...succeeded('wasm'), stderr: expect.stringMatching(/help: set TMPDIR/) });
  });

  test('one that builds the addon but no library leaves the work to WebAssembly', () => {
    const CC = script('cc', `case "$*" in *library.c*) exit 1;; esac; exec ${usualCompiler} "$@"`);
    const result = run(both("{ target: 'native' }"), { CC });
    expect(result).toEqual({ ...succeeded('wasm'), stderr: expect.stringMatching(/failed with status 1/) });
  });

  test.each(['portable', 'sse'])('POLYLOOM_VECTORS=%s gives the same results', (POLYLOOM_VECTORS) => {
    expect(run(both('native'), { POLYLOOM_VECTORS })).toEqual(succeeded('native'));
  });

  test.each([
    ['a cache', cache],
    ['no cache', 'off'],
  ])('with %s, workers share one pool, and may be ended in the middle of a call', (_, POLYLOOM_CACHE) => {
    const text = `const k = kernel(fill, { ...native, threads: 2 });
      const out = isMainThread ? new Float64Array(1 << 20) : alloc(Float64Array, 1 << 20);
      if (!isMainThread) {
        k(out);
        parentPort.postMessage(isFilled(out));
        for (;;) await Promise.all([k.async(out), k.async(out.slice()), k(out)]);
      }
      const { once } = await import('node:events');
      const { existsSync, readdirSync, readFileSync } = await import('node:fs');
      const workers = [0, 1].map(() => new Worker(new URL(import.meta.url)));
      const answers = await Promise.all(workers.map((worker) => once(worker, 'message')));
      await Promise.all(workers.map((worker) => worker.terminate()));
      await k.async(out);
      const tasks = existsSync('/proc/self/task') ? readdirSync('/proc/self/task') : [];
      const helpers = tasks.filter((id) => readFileSync('/proc/self/task/' + id + '/comm', 'utf8') === 'polyloom\\n');
      console.log(answers.join(), isFilled(out), helpers.length <= 1);`;
    expect(run(text, { POLYLOOM_CACHE })).toEqual({ status: 0, stdout: 'true,true true true', stderr: '' });
  });

  test('a process may exit in the middle of an asynchronous call', () => {
    const text = `const [k, out] = [kernel(fill, native), alloc(Float64Array, 1 << 22)];
      k(out);
      k.async(out);
      setImmediate(() => process.exit(7));`;
    expect(run(text)).toEqual({ status: 7, stdout: '', stderr: '' });
  });

  test.each([
    ['export default function (pixels) { for (let i = 0; i < pixels.length; i++) pixels[i] += 9; }'],
    [
      `import { func, input, u8, vars } from 'polyloom/pipeline';
      const [c, x, y] = vars('c', 'x', 'y');
      export default func('dim', [c, x, y], input('src', u8, 3).at(c, x, y).div(2));`,
    ],
  ])('the command line takes --target native: %#', (text) => {
    const file = join(scratchFolder(), 'filter.mjs');
    writeFileSync(file, text);
    const env = { ...process.env, POLYLOOM_CACHE: cache };
    const command = (name) =>
      execFileSync(process.execPath, [join(projectRoot, 'dist/cli.js'), name, file, '--target', 'native'], {
        env,
        encoding: 'utf8',
      });
    expect(command('explain')).toMatch(/: compiled to native code/);
    expect(command('run')).toMatch(/identical/);
  });
});
