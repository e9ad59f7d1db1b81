// Runs a generated program as plain JavaScript and through each engine, and reports the first disagreement.

import { eagerKernel, interpretedKernel } from '../../src/driver/testing.ts';
import { alloc, kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { firstDifference, isRefusal, ordinaryBytes, outcome } from '../outcome.js';
import { affineProgram } from './affine.js';
import { Random } from './random.js';
import { structuredProgram } from './structured.js';
import { tidyProgram } from './tidy.js';
import { callingProgram, wildProgram } from './wild.js';

export const families = {
  wild: wildProgram,
  tidy: tidyProgram,
  affine: affineProgram,
  calling: callingProgram,
  structured: structuredProgram,
};

export const engines = {
  interpreter: (fn) => interpretedKernel(fn, {}),
  eager: (fn) => eagerKernel(fn, {}),
  kernel: (fn) => kernel(fn, { fallback: 'throw' }),
};

/** They need a C compiler, and run only when they are asked for. */
export const nativeEngines = {
  'eager native': (fn) => eagerKernel(fn, { target: 'native' }),
  native: (fn) => kernel(fn, { target: 'native', fallback: 'throw' }),
};

const callsPerProgram = 5;
const heapBytes = (length) => alloc(Uint8Array, length);

/** A program is `{ source, calls }`, and a call is `{ args, inHeap }`, where `inHeap` puts its arrays in `alloc` memory. */
export function generate(family, seed) {
  const random = new Random(seed);
  const { source, inputs, callCount = callsPerProgram } = families[family](random);
  const calls = Array.from({ length: callCount }, () => ({ args: inputs(), inHeap: random.chance(0.5) }));
  return { source, calls };
}

/**
 * Returns `{ failure, compiled, refusals }`: the first failure if there is one, as `{ engine, call, kind, message }`,
 * the number of calls that ran compiled, and the messages of those that were refused.
 */
export function compare({ source, calls }, chosenEngines = engines) {
  const plain = evaluate(source);
  const expected = calls.map(({ args }) => outcome(plain, args));
  const report = { failure: undefined, compiled: 0, refusals: [] };

  for (const [engine, compile] of Object.entries(chosenEngines)) {
    let compiled;
    // Compiling inside the call makes an error from either one part of the outcome.
    const run = (...args) => (compiled ??= compile(evaluate(source)))(...args);
    for (const [call, { args, inHeap }] of calls.entries()) {
      const actual = outcome(run, args, { newBytes: inHeap ? heapBytes : ordinaryBytes });
      if (isRefusal(actual.error) && !actual.error.message.includes('cannot compile natively')) {
        report.refusals.push(actual.error.message.split('\n')[0].replace(/\S*:\d+:\d+:? ?/, ''));
        continue;
      }
      const difference = firstDifference(expected[call], actual);
      if (difference) {
        const [kind, message] = actual.error ? ['crash', actual.error.stack] : ['wrong result', difference];
        return { ...report, failure: { engine, call, kind, message } };
      }
      report.compiled++;
    }
  }
  return report;
}
