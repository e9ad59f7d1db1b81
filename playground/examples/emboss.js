// An emboss in two passes.
// The Order tab shows a window of rows slide down the image.

import { clamp, func, i16, input, repeatEdge, vars } from 'polyloom/pipeline';

const [x, y, yi] = vars('x', 'y', 'yi');
const photo = repeatEdge(input('photo', i16, 2));

const beside = (d) => photo.at(x.add(d), y);
const weighted = beside(0).mul(2).add(beside(-1)).add(beside(1));
const smooth = func('smooth', [x, y], weighted);
const slope = smooth.at(x, y.add(1)).sub(smooth.at(x, y.sub(1)));
const relief = func('relief', [x, y], clamp(beside(0).add(slope), 0, 255));

// Each strip keeps a ring of a few rows of `smooth`.
relief.split(y, y, yi, 12).parallel(y).vectorize(x, 8);
smooth.storeAt(relief, y).computeAt(relief, yi).vectorize(x, 8);

// Try this in place of the line above. It computes all of `smooth` first.
// smooth.computeRoot().parallel(y).vectorize(x, 8);

export default relief;

// The same in plain JavaScript, to time and to compare with.
export function reference({ photo: { data, extents } }, output) {
  const [w, h] = extents;
  const rows = new Int16Array(w * h);
  for (let y = 0, i = 0; y < h; y++) {
    for (let x = 0; x < w; x++, i++) {
      const left = x > 0 ? i - 1 : i;
      const right = x < w - 1 ? i + 1 : i;
      rows[i] = data[left] + data[i] * 2 + data[right];
    }
  }
  for (let y = 0, i = 0; y < h; y++) {
    const up = y > 0 ? w : 0;
    const under = y < h - 1 ? w : 0;
    for (let x = 0; x < w; x++, i++) {
      const value = data[i] + rows[i + under] - rows[i - up];
      output.data[i] = Math.min(255, Math.max(0, value));
    }
  }
}
