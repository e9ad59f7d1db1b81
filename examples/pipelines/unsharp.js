// An unsharp mask: brightness is pushed away from its Gaussian blur, and the three colours are scaled to match.
// polyloom run unsharp --input photo.jpg --output out.png

import { expr, f32, func, input, repeatEdge, vars } from 'polyloom/pipeline';

const { fround } = Math;
const [red, green, blue] = [0.299, 0.587, 0.114].map(fround);
/** A Gaussian with a deviation of 1.5, by distance from the centre. */
const [w0, w1, w2, w3] = [0.2707, 0.2167, 0.1113, 0.03665].map(fround);
/** Keeps black from dividing by zero. */
const tiny = 2 ** -12;

const [x, y, c, yi] = vars('x', 'y', 'c', 'yi');
const photo = input('photo', f32, 3);
const edged = repeatEdge(photo);

const gaussian = (at) =>
  expr`${at(0)} * ${w0} + (${at(-1)} + ${at(1)}) * ${w1} + (${at(-2)} + ${at(2)}) * ${w2} + (${at(-3)} + ${at(3)}) * ${w3}`;

const channel = (c) => edged.at(x, y, c);
const grey = func('grey', [x, y], expr`${channel(0)} * ${red} + ${channel(1)} * ${green} + ${channel(2)} * ${blue}`);
const down = func(
  'down',
  [x, y],
  gaussian((d) => grey.at(x, y.add(d))),
);
const across = func(
  'across',
  [x, y],
  gaussian((d) => down.at(x.add(d), y)),
);
const gain = func('gain', [x, y], expr`(${grey.at(x, y)} * 2 - ${across.at(x, y)}) / (${grey.at(x, y)} + ${tiny})`);
const sharp = func('sharp', [x, y, c], gain.at(x, y).mul(photo.at(x, y, c)));

sharp.bound(c, 0, 3).split(y, y, yi, 120).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, 8);
grey.storeAt(sharp, y).computeAt(sharp, yi).vectorize(x, 8);
down.computeAt(sharp, yi).vectorize(x, 8);

export default sharp;

/** Blurs at the middle of seven values, whose places are given by distance from it. */
function weighted(values, placeAt) {
  const pair = (d) => fround(values[placeAt(-d)] + values[placeAt(d)]);
  const inner = fround(fround(values[placeAt(0)] * w0) + fround(pair(1) * w1));
  return fround(fround(inner + fround(pair(2) * w2)) + fround(pair(3) * w3));
}

export function reference({ photo }, output) {
  const { data } = photo;
  const [width, height] = photo.extents;
  const area = width * height;
  const within = (value, extent) => Math.min(Math.max(value, 0), extent - 1);
  const grey = new Float32Array(area);
  for (let i = 0; i < area; i++) {
    grey[i] = fround(fround(data[i] * red) + fround(data[area + i] * green)) + fround(data[2 * area + i] * blue);
  }
  const down = new Float32Array(width);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) down[x] = weighted(grey, (d) => within(y + d, height) * width + x);
    for (let x = 0; x < width; x++) {
      const i = y * width + x;
      const across = weighted(down, (d) => within(x + d, width));
      const gain = fround(fround(grey[i] * 2 - across) / fround(grey[i] + tiny));
      for (let c = 0; c < 3; c++) output.data[c * area + i] = gain * data[c * area + i];
    }
  }
}
