// Each operation on sets and maps against the enumeration of their points.

import { describe, expect, test } from 'vitest';
import { Unbounded } from '../../src/presburger/elimination.ts';
import { parseRelation, parseUnion } from '../../src/presburger/parser.ts';
import { Polyhedron } from '../../src/presburger/polyhedron.ts';
import { print } from '../../src/presburger/printer.ts';
import { Relation } from '../../src/presburger/relation.ts';
import { caseCount, cube, pointsOf, randomIntegers, times } from './enumeration.js';
import { high, low, randomRelation } from './random-formulas.js';

const values = cube(1, low, high).flat();
const expectPoints = (relation, dimensions, holds) =>
  expect(pointsOf(relation, low - 1, high + 1).join(' '), print(relation)).toBe(
    cube(dimensions, low - 1, high + 1)
      .filter(holds)
      .join(' '),
  );

function memoized({ text, holds }, dimensions) {
  const points = new Set(cube(dimensions, low, high).filter(holds).map(String));
  return { relation: parseRelation(text), holds: (point) => points.has(String(point)) };
}

describe.each([
  ['small', false, 30],
  ['huge', true, 8],
])('with %s coefficients', (_, isHuge, count) => {
  const cases = times(caseCount(count), (seed) => {
    const random = randomIntegers(seed);
    const [f, g] = times(2, () => memoized(randomRelation(random, 'A[i] -> A[j]', isHuge), 3));
    return { f, g, set: memoized(randomRelation(random, 'A[i]', isHuge), 2) };
  });
  const forAll = (name, check) => test(name, () => cases.forEach(check));

  forAll('reading and printing', ({ f }) => {
    expectPoints(f.relation, 3, f.holds);
    expectPoints(parseRelation(print(f.relation)), 3, f.holds);
  });

  forAll('polyhedra go out and come back', ({ f }) =>
    expectPoints(Relation.of(f.relation.space, ...f.relation.polyhedra), 3, f.holds),
  );

  forAll('intersection, union and difference', ({ f, g }) => {
    expectPoints(f.relation.intersect(g.relation), 3, (point) => f.holds(point) && g.holds(point));
    expectPoints(f.relation.union(g.relation), 3, (point) => f.holds(point) || g.holds(point));
    expectPoints(f.relation.subtract(g.relation), 3, (point) => f.holds(point) && !g.holds(point));
  });

  forAll('emptiness, samples, subsets and equality', ({ f, g }) => {
    const points = cube(3, low, high).filter(f.holds);
    expect(f.relation.isEmpty()).toBe(points.length === 0);
    if (points.length > 0) expect(points).toContainEqual(f.relation.sample());
    expect(f.relation.contains([0, 1, 2])).toBe(f.holds([0, 1, 2]));
    expect(f.relation.isSubsetOf(g.relation)).toBe(points.every(g.holds));
    expect(f.relation.subtract(g.relation).union(f.relation.intersect(g.relation)).equals(f.relation)).toBe(true);
  });

  forAll('reversal and projections', ({ f: { relation, holds } }) => {
    expectPoints(relation.reverse(), 3, ([n, i, j]) => holds([n, j, i]));
    expectPoints(relation.domain(), 2, ([n, i]) => values.some((j) => holds([n, i, j])));
    expectPoints(relation.range(), 2, ([n, j]) => values.some((i) => holds([n, i, j])));
    expectPoints(relation.projectOut('parameters', 0, 1), 2, ([i, j]) => values.some((n) => holds([n, i, j])));
    expectPoints(relation.parameterValues(), 1, ([n]) => cube(2, low, high).some((rest) => holds([n, ...rest])));
    expectPoints(relation.deltas(), 2, ([n, delta]) => values.some((i) => holds([n, i, i + delta])));
  });

  forAll('composition, images and restrictions', ({ f, g, set }) => {
    expectPoints(f.relation.apply(g.relation), 3, ([n, i, k]) =>
      values.some((j) => f.holds([n, i, j]) && g.holds([n, j, k])),
    );
    expectPoints(set.relation.apply(f.relation), 2, ([n, j]) =>
      values.some((i) => set.holds([n, i]) && f.holds([n, i, j])),
    );
    expectPoints(f.relation.intersectDomain(set.relation), 3, ([n, i, j]) => f.holds([n, i, j]) && set.holds([n, i]));
    expectPoints(f.relation.intersectRange(set.relation), 3, ([n, i, j]) => f.holds([n, i, j]) && set.holds([n, j]));
  });

  forAll('gist and coalescing', ({ f, g }) => {
    expectPoints(f.relation.gist(g.relation).intersect(g.relation), 3, (point) => f.holds(point) && g.holds(point));
    expectPoints(f.relation.union(g.relation).coalesce(), 3, (point) => f.holds(point) || g.holds(point));
  });

  forAll('hulls are single pieces that enclose the points', ({ f: { relation } }) => {
    for (const hull of [relation.affineHull(), relation.simpleHull(), relation.convexHull()]) {
      expect(hull.pieces.length).toBe(relation.isEmpty() ? 0 : 1);
      expect(relation.isSubsetOf(hull)).toBe(true);
    }
  });

  forAll('lexicographic optima', ({ f: { relation, holds } }) => {
    expectPoints(relation.lexicographicMinimum(), 3, ([n, i, j]) => j === values.find((j) => holds([n, i, j])));
    const pairs = new Relation({ parameters: ['n'], output: { name: '', size: 2 } }, relation.pieces);
    const last = new Set(
      values.map((n) =>
        String(
          cube(2, low, high)
            .map((pair) => [n, ...pair])
            .findLast(holds),
        ),
      ),
    );
    expectPoints(pairs.lexicographicMaximum(), 3, (point) => last.has(String(point)));
  });
});

