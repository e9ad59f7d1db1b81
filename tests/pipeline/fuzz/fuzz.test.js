// A few fixed seeds of the random pipelines.

import { expect, test } from 'vitest';
import { checkSeed } from './check.js';

const seeds = (first, count) => Array.from({ length: count }, (_, at) => first + at);

test.each([
  ['wasm', [...seeds(1, 18), 158]],
  ['interpreter', seeds(101, 5)],
])('random schedules give what plain JavaScript gives, on %s', { timeout: 240_000 }, (engine, all) => {
  const results = all.map((seed) => checkSeed(seed, engine));
  expect(results.flatMap(({ fault }) => fault ?? [])).toEqual([]);
  expect(results.flatMap(({ calls }) => calls).length).toBeGreaterThan(3 * all.length);
});

test('so do automatic schedules, alone and around parts of random ones', { timeout: 240_000 }, () => {
  const results = [...seeds(201, 10), 9100000, 9100016].map((seed) => checkSeed(seed, 'wasm', undefined, true));
  expect(results.flatMap(({ fault }) => fault ?? [])).toEqual([]);
});
