// Strengthens detail without halos. The photo is remapped around several brightnesses, and at each scale a pixel takes
// its detail from the two nearest its own (Aubry, Paris, Hasinoff, Kautz and Durand, "Fast Local Laplacian Filters", 2014).
// polyloom run local-laplacian --input photo.jpg --output out.png

import { clamp, exp, expr, f32, func, i32, input, param, repeatEdge, vars } from 'polyloom/pipeline';

const { fround } = Math;
const [red, green, blue] = [0.299, 0.587, 0.114].map(fround);
const [scales, brightnesses] = [6, 8];
/** The entries of the remapping table from one brightness to the next, and from black to white. */
const [fine, span] = [256, 256 * (brightnesses - 1)];
const tiny = fround(0.01);

const [x, y, c, k, yi] = vars('x', 'y', 'c', 'k', 'yi');
const photo = input('photo', f32, 3);
const strength = param('strength', f32);
const edged = repeatEdge(photo);

/** Halves the first two dimensions, with the weights 1, 3, 3, 1. */
function shrink(name, source, ...rest) {
  const taps = (at) => expr`(${at(-1)} + (${at(0)} + ${at(1)}) * 3 + ${at(2)}) * 0.125`;
  const rows = func(
    `${name}Rows`,
    [x, y, ...rest],
    taps((d) => source.at(x, y.mul(2).add(d), ...rest)),
  );
  const small = func(
    name,
    [x, y, ...rest],
    taps((d) => rows.at(x.mul(2).add(d), y, ...rest)),
  );
  small
    .computeRoot()
    .reorder(x, ...rest, y)
    .parallel(y)
    .vectorize(x, 4);
  rows.computeAt(small, rest[0] ?? y).vectorize(x, 4);
  return small;
}

const mix = (a, b, t) => expr`${a} + (${b} - ${a}) * ${t}`;

/** The value at (x, y) of `source` at twice its size. */
function enlarged(source, ...rest) {
  const along = (v, at) => mix(at(v.sub(1).div(2)), at(v.add(1).div(2)), f32(v.mod(2)).mul(-0.5).add(0.75));
  return along(y, (row) => along(x, (column) => source.at(column, row, ...rest)));
}

const channel = (c) => edged.at(x, y, c);
const luma = expr`${channel(0)} * ${red} + ${channel(1)} * ${green} + ${channel(2)} * ${blue}`;
const grey = func('grey', [x, y], clamp(luma, 0, 1));
const distance = f32(x).div(fine);
const boost = func('boost', [x], expr`${strength} * ${distance} * ${exp(distance.mul(distance).mul(-0.5))}`);
const entry = clamp(i32(grey.at(x, y).mul(span)), 0, span).sub(k.mul(fine));

const guides = [grey];
const remapped = [func('remapped0', [x, y, k], grey.at(x, y).add(boost.at(entry)))];
for (let scale = 1; scale < scales; scale++) {
  guides.push(shrink(`guide${scale}`, guides.at(-1)));
  remapped.push(shrink(`remapped${scale}`, remapped.at(-1), k));
}

let merged;
for (let scale = scales - 1; scale >= 0; scale--) {
  const position = guides[scale].at(x, y).mul(brightnesses - 1);
  const below = clamp(i32(position), 0, brightnesses - 2);
  const detailAt = (k) =>
    merged ? remapped[scale].at(x, y, k).sub(enlarged(remapped[scale + 1], k)) : remapped[scale].at(x, y, k);
  const detail = mix(detailAt(below), detailAt(below.add(1)), position.sub(f32(below)));
  merged = func(`merged${scale}`, [x, y], merged ? enlarged(merged).add(detail) : detail);
  if (scale > 0) merged.computeRoot().parallel(y).vectorize(x, 4);
}
const gain = func('gain', [x, y], expr`(${merged.at(x, y)} + ${tiny}) / (${grey.at(x, y)} + ${tiny})`);
const detailed = func('detailed', [x, y, c], photo.at(x, y, c).mul(gain.at(x, y)));

