// The affine programs only test the polyhedral optimizer if they stay in range and finite, and if their order shows.

import { expect, test } from 'vitest';
import { evaluate } from '../evaluate.js';
import { copyValues, firstDifference, outcome } from '../outcome.js';
import { affineProgram } from './affine.js';
import { Random } from './random.js';

const programs = Array.from({ length: Number(process.env.AFFINE_SEEDS ?? 100) }, (_, seed) => {
  const { source, inputs } = affineProgram(new Random(seed));
  return { seed, source, args: inputs() };
});

const seedsWhere = (test) => programs.filter(test).map(({ seed }) => seed);

test('every access is in range', () => {
  const leavesRange = ({ source, args }) => {
    let left = false;
    const note = (array, index) => (left ||= !(index in array));
    const watcher = {
      get: (array, index) => (note(array, index), array[index]),
      set: (array, index, value) => (note(array, index), Reflect.set(array, index, value)),
    };
    evaluate(source)(...copyValues(args).map((arg) => (ArrayBuffer.isView(arg) ? new Proxy(arg, watcher) : arg)));
    return left;
  };
  expect(seedsWhere(leavesRange)).toEqual([]);
});

test('every result is finite', () => {
  const overflows = ({ source, args }) => {
    const results = outcome(evaluate(source), args);
    const values = [results.returned ?? 0, ...results.args].flatMap((it) =>
      typeof it === 'number' ? it : Array.from(it),
    );
    return !values.every(Number.isFinite);
  };
  expect(seedsWhere(overflows)).toEqual([]);
});

test('running the loops backwards changes the bits of most programs', () => {
  const upwards = /for \(let (\w+) = ([^;]+); \1 < ([^;]+); \1\+\+\)/g;
  const changes = ({ source, args }) => {
    const reversed = source.replaceAll(upwards, 'for (let $1 = $3 - 1; $1 >= $2; $1--)');
    return firstDifference(outcome(evaluate(source), args), outcome(evaluate(reversed), args));
  };
  expect(seedsWhere(changes).length / programs.length).toBeGreaterThan(0.5);
});
