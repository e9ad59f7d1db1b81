// Scalar evolution beside opt-22's, on LLVM's own tests, on compiled C and Rust, and on short-circuit exits.

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { compareWithOpt, reportOfOpt, withoutFlags } from '../../bench/scev/compare.js';
import { compiledModules, corpusFolder, hasTool, modulesAt } from '../../bench/scev/inputs.js';
import { shortCircuitFunctions } from '../../bench/scev/short-circuit.js';
import { printScalarEvolution } from '../../src/entries/llvm.ts';

// In CI, what is missing fails the tests that need it.
const lacks = (isThere) => !isThere && !process.env.CI;
const timeout = 300_000;

function expectAgreement(modules) {
  const { shares, mismatches } = compareWithOpt(modules);
  const share = (name) => shares[name][0] / shares[name][1];
  expect(mismatches.filter(({ key }) => key === 'is not read')).toEqual([]);
  expect(share('counted')).toBeGreaterThanOrEqual(0.95);
  expect(share('counts')).toBeGreaterThanOrEqual(0.9);
  expect(share('values')).toBeGreaterThanOrEqual(0.9);
}

const rust = `
  pub fn add(a: &mut [u32], b: &[u32], n: usize) { for i in 0..n { a[i] += b[i]; } }
  pub fn scale(a: &mut [f32], b: &[f32]) { for (x, y) in a.iter_mut().zip(b) { *x *= y; } }
  pub fn labels(n: u32) -> Vec<String> { (0..n).map(|i| format!("é{i}")).collect() }`;

describe.skipIf(lacks(hasTool('opt-22')))('beside opt-22', () => {
  test.skipIf(lacks(existsSync(corpusFolder)))("LLVM's tests", { timeout }, () =>
    expectAgreement(modulesAt(corpusFolder)),
  );

  test.skipIf(lacks(hasTool('clang-22')))('compiled C', { timeout }, () => expectAgreement(compiledModules()));

  // A later rustc may write IR that opt-22 cannot read, so here only the reading is checked.
  test.skipIf(!hasTool('rustc')).each(['0', '2'])('Rust at level %s is read', (level) => {
    const args = ['--crate-type=lib', '--emit=llvm-ir', '-g', `-Copt-level=${level}`, '-', '-o', '-'];
    const text = execFileSync('rustc', args, { input: rust, encoding: 'utf8', maxBuffer: 2 ** 28 });
    expect(printScalarEvolution(text).match(/^Classifying/gm)).toHaveLength(text.match(/^define/gm).length);
  });

  test.each(shortCircuitFunctions)('a loop that tests $formula', ({ text }) => {
    expect(withoutFlags(printScalarEvolution(text))).toEqual(withoutFlags(reportOfOpt(text)));
  });
});
