// Conjunctions of constraints against the enumeration of their points.

import { describe, expect, test } from 'vitest';
import { generatorsOf } from '../../src/presburger/generators.ts';
import { fromBigInt } from '../../src/presburger/integers.ts';
import { leastPoint } from '../../src/presburger/linear-programs.ts';
import { Polyhedron } from '../../src/presburger/polyhedron.ts';
import { caseCount, cube, cubeRows, randomIntegers, randomRow, satisfies, times, valueAt } from './enumeration.js';

function randomSystem(random, dimensions, isHuge) {
  const cuts = times(random(0, 5), () => randomRow(random, dimensions, isHuge));
  // A thin slab has rational points and often no integer ones.
  if (cuts.length > 0 && random(0, 2) === 0) {
    cuts.push(cuts[0].map((entry, column) => fromBigInt(BigInt(column === 0 ? random(0, 2) : 0) - BigInt(entry))));
  }
  const equalities = times(Math.max(0, random(-3, 2)), () => randomRow(random, dimensions));
  return { inequalities: [...cuts, ...cubeRows(dimensions, -2, 3)], equalities };
}

const build = (dimensions, { inequalities, equalities }) => Polyhedron.of(dimensions, inequalities, equalities);
const pointsOf = (system, dimensions) => cube(dimensions, -3, 4).filter((point) => satisfies(system, point));

describe.each([
  ['small', false],
  ['huge', true],
])('with %s coefficients', (_, isHuge) => {
  const cases = times(caseCount(200), (seed) => {
    const random = randomIntegers(seed);
    const dimensions = [1, 2, 2, 3, 3, 3, 3, 4][random(0, 7)];
    const system = randomSystem(random, dimensions, isHuge);
    const points = cube(dimensions, -2, 3).filter((point) => satisfies(system, point));
    return { random, dimensions, system, points, polyhedron: build(dimensions, system) };
  });
  const forAll = (name, check) => test(name, () => cases.forEach(check));

  forAll('emptiness and samples are exact', ({ polyhedron, points }) => {
    if (polyhedron.isSurelyEmpty()) expect(points).toEqual([]);
    expect(polyhedron.isEmpty()).toBe(points.length === 0);
    if (points.length > 0) expect(points).toContainEqual(polyhedron.sample());
  });

  forAll('cutting reuses a tableau without changing it', ({ random, dimensions, polyhedron, points }) => {
    for (const row of times(4, () => randomRow(random, dimensions, isHuge))) {
      expect(polyhedron.with([row]).isEmpty()).toBe(points.every((point) => valueAt(row, point) < 0n));
    }
  });

  forAll('minima and implications are sound, and agree', ({ random, dimensions, polyhedron, points }) => {
    const row = randomRow(random, dimensions, isHuge);
    const minimum = polyhedron.minimum(row);
    expect(points.every((point) => valueAt(row, point) >= minimum)).toBe(true);
    if (points.length > 0) expect(polyhedron.implies(row)).toBe(minimum >= 0);
  });

  forAll('removing redundancy keeps the points and leaves none', ({ dimensions, polyhedron, points }) => {
    const result = polyhedron.withoutRedundancy();
    expect(pointsOf(result, dimensions)).toEqual(points);
    for (const [index, row] of result.inequalities.entries()) {
      expect(Polyhedron.of(dimensions, result.inequalities.toSpliced(index, 1), result.equalities).implies(row)).toBe(
        false,
      );
    }
  });

  forAll('a gist is the same within its context', ({ random, dimensions, polyhedron, points }) => {
    const context = build(dimensions, randomSystem(random, dimensions, isHuge));
    const gist = polyhedron.gist(context);
    expect(pointsOf(gist.intersect(context), dimensions)).toEqual(points.filter((point) => satisfies(context, point)));
    if (!gist.isPlainlyEmpty) expect(polyhedron.inequalities).toEqual(expect.arrayContaining(gist.inequalities));
  });

  forAll('a shadow holds the projection', ({ random, dimensions, polyhedron, points }) => {
    const variables = times(dimensions, (index) => index).filter(() => random(0, 1));
    const shadow = polyhedron.shadow(variables);
    const moved = points.map((point) => point.map((x, index) => (variables.includes(index) ? 1000 : x)));
    expect(moved.every((point) => satisfies(shadow, point))).toBe(true);
    expect(pointsOf(shadow, dimensions).some((point) => point.some((x, i) => x > 3 && !variables.includes(i)))).toBe(
      false,
    );
  });

  forAll('the least point is the first one without a negative coordinate', ({ polyhedron, points }) => {
    expect(leastPoint(polyhedron)).toEqual(points.find((point) => point.every((x) => x >= 0)));
  });

  forAll('generators give the minima that the simplex method does', ({ random, dimensions, system }) => {
    const rows = system.inequalities.filter(() => random(0, 3));
    const polyhedron = Polyhedron.of(dimensions, rows);
    if (polyhedron.equalities.length > 0) return;
    const { rays, lines } = generatorsOf(polyhedron);
    expect(rays.length === 0).toBe(polyhedron.isSurelyEmpty());
    expect(new Set(rays.map(String)).size).toBe(rays.length);
    const product = (row, vector) => valueAt([0, ...row], vector);
    for (const row of times(6, () => randomRow(random, dimensions).with(1, 1))) {
      const staysAbove = (ray) => (ray[0] > 0 ? product(row, ray) > -ray[0] : product(row, ray) >= 0n);
      expect(rays.every(staysAbove) && lines.every((line) => product(row, line) === 0n)).toBe(polyhedron.implies(row));
    }
  });

  // A skew of determinant 1 keeps the number of points, and makes the polyhedron long and thin.
  forAll('emptiness is exact on skewed, unbounded cylinders', ({ random, dimensions, system, points }) => {
    const widen = (row) => [...row, 0, 0].map(BigInt);
    const inequalities = [...system.inequalities.map(widen), [...randomRow(random, dimensions), 3, 0].map(BigInt)];
    const equalities = system.equalities.map(widen);
    for (let round = 0; round < 8; round++) {
      const [target, source, factor] = [random(1, dimensions + 2), random(0, dimensions + 2), random(-40, 40)];
      if (source === target) continue;
      for (const row of [...inequalities, ...equalities]) row[source] += BigInt(factor) * row[target];
    }
    const narrow = (rows) => rows.map((row) => row.map(fromBigInt));
    const sample = Polyhedron.of(dimensions + 2, narrow(inequalities), narrow(equalities)).sample();
    expect(sample !== undefined).toBe(points.length > 0);
    if (sample) expect(satisfies({ inequalities, equalities }, sample)).toBe(true);
  });
});

