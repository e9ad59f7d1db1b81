// Runs one seed on WebGPU: a random algorithm under a random GPU schedule or an automatic one, against the plain reference.

import '../../runtime/gpu/adapter.js';
import * as library from '../../../src/entries/pipeline.ts';
import { Random } from '../../fuzz/random.js';
import { randomAlgorithm, sourceOf } from './algorithms.js';
import { build, callOf, differenceFrom, helpersOf } from './check.js';
import { randomSchedule } from './schedules.js';

/** A random schedule may ask for more than the device has, and has to be told so. */
const pastLimits = /inlining makes more|the device's max|bytes of its own|each with a dispatch|its shaders are not for/;

/** The generator's floats are small multiples of a power of two, so nearly all of their sums are exact in any order. */
const agree = (a, b) =>
  a === b || (Math.abs(b) > 2 ** 20 && Math.fround(b) === b && Math.abs(a - b) <= 1e-5 * Math.abs(b));

/** Returns `{ calls, loopNest, fault }`, with no `loopNest` if the schedule was past the device's limits. */
export async function checkSeedOnGpu(seed, isAutomatic = seed % 4 === 0, compile = library.compile) {
  const random = new Random(seed);
  const algorithm = randomAlgorithm(random);
  const { name, rank, types } = algorithm.funcs.at(-1);
  const requirement = `${name}.addRequirement(shift.add(count).gt(-99), 'both are used');`;
  const textOf = (calls) => [sourceOf(algorithm), ...calls.map((it) => `${it};`), requirement].join('\n');
  const options = { target: 'webgpu', math: 'fast', fallback: 'throw', schedule: isAutomatic ? 'auto' : 'manual' };
  const compiled = (calls, more) => compile(build(helpersOf(library), textOf(calls), name), { ...options, ...more });
  const isLegal = (calls) => {
    try {
      return Boolean(compiled(calls));
    } catch (error) {
      if (error.name !== 'PipelineError') throw new Error(`seed ${seed}:\n${textOf(calls)}`, { cause: error });
      return false;
    }
  };
  // Past its first few sizes, a pipeline's shaders are for whole ranges of them.
  const sizes = Array.from({ length: seed % 5 === 0 ? 5 : 1 }, () => ({
    parameters: { shift: random.integer(-2, 3), count: random.integer(0, 3) },
    mins: Array.from({ length: rank }, () => (seed % 3 === 0 ? random.integer(-5, 5) : 0)),
    extents: [random.integer(3, isAutomatic ? 70 : 21), random.integer(3, isAutomatic ? 40 : 13), 3].slice(0, rank),
  }));
  // The sizes that can be checked are too small for strips and partial results, so a schedule for large ones is pasted.
  const estimates = { [name]: [1000, 600, 3].slice(0, rank), shift: 1, count: 3 };
  const pasted = () => compiled([compiled([], { estimates }).explain().schedule], { schedule: 'manual' });
  const outcomeUnder = async (calls) => {
    try {
      const run = isAutomatic && seed % 3 === 1 ? pasted() : compiled(calls);
      for (const size of sizes) {
        const { args, output, images } = callOf(library, algorithm, run, size);
        if (size !== sizes.at(-1)) run.explain(args, output);
        else await run.async(args, output);
        const fault =
          size === sizes.at(-1) && differenceFrom(algorithm, images, size, types.includes('f32') ? agree : undefined);
        if (fault) return { fault };
      }
      return { loopNest: run.explain().loopNest };
    } catch (error) {
      return pastLimits.test(error.message) ? {} : { fault: error.stack };
    }
  };

  let calls = isAutomatic && seed % 3 > 0 ? [] : randomSchedule(random, algorithm, isLegal, true);
  if (isAutomatic) calls = calls.slice(0, random.integer(1, 4));
  let { fault, loopNest } = await outcomeUnder(calls);
  if (!fault) return { calls, loopNest };
  for (const call of calls.toReversed()) {
    const fewer = calls.filter((it) => it !== call);
    const outcome = isLegal(fewer) ? await outcomeUnder(fewer) : {};
    if (outcome.fault) [calls, fault] = [fewer, outcome.fault];
  }
  return { calls, fault: `seed ${seed} on webgpu: ${fault}\n${textOf(calls)}\n${JSON.stringify(sizes)}` };
}
