// Times compiled pipelines, and compares their results.

import { compile, image } from 'polyloom/pipeline';
import { bestTimes } from '../polybench/race.js';

export function timed(pipeline, inputs, target) {
  const start = performance.now();
  pipeline(inputs, target);
  return performance.now() - start;
}

/** On ordinary arrays. */
export function compiledNatively({ output, inputs, target }) {
  const copyOf = (it) => (it.data ? image(it.data.slice(), it.extents, { mins: it.mins }) : it);
  const args = Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, copyOf(value)]));
  const [pipeline, own] = [compile(output, { target: 'native' }), copyOf(target)];
  own.data.fill(0);
  if (pipeline.explain(args, own).target !== 'native') throw new Error('The native target needs a C compiler.');
  return { target: own, run: () => timed(pipeline, args, own) };
}

/** The mean difference, relative to the mean value. A last bit can move a pixel to another bin, so not the largest. */
export function relativeError(expected, actual) {
  let [difference, scale] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    difference += Math.abs(expected[i] - actual[i]);
    scale += Math.abs(expected[i]);
  }
  return difference / scale;
}

/** A run takes a few milliseconds, so one race is over too soon to outlast a noisy moment. */
export async function bestOfRaces(contenders) {
  const races = [];
  const end = performance.now() + 1500;
  while (races.length === 0 || performance.now() < end) races.push(await bestTimes(contenders));
  return Object.fromEntries(
    Object.keys(contenders).map((name) => [name, Math.min(...races.map((race) => race[name]))]),
  );
}
