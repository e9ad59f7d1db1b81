// Smooths one plane but keeps its edges, by blurring a coarse grid over position and brightness (Chen, Paris and
// Durand, "Real-time Edge-Aware Image Processing with the Bilateral Grid", 2007).
// polyloom run bilateral-grid --input photo.jpg --output out.png

import { clamp, expr, f32, func, i32, input, rdom, repeatEdge, select, vars } from 'polyloom/pipeline';

/** The pixels on a side of a cell, and the steps of brightness from black to white. */
const [cell, steps] = [8, 10];

// In the grid, `c` is 0 for a sum of values and 1 for their count.
const [x, y, z, c] = vars('x', 'y', 'z', 'c');
const photo = input('photo', f32, 2);
const edged = repeatEdge(photo);

const r = rdom([
  [0, cell],
  [0, cell],
]);
const sample = clamp(
  edged.at(expr`${x} * ${cell} + ${r.x} - ${cell / 2}`, expr`${y} * ${cell} + ${r.y} - ${cell / 2}`),
  0,
  1,
);
const nearest = i32(sample.mul(steps).add(0.5));
const grid = func('grid', [x, y, z, c], f32(0));
const splat = grid.update([x, y, nearest, c], grid.at(x, y, nearest, c).add(select(c.eq(0), sample, f32(1))));

const binomial = (at) => expr`${at(-2)} + ${at(-1)} * 4 + ${at(0)} * 6 + ${at(1)} * 4 + ${at(2)}`;
const blurZ = func(
  'blurZ',
  [x, y, z, c],
  binomial((d) => grid.at(x, y, z.add(d), c)),
);
const blurX = func(
  'blurX',
  [x, y, z, c],
  binomial((d) => blurZ.at(x.add(d), y, z, c)),
);
const blurY = func(
  'blurY',
  [x, y, z, c],
  binomial((d) => blurX.at(x, y.add(d), z, c)),
);

const depth = clamp(photo.at(x, y), 0, 1).mul(steps);
const fraction = (v) => f32(v.mod(cell)).mul(1 / cell);
const between = (at, t) => expr`${at(0)} + (${at(1)} - ${at(0)}) * ${t}`;
function slice(c) {
  const corner = (dx, dy, dz) => blurY.at(x.div(cell).add(dx), y.div(cell).add(dy), i32(depth).add(dz), c);
  const layer = (dz) => between((dy) => between((dx) => corner(dx, dy, dz), fraction(x)), fraction(y));
  return between(layer, depth.sub(f32(i32(depth))));
}
const smooth = func('smooth', [x, y], slice(0).div(slice(1)));

grid.computeAt(blurZ, y).vectorize(x, 4);
splat.reorder(c, r.x, r.y, x, y).unroll(c);
for (const stage of [blurZ, blurX, blurY])
  stage.computeRoot().reorder(c, x, z, y).parallel(y).vectorize(x, 4).unroll(c);
smooth.parallel(y).vectorize(x, 4);

export default smooth;

const { fround } = Math;
const within = (value, min, max) => Math.min(Math.max(value, min), max);
const mix = (a, b, t) => fround(a + fround(fround(b - a) * t));

function blurred(values, stride) {
  const result = new Float32Array(values.length);
  for (let i = 2 * stride; i < values.length - 2 * stride; i++) {
    const before = fround(values[i - 2 * stride] + values[i - stride] * 4);
    result[i] = fround(fround(before + fround(values[i] * 6)) + values[i + stride] * 4) + values[i + 2 * stride];
  }
  return result;
}

export function reference({ photo }, output) {
  const [width, height] = photo.extents;
  // The grid has a margin of two cells on every side, for the blur.
  const [columns, rows, layers] = [Math.ceil(width / cell) + 5, Math.ceil(height / cell) + 5, steps + 6];
  const place = (x, y, z) => ((z + 2) * rows + y + 2) * columns + x + 2;
  const grids = [0, 1].map(() => new Float32Array(columns * rows * layers));
  for (let y = -2 * cell; y < (rows - 2) * cell; y++) {
    const row = within(y - cell / 2, 0, height - 1) * width;
    for (let x = -2 * cell; x < (columns - 2) * cell; x++) {
      const sample = within(photo.data[row + within(x - cell / 2, 0, width - 1)], 0, 1);
      const i = place(Math.floor(x / cell), Math.floor(y / cell), Math.trunc(fround(fround(sample * steps) + 0.5)));
      grids[0][i] += sample;
      grids[1][i] += 1;
    }
  }
  const layer = rows * columns;
  const [sums, counts] = grids.map((grid) => blurred(blurred(blurred(grid, layer), 1), columns));

  const inLayer = (grid, i, s, t) =>
    mix(mix(grid[i], grid[i + 1], s), mix(grid[i + columns], grid[i + columns + 1], s), t);
  const slice = (grid, i, s, t, u) => mix(inLayer(grid, i, s, t), inLayer(grid, i + layer, s, t), u);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const depth = fround(within(photo.data[y * width + x], 0, 1) * steps);
      const i = place(Math.floor(x / cell), Math.floor(y / cell), Math.trunc(depth));
      const [s, t, u] = [(x % cell) / cell, (y % cell) / cell, depth - Math.trunc(depth)];
      output.data[y * width + x] = slice(sums, i, s, t, u) / slice(counts, i, s, t, u);
    }
  }
}
