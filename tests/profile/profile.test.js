// What a profile counts is exact, and is tested so. Its times are only held against each other.

import { spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, test, vi } from 'vitest';
import { alloc, kernel } from '../../src/entries/index.ts';
import { compile, f32, func, image, input, vars } from '../../src/entries/pipeline.ts';
import { evaluate } from '../evaluate.js';
import { lacksCompiler } from '../native/compilers.js';
import { projectRoot, scratchFolder } from '../scratch.js';

const rowSums = evaluate(`function rowSums(sums, cells, n) {
  for (let i = 0; i < sums.length; i++) {
    let sum = 0;
    for (let j = 0; j < n; j++) sum = (sum ^ cells[i * n + j]) * 31 | 0;
    sums[i] = sum;
  }
}`);
const [height, width] = [3, 4000];
const cells = Int32Array.from({ length: height * width }, (_, i) => i * i);
const forced = { profile: true, fallback: 'throw' };
const outline = ({ rows }) => rows.map(({ depth, name, calls }) => `${'  '.repeat(depth)}${name}: ${calls}`);
const rowOf = ({ rows }, name) => rows.find((it) => it.name === name);

function expectPartsWithinWholes({ rows }) {
  rows.forEach(({ depth, milliseconds }, at) => {
    const end = rows.findIndex((it, other) => other > at && it.depth <= depth);
    const parts = rows.slice(at + 1, end < 0 ? undefined : end).filter((it) => it.depth === depth + 1);
    expect(parts.reduce((sum, it) => sum + it.milliseconds, 0)).toBeLessThanOrEqual(milliseconds + 1e-6);
  });
}

describe.for(['wasm', 'native'])('on %s', (target) => {
  const testIfThere = test.skipIf(target === 'native' && lacksCompiler);

  testIfThere('a kernel counts calls, regions and loops, and gives the same result', () => {
    const run = kernel(rowSums, { ...forced, target, polyhedral: false });
    const [sums, expected] = [new Int32Array(height), new Int32Array(height)];
    for (let call = 0; call < 5; call++) run(sums, cells, width);
    rowSums(expected, cells, width);
    expect(sums).toEqual(expected);
    const profile = run.profile();
    expect(outline(profile)).toEqual(
      expect.arrayContaining(['rowSums: 5', '    loop at 2:3: 5', '      loop at 4:5: 15', '  compiling: 1']),
    );
    expect(rowOf(profile, 'loop at 4:5').milliseconds).toBeGreaterThan(0);
    expect(profile.rows[0].copiedBytes).toBe(target === 'wasm' ? 5 * (cells.byteLength + 2 * sums.byteLength) : 0);
    expectPartsWithinWholes(profile);
  });

  testIfThere('a pipeline has a row for each stage, with the memory that it holds', () => {
    const [x, y] = vars('x', 'y');
    const squares = func('squares', [x, y], input('a', f32, 2).at(x, y).mul(2)).computeRoot();
    const pairs = func('pairs', [x, y], squares.at(x, y).add(squares.at(x, y.add(1))));
    const run = compile(pairs, { profile: true, target, schedule: 'manual' });
    const a = image(alloc(Float32Array, 512 * 301).fill(1), [512, 301]);
    const result = image(alloc(Float32Array, 512 * 300), [512, 300]);
    for (let call = 0; call < 2; call++) run({ a }, result);
    expect(new Set(result.data)).toEqual(new Set([4]));
    const profile = run.profile();
    expect(outline(profile)).toEqual(expect.arrayContaining(['pairs: 2', '  squares: 2', '  pairs: 2']));
    expect(rowOf(profile, 'squares').peakBytes).toBe(512 * 301 * 4);
    expect(profile.rows[0]).toMatchObject({ copiedBytes: 0, fallbacks: 0 });
    expectPartsWithinWholes(profile);
  });
});

test('the total lies between the clocks inside and outside the calls', () => {
  let inside = 0;
  const wait = () => {
    const start = performance.now();
    while (performance.now() < start + 2);
    inside += performance.now() - start;
  };
  const run = kernel(evaluate('(then) => then()'), { profile: true, fallback: 'silent' });
  const start = performance.now();
  for (let call = 0; call < 3; call++) run(wait);
  const outside = performance.now() - start;
  expect(run.profile().rows[0].milliseconds).toBeGreaterThanOrEqual(inside);
  expect(run.profile().rows[0].milliseconds).toBeLessThanOrEqual(outside);
});

