// The addon and the passing of arrays, on a hand-written library.

import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, onTestFinished, test } from 'vitest';
import { nativePlatform } from '../../src/driver/native-engine.ts';
import { alloc } from '../../src/entries/index.ts';
import { symbolFor } from '../../src/runtime/native/math.ts';
import { lacksCompiler } from './compilers.js';
import { limitMemory, modes, sampleExecutable } from './libraries.js';

const ramp = (length) => Float64Array.from({ length }, (_, at) => at + 1);
const doubled = (length) => ramp(length).map((it) => 2 * it);

function call(method, values, threads = 1, executable = sampleExecutable()) {
  expect(executable.plan(values)).toBeGreaterThanOrEqual(0);
  return executable[method](values, threads);
}

describe.skipIf(lacksCompiler).each(['run', 'runAsync'])('%s', (method) => {
  test.each([
    ['ordinary', (length) => new Float64Array(length)],
    ['offset', (length) => new Float64Array(length + 3).subarray(3)],
    ['shared', (length) => new Float64Array(new SharedArrayBuffer(8 * length))],
    ['resizable', (length) => new Float64Array(new ArrayBuffer(8 * length, { maxByteLength: 1 << 20 }))],
    ['alloc', (length) => alloc(Float64Array, length)],
  ])('works on %s arrays of any length', async (_, make) => {
    for (const length of [0, 1, 5, 20_000]) {
      const [from, to] = [make(length), make(length)];
      from.set(ramp(length));
      expect([...(await call(method, [modes.double, length, 1, from, to]))]).toEqual([0, 0]);
      expect(to.every((it, at) => it === 2 * (at + 1))).toBe(true);
    }
    expect(nativePlatform().addon.memoryInUse()).toBe(0);
  });

  test('reads a plain array anew for each call', async () => {
    const [executable, to] = [sampleExecutable({ plain: true }), new Float64Array(3)];
    await call(method, [modes.double, 3, 1, [1, 2, 3], to], 1, executable);
    await call(method, [modes.double, 2, 1, [7, 8], to], 1, executable);
    expect([...to]).toEqual([14, 16, 6]);
  });

  test('keeps the elements that are skipped', async () => {
    const to = new Float64Array(6).fill(9);
    await call(method, [modes.evens, 5, 1, ramp(6), to]);
    expect([...to]).toEqual([2, 9, 6, 9, 10, 9]);
  });

  test('refuses ranges that overlap, and only those', async () => {
    const all = ramp(8);
    const refusal = { reason: 'overlap', first: 3, second: 4 };
    expect(await call(method, [modes.double, 5, 1, all, all.subarray(3)])).toEqual(refusal);
    expect(all).toEqual(ramp(8));
    await call(method, [modes.double, 3, 1, all, all.subarray(3)]);
    expect([...all]).toEqual([1, 2, 3, 2, 4, 6, 7, 8]);
    const shared = new SharedArrayBuffer(64);
    const clones = [new Float64Array(shared), new Float64Array(structuredClone(shared), 8)];
    expect(await call(method, [modes.double, 4, 1, ...clones])).toEqual(refusal);
  });

  test.each([1, 2, 5, 64])('runs each chunk once on %i threads, also in a nested loop', async (threads) => {
    for (const mode of [modes.count, modes.nested]) {
      for (const chunks of [0, 2, 6, 1000]) {
        const to = new Float64Array(chunks);
        const [faults] = await call(method, [mode, chunks, 200, ramp(chunks), to], threads);
        expect([faults, to]).toEqual([0, ramp(chunks).map((it) => 200 * it)]);
      }
    }
  });

  test('scratch memory is aligned and cleared each time, and refused past the limit', async () => {
    const scratch = async (bytes) => (await call(method, [modes.scratch, 0, bytes, ramp(0), ramp(0)]))[0];
    for (const bytes of [0, 100, 100, 1 << 20, 1 << 20, 900_000]) expect(await scratch(bytes)).toBe(0);
    expect(await scratch(2 ** 60)).toBe(-1);
    limitMemory(1 << 16);
    expect(await scratch(1 << 20)).toBe(-1);
    expect(nativePlatform().addon.memoryInUse()).toBe(0);
  });

  test('an array that shrinks after the plan is an error', async () => {
    const buffer = new ArrayBuffer(80, { maxByteLength: 80 });
    const [executable, values] = [sampleExecutable(), [modes.double, 10, 1, ramp(10), new Float64Array(buffer, 0, 10)]];
    executable.plan(values);
    buffer.resize(16);
    await expect((async () => executable[method](values, 1))()).rejects.toThrow(/detached or made smaller/);
  });
});

