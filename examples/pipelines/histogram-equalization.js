// Spreads a photo's brightness evenly over the whole range, with a histogram, its running sum and a table look-up.
// polyloom run histogram-equalization --input photo.jpg --output out.png

import { clamp, expr, f32, func, i16, i32, input, rdom, u16, u8, vars } from 'polyloom/pipeline';

const [x, y, c, level, band, rowInBand] = vars('x', 'y', 'c', 'level', 'band', 'rowInBand');
const photo = input('photo', u8, 3);
const [width, height] = [photo.width(), photo.height()];

const channel = (c) => u16(photo.at(x, y, c));
const luma = func('luma', [x, y], u8(expr`(${channel(0)} * 77 + ${channel(1)} * 150 + ${channel(2)} * 29) / 256`));

const pixel = rdom([
  [0, width],
  [0, height],
]);
const bin = i32(luma.at(pixel.x, pixel.y));
const histogram = func('histogram', [level], i32(0));
const counting = histogram.update([bin], histogram.at(bin).add(1));

const darker = rdom([[1, 255]]);
const atMost = func('atMost', [level], histogram.at(level));
atMost.update([darker.x], atMost.at(darker.x.sub(1)).add(atMost.at(darker.x)));

const share = f32(atMost.at(level)).div(f32(width.mul(height)));
const shift = func('shift', [level], i16(share.mul(255)).sub(i16(level)));
const change = func('change', [x, y], shift.at(i32(luma.at(x, y))));
const equalized = func('equalized', [x, y, c], u8(clamp(i16(photo.at(x, y, c)).add(change.at(x, y)), 0, 255)));

// Each band of rows is counted apart, so that threads never share a counter.
const [bands] = vars('bands');
const partial = counting.split(pixel.y, bands, rowInBand, 64).rfactor(bands, band);
partial.computeRoot().vectorize(level, 4);
partial.update(0).parallel(band);
luma.computeRoot().parallel(y).vectorize(x, 16);
histogram.computeRoot();
atMost.computeRoot();
shift.computeRoot();
change.computeAt(equalized, y);
equalized.reorder(x, c, y).parallel(y).vectorize(x, 16);

export default equalized;

export function reference({ photo }, output) {
  const { data } = photo;
  const area = photo.extents[0] * photo.extents[1];
  const luma = new Uint8Array(area);
  const atMost = new Int32Array(256);
  for (let i = 0; i < area; i++) {
    luma[i] = (data[i] * 77 + data[area + i] * 150 + data[2 * area + i] * 29) >> 8;
    atMost[luma[i]]++;
  }
  for (let level = 1; level < 256; level++) atMost[level] += atMost[level - 1];

  const { fround } = Math;
  const shift = atMost.map((count, level) => Math.trunc(fround(fround(fround(count) / fround(area)) * 255)) - level);
  for (let c = 0; c < 3; c++) {
    for (let i = 0; i < area; i++) {
      output.data[c * area + i] = Math.min(Math.max(data[c * area + i] + shift[luma[i]], 0), 255);
    }
  }
}
