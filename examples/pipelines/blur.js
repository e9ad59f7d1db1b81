// A 3 × 3 box blur of one plane, in two passes. The first pass slides: it keeps only the rows that the second needs.
// polyloom run blur --input photo.jpg --output out.png

import { expr, func, input, repeatEdge, u16, vars } from 'polyloom/pipeline';

const [x, y, yi] = vars('x', 'y', 'yi');

export function blur(source) {
  const mean = (a, b, c) => expr`(${a} + ${b} + ${c}) / 3`;
  const across = func('across', [x, y], mean(source.at(x.sub(1), y), source.at(x, y), source.at(x.add(1), y)));
  const down = func('down', [x, y], mean(across.at(x, y.sub(1)), across.at(x, y), across.at(x, y.add(1))));

  down.split(y, y, yi, 120).parallel(y).vectorize(x, 16);
  across.storeAt(down, y).computeAt(down, yi).vectorize(x, 16);
  return down;
}

export default blur(repeatEdge(input('photo', u16, 2)));

export function reference({ photo }, output) {
  const { data } = photo;
  const [width, height] = photo.extents;
  const mean = (a, b, c) => Math.floor(((a + b + c) & 0xffff) / 3);
  const across = new Uint16Array(width * height);
  for (let y = 0; y < height; y++) {
    const row = y * width;
    for (let x = 0; x < width; x++) {
      across[row + x] = mean(data[row + Math.max(x - 1, 0)], data[row + x], data[row + Math.min(x + 1, width - 1)]);
    }
  }
  for (let y = 0; y < height; y++) {
    const [above, row, below] = [Math.max(y - 1, 0) * width, y * width, Math.min(y + 1, height - 1) * width];
    for (let x = 0; x < width; x++) output.data[row + x] = mean(across[above + x], across[row + x], across[below + x]);
  }
}
