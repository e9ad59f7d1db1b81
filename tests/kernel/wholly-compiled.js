// Checks that a function gives what JavaScript gives, and that all of its loops ran compiled.

import { expect, vi } from 'vitest';
import { RegionRunner } from '../../src/driver/region-runner.ts';
import { eagerKernel, interpretedKernel } from '../../src/driver/testing.ts';
import { firstDifference, outcome } from '../outcome.js';
import { expectSameAsJsOnEach } from '../same-as-js.js';

/** `fallback: 'throw'` lets a cold path pass, and the loops inside one that is refused, so the runs themselves are watched. */
export function expectWhollyCompiled(fn, ...calls) {
  const run = vi.spyOn(RegionRunner.prototype, 'run');
  try {
    const compiled = expectSameAsJsOnEach(fn, calls);
    for (const make of [eagerKernel, interpretedKernel]) {
      const actual = outcome(make(fn), calls[0]);
      expect(actual.error ?? firstDifference(outcome(fn, calls[0]), actual)).toBeUndefined();
    }
    const explanation = String(compiled.explain());
    expect(explanation).not.toMatch(/declined|fallback/);
    expect(
      run.mock.results.filter(({ value }) => value === undefined),
      explanation,
    ).toEqual([]);
  } finally {
    run.mockRestore();
  }
}
