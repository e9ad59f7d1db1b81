// Kernels from one process to the next. Every call is also compared with plain JavaScript.

import * as fs from 'node:fs';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from 'vitest';
import { findCompilers } from '../../src/host/c-compiler.ts';
import { scratchFolder } from '../scratch.js';
import { checkedCall, copyOfDist, entriesIn, inChild, isRoot, nobody, ramp, scale, scaleArguments } from './child.js';
import { targets } from './targets.js';

let cache;
beforeEach(() => void (cache = scratchFolder()));

const hit = { loadedPasses: false, writes: 0, programs: 0, warnings: [] };
const product = `function (a, b, c, n) {
  for (let i = 0; i < n; i++)
    for (let j = 0; j < n; j++) for (let k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * Math.sin(b[k * n + j]);
}`;
const matrices = (n) =>
  `${Array(3)
    .fill(ramp('Float64Array', n * n))
    .join()}, ${n}`;
const scaling = checkedCall(scale, scaleArguments());

describe.for(targets)('on $target', ({ target, skip }) => {
  const options = `{ target: '${target}' }`;
  const call = checkedCall(product, matrices(90), options);
  beforeEach((context) => context.skip(skip, 'there is no C compiler'));

  test('a second process runs no compiler, and explains the same', async () => {
    const cold = await inChild(cache, call);
    expect(cold).toMatchObject({ loadedPasses: true, warnings: [], result: { compiled: true, target } });
    expect(await inChild(cache, call)).toEqual({ ...hit, result: cold.result });
  });

  test('processes may race', async () => {
    const [first] = await Promise.all([0, 1, 2, 3].map(() => inChild(cache, call)));
    expect(await inChild(cache, call)).toEqual({ ...hit, result: first.result });
  });

  test('whichever file is damaged, it is made again', { timeout: 180_000 }, async () => {
    const small = checkedCall(scale, scaleArguments(), options);
    await inChild(cache, small);
    for (const [at, name] of entriesIn(cache).entries()) {
      const bytes = fs.readFileSync(join(cache, name));
      bytes[bytes.length - 9] ^= 1;
      fs.writeFileSync(join(cache, name), at % 2 ? bytes : bytes.subarray(0, bytes.length >> 1));
      const { writes, warnings } = await inChild(cache, small);
      expect([writes > 0, warnings]).toEqual([true, []]);
    }
    expect(await inChild(cache, small)).toMatchObject(hit);
  });

  test('.async takes the same code', async () => {
    await inChild(cache, checkedCall(scale, scaleArguments(), options));
    const body = `const args = [${scaleArguments()}];
      await kernel(${scale}, { fallback: 'throw', target: '${target}' }).async(...args);
      return args[1][96];`;
    expect(await inChild(cache, body)).toEqual({ ...hit, result: 144 });
  });

  test('a cache too small for anything does no harm', async () => {
    const env = { POLYLOOM_CACHE_MB: '0.001' };
    for (const _ of [0, 1]) expect((await inChild(cache, call, { env })).warnings).toEqual([]);
    expect(entriesIn(cache)).toHaveLength(1);
  });
});

