// Runs one seed: a random algorithm under a random schedule or an automatic one, against the plain reference.

import { interpretedPipeline, verifiedPipeline } from '../../../src/driver/pipeline/testing.ts';
import * as sources from '../../../src/entries/pipeline.ts';
import { Random } from '../../fuzz/random.js';
import { randomAlgorithm, sourceOf } from './algorithms.js';
import { inputAt, referenceOf } from './reference.js';
import { randomSchedule } from './schedules.js';

export const helpersOf = (library) => ({
  ...library,
  v: (name) => library.vars(name)[0],
  pick: (value, at) => (Array.isArray(value) ? value[at] : value),
});
export const engines = {
  interpreter: interpretedPipeline,
  wasm: verifiedPipeline,
  native: (outputs, options) => verifiedPipeline(outputs, { ...options, target: 'native', fallback: 'throw' }),
};

export const build = (helpers, text, output) =>
  // oxlint-disable-next-line typescript/no-implied-eval -- The program is text, so that a failure can be pasted into a test.
  new Function(...Object.keys(helpers), `${text}\nreturn ${output};`)(...Object.values(helpers));

function pointsOf(mins, extents) {
  return extents.reduce(
    (points, extent, at) =>
      Array.from({ length: extent }, (_, step) => points.map((it) => [...it, mins[at] + step])).flat(),
    [[]],
  );
}

/** The input is exactly as large as the bounds query asks, so that reading past it shows. */
export function callOf(library, algorithm, run, { parameters, mins, extents }) {
  const { types } = algorithm.funcs.at(-1);
  const count = extents.reduce((a, b) => a * b);
  const images = types.map((type) => library.image(new library[type].Array(count), extents, { mins }));
  const output = images.length > 1 ? images : images[0];
  const needed = run.inputBounds(parameters, output).src;
  const [type] = algorithm.input.types;
  const args = { ...parameters };
  if (needed)
    args.src = library.image(
      library[type].Array.from(pointsOf(needed.mins, needed.extents), (it) => inputAt(type, ...it)),
      needed.extents,
      { mins: needed.mins },
    );
  return { args, output, images };
}

function faultOf(library, algorithm, run, size) {
  const { args, output, images } = callOf(library, algorithm, run, size);
  run(args, output);
  return differenceFrom(algorithm, images, size);
}

export function differenceFrom(algorithm, images, { parameters, mins, extents }, agree = Object.is) {
  const reference = referenceOf(algorithm, parameters);
  for (const [at, point] of pointsOf(mins, extents).entries()) {
    const [actual, expected] = [images.map(({ data }) => data[at]), reference(point)];
    if (!actual.every((it, which) => agree(it, expected[which])))
      return `at ${point.join()} it gives ${actual.join()}, not ${expected.join()}`;
  }
  return undefined;
}

/**
 * Returns `{ calls, fault }`. A fault comes with the program, whose schedule is cut down to what it takes.
 * The engine 'library' is the `compile` of `library`, which may be the built package.
 */
export function checkSeed(seed, engine, library = sources, isAutomatic = seed % 8 === 0) {
  const random = new Random(seed);
  const algorithm = randomAlgorithm(random);
  const { name, rank } = algorithm.funcs.at(-1);
  const source = sourceOf(algorithm);
  const used = ['shift', 'count'];
  const textOf = (calls) =>
    [source, ...calls.map((it) => `${it};`), `${name}.addRequirement(shift.add(count).gt(-99), 'both are used');`].join(
      '\n',
    );
  const compiled = (calls, options = { schedule: isAutomatic ? 'auto' : 'manual' }) =>
    (engine === 'library' ? library.compile : engines[engine])(build(helpersOf(library), textOf(calls), name), options);
  const isLegal = (calls) => {
    try {
      return Boolean(compiled(calls));
    } catch (error) {
      if (error.name !== 'PipelineError') throw new Error(`seed ${seed}:\n${textOf(calls)}`, { cause: error });
      return false;
    }
  };
  const sizes = [0, 1].map((round) => ({
    parameters: Object.fromEntries(used.map((it) => [it, random.integer(it === 'shift' ? -2 : 0, 3)])),
    mins: [0, 0, 0].slice(0, rank).map(() => (seed % 3 === 0 ? random.integer(-5, 5) : 0)),
    extents: [random.integer(round ? 1 : 5, 21), random.integer(5, round ? 7 : 13), 3].slice(0, rank),
  }));
  // The sizes that can be checked are so small that little would be scheduled, so a schedule for large ones is pasted.
  const estimates = { [name]: Array.from({ length: rank }, () => random.pick([3, 40, 300, 2000])), shift: 1, count: 3 };
  const pasted = (calls) => compiled(calls, { schedule: 'auto', estimates }).explain().schedule;
  const runOf = (calls) =>
    isAutomatic && seed % 3 > 0 ? compiled([...calls, pasted(calls)], { schedule: 'manual' }) : compiled(calls);
  const faultUnder = (calls) => {
    try {
      const run = runOf(calls);
      return sizes.reduce((fault, size) => fault ?? faultOf(library, algorithm, run, size), undefined);
    } catch (error) {
      return !isAutomatic && /inlining makes more/.test(error.message) ? undefined : error.stack;
    }
  };

  let calls = isAutomatic && seed % 5 > 1 ? [] : randomSchedule(random, algorithm, isLegal);
  // The autoscheduler has to work around the start of a random schedule.
  if (isAutomatic) calls = calls.slice(0, random.integer(1, 4));
  if (!faultUnder(calls)) return { calls };
  for (const call of calls.toReversed()) {
    const fewer = calls.filter((it) => it !== call);
    if (isLegal(fewer) && faultUnder(fewer)) calls = fewer;
  }
  return {
    calls,
    fault: `seed ${seed} on ${engine}: ${faultUnder(calls)}\n${textOf(calls)}\n${JSON.stringify({ sizes, estimates })}`,
  };
}
