// The benchmark's nests under the schedules that the cost model gives them, at sizes that leave tiles empty or ragged.

import { expect, test } from 'vitest';
import { cases, matmulCases, otherCases, resized } from '../../bench/polybench/cases.js';
import { blankInputs, compiledFor } from './schedules.js';

/** Primes, and one less than the sides of register tiles and cache tiles. */
const sizeLists = [[1], [2, 3, 5], [7], [13, 11, 17], [15, 31], [47, 1, 33], [67, 63, 5], [131, 3, 127], [0]];
/** Plain JavaScript has to run every call too. */
const mostElements = 60_000;

test.for([...cases, ...matmulCases, ...otherCases])('$name', ({ fn, sizes, inputs }) => {
  const { check, remarks } = compiledFor(fn, blankInputs(inputs));
  expect(remarks.filter(({ message }) => message.includes('too many steps'))).toEqual([]);
  const kinds = remarks.map(({ line, column, kind }) => `${line}:${column} ${kind}`);
  for (const place of kinds.flatMap((it) => (it.endsWith(' scheduled') ? it.split(' ')[0] : []))) {
    const countOf = (...wanted) => kinds.filter((it) => wanted.some((kind) => it === `${place} ${kind}`)).length;
    expect(countOf('vectorized', 'scalar'), place).toBe(1);
    expect(countOf('parallel', 'serial'), place).toBeLessThan(2);
  }
  const names = Object.keys(sizes);
  for (const list of names.length > 0 ? sizeLists : [[]]) {
    const wanted = resized({ sizes }, (at) => Math.min(list[at % list.length], sizes[names[at]]));
    if (Object.values(wanted).reduce((a, b) => a * b, 1) <= mostElements) check(inputs(wanted), JSON.stringify(wanted));
  }
});
