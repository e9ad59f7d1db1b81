// Harris and Stephens's corner detector ("A Combined Corner and Edge Detector", 1988). Corners are marked in red.
// polyloom run harris --input photo.jpg --output out.png

import { expr, f32, func, input, param, repeatEdge, select, vars } from 'polyloom/pipeline';

const { fround } = Math;
const [red, green, blue] = [0.299, 0.587, 0.114].map(fround);
const twelfth = fround(1 / 12);
const sensitivity = fround(0.04);
const offsets = [-1, 0, 1];

const [x, y, c, yi] = vars('x', 'y', 'c', 'yi');

/** Large where brightness changes in both directions. It reads two pixels around each point. */
export function cornerResponse(source) {
  const channel = (c) => source.at(x, y, c);
  const grey = func('grey', [x, y], expr`${channel(0)} * ${red} + ${channel(1)} * ${green} + ${channel(2)} * ${blue}`);

  const sobel = (step) => expr`(${step(-1)} + ${step(0)} * 2 + ${step(1)}) * ${twelfth}`;
  const near = (dx, dy) => grey.at(x.add(dx), y.add(dy));
  const slopeX = func(
    'slopeX',
    [x, y],
    sobel((d) => near(1, d).sub(near(-1, d))),
  );
  const slopeY = func(
    'slopeY',
    [x, y],
    sobel((d) => near(d, 1).sub(near(d, -1))),
  );

  const windowed = (a, b) =>
    offsets
      .flatMap((dy) => offsets.map((dx) => a.at(x.add(dx), y.add(dy)).mul(b.at(x.add(dx), y.add(dy)))))
      .reduce((total, term) => total.add(term));
  const [xx, yy, xy] = [windowed(slopeX, slopeX), windowed(slopeY, slopeY), windowed(slopeX, slopeY)];
  const trace = xx.add(yy);
  const response = func('response', [x, y], expr`${xx} * ${yy} - ${xy} * ${xy} - ${trace} * ${trace} * ${sensitivity}`);

  response.split(y, y, yi, 120).parallel(y).vectorize(x, 4);
  for (const stage of [grey, slopeX, slopeY]) stage.storeAt(response, y).computeAt(response, yi).vectorize(x, 4);
  slopeX.computeWith(slopeY, x);
  return response;
}

const photo = input('photo', f32, 3);
const threshold = param('threshold', f32);
const response = cornerResponse(repeatEdge(photo));
const mark = select(c.eq(0), f32(1), f32(0));
const marked = func('marked', [x, y, c], select(response.at(x, y).gt(threshold), mark, photo.at(x, y, c)));

response.computeRoot();
marked.reorder(x, c, y).parallel(y).vectorize(x, 8);

export default marked;
export const parameters = { threshold: 2 ** -19 };

export function referenceResponse({ photo }, output) {
  const { data } = photo;
  const [width, height] = photo.extents;
  const area = width * height;
  const within = (value, extent) => Math.min(Math.max(value, 0), extent - 1);

  // These three have a margin of two pixels.
  const row = width + 4;
  const [grey, slopeX, slopeY] = [0, 1, 2].map(() => new Float32Array(row * (height + 4)));
  for (let y = 0; y < height + 4; y++) {
    for (let x = 0; x < row; x++) {
      const i = within(y - 2, height) * width + within(x - 2, width);
      const warm = fround(fround(data[i] * red) + fround(data[area + i] * green));
      grey[y * row + x] = warm + fround(data[2 * area + i] * blue);
    }
  }
  const step = (i, along) => fround(grey[i + along] - grey[i - along]);
  const sobel = (i, along, beside) =>
    fround(fround(step(i - beside, along) + step(i, along) * 2) + step(i + beside, along)) * twelfth;
  for (let i = row + 1; i < grey.length - row - 1; i++) {
    slopeX[i] = sobel(i, 1, row);
    slopeY[i] = sobel(i, row, 1);
  }

  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      let [xx, yy, xy] = [0, 0, 0];
      for (let dy = -1; dy <= 1; dy++) {
        for (let dx = -1; dx <= 1; dx++) {
          const i = (y + 2 + dy) * row + x + 2 + dx;
          xx = fround(xx + fround(slopeX[i] * slopeX[i]));
          yy = fround(yy + fround(slopeY[i] * slopeY[i]));
          xy = fround(xy + fround(slopeX[i] * slopeY[i]));
        }
      }
      const trace = fround(xx + yy);
      const determinant = fround(fround(xx * yy) - fround(xy * xy));
      output.data[y * width + x] = determinant - fround(fround(trace * trace) * sensitivity);
    }
  }
}

export function reference({ photo, threshold }, output) {
  const area = photo.extents[0] * photo.extents[1];
  const response = new Float32Array(area);
  referenceResponse({ photo }, { data: response });
  for (let c = 0; c < 3; c++) {
    for (let i = 0; i < area; i++) {
      output.data[c * area + i] = response[i] > fround(threshold) ? Number(c === 0) : photo.data[c * area + i];
    }
  }
}
