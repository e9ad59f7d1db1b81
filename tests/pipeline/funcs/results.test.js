// Boundary conditions, reductions, tuples, wrappers and rfactor give what plain JavaScript gives.

import { describe, expect, test } from 'vitest';
import * as library from '../../../src/entries/pipeline.ts';

const { argmax, argmin, compile, constantExterior, func, image, input, max, maximum, min, minimum, param } = library;
const { product, rdom, select, sum, vars, f32, i32, u8 } = library;
const [x, y, u, v, t, outer, inner] = vars('x', 'y', 'u', 'v', 't', 'outer', 'inner');
const upTo = (count, first = 0) => Array.from({ length: count }, (_, at) => first + at);
const valuesOf = (result) => [...result.data];

describe('boundary conditions', () => {
  test.each([
    ['repeatEdge', '1111111 123 3333333'],
    ['repeatImage', '3123123 123 1231231'],
    ['mirrorImage', '1123321 123 3211233'],
    ['mirrorInterior', '2321232 123 2123212'],
    ['constantExterior', '9999999 123 9999999'],
  ])('%s', (name, expected) => {
    const src = input('src', u8, 1);
    const extended = library[name](src, ...(name === 'constantExterior' ? [9] : []));
    const run = compile(func('out', [x], extended.at(x.sub(2))).vectorize(x, 4));
    const on = (values) => valuesOf(run({ src: image(Uint8Array.from(values), [values.length], { mins: [5] }) }, [17]));
    expect(on([1, 2, 3]).join('')).toBe(expected.replaceAll(' ', ''));
    expect(on([4]).join('')).toBe(name === 'constantExterior' ? '99999994999999999' : '4'.repeat(17));
  });

  test('on a tuple, with one dimension unbounded', () => {
    const f = func('f', [x, y], [x, y]).computeRoot();
    const [a, b] = constantExterior(f, [x.neg(), 7], [undefined, [1, 1]]).at(x, y);
    expect(valuesOf(compile(func('out', [x, y], a.mul(10).add(b)))({}, [2, 3]))).toEqual([7, -3, 1, 11, 7, -3]);
  });
});

const [width, height] = [7, 5];
const cell = (i, j) => ((i * 5 + j * j * 3 + i * j) % 4) + 1;
const points = upTo(height).flatMap((j) => upTo(width).map((i) => [i, j]));
const tableOf = (Type, valueAt = cell) =>
  image(
    Type.from(points, ([i, j]) => valueAt(i, j)),
    [width, height],
  );

describe('inline reductions', () => {
  const src = input('src', i32, 2);
  const rows = upTo(height).map((j) => upTo(width).map((i) => cell(i, j)));
  const perRow = (value) => valuesOf(compile(func('out', [y], value))({ src: tableOf(Int32Array) }, [height]));
  const across = () => rdom([[0, src.width()]]);

  test.each([
    ['sum', sum, (row) => row.reduce((a, b) => a + b)],
    ['product', product, (row) => row.reduce((a, b) => a * b)],
    ['minimum', minimum, (row) => Math.min(...row)],
    ['maximum', maximum, (row) => Math.max(...row)],
    ['argmin', (e) => argmin(e)[0], (row) => row.indexOf(Math.min(...row))],
    ['argmax', (e) => argmax(e)[0], (row) => row.indexOf(Math.max(...row))],
  ])('%s', (_, reduce, expected) => expect(perRow(reduce(src.at(across(), y)))).toEqual(rows.map(expected)));

  test('one inside another, with a condition on the outer variable', () => {
    const [r, s] = [across(), across()];
    s.where(s.le(r)).where(s.ne(y));
    const prefix = (row, j, end) => row.reduce((total, value, i) => total + (i <= end && i !== j ? value : 0), 0);
    expect(perRow(sum(r, sum(s, src.at(s, y)).mul(r)))).toEqual(
      rows.map((row, j) => upTo(width).reduce((total, end) => total + prefix(row, j, end) * end, 0)),
    );
  });
});

test('the values of a tuple are updated at once', () => {
  const r = rdom([[0, 10]]);
  const f = func('f', [], [0, 1]);
  const [a, b] = f.at();
  f.update([], [b, select(r.ge(0), a.add(b), 0)]);
  expect(valuesOf(compile(func('out', [x], f.at()[0]))({}, [1]))).toEqual([55]);
});

