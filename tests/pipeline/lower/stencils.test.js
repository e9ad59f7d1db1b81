// Stencils whose loads are reordered, whose rows are padded and whose last vector overlaps, at widths around those edges.

import { expect, test } from 'vitest';
import { compile, f32, func, image, input, vars } from '../../../src/entries/pipeline.ts';

const [x, y, yi, xo, xi] = vars('x', 'y', 'yi', 'xo', 'xi');
const { fround } = Math;
const taps = [0, 1, 2, 3, 4].flatMap((dy) => [0, 1, 2, 3, 4].map((dx) => [dx, dy, fround((dx + 3 * dy + 1) / 7)]));
const height = 11;

const schedules = {
  'rows that slide': (squares, out) => {
    out.split(y, y, yi, 4).parallel(y).vectorize(x, 8);
    squares.storeAt(out, y).computeAt(out, yi).vectorize(x, 4);
  },
  'vectors that slide down a strip': (squares, out) => {
    out.split(y, y, yi, 4).split(x, xo, xi, 16).vectorize(xi);
    squares.storeAt(out, y).computeAt(out, xo).vectorize(x, 16);
  },
};

test.each(Object.keys(schedules))('a 5 × 5 sum over %s keeps its order', (name) => {
  const source = input('source', f32, 2);
  const squares = func('squares', [x, y], source.at(x, y).mul(source.at(x, y)));
  const terms = taps.map(([dx, dy, weight]) => squares.at(x.add(dx), y.add(dy)).mul(weight));
  const out = func(
    'out',
    [x, y],
    terms.reduce((a, b) => a.add(b)),
  );
  schedules[name](squares, out);
  const run = compile(out);

  for (const width of [1021, 1024, 1025, 3, 8, 17, 252]) {
    const data = Float32Array.from({ length: (width + 4) * (height + 4) }, (_, i) => ((i * 7919) % 1009) / 13);
    const square = (column, row) => fround(data[row * (width + 4) + column] ** 2);
    const expected = Float32Array.from({ length: width * height }, (_, i) =>
      taps
        .map(([dx, dy, weight]) => fround(square((i % width) + dx, Math.floor(i / width) + dy) * weight))
        .reduce((a, b) => fround(a + b)),
    );
    const result = run({ source: image(data, [width + 4, height + 4]) }, [width, height]);
    expect(Float32Array.from(result.data), `width ${width}`).toEqual(expected);
  }
});
