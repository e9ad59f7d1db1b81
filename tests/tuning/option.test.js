// The option `tuning` of `kernel` and `compile`.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { kernelFingerprint } from '../../src/driver/tuning/kernels.ts';
import { kernel } from '../../src/entries/index.ts';
import * as library from '../../src/entries/pipeline.ts';
import { methods } from '../../src/pipeline/auto/schedule.ts';
import { inChild, urlOf } from '../cache/child.js';
import { scratchFolder } from '../scratch.js';
import { product, smoothing } from './programs.js';

const url = new URL('format-1.json', import.meta.url);
const text = readFileSync(url, 'utf8');
const edited = (edit) => {
  const file = JSON.parse(text);
  edit(file, ...file.entries);
  return file;
};
function saved(contents) {
  const path = join(scratchFolder(), 'a.json');
  writeFileSync(path, contents);
  return path;
}

let warnings;
beforeEach(() => {
  warnings = [];
  vi.spyOn(console, 'warn').mockImplementation((message) => warnings.push(message));
});
afterEach(() => vi.restoreAllMocks());

const waves = (Type, length) => Type.from({ length }, (_, i) => Math.sin(i));
const isTuned = ({ remarks }) => remarks.some(({ kind }) => kind === 'tuned');

/** These two check the result against plain JavaScript, and give the explanation. */
function runKernel(tuning, options = {}, n = 20) {
  const [a, actual, expected] = [waves(Float64Array, n * n), new Float64Array(n * n), new Float64Array(n * n)];
  const compiled = kernel(product, { target: 'wasm', fallback: 'throw', tuning, ...options });
  compiled(a, a, actual, n);
  product(a, a, expected, n);
  expect(actual).toEqual(expected);
  return compiled.explain();
}

function runPipeline(tuning, { weight = 0.5, width = 90, height = 50, ...options } = {}) {
  const data = waves(Float32Array, width * height);
  const at = (x, y) => data[Math.min(y, height - 1) * width + Math.min(Math.max(x, 0), width - 1)];
  const across = (x, y) => Math.fround(at(x - 1, y) + at(x + 1, y)) * weight;
  const down = (x, y) => [0, 1, 2].reduce((sum, r) => Math.fround(sum + across(x, y + r)), 0);
  const run = library.compile(smoothing(library, weight), { target: 'wasm', tuning, ...options });
  const result = run({ photo: library.image(data, [width, height]) }, [width, height]);
  expect(result.data).toEqual(data.map((_, i) => down(i % width, Math.floor(i / width)) * 0.25));
  return run.explain();
}

describe('a file of format 1', () => {
  test('gives a pipeline its schedule', () => {
    expect(runPipeline(url).schedule).toMatch(/split\(y, y, yi, 7\)[^]*storeAt\(smooth, y\)/);
    expect(runPipeline(undefined).schedule).not.toMatch(/yi, 7/);
    expect(warnings).toEqual([]);
  });

  test('guides a kernel', () => {
    const kinds = ({ remarks }) => remarks.map(({ kind }) => kind);
    const tuned = runKernel(url, {}, 100);
    expect(kinds(runKernel(undefined, {}, 100))).toContainEqual(expect.stringMatching(/scheduled/));
    expect(kinds(tuned)).not.toContainEqual(expect.stringMatching(/scheduled/));
    expect(tuned.loopNest).toMatch(/16 lanes/);
    expect(tuned.loopNest).not.toMatch(/parallel/);
    expect(warnings).toEqual([]);
  });
});

describe.for([
  ['kernel', runKernel],
  ['compile', runPipeline],
])('%s', ([, run]) => {
  test.for([
    ['an object', () => JSON.parse(text)],
    ['a path', () => fileURLToPath(url)],
    ['the text of a URL', () => url.href],
    ['a file with a BOM and CRLF', () => saved(`\uFEFF${text.replaceAll('\n', '\r\n')}`)],
    ['fields that it does not know', () => edited((...all) => all.forEach((it) => (it.note = 'new')))],
  ])('takes %s', ([, make]) => {
    expect(isTuned(run(make()))).toBe(true);
    expect(warnings).toEqual([]);
  });

  const inEach = (changes) => edited(({ entries }) => entries.forEach((it) => Object.assign(it, changes)));
  test.for([
    [/another program/, () => inEach({ program: '0' })],
    [/for native with exact math, not for wasm/, () => inEach({ target: 'native' })],
    [/with fast math, not for wasm with exact/, () => inEach({ math: 'fast' })],
    [/version 2/, () => edited((file) => (file.version = 2))],
    [/not a tuning file/, () => ({ name: 'a package' })],
    [/entries\[1\]\.guidance\.lanes must be/, () => edited((_, __, { guidance }) => (guidance.lanes = 5))],
    [/schedule\[0\]\.args\[3\] must be/, () => edited((_, { schedule }) => (schedule[0].args[3] = -1))],
    [/nested more than/, () => saved(text.replace('1.1', '['.repeat(1e5) + ']'.repeat(1e5)))],
    [/a\.json is ignored: it is not JSON/, () => saved(text.slice(0, 300))],
    [/empty/, () => saved('')],
    [/larger than 16 MB/, () => saved(text + ' '.repeat(16 << 20))],
    [/no such file/, () => join(scratchFolder(), 'none.json')],
    [/not a file/, () => scratchFolder()],
    [/cannot be read/, () => edited((file) => (file.self = file))],
  ])('ignores a file with one warning: %s', ([reason, make]) => {
    expect(isTuned(run(make()))).toBe(false);
    expect(warnings).toEqual([expect.stringMatching(reason)]);
  });

  test('refuses what cannot be a tuning', () => expect(() => run(3)).toThrow(/tuning must be .* not 3/));
});

