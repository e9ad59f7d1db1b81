// Kernels whose schedules a test can look at, and the comparison with JavaScript under many schedules.

import { expect } from 'vitest';
import { wasmEngine } from '../../src/driver/engine.ts';
import { kernelOn } from '../../src/driver/kernel.ts';
import { eagerKernel, interpretedKernel } from '../../src/driver/testing.ts';
import { webAssembly } from '../../src/loops/machine.ts';
import { evaluate } from '../evaluate.js';
import { firstDifference, outcome } from '../outcome.js';
import { sample } from '../same-as-js.js';

/** Values between -1 and 1 that differ from one array to the next. */
export const doubles = (...lengths) => lengths.map((length, at) => sample(Float64Array, length + at, 1).slice(at));

/** A benchmark's arguments at full size. The large arrays stay zero, and so take no time to make. */
export function blankInputs(inputs) {
  const lengths = new Map();
  const allocate = (Type, length) => {
    const array = new Type(length > 10_000 ? 0 : length);
    lengths.set(array, length);
    return array;
  };
  return inputs(undefined, allocate).map((it) => (it.length === 0 ? new it.constructor(lengths.get(it)) : it));
}

export function expectSameCall(fn, compiled, args, label = '') {
  const actual = outcome(compiled, args);
  if ('error' in actual) throw actual.error;
  expect(firstDifference(outcome(fn, args), actual), label).toBeUndefined();
}

const isReport = ({ kind, message }) => kind === 'scheduled' && message.includes('schedule:');

/** What `explain` says of each part that has a new schedule. */
export const reportsOf = (compiled) =>
  compiled
    .explain()
    .remarks.filter(isReport)
    .map(({ message }) => message);

/** The lines under a title of a report. */
export const section = (report, title) => new RegExp(`^  ${title}:\\n((?:    .*\\n?)*)`, 'm').exec(report)?.[1] ?? '';

/**
 * Compiles for a call with the real cost model, for two threads whatever the machine has, and does not run it, so it may
 * be large. `code` is the loop IR as the optimizer left it, and `check(args)` compares a call with JavaScript.
 */
export function compiledFor(source, args, options) {
  const fn = typeof source === 'string' ? evaluate(source) : source;
  let [code, isDry] = [undefined, true];
  const engine = {
    machine: (threads) => webAssembly(Math.min(threads, 2)),
    inspect(stage, { body }) {
      if (isDry && stage === 'optimizeNests') code = body;
    },
    load(region) {
      const real = wasmEngine.load(region);
      const run = (values, threads) =>
        isDry ? new Float64Array(region.layout.outputCount) : real.run(values, threads);
      return { plan: (values) => real.plan(values), run, copyBytes: 0 };
    },
  };
  const compiled = kernelOn(engine, fn, { fallback: 'throw', threads: 2, ...options });
  compiled(...args);
  isDry = false;
  const { remarks, loopNest } = compiled.explain();
  const [report = ''] = reportsOf(compiled);
  const check = (more, label) => expectSameCall(fn, compiled, more, label);
  return { compiled, check, code, remarks, loopNest, report, schedule: section(report, 'schedule') };
}

/**
 * The test engines throw dice for a schedule, seeded by the first call's sizes. So each of `sizes` gets a kernel of its
 * own, which then also runs at a small size. It returns the reports, of which there must be some.
 */
export function expectSameUnderManySchedules(source, argsAt, { sizes = [9, 10, 11, 13], ...options } = {}) {
  const fn = evaluate(source);
  const reports = sizes.flatMap((size, at) => {
    const compiled = (at === 0 ? interpretedKernel : eagerKernel)(fn, options);
    expectSameCall(fn, compiled, argsAt(size), `size ${size}`);
    const own = reportsOf(compiled);
    expectSameCall(fn, compiled, argsAt(at + 1), `size ${at + 1} after ${size}`);
    return own;
  });
  expect(reports).not.toEqual([]);
  return reports;
}