boost.computeRoot();
grey.computeRoot().parallel(y).vectorize(x, 4);
gain.computeAt(detailed, yi).vectorize(x, 4);
detailed.split(y, y, yi, 16).reorder(x, c, yi, y).parallel(y).vectorize(x, 4);

export default detailed;
export const parameters = { strength: 0.125 };

const within = (value, min, max) => Math.min(Math.max(value, min), max);
const mixed = (a, b, t) => fround(a + fround(fround(b - a) * t));
const tapped = (a, b, c, d) => fround(fround(fround(a + fround(fround(b + c) * 3)) + d) * 0.125);

/** The values of a function over an image and a margin around it. */
class Plane {
  constructor({ width, height, margin }, valueAt) {
    this.margin = margin;
    this.row = width + 2 * margin;
    this.values = new Float32Array(this.row * (height + 2 * margin));
    for (let y = -margin, i = 0; y < height + margin; y++) {
      for (let x = -margin; x < width + margin; x++) this.values[i++] = valueAt(x, y);
    }
  }

  at(x, y) {
    return this.values[(y + this.margin) * this.row + x + this.margin];
  }

  shrunkAt(x, y) {
    const column = (x) =>
      tapped(this.at(x, 2 * y - 1), this.at(x, 2 * y), this.at(x, 2 * y + 1), this.at(x, 2 * y + 2));
    return tapped(column(2 * x - 1), column(2 * x), column(2 * x + 1), column(2 * x + 2));
  }

  enlargedAt(x, y) {
    const row = (y) => mixed(this.at((x - 1) >> 1, y), this.at((x + 1) >> 1, y), x & 1 ? 0.25 : 0.75);
    return mixed(row((y - 1) >> 1), row((y + 1) >> 1), y & 1 ? 0.25 : 0.75);
  }
}

export function reference({ photo, strength }, output) {
  const { data } = photo;
  const [width, height] = photo.extents;
  const area = width * height;
  const shapes = Array.from({ length: scales }, (_, scale) => ({
    width: Math.ceil(width / 2 ** scale),
    height: Math.ceil(height / 2 ** scale),
    margin: 2 ** (scales - scale + 1) - 2,
  }));
  function pyramid(valueAt) {
    const planes = [new Plane(shapes[0], valueAt)];
    for (const shape of shapes.slice(1)) planes.push(new Plane(shape, (x, y) => planes.at(-1).shrunkAt(x, y)));
    return planes;
  }

  const boost = Float32Array.from({ length: 2 * span + 1 }, (_, i) => {
    const distance = (i - span) / fine;
    return fround(fround(strength) * distance) * fround(Math.exp(fround(distance * distance) * -0.5));
  });
  const guides = pyramid((x, y) => {
    const i = within(y, 0, height - 1) * width + within(x, 0, width - 1);
    const warm = fround(fround(data[i] * red) + fround(data[area + i] * green));
    return within(warm + fround(data[2 * area + i] * blue), 0, 1);
  });
  const [grey] = guides;
  const remapped = Array.from({ length: brightnesses }, (_, k) =>
    pyramid((x, y) => grey.at(x, y) + boost[Math.trunc(fround(grey.at(x, y) * span)) - k * fine + span]),
  );

  let merged;
  for (let scale = scales - 1; scale >= 0; scale--) {
    const coarser = merged;
    const detailAt = (planes, x, y) =>
      fround(planes[scale].at(x, y) - (coarser ? planes[scale + 1].enlargedAt(x, y) : 0));
    merged = new Plane({ ...shapes[scale], margin: 1 }, (x, y) => {
      const position = fround(guides[scale].at(x, y) * (brightnesses - 1));
      const below = within(Math.trunc(position), 0, brightnesses - 2);
      const detail = mixed(detailAt(remapped[below], x, y), detailAt(remapped[below + 1], x, y), position - below);
      return coarser ? coarser.enlargedAt(x, y) + detail : detail;
    });
  }
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const gain = fround(fround(merged.at(x, y) + tiny) / fround(grey.at(x, y) + tiny));
      for (let i = y * width + x; i < 3 * area; i += area) output.data[i] = data[i] * gain;
    }
  }
}