const expectPrinted = (value, text) => expect(print(value)).toBe(text);

test.each([
  ['{ [i] : 0 <= i < 5 or 5 <= i < 9 }', 1],
  ['[n] -> { [i, j] : 0 <= i < j < n or 0 <= j < i < n or 0 <= i = j < n }', 1],
  ['{ [0, 0]; [1, 2]; [2, 4] }', 1],
  ['{ [i] : i mod 2 = 0 or i mod 2 = 1 }', 1],
  ['{ [i] : 0 <= i < 5 or 6 <= i < 9 }', 2],
])('%s coalesces into %i', (text, count) => expect(parseRelation(text).coalesce().pieces).toHaveLength(count));

test('a gist drops what the context says', () => {
  const set = parseRelation('[n] -> { [i] : 0 <= i < n and i mod 2 = 0 and n > 0 }');
  expectPrinted(set.gist(parseRelation('{ [i] : i >= 0 and i mod 4 = 0 }')), '[n] -> { [i0] : i0 <= n - 1 }');
});

test('the hulls of a few points', () => {
  const points = parseRelation('{ [0, 0, 1]; [4, 0, 1]; [0, 2, 1] }');
  expect(points.affineHull().equals(parseRelation('{ [i, j, 1] }'))).toBe(true);
  expect(points.simpleHull().equals(parseRelation('{ [i, j, 1] : 0 <= i <= 4 and 0 <= j <= 2 }'))).toBe(true);
  expect(points.convexHull().equals(parseRelation('{ [i, j, 1] : i, j >= 0 and i + 2j <= 4 }'))).toBe(true);
});

test('an optimum that does not exist is an error', () => {
  expect(() => parseRelation('[n] -> { [i] : i <= n }').lexicographicMinimum()).toThrow(Unbounded);
});

test('existentials follow the outputs in a polyhedron', () => {
  const space = { parameters: ['n'], output: { name: 'S', size: 1 } };
  const evens = Relation.of(space, Polyhedron.of(3, [[0, 1, -1, 0]], [[0, 0, 1, -2]]));
  expect(evens.equals(parseRelation('[n] -> { S[i] : i <= n and i mod 2 = 0 }'))).toBe(true);
});

test('parameters are matched by name', () => {
  const both = parseRelation('[a, b] -> { [i] : a <= i }').intersect(parseRelation('[c, a] -> { : c = a }'));
  expect(both.equals(parseRelation('[c, b, a] -> { [i] : c = a <= i }'))).toBe(true);
});

test('operands in other spaces are refused', () => {
  const [set, map] = ['{ S[i] }', '{ T[i] -> U[j, k] }'].map(parseRelation);
  expect(() => set.apply(map)).toThrow('{ S[_] } and { T[_] -> U[_, _] } do not fit together');
  expect(() => set.reverse()).toThrow('{ S[_] } is not a map');
  expect(() => map.projectOut('output', 1, 2)).toThrow(RangeError);
});

test('unions pair their members by name and size', () => {
  const sets = parseUnion('{ S[i] : 0 <= i < 4; T[i] : i = 7; S[i, j] }');
  const maps = parseUnion('{ S[i] -> A[i + 1]; T[i] -> A[i]; U[i] -> B[i] }');
  expect(sets.apply(maps).equals(parseUnion('{ A[i] : 1 <= i <= 4 or i = 7 }'))).toBe(true);
  expect(
    maps
      .intersectDomain(sets)
      .domain()
      .equals(sets.subtract(parseUnion('{ S[i, j]; V[] }'))),
  ).toBe(true);
  expect(maps.intersectRange(parseUnion('{ B[2] }')).reverse().range().equals(parseUnion('{ U[2] }'))).toBe(true);
  expect(sets.intersect(parseUnion('{ T[0]; U[0] }')).isEmpty()).toBe(true);
  expectPrinted(sets.gist(parseUnion('{ T[7] }')), '{ T[i0] }');
});

test('unbounded existentials are eliminated', () => {
  for (let seed = 0; seed < caseCount(60); seed++) {
    const random = randomIntegers(seed);
    const rows = times(3, () => [random(-5, 9), ...times(4, () => random(-3, 3))]);
    const slab = rows[0].map((entry, column) => (column === 0 ? random(1, 2) : 0) - entry);
    const polyhedron = Polyhedron.of(4, [...rows, slab]);
    const set = Relation.of({ parameters: [], output: { name: '', size: 1 } }, polyhedron);
    expectPoints(set, 1, ([x]) => !polyhedron.with([], [[0 - x, 1, 0, 0, 0]]).isEmpty());
  }
});