test('rows are normalized', () => {
  const { inequalities, equalities } = Polyhedron.of(2, [
    [3, 2, 0],
    [5, 1, 0],
    [1, 0, 0],
    [-4, 1, 1],
    [4, -1, -1],
  ]);
  expect({ inequalities, equalities }).toEqual({ inequalities: [[1, 1, 0]], equalities: [[-4, 1, 1]] });
  expect(Polyhedron.of(1, [], [[1, 2]]).inequalities).toEqual([[-1, 0]]);
});

test('a row of the wrong length is refused', () => {
  expect(() => Polyhedron.of(2, [[0, 1]])).toThrow('a row over 2 variables has 3 entries, not 2');
});

test('a cycle of inequalities becomes equalities', () => {
  const cycle = Polyhedron.of(3, [
    [0, 1, -1, 0],
    [0, 0, 1, -1],
    [0, -1, 0, 1],
  ]).withoutRedundancy();
  expect([cycle.equalities.length, cycle.inequalities.length]).toEqual([2, 0]);
});

test('a cube has its corners as vertices, and a plane its lines', () => {
  expect(generatorsOf(Polyhedron.of(6, cubeRows(6, 0, 5))).rays).toHaveLength(64);
  expect(generatorsOf(Polyhedron.of(2, [], [[-1, 1, 0]]))).toEqual({ rays: [[1, 1, 0]], lines: [[0, 0, 1]] });
});

test('an endless prism without integer points has no least point', () => {
  // Pugh's parallelogram, in the differences x - z and y - z.
  const tube = Polyhedron.of(3, [
    [-27, 11, 13, -24],
    [45, -11, -13, 24],
    [10, 7, -9, 2],
    [4, -7, 9, -2],
  ]);
  expect(tube.isSurelyEmpty()).toBe(false);
  expect(leastPoint(tube)).toBeUndefined();
});

test('the least point of a 0/1 problem with equalities', () => {
  const points = cube(9, 0, 1);
  for (let seed = 0; seed < caseCount(100); seed++) {
    const random = randomIntegers(seed);
    const row = (constant) => [constant, ...times(9, () => (random(0, 1) ? random(-2, 2) : 0))];
    const inequalities = [...times(6, () => row(random(-1, 3))), ...cubeRows(9, 0, 1)];
    const system = { inequalities, equalities: times(random(0, 3), () => row(random(-1, 1))) };
    expect(leastPoint(build(9, system))).toEqual(points.find((point) => satisfies(system, point)));
  }
});
