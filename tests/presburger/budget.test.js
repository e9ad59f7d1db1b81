// Budgets stop hard problems, count the same each time, and leave what they interrupt intact.

import { expect, test } from 'vitest';
import { Budget, OverBudget, withBudget } from '../../src/presburger/budget.ts';
import { generatorsOf } from '../../src/presburger/generators.ts';
import { leastPoint } from '../../src/presburger/linear-programs.ts';
import { parseRelation } from '../../src/presburger/parser.ts';
import { Polyhedron } from '../../src/presburger/polyhedron.ts';
import { cubeRows, randomIntegers, times } from './enumeration.js';

function dense(dimensions, count) {
  const random = randomIntegers(1);
  return Polyhedron.of(
    dimensions,
    times(count, () => [1000, ...times(dimensions, () => random(-99, 99))]),
  );
}

/** Asks for half of each of five lists of weights at once, which is hard for every known method. */
function marketSplit() {
  const random = randomIntegers(2);
  const weights = times(5, () => times(40, () => random(0, 99)));
  return Polyhedron.of(
    40,
    cubeRows(40, 0, 1),
    weights.map((row) => [-(row.reduce((a, b) => a + b) >> 1), ...row]),
  );
}

const names = times(30, (index) => `x${index}`);

test.each([
  ['emptiness', () => marketSplit().isEmpty()],
  ['the least point', () => leastPoint(marketSplit())],
  ['a shadow', () => dense(14, 60).shadow(times(8, (index) => index))],
  ['generators', () => generatorsOf(Polyhedron.of(30, cubeRows(30, 0, 1)))],
  ['a disjunctive form', () => parseRelation(`{ [${names.join()}] : ${names.join()} != 0 }`)],
  ['a sum of minima', () => parseRelation(`{ [${names.join()}] : ${names.map((x) => `min(${x}, 0)`).join('+')} = 0 }`)],
  ['a projection', () => parseRelation('{ [x] : exists a, b, c : a, b, c >= 0 and x = 100003a + 314159b + 271829c }')],
])('a budget stops %s', (_, work) => expect(() => withBudget(new Budget(200_000), work)).toThrow(OverBudget));

test('the same work takes the same steps', () => {
  const [first, second] = times(2, () => new Budget(Infinity));
  for (const budget of [first, second]) withBudget(budget, () => dense(4, 12).shadow([0, 1]));
  expect(first.used).toBeGreaterThan(0);
  expect(second.used).toBe(first.used);
});

test('the outer budget comes back, also after a failure', () => {
  const outer = new Budget(Infinity);
  withBudget(outer, () => {
    expect(() => withBudget(new Budget(0), () => dense(2, 2))).toThrow('the budget of 0 steps is spent');
    expect(outer.used).toBe(0);
    dense(2, 2);
  });
  const { used } = outer;
  dense(2, 2);
  expect([used > 0, outer.used]).toEqual([true, used]);
});

test('a polyhedron still answers after its work was cut short anywhere', () => {
  const ask = (polyhedron) => [
    polyhedron.minimum([0, 1, 2, 3]),
    polyhedron.minimum([0, -1, 1, 0]),
    polyhedron.isEmpty(),
  ];
  const expected = ask(dense(3, 12));
  for (let steps = 0; steps < 300; steps++) {
    const polyhedron = dense(3, 12);
    try {
      withBudget(new Budget(steps), () => ask(polyhedron));
    } catch (error) {
      expect(error).toBeInstanceOf(OverBudget);
    }
    expect(ask(polyhedron)).toEqual(expected);
  }
});