test('wrappers and clones change no value', () => {
  const src = input('src', i32, 2);
  const r = rdom([[1, width - 1]]);
  const scan = func('scan', [x, y], src.at(x, y));
  scan.update([r, y], scan.at(r, y).add(scan.at(r.sub(1), y)));
  const last = func('last', [y], scan.at(width - 1, y));
  const out = func('out', [y], last.at(y).sub(scan.at(0, y)));
  scan.cloneIn(last).computeAt(out, y);
  scan.computeRoot().in(out).computeRoot();
  src.in().computeRoot();
  expect(valuesOf(compile(out)({ src: tableOf(Int32Array) }, [height]))).toEqual(
    upTo(height).map((j) => upTo(width - 1, 1).reduce((total, i) => total + cell(i, j), 0)),
  );
});

const factor = param('factor', i32);

describe.each([
  (stage, r) => stage.rfactor(r.y, u).computeRoot().update().parallel(u),
  (stage, r) => stage.rfactor(r.x, u),
  (stage, r) => stage.split(r.x, outer, inner, 4).rfactor(inner, u).computeRoot().update().vectorize(u),
  (stage, r) => stage.split(r.y, outer, inner, factor).rfactor(outer, u).computeRoot(),
  (stage, r) => stage.fuse(r.x, r.y, t).split(t, outer, inner, 3).rfactor(inner, u).computeRoot(),
  (stage, r) => stage.rfactor(r.y, u).computeRoot().update().rfactor(r.x, v).computeRoot(),
  (stage, r) =>
    stage.rfactor([
      [r.x, u],
      [r.y, v],
    ]),
])('rfactor by %s', (arrange) => {
  const kept = points.filter(([i, j]) => i >= 1 && i + j !== 3 && j !== 2);

  /** Runs a func of x with one update over `kept`, and gives each of its values. */
  function run(type, start, update, count = 1, valueAt = cell) {
    const src = input('src', type, 2);
    const r = rdom([
      [1, src.width().sub(1)],
      [0, src.height()],
    ]);
    r.where(r.x.add(r.y).ne(3)).where(r.y.ne(2));
    const f = func('f', [x], start).computeRoot();
    arrange(update(f, src.at(r.x, r.y), r), r);
    const out = func('out', [y, x], select(...f.at(x).flatMap((value, at) => [y.eq(at), f32(value)]), 0));
    const given = { src: tableOf(type.Array, valueAt), factor: 2 };
    return valuesOf(compile(func('top', [y, x], out.at(y, x).add(factor.sub(2))))(given, [start.length, count]));
  }

  test('independent values', () => {
    const update = (f, term) => {
      const [a, b, c] = f.at(x);
      return f.update([x], [a.sub(term.add(x)), b.mul(u8(term).or(1)), max(c, term), 6]);
    };
    const terms = kept.map((point) => cell(...point));
    const total = terms.reduce((a, b) => a + b);
    const odd = terms.reduce((a, b) => (a * (b | 1)) & 255, 3);
    expect(run(i32, [100, u8(3), -1, 0], update, 2)).toEqual(
      [0, 1].flatMap((at) => [100 - total - at * terms.length, odd, Math.max(...terms), 6]),
    );
  });

  test('a histogram', () => {
    const update = (f, term) => f.update([term], [f.at(term)[0].add(1)]);
    expect(run(u8, [0], update, 6)).toEqual(upTo(6).map((bin) => kept.filter((it) => cell(...it) === bin).length));
  });

  test('argmin keeps the first of equal values, and skips NaN', () => {
    const update = (f, term, r) => {
      const [key, place] = f.at(x);
      return f.update([x], [select(term.lt(key), term, key), select(term.lt(key), r.y.mul(10).add(r.x), place)]);
    };
    const valueAt = (i, j) => (i === 2 ? NaN : j === 0 && i < 5 ? 2 : cell(i, j));
    const [i, j] = kept.find((point) => valueAt(...point) === 1);
    expect(run(f32, [f32(x.mul(8).add(1)), -1], update, 2, valueAt)).toEqual([1, -1, 1, 10 * j + i]);
  });

  test('or the last, if it is written so', () => {
    const update = (f, term, r) => {
      const [key, place] = f.at(x);
      return f.update([x], [min(key, term), select(key.lt(term), place, r.y.mul(10).add(r.x))]);
    };
    const [i, j] = kept.findLast((point) => cell(...point) === 1);
    expect(run(u8, [u8(255), -1], update)).toEqual([1, 10 * j + i]);
    const [lastX, lastY] = kept.at(-1);
    expect(run(u8, [u8(255), -1], update, 1, () => 255)).toEqual([255, 10 * lastY + lastX]);
  });
});
