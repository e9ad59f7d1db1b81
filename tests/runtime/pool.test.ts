/** Parallel loops on real workers, their failures, and the life of a process that uses them. */
import { copyFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { alloc } from '../../src/runtime/alloc.ts';
import { call, callAsync, prelude, root, runNode } from './calls.ts';
import { meetingProgram, programSource, visitProgram } from './programs.ts';

vi.setConfig({ testTimeout: 120_000 });

describe.each([
  ['synchronous', call],
  ['asynchronous', callAsync],
])('a %s call', (_, run) => {
  const meet = async (action: Parameters<typeof meetingProgram>[0], threads: number) => {
    const seen = new Int32Array(1 + threads);
    await run(meetingProgram(action), [seen], threads);
    return [...seen];
  };

  test('runs on as many threads as it may, each with its own number', async () => {
    expect(await meet('nothing', 4)).toEqual([4, 1, 1, 1, 1]);
    expect(await meet('nothing', 2)).toEqual([2, 1, 1]);
  });

  test.each([1, 2, 5])('runs every chunk once in each of many loops on %i threads', async (threads) => {
    const visits = alloc(Int32Array, 37);
    expect(await run(visitProgram(), [visits, 5000], threads)).toEqual(Float64Array.of(threads));
    expect(visits.every((count) => count === 5000)).toBe(true);
  });

  test('gets zeroed scratch on every thread, again and again', async () => {
    for (let round = 0; round < 3; round++) expect(await meet('useScratch', 3)).toEqual([3, 1, 1, 1]);
  });

  test.each(['helperTraps', 'leaderTraps'] as const)('throws when %s, and the pool still works', async (action) => {
    await expect(meet(action, 3)).rejects.toThrow(/unreachable/);
    expect(await meet('nothing', 3)).toEqual([3, 1, 1, 1]);
  });
});

test('synchronous and asynchronous loops share the helpers', async () => {
  const arrays = Array.from({ length: 4 }, () => alloc(Int32Array, 64));
  const pending = arrays.slice(1).map((visits) => callAsync(visitProgram(), [visits, 20_000], 3));
  call(visitProgram(), [arrays[0], 20_000], 3);
  await Promise.all(pending);
  expect(arrays.every((visits) => visits.every((count) => count === 20_000))).toBe(true);
});

describe('a process', () => {
  const meeting = programSource(meetingProgram());
  const meetTwice = `const a = new Int32Array(3), b = new Int32Array(3);
    call(${meeting}, [a], 2);
    await callAsync(${meeting}, [b], 2);
    console.log(a.join(), b.join());`;

  /** A copy of the built package whose worker script is edited or, given undefined, missing. */
  function packageWithWorker(edit: (script: string) => string | undefined): string {
    const folder = mkdtempSync(join(tmpdir(), 'polyloom-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
    for (const file of readdirSync(join(root, 'dist'))) {
      if (file.endsWith('.js') && file !== 'worker.js') copyFileSync(join(root, 'dist', file), join(folder, file));
    }
    const script = edit(readFileSync(join(root, 'dist/worker.js'), 'utf8'));
    if (script !== undefined) writeFileSync(join(folder, 'worker.js'), script);
    return prelude(pathToFileURL(join(folder, 'runtime.js')).href);
  }

  test('lives until its asynchronous calls settle, and then ends', () => {
    expect(runNode(prelude() + meetTwice)).toEqual({ stdout: '2,1,1 2,1,1', stderr: '' });
  });

  test('can run the sources through tsx', () => {
    expect(runNode(prelude('./src/entries/runtime.ts') + meetTwice, ['--import', 'tsx']).stdout).toBe('2,1,1 2,1,1');
  });

  test('can use threads inside a worker of its own', () => {
    const script = `import { Worker } from 'node:worker_threads';
      new Worker(${JSON.stringify(`(async () => { ${prelude()} ${meetTwice} })()`)}, { eval: true });`;
    expect(runNode(script).stdout).toBe('2,1,1 2,1,1');
  });

  test.each([
    ['call', 'helperCallsSin', 'process.exit(3)', 'it exited with code 3'],
    ['call', 'helperCallsSin', 'throw new Error("no sine")', 'Error: no sine'],
    ['callAsync', 'helperCallsSin', 'process.exit(3)', 'it exited with code 3'],
    ['callAsync', 'leaderCallsSin', 'process.exit(3)', 'it exited with code 3'],
  ] as const)('gets an error from %s when %s does %s, and goes on', (run, action, statement, reason) => {
    const script = `${packageWithWorker((script) => `Math.sin = () => { ${statement} };\n${script}`)}
      try {
        await ${run}(${programSource(meetingProgram(action))}, [new Int32Array(3)], 2);
      } catch (error) {
        console.log(error.message);
      }
      ${meetTwice}`;
    expect(runNode(script).stdout).toBe(`a Polyloom worker failed: ${reason}\n2,1,1 2,1,1`);
  });

  test('works on one thread, with one warning, when the worker script is missing', () => {
    const { stdout, stderr } = runNode(`${packageWithWorker(() => undefined)}
      const visit = ${programSource(visitProgram())}, visits = new Int32Array(3);
      call(visit, [visits, 1], 2);
      await Promise.all([1, 2, 3, 4].map(() => callAsync(visit, [new Int32Array(3), 1], 2)));
      await callAsync(visit, [visits, 1], 2);
      console.log(visits.join(), availableThreads(true));`);
    expect(stdout).toBe('2,2,2 1');
    expect(stderr.match(/a worker could not be started/g)).toHaveLength(1);
  });

  test('tells its workers to drop a module once the executable is collected', () => {
    const script = `import { Worker } from 'node:worker_threads';
      const kinds = [], post = Worker.prototype.postMessage;
      Worker.prototype.postMessage = function (message) {
        kinds.push(message.kind);
        post.call(this, message);
      };
      ${prelude()}
      call(${meeting}, [new Int32Array(3)], 2);
      for (let round = 0; round < 100 && kinds.length < 3; round++) {
        globalThis.gc();
        await new Promise((resolve) => setTimeout(resolve, 5));
      }
      console.log(kinds.join());`;
    expect(runNode(script, ['--expose-gc']).stdout).toBe('start,load,drop');
  });
});
