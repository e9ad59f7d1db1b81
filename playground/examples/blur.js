// A 3 × 3 blur in two passes. The schedule changes only the order
// of the work. Edit it, and watch the Order tab.

import { expr, func, input, repeatEdge, u16, vars } from 'polyloom/pipeline';

const [x, y, xi, yi] = vars('x', 'y', 'xi', 'yi');
const photo = repeatEdge(input('photo', u16, 2));

const mean = (at) => expr`(${at(-1)} + ${at(0)} + ${at(1)}) / 3`;
const beside = (d) => photo.at(x.add(d), y);
const across = func('across', [x, y], mean(beside));
const below = (d) => across.at(x, y.add(d));
const down = func('down', [x, y], mean(below));

// Tiles: each computes the part of `across` that it needs, and then uses it.
down.tile(x, y, xi, yi, 16, 8).vectorize(xi, 8).parallel(y);
across.computeAt(down, x).vectorize(x, 8);

export default down;

// The same in plain JavaScript, to time and to compare with.
export function reference({ photo: { data, extents } }, output) {
  const [w, h] = extents;
  const rows = new Uint16Array(w * h);
  for (let y = 0, i = 0; y < h; y++) {
    for (let x = 0; x < w; x++, i++) {
      const left = x > 0 ? i - 1 : i;
      const right = x < w - 1 ? i + 1 : i;
      rows[i] = (data[left] + data[i] + data[right]) / 3;
    }
  }
  for (let y = 0, i = 0; y < h; y++) {
    const up = y > 0 ? w : 0;
    const under = y < h - 1 ? w : 0;
    for (let x = 0; x < w; x++, i++) {
      output.data[i] = (rows[i - up] + rows[i] + rows[i + under]) / 3;
    }
  }
}
