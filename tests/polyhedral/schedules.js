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
 * Compiles with the real cost model, for two threads whatever the machine has, and compares the first call with
 * JavaScript. `code` is the loop IR as the optimizer left it, and `check(args)` compares one more call.
 */
export function scheduled(source, args, options) {
  const fn = typeof source === 'string' ? evaluate(source) : source;
  let code;
  const engine = {
    ...wasmEngine,
    machine: (threads) => webAssembly(Math.min(threads, 2)),
    inspect: (stage, { body }) => stage === 'optimizeNests' && (code = body),
  };
  const compiled = kernelOn(engine, fn, { fallback: 'throw', threads: 2, ...options });
  const check = (more, label) => expectSameCall(fn, compiled, more, label);
  check(args);
  const { remarks, loopNest } = compiled.explain();
  const [report = ''] = reportsOf(compiled);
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
