// The language without the driver, and short ways to look at a snapshot.

import { expect } from 'vitest';
import { callsUnder } from '../../../src/pipeline/calls.ts';
import { expressionsOfStage } from '../../../src/pipeline/definitions.ts';
import { snapshot } from '../../../src/pipeline/funcs/snapshot.ts';

export * from '../../../src/pipeline/funcs/index.ts';
export * from '../../../src/pipeline/language/index.ts';

export const exact = (...outputs) => snapshot(outputs, { fastMath: false });
export const fast = (...outputs) => snapshot(outputs, { fastMath: true });

export const lastStageOf = (output) => exact(output).outputs[0].stages.at(-1);

/** Innermost first, with the kind of each loop that is not serial. */
export const loopsOf = ({ loops }) =>
  loops.map(({ name, kind }) => (kind === 'serial' ? name.name : `${name.name}:${kind}`)).join(' ');

/** For each func, in order, the names of what it calls. */
export const callsOf = ({ funcs }) =>
  funcs.map(({ name, stages }) => {
    const names = callsUnder(stages.flatMap(expressionsOfStage)).map(({ source }) => source.name);
    return `${name}(${[...new Set(names)].toSorted((a, b) => a.localeCompare(b)).join(' ')})`;
  });

/** Every error also has to point at a line of the test. */
export function expectRefusal(action, message) {
  let error;
  try {
    action();
  } catch (thrown) {
    error = thrown;
  }
  expect(error?.name).toBe('PipelineError');
  expect(error.message).toMatch(message);
  expect(error.message).toMatch(/\n {2}at .*tests\/pipeline\/funcs\/.*:\d+:\d+/);
  return error;
}
