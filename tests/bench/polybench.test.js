// The PolyBench cases are only of use if their data is tame at any size, and each C twin computes what its kernel does.

import { describe, expect, test } from 'vitest';
import { Contender, isArray } from '../../bench/contender.js';
import { cases, matmulCases, resized } from '../../bench/polybench/cases.js';
import { canBuild, peers, withTwins } from '../../bench/polybench/native.js';

/** Sizes that all differ, so that a mix-up of two of them shows. */
const uneven = (benchmark) => resized(benchmark, (position) => [13, 11, 7, 9, 10][position]);

function afterPlainRun(fn, inputs) {
  const plain = new Contender(inputs, (args) => fn(...args));
  plain.run();
  return plain;
}

test('all 30 computations are there', () => expect(new Set(cases.map(({ name }) => name)).size).toBe(30));

test.for(cases)('$name leaves only normal numbers, whatever its sizes', (benchmark) => {
  const isNormal = (value) => value === 0 || (Math.abs(value) >= 2 ** -126 && Math.abs(value) < Infinity);
  const sizes = [0, 1, 2, 7, 33];
  for (const even of sizes) {
    for (const odd of sizes) {
      const wanted = resized(benchmark, (position) => (position % 2 ? odd : even));
      const { args } = afterPlainRun(benchmark.fn, benchmark.inputs(wanted));
      expect(
        args.filter(isArray).every((array) => array.every(isNormal)),
        JSON.stringify(wanted),
      ).toBe(true);
    }
  }
});

test('arrays come from the given allocator, with the same contents', () => {
  const buffered = (Type, length) => new Type(new SharedArrayBuffer(length * Type.BYTES_PER_ELEMENT)).fill(9);
  for (const benchmark of cases) {
    const inputs = benchmark.inputs(uneven(benchmark), buffered);
    expect(inputs.filter(isArray).every((array) => array.buffer instanceof SharedArrayBuffer)).toBe(true);
    expect(inputs.map(String)).toEqual(benchmark.inputs(uneven(benchmark)).map(String));
  }
});

test('the spellings of the matrix product agree', () => {
  const [first, ...others] = matmulCases.map(({ fn, inputs }) => afterPlainRun(fn, inputs({ n: 9 })));
  for (const other of others) expect(other.agreesWith(first)).toBe(true);
});

const available = canBuild(peers.clang);

test.runIf(process.env.CI)('CI can build native programs with clang-22', () => expect(available).toBe(true));

describe.skipIf(!available)('the C twins (these need clang-22)', () => {
  test.for(cases)('$name gives the bits that JavaScript gives', async (benchmark) => {
    const inputs = benchmark.inputs(uneven(benchmark));
    const plain = afterPlainRun(benchmark.fn, inputs);
    // Unrolling every loop of a small constant size is most of the time of an optimized build.
    const quickBuild = { flags: [...peers.clang.flags, '-O1'] };
    await withTwins(benchmark, inputs, { twin: quickBuild }, async ({ twin }) => {
      await twin.run();
      expect(await twin.errorAgainst(plain)).toBe(0);
      expect(await twin.errorAgainst({ args: inputs }), 'against the inputs').toBeGreaterThan(0);
    });
  });
});
