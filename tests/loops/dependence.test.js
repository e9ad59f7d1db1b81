// Dependence verdicts against the collisions that random nests really have. NESTS=5000 tries more of them.

import { expect, test } from 'vitest';
import { analyzeDependences } from '../../src/loops/dependence.ts';
import { factsOf } from '../../src/loops/facts.ts';
import { evaluator } from '../../src/loops/interpreter.ts';
import { parseProcedure } from '../../src/loops/parse.ts';
import { statementsIn } from '../../src/loops/traversal.ts';
import { Random } from '../fuzz/random.js';
import { affine, anyTerm, named, names, parameterValues, randomNest, term } from './nests.js';

/** Tells, for given parameters, whether the iterations of the loop over `name` are claimed to be independent. */
function claimOf(text, name, lanes) {
  const { parameters, body } = parseProcedure(text);
  const loop = statementsIn(body).find((s) => s.kind === 'for' && s.variable.name === name);
  const samples = new Map(parameters.map((it) => [it, it.name === 'n' ? 5n : 6n]));
  const verdict = analyzeDependences(loop, factsOf(body), { samples }, { lanes });
  return (point) => verdict.independent && evaluator((it) => [BigInt(point[it.name])])(verdict.condition)[0] === 1n;
}

function someAccesses(random) {
  const [i, j] = [named('i'), named('j')];
  const row = () => term('mul', term('add', i, random.pick([0, 0, 0, 1])), random.pick([named('n'), named('m'), 4, 8]));
  const shared = random.oneOf(
    () => term('add', row(), j),
    () => affine(random, names),
    () => anyTerm(random, names, 2),
  );
  const index = () =>
    random.chance(0.8) ? term('add', shared, random.pick([0, 0, 0, 1, -1, 4, -5])) : affine(random, names);
  return random
    .list(1, 3, (at) => ({ index: index(), writes: at === 0 || random.chance(0.3) }))
    .toSorted(() => random.pick([1, -1]));
}

/** Whether two iterations touch one element, in an order that threads or lanes would not keep. */
function collides(points, accesses, name, lanes) {
  const seen = new Map();
  return points.some((point) =>
    accesses.some(({ index, writes }, position) => {
      const cell = index.at(point);
      const earlier = seen.get(cell) ?? [];
      seen.set(cell, [...earlier, { point, writes, position }]);
      return earlier.some((it) => {
        const distance = point[name] - it.point[name];
        if (distance === 0 || !(writes || it.writes)) return false;
        // Lockstep keeps the order of the statements of an innermost loop.
        return !lanes || (distance < lanes && (name === 'i' || position <= it.position));
      });
    }),
  );
}

test('iterations that are called independent never collide', () => {
  let [claimed, free] = [0, 0];
  for (let seed = 0; seed < Number(process.env.NESTS ?? 400); seed++) {
    const random = new Random(seed);
    const [nest, accesses] = [randomNest(random), someAccesses(random)];
    const [name, lanes] = [random.pick(['i', 'j']), random.pick([undefined, 4])];
    const text = nest.around(
      accesses.map(({ index, writes }, at) => (writes ? `a[${index.text}] = 0:i8` : `let x${at} = a[${index.text}]`)),
    );
    const isClaimed = claimOf(text, name, lanes);
    for (const parameters of parameterValues) {
      const runs = new Map();
      for (const point of nest.pointsOf(parameters).slice(0, 100)) {
        const run = name === 'j' ? point.i : 0;
        runs.set(run, [...(runs.get(run) ?? []), point]);
      }
      for (const points of runs.values()) {
        const [independent, collision] = [isClaimed(points[0]), collides(points, accesses, name, lanes)];
        if (independent && collision)
          expect.fail(`${name}, on ${lanes} lanes, collides at ${JSON.stringify(points[0])}\n${text}`);
        claimed += Number(independent);
        free += Number(!collision);
      }
    }
  }
  expect(claimed / free).toBeGreaterThan(0.35);
});

test('rows are independent exactly when they fit in the stride', () => {
  const isClaimed = claimOf(
    `parameter n: index in [0, 1000]
    parameter stride: index in [0, 1000]
    buffer a: i8
    for y in 0 .. 100 {
      for x in 0 .. n {
        a[add(mul(y, stride), x)] = 0:i8
      }
    }`,
    'y',
  );
  expect([7, 8, 9].map((stride) => isClaimed({ n: 8, stride }))).toEqual([false, true, true]);
});
