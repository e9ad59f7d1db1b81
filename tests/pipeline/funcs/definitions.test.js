// Definitions that make no sense are refused where they are written.

import { expect, test } from 'vitest';
import { constantExterior, exact, expectRefusal, f32, func, input, lastStageOf, loopsOf } from './language.js';
import { mirrorImage, param, rdom, repeatEdge, sum, u8, i32, vars } from './language.js';

const [x, y, z] = vars('x', 'y', 'z');
const plane = () => func('f', [x, y], x.add(y));
const line = () => rdom([[0, 4]]);
const square = () =>
  rdom([
    [0, 4],
    [0, 4],
  ]);

test('a func has a name, a type and a rank', () => {
  const f = func('f', [x, y], [u8(x), 0.5]);
  expect([f.name, f.type, f.types, f.rank]).toEqual(['f', u8, [u8, f32], 2]);
  expect(f.at(0, 1).map(({ type }) => type)).toEqual([u8, f32]);
  expect(func('single', [], [1]).at()).toHaveLength(1);
});

test('an update runs over its domain, and then over its pure variables', () => {
  const [f, r] = [plane(), square()];
  expect(f.update([r.x, y], f.at(r.y, y)).name).toBe('f.update(0)');
  expect(loopsOf(lastStageOf(f).schedule)).toBe('r.x r.y y');
  expect([f.update().name, f.stage(0).name, f.stage(1).name]).toEqual(['f.update(0)', 'f', 'f.update(0)']);
});

test('a domain of five dimensions is indexed, and one of an input covers it', () => {
  const r = rdom(Array.from({ length: 5 }, () => [0, 2]));
  expect([...r, r[4]].map(String)).toEqual(['r.x', 'r.y', 'r.z', 'r.w', 'r[4]', 'r[4]']);
  const src = input('src', u8, 2);
  const { inputs } = exact(func('count', [], sum(rdom(src), 1)));
  expect(inputs).toEqual([src.definition]);
});

test.each([
  ['a repeated variable', () => func('f', [x, x], 0), /^f: the variable x is repeated/],
  ['an expression for a variable', () => func('f', [x.add(1)], 0), /^f: expected a pure variable/],
  ['a free variable', () => func('f', [x], y), /^f: .* free variable y[^]*\(x\)/],
  ['a reduction variable in a pure definition', () => func('f', [x], line().x), /reduction variable r.x/],
  ['an empty tuple', () => func('f', [x], []), /tuple is empty/],
  ['a call of the wrong rank', () => plane().at(x), /f has 2 dimensions, but is used with 1/],
  ['an update of the wrong rank', () => plane().update([x], 0), /^f.update\(0\): f has 2 dimensions/],
  ['an update of another type', () => plane().update([x, y], f32(x)), /f is i32, but the update gives f32/],
  ['a number that the type cannot hold', () => plane().update([x, y], 0.5), /i32 cannot hold 0.5/],
  ['an update with too many values', () => plane().update([x, y], [0, 1]), /1 value, but the update gives 2/],
  ['a free variable in an update', () => plane().update([x, y], z), /free variable z/],
  ['swapped pure variables', () => plane().update([y, x], 0), /writes f\(y, x\)/],
  ['a pure variable only on the right', () => plane().update([x, 0], y), /y must stand alone as coordinate 1/],
  ['two domains', () => plane().update([line().x, line().x], 0), /more than one reduction domain/],
  ['a whole domain as a value', () => plane().update([square(), 0], 0), /use one of r.x, r.y/],
  ['a missing update', () => plane().update(0), /no update 0/],
  ['a missing dimension', () => line().y, /1 dimension, so there is no .y/],
  ['a flat list of bounds', () => rdom([0, 4]), /\[min, extent\]/],
  ['a negative extent', () => rdom([[4, -1]]), /negative/],
  ['a free variable in a bound', () => rdom([[0, x]]), /extent of r.x depends on the free variable x/],
  ['a call in a bound', () => rdom([[plane().at(0, 0), 1]]), /calls the func f/],
  ['a condition that is a number', () => line().where(x), /must be bool/],
  ['a sum over nothing', () => sum(x), /does not depend on a reduction variable/],
  ['a sum over two domains', () => sum(line().add(line())), /sum\(r, …\)/],
  ['a call in a requirement', () => plane().addRequirement(plane().at(0, 0).gt(0)), /calls the func f/],
  ['a boundary on a func without bounds', () => repeatEdge(plane()), /no bounds of its own/],
  ['an empty region', () => mirrorImage(plane(), [[0, 0]]), /region is empty/],
  ['an exterior of another type', () => constantExterior(input('a', u8, 1), param('p', i32)), /exterior is i32/],
])('refuses %s', (_, action, message) => void expectRefusal(action, message));

test('a pure variable stands alone in every read of the func', () => {
  const f = plane();
  expectRefusal(() => f.update([x, y], f.at(x.sub(1), y)), /reads f\(x - 1, y\)/);
  const r = line().where(f.at(0, y).gt(0));
  expectRefusal(() => f.update([x, y], r.x), /reads f\(0, y\)/);
});

test('a func that has been called takes no update, so there are no cycles', () => {
  const f = plane();
  const g = func('g', [x], f.at(x, x));
  expectRefusal(() => f.update([x, y], g.at(x)), /f cannot be updated after g has called it/);
  const h = plane();
  expectRefusal(() => h.update([x, y], sum(h.at(line(), y))), /inline reduction/);
});

test('a domain that has been used takes no condition', () => {
  const r = line();
  plane().update([r, 0], 1);
  expectRefusal(() => r.where(r.gt(1)), /f.update\(0\) already runs over this domain/);
});
