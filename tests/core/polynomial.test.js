// Polynomials against bigint arithmetic on their values.

import { expect, test } from 'vitest';
import { Polynomial } from '../../src/core/polynomial.ts';
import { Random } from '../fuzz/random.js';

const atoms = [1, 2, 11, 12].map((id) => ({ id }));

function forSome(check) {
  const random = new Random(5);
  const term = () => ({
    coefficient: BigInt(random.integer(1, 6) * random.pick([1, -1])),
    factors: random.list(0, 3, () => random.pick(atoms)).toSorted((a, b) => a.id - b.id),
  });
  for (let trial = 0; trial < 200; trial++) {
    const point = new Map(atoms.map((atom) => [atom, BigInt(random.integer(-50, 50))]));
    const at = ({ terms }, values = point) =>
      terms.reduce((sum, it) => sum + it.factors.reduce((all, atom) => all * values.get(atom), it.coefficient), 0n);
    const [p, q] = [0, 1].map(() => Polynomial.of(random.list(0, 5, term)));
    check({ p, q, term: term(), atom: random.pick(atoms), point, at });
  }
}

test('sums and products have the sums and products of the values', () =>
  forSome(({ p, q, at }) => {
    const found = [p.plus(q, 3n), p.minus(q), p.times(q), p.times(-2n), p.plus(7n)].map((it) => at(it));
    expect(found).toEqual([at(p) + 3n * at(q), at(p) - at(q), at(p) * at(q), -2n * at(p), at(p) + 7n]);
  }));

test('equal polynomials have one key, and terms cancel', () =>
  forSome(({ p, q, at }) => {
    expect(p.plus(q).times(p.minus(q)).key).toBe(p.times(p).minus(q.times(q)).key);
    expect(p.plus(5n).minus(p).value).toBe(5n);
    if (at(p) !== at(q)) expect(p.key).not.toBe(q.key);
  }));

test('division is exact, and leaves no multiple of the divisor', () =>
  forSome(({ p, term, at }) => {
    const { quotient, remainder } = p.divide(term);
    expect(at(quotient) * at({ terms: [term] }) + at(remainder)).toBe(at(p));
    expect(p.times(Polynomial.of([term])).divide(term).remainder.size).toBe(0);
  }));

test('splitting and substituting keep the value', () =>
  forSome(({ p, q, atom, point, at }) => {
    const { coefficient, rest } = p.split(atom);
    expect(at(coefficient) * point.get(atom) + at(rest)).toBe(at(p));
    expect(rest.atoms).not.toContain(atom);
    expect(at(p.substitute((it) => (it === atom ? q : undefined)))).toBe(at(p, new Map(point).set(atom, at(q))));
  }));