test('a pipeline with another constant is another program', () => {
  expect(isTuned(runPipeline(url, { weight: 2 }))).toBe(false);
  expect(warnings).toEqual([expect.stringMatching(/another program than smooth/)]);
});

test('a pipeline that is scheduled by hand says so', () => {
  runPipeline(url, { schedule: 'manual' });
  expect(warnings).toEqual([expect.stringMatching(/scheduled by hand/)]);
});

test('images of a very different size get the automatic schedule', () => {
  const { remarks, schedule } = runPipeline(url, { width: 3 });
  expect(remarks[0].kind).toBe('untuned');
  expect(schedule).toBe(runPipeline(undefined, { width: 3 }).schedule);
  expect(warnings).toEqual([]);
});

const loop = { of: 'down', stage: 1, loop: 0 };
test.for([
  { on: 'gone', stage: 0, method: 'computeRoot', args: [] },
  { on: 'down', stage: 1, method: 'parallel', args: [loop] },
  { on: 'down', stage: 0, method: 'update', args: ['x', 1] },
  { on: 'down', stage: 0, method: 'computeAt', args: [{ func: 'across' }, 'x'] },
])('a schedule with an illegal $method of $on is ignored', (call) => {
  expect(isTuned(runPipeline(edited((_, entry) => (entry.schedule = [call]))))).toBe(false);
  expect(warnings).toEqual([expect.stringMatching(/does not fit smooth/)]);
});

test('no schedule call changes a result', () => {
  const name = fc.constantFrom('across', 'down', 'smooth');
  const argument = fc.oneof(fc.constantFrom('x', 'y', 'yi', loop, 0, 3), fc.record({ func: name }));
  const args = fc.array(argument, { maxLength: 2 });
  const call = fc.record({ on: name, stage: fc.nat(1), method: fc.constantFrom(...methods), args });
  const outcomes = fc.sample(call, { seed: 1, numRuns: 30 }).map((it) =>
    isTuned(
      runPipeline(
        edited((_, { schedule }) => schedule.push(it)),
        { width: 30, height: 20 },
      ),
    ),
  );
  expect(new Set(outcomes)).toEqual(new Set([true, false]));
});

test.for([
  { lanes: 4, registers: 4, firstCacheBytes: 1 << 10, secondCacheBytes: 1 << 10, forkCost: 1 },
  { lanes: 64, registers: 128, firstCacheBytes: 1 << 20, secondCacheBytes: 1 << 30, forkCost: 1 << 30, threads: 1024 },
  { registers: 128, firstCacheBytes: 1 << 20, secondCacheBytes: 1 << 10, forkCost: 1 },
])('extreme guidance changes no result: %o', (guidance) => {
  expect(
    isTuned(
      runKernel(
        edited((_, __, entry) => (entry.guidance = guidance)),
        {},
        101,
      ),
    ),
  ).toBe(true);
});

test("a kernel's fingerprint follows its tokens, not its layout", () => {
  // oxlint-disable-next-line typescript/no-implied-eval -- The layout has to reach the function as it is.
  const of = (body) => kernelFingerprint(new Function('a', body));
  expect(of('a[0] = 1;\r\n\r\n  // one\r\n  return a;')).toBe(of('a[0]=1;return a;'));
  expect(of('a[0]=2;return a;')).not.toBe(of('a[0]=1;return a;'));
});

test('the disk cache keeps tuned and untuned code apart', async () => {
  const cache = scratchFolder();
  const prelude = `const { product, smoothing } = await import('${urlOf('tests/tuning/programs.js')}');
    const tunings = [undefined, ${text}, ${text.replace('"yi", 7', '"yi", 5').replace('"lanes": 16', '"lanes": 8')}];`;
  const bodies = {
    'node.js': `return tunings.map((tuning) => {
      const [compiled, a] = [kernel(product, { tuning, fallback: 'throw' }), new Float64Array(1e4)];
      compiled(a, a, a.slice(), 100);
      return compiled.explain().loopNest;
    });`,
    'pipeline-node.js': `return tunings.map((tuning) => {
      const run = library.compile(smoothing(library), { tuning });
      run({ photo: library.image(new Float32Array(6000), [100, 60]) }, [100, 60]);
      return run.explain().schedule;
    });`,
  };
  for (const [entry, body] of Object.entries(bodies)) {
    const cold = await inChild(cache, prelude + body, { entry });
    const warm = await inChild(cache, prelude + body, { entry });
    expect(new Set(cold.result).size).toBe(3);
    expect(cold.writes).toBeGreaterThan(0);
    expect(warm).toMatchObject({ result: cold.result, writes: 0, warnings: [] });
  }
});
