// What bounds inference has to accept. Each input is just large enough, and the interpreter throws on any read past it.

import { describe, expect, test } from 'vitest';
import { interpretedPipeline, verifiedPipeline } from '../../../src/driver/pipeline/testing.ts';
import * as language from '../../../src/entries/pipeline.ts';

const { constantExterior, func, i32, image, input, mirrorImage, mirrorInterior, rdom } = language;
const { repeatEdge, repeatImage, sum, vars } = language;
const [x] = vars('x');
const source = input('source', i32, 1);
const table = (length, at) => Int32Array.from({ length }, (_, i) => at(i));
const values = table(12, (i) => i * i + 1);
const modulo = (a, b) => ((a % b) + b) % b;

describe.each([
  ['wasm', verifiedPipeline],
  ['the interpreter', interpretedPipeline],
])('on %s', (_, compile) => {
  const places = input('places', i32, 1);
  const far = Int32Array.of(-(2 ** 31), 2 ** 31 - 1, -13, -1, 0, 5, 11, 12, 1e9, -1e9, 23);
  const args = { source: image(values, [12]), places: image(far, [far.length]) };
  const edge = (i) => values[Math.max(0, Math.min(i, 11))];

  test.each([
    ['repeatEdge', repeatEdge, edge],
    ['constantExterior', (it) => constantExterior(it, -7), (i) => values[i] ?? -7],
    ['repeatImage', repeatImage, (i) => values[modulo(i, 12)]],
    ['mirrorImage', mirrorImage, (i) => values[Math.min(modulo(i, 24), 23 - modulo(i, 24))]],
    ['mirrorInterior', mirrorInterior, (i) => values[Math.min(modulo(i, 22), 22 - modulo(i, 22))]],
  ])('%s may be read wherever data says', (_name, extend, expected) => {
    const out = func('out', [x], extend(source).at(places.at(x)));
    expect(compile(out)(args, [far.length]).data).toEqual(far.map(expected));
  });

  test('so may any inlined func, which the default schedule then does not store', () => {
    const r = rdom([[0, 3]]);
    const inside = repeatEdge(source);
    const near = func('near', [x], sum(inside.at(x.add(r.x))).div(3));
    const out = func('out', [x], near.at(places.at(x)));
    const expected = far.map((i) => (edge(i) + edge((i + 1) | 0) + edge((i + 2) | 0)) / 3);
    expect(compile(out)(args, [far.length]).data).toEqual(expected);
    near.computeRoot();
    expect(() => compile(out)).toThrow(/^out: nothing bounds index 0 of its access to near/);
  });

  test.each([false, true])('a remainder is bounded by a divisor that varies or may be 0, stored: %s', (isStored) => {
    const place = func('place', [x], places.at(x).mod(x.mod(12)));
    const out = func('out', [x], source.at(place.at(x)));
    if (isStored) place.computeRoot();
    const run = compile(out);
    expect(run.inputBounds({}, [far.length]).source.mins).toEqual([0]);
    expect(run(args, [far.length]).data).toEqual(far.map((it, i) => values[i && modulo(it, i)]));
  });

  test.each([false, true])('a where condition keeps a filter inside its input, scheduled: %s', (isScheduled) => {
    const r = rdom([[-2, 5]]);
    const at = x.add(r.x);
    r.where(at.ge(0)).where(at.lt(source.width()));
    const staged = func('staged', [x], source.at(x));
    const out = func('out', [x], sum(staged.at(at)));
    if (isScheduled) staged.computeAt(out.vectorize(x, 4), x);
    expect(compile(out)({ source: args.source }, [20]).data).toEqual(
      table(20, (i) => values.slice(Math.max(0, i - 2), i + 3).reduce((a, b) => a + b, 0)),
    );
  });

  test.each([
    ['x - x % 4 + 3', x.sub(x.mod(4)).add(3), (i) => i - (i % 4) + 3],
    ['x - x % 3', x.sub(x.mod(3)), (i) => i - (i % 3)],
    ['x / 2 * 2 + x % 2', x.div(2).mul(2).add(x.mod(2)), (i) => i],
    ['x ^ 1', x.xor(1), (i) => i ^ 1],
    ['x ^ 2', x.xor(2), (i) => i ^ 2],
    ['x | 3', x.or(3), (i) => i | 3],
  ])('%s stays within the output’s own range', (_name, at, expected) => {
    const staged = func('staged', [x], source.at(x));
    const out = func('out', [x], staged.at(at)).vectorize(x, 4);
    staged.computeAt(out, x);
    expect(compile(out)({ source: args.source }, [12]).data).toEqual(table(12, (i) => values[expected(i)]));
  });
});

test.each([
  ['repeatImage', repeatImage, 3, (i) => i % 3],
  ['repeatImage', repeatImage, 11, (i) => i % 11],
  ['mirrorInterior', mirrorInterior, 2, (i) => i % 2],
])('%s reads only its input when that has a known width: %#', (_, condition, width, placeOf) => {
  const run = verifiedPipeline(func('tiled', [x], condition(source).at(x)));
  expect(run.inputBounds({ source: [width] }, [40]).source).toEqual({ mins: [0], extents: [width] });
  expect(run({ source: image(values, [width]) }, [40]).data).toEqual(table(40, (i) => values[placeOf(i)]));
});
