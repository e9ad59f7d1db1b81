// Symbolic bounds against the values that random nests really take. NESTS=5000 tries more of them.

import { expect, test } from 'vitest';
import { lowerBound, sufficient, upperBound } from '../../src/loops/bounds.ts';
import { accessesIn } from '../../src/loops/dependence.ts';
import { applyTo } from '../../src/loops/expressions.ts';
import { factsOf } from '../../src/loops/facts.ts';
import { evaluator } from '../../src/loops/interpreter.ts';
import { parseProcedure } from '../../src/loops/parse.ts';
import { sumOf } from '../../src/loops/polynomials.ts';
import { Random } from '../fuzz/random.js';
import { anyTerm, names, parameterValues, randomNest } from './nests.js';

/** The bounds of the index of the first access, and the condition for it to be below 10, at given parameters. */
function boundsIn(text) {
  const { body } = parseProcedure(text);
  const [access] = accessesIn(body);
  const facts = factsOf(body).get(access);
  const found = [lowerBound, upperBound].map((bound) => bound(sumOf(access.index), facts, 0));
  found.push(sufficient(applyTo('slt', access.index, 10), facts, 0));
  return (parameters) => found.map(evaluator(({ name }) => [BigInt(parameters[name])])).map(Number);
}

test('no index leaves its bounds, and most bounds are reached', () => {
  let [tight, all] = [0, 0];
  for (let seed = 0; seed < Number(process.env.NESTS ?? 500); seed++) {
    const random = new Random(seed);
    const [nest, index] = [randomNest(random), anyTerm(random, names, random.integer(0, 3))];
    const text = nest.around([`a[${index.text}] = 0:i8`]);
    const boundsAt = boundsIn(text);
    for (const parameters of parameterValues) {
      const values = nest.pointsOf(parameters).map(index.at);
      if (values.length === 0) continue;
      const [least, most] = [Math.min, Math.max].map((pick) => values.reduce((a, b) => pick(a, b)));
      const [lower, upper, isSmall] = boundsAt(parameters);
      if (least < lower || most > upper || (isSmall && most >= 10))
        expect.fail(`${least} .. ${most} is not in ${lower} .. ${upper} at ${JSON.stringify(parameters)}\n${text}`);
      tight += Number(upper === most);
      all++;
    }
  }
  expect(tight / all).toBeGreaterThan(0.5);
});

test('terms cancel', () => {
  const boundsAt = boundsIn(`parameter n: index in [0, 1000]
    buffer a: i8
    for i in 0 .. n {
      for k in 0 .. sub(n, i) {
        a[add(i, k)] = 0:i8
      }
    }`);
  expect([10, 11].map((n) => boundsAt({ n }))).toEqual([
    [0, 9, 1],
    [0, 10, 0],
  ]);
});
