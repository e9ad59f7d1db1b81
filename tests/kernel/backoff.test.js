// The choice between the rebuilt function and the original, on made-up times.

import { expect, test } from 'vitest';
import { Backoff } from '../../src/driver/backoff.ts';

/** The time of all calls, over that of the original alone. `rebuilt` gives the factor by which a call is slower there. */
function relativeTime(sizes, rebuilt, isUseful) {
  const backoff = new Backoff();
  let total = 0;
  for (const size of sizes) {
    const rests = backoff.rests();
    const time = rests ? size : size * rebuilt(size);
    total += time;
    if (rests) backoff.rested(time);
    else backoff.tried(isUseful(size), time);
    if (!rests && isUseful(size)) backoff.raced(time);
  }
  return total / sizes.reduce((a, b) => a + b);
}

const repeated = (pattern, times) => Array.from({ length: times }, () => pattern).flat();
const uneven = [0.5, 0.01, 0.4, 0.1, 0.3, 0.2, 0.02];

test.for([
  ['like calls', [1], 2000],
  ['long and short calls in turn', [0.5, 0.01], 1000],
  ['calls of many sizes', uneven, 300],
])('on %s, the faster of the two does nearly all the work', ([, pattern, times]) => {
  const sizes = repeated(pattern, times);
  const withFactor = (factor, isUseful) =>
    relativeTime(
      sizes,
      () => factor,
      () => isUseful,
    );
  expect(withFactor(2, false)).toBeLessThan(1.03);
  expect(withFactor(2, true)).toBeLessThan(1.03);
  expect(withFactor(0.25, true)).toBeLessThan(0.3);
});

test('long calls are compiled again after each stretch of short ones', () => {
  const sizes = repeated([...repeated([0.001], 50), ...repeated([5], 50)], 10);
  const isLong = (size) => size > 1;
  expect(relativeTime(sizes, (size) => (isLong(size) ? 0.1 : 2), isLong)).toBeLessThan(0.15);
});