test('calls that fall back, throw or are awaited are counted', async () => {
  const run = kernel(rowSums, { profile: true, fallback: 'silent' });
  run(new Int32Array(height), new Proxy([...cells], {}), width);
  expect(() => run(null, cells, width)).toThrow(TypeError);
  expect(run.profile().rows[0]).toMatchObject({ calls: 2, fallbacks: 2 });
  const awaited = kernel(rowSums, forced);
  await awaited.async(new Int32Array(height), cells, width);
  expect(awaited.profile().rows[0]).toMatchObject({ calls: 1, fallbacks: 0 });
});

test('a loop that is left early is closed', () => {
  const find = evaluate('(a, x) => { for (let i = 0; i < a.length; i++) if (a[i] === x) return i; return -1; }');
  const run = kernel(find, forced);
  expect([run(cells, 9e6), run(cells, 2)]).toEqual([3000, -1]);
  expect(run.profile().rows.find(({ kind }) => kind === 'loop').calls).toBe(2);
});

test('the trace nests its spans, and holds a name as text', () => {
  const name = 'a"b\n\u001b[2J';
  const run = kernel(Object.defineProperty(evaluate(String(rowSums)), 'name', { value: name }), forced);
  for (let call = 0; call < 3; call++) run(new Int32Array(height), cells, width);
  const spans = JSON.parse(run.profile().toTrace()).traceEvents.filter(({ ph }) => ph === 'X');
  const calls = spans.filter((it) => it.name === name);
  expect([calls.length, spans.filter((it) => it.name === 'loop at 2:3').length]).toEqual([3, 3]);
  for (const { ts, dur } of spans)
    expect(calls.some((it) => it.ts <= ts && ts + dur <= it.ts + it.dur + 1e-3)).toBe(true);
  expect(String(run.profile())).toContain('a"b  [2J');
});

test('without the option the code is the same, before and after a profiled kernel, and reads no clock', () => {
  const modules = [];
  const construct = (Module, args) => (modules.push(Buffer.from(args[0])), new Module(...args));
  vi.stubGlobal(
    'WebAssembly',
    Object.create(WebAssembly, { Module: { value: new Proxy(WebAssembly.Module, { construct }) } }),
  );
  const codeWith = (options) => {
    kernel(rowSums, { fallback: 'throw', ...options })(new Int32Array(height), cells, width);
    return modules.at(-1);
  };
  const [before, profiled, after] = [{}, { profile: true }, { profile: false }].map(codeWith);
  vi.unstubAllGlobals();
  expect(after).toEqual(before);
  expect([before.includes('now'), profiled.includes('now')]).toEqual([false, true]);
});

test('bad options, and a profile that was not asked for, are refused', () => {
  const [x] = vars('x');
  const f = func('f', [x], x);
  expect(() => kernel(rowSums, { profile: 1 })).toThrow('profile must be true or false, not 1');
  expect(() => compile(f, { trace: true })).toThrow('trace must be a function, not true');
  for (const it of [kernel(rowSums), compile(f)]) expect(() => it.profile()).toThrow('profile: true');
});

test("node --cpu-prof shows the user's names", () => {
  const cwd = scratchFolder();
  const entry = (name) => JSON.stringify(pathToFileURL(join(projectRoot, 'dist', name)).href);
  writeFileSync(
    join(cwd, 'main.mjs'),
    `import { kernel } from ${entry('index.js')};
    import { compile, func, vars } from ${entry('pipeline.js')};
    const größe = kernel(function größe(n) { let s = 1; for (let i = 0; i < n; i++) s = Math.sqrt(s + i); return s; }, { fallback: 'throw' });
    const [x] = vars('x');
    const ramp = compile(func('ramp', [x], x.mul(x).mod(x.add(7))), { threads: 1 });
    for (let call = 0; call < 4; call++) größe(3e6), ramp({}, [2e6]);`,
  );
  const { stderr } = spawnSync(process.execPath, ['--cpu-prof', '--cpu-prof-name=out.json', 'main.mjs'], { cwd });
  expect(String(stderr)).toBe('');
  const { nodes } = JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8'));
  const names = nodes.flatMap(({ callFrame }) => (callFrame.url.startsWith('wasm') ? callFrame.functionName : []));
  expect(names.join()).toMatch(/größe \(line 1\)/);
  expect(names.join()).toMatch(/ramp/);
});