describe.skipIf(targets[1].skip)('native code', () => {
  const call = checkedCall(scale, scaleArguments(), "{ target: 'native' }");
  const compilerIn = (text) => {
    const path = join(cache, 'cc');
    fs.writeFileSync(path, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
    return { env: { CC: path } };
  };
  const realCompiler = () => `exec ${findCompilers()[0].command.join(' ')} "$@"`;

  test('is apart from WebAssembly, and from that for other vectors', async () => {
    await inChild(cache, scaling);
    expect(await inChild(cache, call)).toMatchObject({ loadedPasses: true, result: { target: 'native' } });
    expect((await inChild(cache, call, { env: { POLYLOOM_VECTORS: 'portable' } })).loadedPasses).toBe(true);
    expect(await inChild(cache, call)).toMatchObject(hit);
  });

  test('is built again from its stored C when the compiler is replaced', async () => {
    await inChild(cache, call, compilerIn(realCompiler()));
    const rebuilt = await inChild(cache, call, compilerIn(`# newer\n${realCompiler()}`));
    expect(rebuilt).toMatchObject({ loadedPasses: false, programs: 2, result: { target: 'native' } });
    const failure = await inChild(cache, call, compilerIn('exit 1')).catch((error) => error);
    expect(failure.stderr).toMatch(/FallbackError.*cannot compile natively/);
  });
});

describe('stored code is not taken after a change of', () => {
  const lookUp = 'function (a, table) { for (let i = 0; i < a.length; i++) a[i] = table[a[i] & 7] >> 1; }';
  const shift = 'function (a, b) { for (let i = 1; i < a.length; i++) b[i] = a[i - 1] + 1; }';
  const apply = 'function (a, f) { for (let i = 0; i < a.length; i++) a[i] = f(a[i] / 8); }';
  const byName = "function (a, mode) { for (let i = 0; i < a.length; i++) a[i] += mode === 'up' ? 1 : -1; }";
  const byType = 'function (a, T) { for (let i = 0; i < a.length; i++) a[i] += T === Float32Array ? 1 : 2; }';
  const rooting = 'function (a) { for (let i = 0; i < a.length; i++) a[i] = Math.cbrt(a[i]) + Math.TAU; }';
  const floats = ramp('Float64Array', 500);
  const on = (source) => (args, options) => checkedCall(source, args, options);
  const flooring =
    'function (a) { const { floor } = Math; for (let i = 0; i < a.length; i++) a[i] = floor(a[i] / 8); }';

  test.for([
    ['the source', scaling, checkedCall(scale.replace('*', '+'), scaleArguments())],
    ['the mode', scaling, checkedCall(`(0, eval)('(${scale})')`, scaleArguments())],
    ['math', scaling, checkedCall(scale, scaleArguments(), "{ math: 'fast' }")],
    ['threads', scaling, checkedCall(scale, scaleArguments(), '{ threads: 1 }')],
    ['polyhedral', scaling, checkedCall(scale, scaleArguments(), '{ polyhedral: false }')],
    ['a type', scaling, checkedCall(scale, scaleArguments().replaceAll('Float32', 'Int16'))],
    ['a small constant', ...[2, 3].map((gain) => on(scale)(`${floats}, ${floats}, ${gain}`))],
    ['the size, within its range', ...[60_000, 300].map((length) => on(scale)(scaleArguments(length)))],
    ['aliasing', on(shift)(`${floats}, ${floats}`), on(shift)(`...Array(2).fill(${floats})`)],
    [
      "a table's contents",
      ...[1, -1e6].map((it) => on(lookUp)(`${ramp('Int32Array', 200_000)}, ${ramp('Int32Array', 8, it)}`)),
    ],
    ['a function that is passed', ...['floor', 'ceil'].map((name) => on(apply)(`${floats}, Math.${name}`))],
    ['the text of a helper', ...['x + 1', 'x + 2'].map((it) => `const f = (x) => ${it}; ${on(apply)(`${floats}, f`)}`)],
    ['a string', ...["'up'", "'down'"].map((mode) => on(byName)(`${floats}, ${mode}`))],
    ['a constructor', ...['Float32Array', 'Int32Array'].map((type) => on(byType)(`${floats}, ${type}`))],
    ['a constant of Math', ...[6, 7].map((it) => `Math.TAU = ${it}; ${on(rooting)(floats)}`)],
    ['a function of Math', ...['', 'Math.cbrt = Math.sqrt;'].map((it) => `Math.TAU = 6; ${it} ${on(rooting)(floats)}`)],
    [
      'which names are captured',
      on(flooring)(floats),
      `const Math = { floor: globalThis.Math.ceil }; ${on(flooring)(floats, '{ captures: { Math } }')}`,
    ],
  ])('%s', async ([, first, second]) => {
    expect((await inChild(cache, first)).writes).toBeGreaterThan(0);
    expect((await inChild(cache, second)).loadedPasses).toBe(true);
    expect(await inChild(cache, first)).toMatchObject(hit);
  });

  test.for([
    ["Node's version", "Object.defineProperty(process, 'version', { value: 'v99.0.0' });"],
    ['the number of cores', "(await import('node:os')).default.availableParallelism = () => 1;"],
    [
      'the kind of memory',
      `WebAssembly.Memory = new Proxy(WebAssembly.Memory, { construct(Memory, [limits]) {
        if (limits.shared) throw new RangeError('no shared memory');
        return new Memory(limits);
      } });`,
    ],
  ])('%s', async ([, before]) => {
    const cores = "(await import('node:os')).default.availableParallelism = () => 2;";
    await inChild(cache, scaling, { before: cores });
    expect((await inChild(cache, scaling, { before: cores + before })).loadedPasses).toBe(true);
    expect(await inChild(cache, scaling, { before: cores })).toMatchObject(hit);
  });

  test('the build', async () => {
    const dist = copyOfDist();
    await inChild(cache, scaling, { dist });
    const [digest] = /(?<=")[0-9a-f]{32}(?=")/.exec(fs.readFileSync(join(dist, 'passes.cjs'), 'latin1'));
    for (const path of ['compiler.cjs', 'passes.cjs'].map((name) => join(dist, name))) {
      fs.writeFileSync(path, fs.readFileSync(path, 'latin1').replaceAll(digest, '0'.repeat(32)), 'latin1');
      fs.rmSync(`${path}.cache`, { force: true });
    }
    expect((await inChild(cache, scaling, { dist })).loadedPasses).toBe(true);
  });
});

test('a function that replaces one of Math is called, though stored code has the original built in', async () => {
  const source = 'function (a) { for (let i = 0; i < a.length; i++) a[i] = Math.floor(a[i] / 8); }';
  const call = checkedCall(source, ramp('Float64Array', 300_000), "{ fallback: 'silent' }");
  await inChild(cache, call.replace("'silent'", "'throw'"));
  expect(await inChild(cache, call)).toMatchObject({ ...hit, result: { compiled: true } });
  const replaced = await inChild(cache, `Math.floor = function floor() { return 5; }; ${call}`);
  expect(replaced.result.compiled).toBe(false);
});

test('an array that iterates in its own way does not take stored code', async () => {
  const sum = 'function (a) { let sum = 0; for (const it of a) sum += it; return sum; }';
  const call = (type, fallback) => checkedCall(sum, ramp(type, 400_000), `{ fallback: '${fallback}' }`);
  await inChild(cache, call('Int32Array', 'throw'));
  expect((await inChild(cache, call('Int32Array', 'silent'))).result.compiled).toBe(true);
  const odd = 'class Odd extends Int32Array { *[Symbol.iterator]() { yield 1; } }';
  expect((await inChild(cache, odd + call('Odd', 'silent'))).result.compiled).toBe(false);
});

test('a compiler that may have computed with a mock of Math stores nothing', async () => {
  const mock = (name) => `const original = Math.${name}; Math.${name} = (...args) => original(...args); ${scaling}`;
  expect((await inChild(cache, mock('max'))).writes).toBe(0);
  expect((await inChild(cache, mock('random'))).writes).toBeGreaterThan(0);
});

test('a transcendental of a constant is computed by the process that runs the code', async () => {
  const call = checkedCall(
    'function (a) { for (let i = 0; i < a.length; i++) a[i] = Math.sin(2); }',
    'new Float64Array(9)',
  );
  await inChild(cache, call);
  expect(await inChild(cache, call, { before: 'Math.sin = (x) => x / 4;' })).toMatchObject(hit);
});

test('the regions of one function, its exits and its captures come back', async () => {
  const source = `function (a, limit) {
    for (let i = 0; i < a.length; i++) total += a[i];
    String(total);
    for (let i = 0; i < a.length; i++) {
      if (a[i] > limit) return 'over';
      if (a[i] < -limit) return a;
    }
  }`;
  const body = `let total = 0;
    const captures = { get total() { return total; }, set total(value) { total = value; } };
    const compiled = kernel(${source}, { fallback: 'throw', captures });
    const results = [[100, 20], [-100, 20], [10, 20]].map(([value, limit]) => compiled(Int8Array.of(value), limit));
    return [results[0], results[1] instanceof Int8Array, typeof results[2], total];`;
  const result = ['over', true, 'undefined', 10];
  expect((await inChild(cache, body)).result).toEqual(result);
  expect(await inChild(cache, body)).toEqual({ ...hit, result });
});

test('a call that would not repay compiling takes stored code', async () => {
  const call = (fallback) => checkedCall(scale, scaleArguments(200_000), `{ fallback: '${fallback}' }`);
  expect(await inChild(cache, call('warn'))).toMatchObject({ ...hit, result: { compiled: false } });
  await inChild(cache, call('throw'));
  expect(await inChild(cache, call('warn'))).toMatchObject({ ...hit, result: { compiled: true } });
});

test('a short first call of stored code starts no worker, and the second does', async () => {
  const body = `let workers = 0;
    process.on('worker', () => workers++);
    const compiled = kernel(${product}, { fallback: 'throw' });
    const counts = [];
    for (const _ of [0, 1]) {
      compiled(${matrices(90)});
      await new Promise((resolve) => setImmediate(resolve));
      counts.push(workers);
    }
    return counts;`;
  const [, workers] = (await inChild(cache, body)).result;
  expect((await inChild(cache, body)).result).toEqual([0, workers]);
});

test('stored code whose entry check fails is passed over', async () => {
  const source = 'function (a, b, n) { let sum = 0; for (let i = 0; i < n; i++) sum += b[i] = a[i]; return sum; }';
  const call = (length) => checkedCall(source, `${ramp('Int32Array', length)}, new Int32Array(900), 900`);
  await inChild(cache, call(900));
  expect((await inChild(cache, call(800))).loadedPasses).toBe(true);
  const { result, ...seen } = await inChild(cache, call(900));
  expect([seen, result.remarks.some(({ kind }) => kind === 'guarded')]).toEqual([hit, false]);
});

test('code that runs from the sources is not cached', async () => {
  await inChild(cache, scaling, { flags: ['--import', 'tsx'], entry: '../src/entries/index.ts' });
  expect(fs.readdirSync(cache)).toEqual([]);
});

describe('a read-only home', () => {
  const asUser = isRoot ? `process.setgid(${nobody}); process.setuid(${nobody});` : '';
  const body = `const args = [${scaleArguments()}];
    kernel(${scale}, { fallback: 'throw' })(...args);
    return args[1][96];`;
  const inHome = (dist) => inChild('', body, { dist, before: asUser, env: { HOME: cache, XDG_CACHE_HOME: '' } });
  beforeEach(() => {
    if (isRoot) fs.chownSync(cache, nobody, nobody);
  });

  test('works without a cache, and without a word', async () => {
    fs.chmodSync(cache, 0o555);
    expect(await inHome(copyOfDist())).toEqual({ ...hit, loadedPasses: true, result: 144 });
    expect(fs.readdirSync(cache)).toEqual([]);
  });

  test('serves what it already has', async () => {
    const [dist, folder] = [copyOfDist(), join(cache, '.cache/polyloom')];
    await inHome(dist);
    fs.chmodSync(folder, 0o500);
    const report = await inHome(dist).finally(() => fs.chmodSync(folder, 0o700));
    expect(report).toEqual({ ...hit, result: 144 });
  });
});
