// The generated programs of the CPU's fuzzer, turned to integers so that a GPU has to match JavaScript exactly.

import { kernel } from '../../../src/entries/index.ts';
import { evaluate } from '../../evaluate.js';
import { generate } from '../../fuzz/compare.js';
import { copyValues, firstDifference, isRefusal, outcome } from '../../outcome.js';

const wholeTypes = [Int16Array, Uint8Array, Int32Array, Int8Array];

const wholeSource = (source) =>
  source
    .replaceAll(/(?<![\w.])\d*\.\d+(e-?\d+)?/g, '3')
    .replaceAll(/ \/(=?) /g, ' -$1 ')
    .replaceAll(/Math\.(sqrt|sin|cos|exp|log|tanh|fround)\b/g, 'Math.abs')
    .replaceAll(/Float(32|64)Array/g, 'Int16Array');

function wholeArguments(args, seed) {
  const made = new Map();
  return args.map((arg, at) => {
    if (typeof arg === 'number') return Number.isInteger(arg) ? arg : 3;
    if (!(arg instanceof Float32Array || arg instanceof Float64Array)) return arg;
    if (!made.has(arg))
      made.set(
        arg,
        wholeTypes[(seed + (at >> 1)) % 4].from(arg, (it) => it * 1000),
      );
    return made.get(arg);
  });
}

/** Gives the messages of the calls that were refused and the number of the others, or throws at the first difference. */
export async function compareOnGpu(family, seed) {
  const program = generate(family, seed);
  const source = wholeSource(program.source);
  const compiled = kernel(evaluate(source), { target: 'webgpu', fallback: 'throw' });
  const report = { ran: 0, refusals: [] };
  for (const call of program.calls.slice(0, 2)) {
    const given = wholeArguments(call.args, seed);
    const expected = outcome(evaluate(source), given);
    const args = copyValues(given);
    const ending = await compiled.async(...args).then(
      (returned) => ({ returned }),
      (error) => ({ error }),
    );
    if (isRefusal(ending.error) && !/the GPU (refuses|failed)/.test(ending.error.message)) {
      report.refusals.push(ending.error.message.split('\n')[0]);
      continue;
    }
    const difference = firstDifference(expected, { ...ending, self: undefined, args });
    if (difference) throw new Error(`${family} seed ${seed}: ${ending.error?.stack ?? difference}\n${source}`);
    report.ran++;
  }
  return report;
}
