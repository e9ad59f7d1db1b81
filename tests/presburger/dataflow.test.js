// The dataflow analysis against running each nest and noting who wrote what.

import { expect, test } from 'vitest';
import { Budget, withBudget } from '../../src/presburger/budget.ts';
import { dataflow } from '../../src/presburger/dataflow.ts';
import { parseRelation } from '../../src/presburger/parser.ts';
import { Polyhedron } from '../../src/presburger/polyhedron.ts';
import { caseCount, randomIntegers, times, valueAt } from './enumeration.js';
import { nests, randomNest, readsOf } from './programs.js';

const size = 4;

/** The points of a relation for `n = size`, without that parameter, found one coordinate at a time. */
function instancesOf({ space, polyhedra }) {
  const count = 1 + (space.input?.size ?? 0) + space.output.size;
  const extend = (polyhedron, point) => {
    const equality = [0 - point.at(-1), ...times(polyhedron.dimensions, (index) => +(index === point.length - 1))];
    const slice = polyhedron.intersect(Polyhedron.of(polyhedron.dimensions, [], [equality]));
    if (slice.isEmpty()) return [];
    return point.length === count ? [point.slice(1)] : times(22, (x) => extend(slice, [...point, x - 6])).flat();
  };
  return [...new Set(polyhedra.flatMap((polyhedron) => extend(polyhedron, [size])).map(String))].map((text) =>
    text.split(',').map(Number),
  );
}

function simulate(read, writes) {
  const events = [read, ...writes].flatMap(({ elements, time, isCertain }, position) =>
    instancesOf(elements).map((point) => {
      const { input, output } = elements.space;
      const instance = point.slice(0, input.size);
      const when = [...time.map((row) => Number(valueAt(row, [size, ...instance]))), position];
      return { instance, when, position, isCertain, element: `${output.name}${point.slice(input.size).join()}` };
    }),
  );
  events.sort((a, b) => a.when.map((x, level) => x - b.when[level]).find((difference) => difference !== 0) ?? 0);
  const visible = new Map();
  const seen = new Set();
  for (const { instance, position, isCertain, element } of events) {
    const writers = visible.get(element) ?? ['unwritten'];
    if (position === 0) for (const writer of writers) seen.add(`${instance} from ${writer}`);
    else visible.set(element, [...(isCertain ? [] : writers), `${position - 1}: ${instance}`]);
  }
  return seen;
}

function expectAsSimulated(nest) {
  for (const { read, writes, analyse } of readsOf(nest)) {
    const { sources, unwritten } = analyse();
    const depth = read.elements.space.input.size;
    const pairs = sources.flatMap((source, index) =>
      instancesOf(source).map((point) => `${point.slice(0, depth).join()} from ${index}: ${point.slice(depth).join()}`),
    );
    const all = new Set([...pairs, ...instancesOf(unwritten).map((point) => `${point.join()} from unwritten`)]);
    expect(all, JSON.stringify(nest)).toEqual(simulate(read, writes));
  }
}

test.each(Object.keys(nests))('%s', (name) => expectAsSimulated(nests[name]));

test('random nests', () => {
  for (let seed = 0; seed < caseCount(20); seed++) expectAsSimulated(randomNest(randomIntegers(seed)));
});

test('a read of a factorization takes few steps', () => {
  for (const { analyse } of readsOf(nests.lu)) withBudget(new Budget(10_000), analyse);
});

test('of two writes at one time the later in the list wins, and one at the time of the read is not seen', () => {
  const access = (name, time) => ({ elements: parseRelation(`{ ${name}[] -> A[] }`), time: [[time]], isCertain: true });
  const { sources } = dataflow(access('R', 1), [access('S', 0), access('T', 0), access('U', 1)]);
  expect(sources.map((source) => source.isEmpty())).toEqual([true, false, true]);
});

test('accesses that do not match are refused', () => {
  const read = { elements: parseRelation('{ S[i] -> A[i] }'), time: [[0, 1]] };
  expect(() => dataflow(read, [{ ...read, time: [] }])).toThrow('different lengths');
  expect(() => dataflow(read, [{ ...read, time: [[0]] }])).toThrow('a row of time for S needs 2 entries');
  expect(() => dataflow(read, [{ ...read, elements: read.elements.withParameters(['n']) }])).toThrow('parameters');
});
