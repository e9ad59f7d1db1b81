// The quick run of the fuzzer, on fixed seeds. `npm run fuzz` is the long one.

import { inspect } from 'node:util';
import { describe, expect, test } from 'vitest';
import { evaluate } from '../evaluate.js';
import { compare, families, generate } from './compare.js';
import { describeFailure } from './report.js';

const batches = [0, 1];
const batchSizes = { wild: 8, tidy: 12, affine: 6, calling: 4, structured: 4 };

// Some inputs overlap or are too short, and may be refused. A compiler that refused everything would prove nothing.
const leastCompiledShare = 0.6;

describe.for(Object.keys(families))('%s programs', (family) => {
  const programsPerBatch = batchSizes[family];

  test.for(batches)('batch %i gives what JavaScript gives', { timeout: 120_000 }, async (batch) => {
    let compiled = 0;
    const refusals = [];
    for (let seed = batch * programsPerBatch; seed < (batch + 1) * programsPerBatch; seed++) {
      const program = generate(family, seed);
      const report = compare(program);
      if (report.failure) expect.fail(await describeFailure(family, seed, program, report.failure));
      compiled += report.compiled;
      refusals.push(...report.refusals);
    }
    const reasons = [...new Set(refusals)].join('\n');
    expect(compiled / (compiled + refusals.length), reasons).toBeGreaterThan(leastCompiledShare);
  });

  test('a seed always gives the same program and inputs', () => {
    const spelled = (seed) =>
      inspect(generate(family, seed), { depth: null, maxArrayLength: null, maxStringLength: null });
    expect(spelled(7)).toBe(spelled(7));
    expect(spelled(8)).not.toBe(spelled(7));
  });
});

test('lanes are given up where threads have made an inner loop start apart', () => {
  expect(compare(generate('affine', 529)).failure).toBeUndefined();
});

describe('the fuzzer itself', () => {
  const brokenBy = (wrong, right) => ({ broken: (fn) => evaluate(String(fn).replaceAll(wrong, right)) });
  const oneCall = (source, ...args) => ({ source, calls: [{ args, inHeap: false }] });

  test('tells -0 from 0', () => {
    const program = oneCall('function f(a) { a[0] = -0; }', new Float32Array(1));
    expect(compare(program, brokenBy('-0', '0')).failure.message).toBe('args[0][0] should be -0 but is 0');
  });

  test('counts an exception as a crash', () => {
    const program = oneCall('function f() { return 1; }');
    expect(compare(program, brokenBy('1', 'null.x')).failure.kind).toBe('crash');
  });

  test('finds a planted bug and shrinks the program that shows it', async () => {
    const engines = brokenBy('>>>', '>>');
    const seeds = Array.from({ length: 200 }, (_, seed) => seed);
    const seed = seeds.find((candidate) => compare(generate('wild', candidate), engines).failure);
    const program = generate('wild', seed);
    const text = await describeFailure('wild', seed, program, compare(program, engines).failure, engines);
    expect(text).toContain(`--seed ${seed}`);
    expect(text).toMatch(/function wild[^]{0,250}>>>[^]{0,250}call\(/);
  });
});
