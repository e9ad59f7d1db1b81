// Resizes by any factor with a Catmull-Rom filter, which is widened when shrinking so that no pixel is skipped.
// polyloom run resize --input photo.jpg --output out.png

import {
  abs,
  ceil,
  expr,
  f32,
  func,
  i32,
  input,
  min,
  param,
  rdom,
  repeatEdge,
  select,
  sum,
  vars,
} from 'polyloom/pipeline';

const [x, y, c, k] = vars('x', 'y', 'c', 'k');
const photo = input('photo', f32, 3);
const scale = param('scale', f32);
const edged = repeatEdge(photo);

const narrowing = min(scale, 1);
const radius = f32(2).div(narrowing);
const tap = rdom([[0, i32(ceil(radius.mul(2)))]]);
const centre = (v) => expr`(${f32(v)} + 0.5) / ${scale} - 0.5`;
const first = (v) => i32(ceil(centre(v).sub(radius)));

/** The share of the `k`th source pixel in each output column or row. */
function weights(name) {
  const t = abs(f32(first(x).add(k)).sub(centre(x)).mul(narrowing));
  const [near, far] = [expr`(${t} * 1.5 - 2.5) * ${t} * ${t} + 1`, expr`((${t} * -0.5 + 2.5) * ${t} - 4) * ${t} + 2`];
  const cubic = func(`${name}Cubic`, [x, k], select(t.lt(1), near, select(t.lt(2), far, f32(0))));
  const total = func(`${name}Total`, [x], sum(cubic.at(x, tap.x)));
  total.computeRoot();
  return func(name, [x, k], cubic.at(x, k).div(total.at(x))).computeRoot();
}

const [rowWeights, columnWeights] = [weights('rowWeights'), weights('columnWeights')];
const rows = func('rows', [x, y, c], sum(rowWeights.at(y, tap.x).mul(edged.at(x, first(y).add(tap.x), c))));
const resized = func('resized', [x, y, c], sum(columnWeights.at(x, tap.x).mul(rows.at(first(x).add(tap.x), y, c))));

rows.computeAt(resized, c).vectorize(x, 16);
resized.reorder(x, c, y).parallel(y).vectorize(x, 4);

export default resized;
export const parameters = { scale: 0.375 };
export const outputSize = (width, height) => [width, height].map((extent) => Math.ceil(extent * parameters.scale));

const { fround } = Math;

function catmullRom(t) {
  if (t < 1) return fround(fround(fround(fround(fround(t * 1.5) - 2.5) * t) * t) + 1);
  return t < 2 ? fround(fround(fround(fround(fround(t * -0.5 + 2.5) * t) - 4) * t) + 2) : 0;
}

/** For each of `count` output positions, the source positions and their shares. */
function filters(count, sourceCount, scale) {
  const narrowing = Math.min(scale, 1);
  const radius = fround(2 / narrowing);
  return Array.from({ length: count }, (_, v) => {
    const centre = fround(fround((v + 0.5) / scale) - 0.5);
    const first = Math.ceil(fround(centre - radius));
    const places = Array.from({ length: Math.ceil(radius * 2) }, (_, k) => first + k);
    const cubic = places.map((place) => catmullRom(Math.abs(fround(fround(place - centre) * narrowing))));
    const total = cubic.reduce((a, b) => fround(a + b), 0);
    return {
      places: Int32Array.from(places, (place) => Math.min(Math.max(place, 0), sourceCount - 1)),
      shares: Float32Array.from(cubic, (weight) => weight / total),
    };
  });
}

function filtered({ places, shares }, values, offset, stride) {
  let total = 0;
  for (let k = 0; k < places.length; k++)
    total = fround(total + fround(shares[k] * values[offset + places[k] * stride]));
  return total;
}

export function reference({ photo, scale }, output) {
  const [sourceWidth, sourceHeight] = photo.extents;
  const [width, height] = output.extents;
  const [across, down] = [filters(width, sourceWidth, fround(scale)), filters(height, sourceHeight, fround(scale))];
  const row = new Float32Array(sourceWidth);
  for (let c = 0; c < 3; c++) {
    const plane = c * sourceWidth * sourceHeight;
    for (let y = 0; y < height; y++) {
      for (let x = 0; x < sourceWidth; x++) row[x] = filtered(down[y], photo.data, plane + x, sourceWidth);
      for (let x = 0; x < width; x++) output.data[(c * height + y) * width + x] = filtered(across[x], row, 0, 1);
    }
  }
}
