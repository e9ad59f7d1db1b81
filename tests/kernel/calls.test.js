// How a kernel is called: by default, on threads, asynchronously, and where code may not be made from strings.

import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { cases } from '../../bench/cases.js';
import { alloc, kernel } from '../../src/entries/index.ts';
import { captureWarnings, expectSameAsJs, sample } from '../same-as-js.js';
import { projectRoot } from '../scratch.js';

function affine(a, gain, offset) {
  for (let i = 0; i < a.length; i++) a[i] = a[i] * gain + offset;
  return a[0];
}

test('a kernel has the name and length of its function', () => {
  const { name, length } = kernel(affine);
  expect([name, length]).toEqual(['affine', 3]);
});

test('by default, small calls are right and quiet, and a large one is compiled', () => {
  const warnings = captureWarnings();
  const compiled = kernel(affine);
  expect(compiled(Float32Array.of(2), 3, 1)).toBe(7);
  const large = alloc(Float32Array, 1 << 22);
  for (let call = 1; call <= 10; call++) expect(compiled(large, 1, 1)).toBe(call);
  expect(compiled.explain().compiled).toBe(true);
  expect(warnings).toEqual([]);
});

test.for([1, 2, 3, 64])('at most %i threads', (threads) => {
  expectSameAsJs(affine, [sample(Float32Array, 1_000_003), 1.5, 2], { threads });
});

test.for(cases)('the benchmark $name', ({ fn, inputs }) => expectSameAsJs(fn, inputs()));

describe('.async', () => {
  const size = 1 << 21;

  test.for(['alloc', 'ordinary'])('gives the result and the effects, on %s arrays', async (memory) => {
    const a = memory === 'alloc' ? alloc(Int32Array, size) : new Int32Array(size);
    await expect(kernel(affine, { fallback: 'throw' }).async(a, 2, 5)).resolves.toBe(5);
    expect(a.every((value) => value === 5)).toBe(true);
  });

  test('runs the calls on one kernel in order', async () => {
    const compiled = kernel(affine, { fallback: 'throw' });
    const a = alloc(Int32Array, size);
    const calls = [compiled.async(a, 10, 1), compiled.async(a.subarray(0, 1), 10, 2), compiled.async(a, 10, 3)];
    expect(await Promise.all(calls)).toEqual([1, 12, 123]);
  });

  test('runs the code around the loops, rejects with what it throws, and goes on', async () => {
    function normalize(a) {
      let total = 0;
      for (let i = 0; i < a.length; i++) total += a[i];
      if (total === 0) throw new RangeError('all zero');
      const out = new Float64Array(a.length);
      for (let i = 0; i < a.length; i++) out[i] = a[i] / total;
      return out;
    }
    const compiled = kernel(normalize, { fallback: 'throw' });
    await expect(compiled.async(new Int32Array(4))).rejects.toThrow('all zero');
    await expect(compiled.async(Int32Array.of(1, 3))).resolves.toEqual(Float64Array.of(0.25, 0.75));
  });

  test('falls back as a synchronous call does', async () => {
    const join = (a) => a.join('-');
    await expect(kernel(join, { fallback: 'silent' }).async([1, 2])).resolves.toBe('1-2');
    await expect(kernel(join, { fallback: 'throw' }).async([1, 2])).rejects.toThrow();
  });
});

test('a function that is one region needs no code made from strings, and the process ends by itself', () => {
  const program = `import { kernel } from 'polyloom';
    const a = new Float32Array(1 << 22);
    kernel((a) => { for (let i = 0; i < a.length; i++) a[i] += 7; }, { fallback: 'throw' })(a);
    console.log(String(a.at(-1)));`;
  const args = ['--disallow-code-generation-from-strings', '--input-type=module', '--eval', program];
  expect(execFileSync(process.execPath, args, { cwd: projectRoot, encoding: 'utf8', timeout: 50_000 })).toBe('7\n');
});