describe.skipIf(lacksCompiler)('during an asynchronous call', () => {
  const length = 1 << 18;
  const resizable = () => new Float64Array(new ArrayBuffer(8 * length, { maxByteLength: 8 * length }));
  const harms = [
    ['transferred', ({ buffer }) => void structuredClone(buffer, { transfer: [buffer] })],
    ['shrunk', ({ buffer }) => buffer.resize(8)],
  ];

  test.each(harms)('an input may be %s', async (_, harm) => {
    const [from, to] = [resizable(), resizable()];
    from.set(ramp(length));
    const pending = call('runAsync', [modes.double, length, 20, from, to]);
    harm(from);
    await pending;
    expect(to.every((it, at) => it === 2 * (at + 1))).toBe(true);
  });

  test.each(harms)('an output that is %s is an error', async (_, harm) => {
    const to = resizable();
    const pending = call('runAsync', [modes.double, length, 20, ramp(length), to]);
    harm(to);
    await expect(pending).rejects.toThrow(TypeError);
    expect(nativePlatform().addon.memoryInUse()).toBe(0);
  });

  test('other calls may use the same library and the pool', async () => {
    const executable = sampleExecutable();
    const targets = Array.from({ length: 7 }, () => new Float64Array(40));
    const results = targets.map((to, at) =>
      call(at === 6 ? 'run' : 'runAsync', [modes.count, 40, 1000 + at, ramp(40), to], 3, executable),
    );
    expect((await Promise.all(results)).map(([faults]) => faults)).toEqual(targets.map(() => 0));
    expect(targets).toEqual(targets.map((_, at) => ramp(40).map((it) => it * (1000 + at))));
  });

  test('a lack of memory for copies is an error that leaks nothing', async () => {
    limitMemory(12 * length);
    const to = new Float64Array(length);
    await expect(call('runAsync', [modes.double, length, 1, ramp(length), to])).rejects.toThrow(RangeError);
    expect([to[0], nativePlatform().addon.memoryInUse()]).toEqual([0, 0]);
  });
});

describe.skipIf(lacksCompiler)('the addon', () => {
  test('unloads a library once it is collected, but not during its call', async () => {
    setFlagsFromString('--expose-gc');
    const collect = runInNewContext('gc');
    const { addon } = nativePlatform();
    const to = new Float64Array(1000);
    const pending = call('runAsync', [modes.double, 1000, 50_000, ramp(1000), to]);
    expect(addon.libraryCount()).toBeGreaterThan(0);
    collect();
    await pending;
    expect(to).toEqual(doubled(1000));
    await expect.poll(() => (collect(), addon.libraryCount()), { timeout: 30_000 }).toBe(0);
  });

  test('finds the functions behind Math, and none that differs from it', () => {
    const { addon } = nativePlatform();
    for (const name of ['exp', 'log', 'atan2', 'hypot2', 'hypot3']) expect(symbolFor(addon, name), name).toBeDefined();
    for (const name of ['random', 'hypot9', 'nothing']) expect(symbolFor(addon, name)).toBeUndefined();
    const { cbrt } = Math;
    Math.cbrt = (x) => cbrt(x) * (x > 100 ? 1 + 2 ** -52 : 1);
    onTestFinished(() => void (Math.cbrt = cbrt));
    expect(symbolFor(addon, 'cbrt')).toBeUndefined();
  });
});
