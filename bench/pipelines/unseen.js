// Pipelines that were written after the autoscheduler's cost model was fixed, and have had no part in it. Each has the
// fastest hand schedule of several that were tried.

import { f32, func, input, max, min, repeatEdge, select, u16, u8, vars } from 'polyloom/pipeline';

const [x, y, c, xi, yi] = vars('x', 'y', 'c', 'xi', 'yi');

const fold = (combine, radius, at) =>
  Array.from({ length: 2 * radius + 1 }, (_, step) => at(step - radius)).reduce((a, b) => combine(a, b));
const plus = (a, b) => a.add(b);

/** A window of a source, as a pass down and one across. */
function separably(name, source, combine, radius) {
  const down = func(
    `${name}Down`,
    [x, y],
    fold(combine, radius, (step) => source.at(x, y.add(step))),
  );
  return [
    down,
    func(
      name,
      [x, y],
      fold(combine, radius, (step) => down.at(x.add(step), y)),
    ),
  ];
}

/** The top-hat transform: what an opening by a square of 7 takes away. */
export function topHat() {
  const photo = repeatEdge(input('photo', u8, 2));
  const [erodedDown, eroded] = separably('eroded', photo, min, 3);
  const [openedDown, opened] = separably('opened', eroded, max, 3);
  const peaks = func('peaks', [x, y], photo.at(x, y).sub(opened.at(x, y)));

  peaks.split(y, y, yi, 120).parallel(y).vectorize(x, 16);
  for (const stage of [erodedDown, eroded, openedDown]) stage.storeAt(peaks, y).computeAt(peaks, yi).vectorize(x, 16);
  return peaks;
}

/** Ink is what is darker by an eighth than the mean of 9 × 9 pixels around it (Bradley and Roth, 2007). */
export function threshold() {
  const photo = repeatEdge(input('photo', u8, 3));
  const [red, green, blue] = [0, 1, 2].map((plane) => u16(photo.at(x, y, plane)));
  const grey = func('grey', [x, y], red.add(green.mul(2)).add(blue).div(4));
  const [down, total] = separably('total', grey, plus, 4);
  const ink = func('ink', [x, y], select(grey.at(x, y).mul(92).lt(total.at(x, y)), u8(255), u8(0)));

  ink.split(y, y, yi, 120).parallel(y).vectorize(x, 16);
  for (const stage of [grey, down]) stage.storeAt(ink, y).computeAt(ink, yi).vectorize(x, 16);
  return ink;
}

/** Adds a glow to a picture: its highlights, halved in size, blurred and enlarged again. */
export function bloom() {
  const photo = repeatEdge(input('photo', f32, 3));
  const [red, green, blue] = [0, 1, 2].map((plane) => photo.at(x, y, plane));
  const bright = func('bright', [x, y], max(red.add(green).add(blue).sub(1.5), 0));
  const pair = (row) => bright.at(x.mul(2), row).add(bright.at(x.mul(2).add(1), row));
  const small = func('small', [x, y], pair(y.mul(2)).add(pair(y.mul(2).add(1))));
  const [down, soft] = separably('soft', small, plus, 3);
  const wide = func('wide', [x, y], soft.at(x.div(2), y).add(soft.at(x.add(1).div(2), y)));
  const glow = wide.at(x, y.div(2)).add(wide.at(x, y.add(1).div(2)));
  const lit = func('lit', [x, y, c], photo.at(x, y, c).add(glow.mul(1 / 1024)));

  lit.bound(c, 0, 3).split(y, y, yi, 120).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, 8);
  for (const stage of [small, down, soft, wide]) stage.storeAt(lit, y).computeAt(lit, yi);
  for (const stage of [small, down, soft]) stage.vectorize(x, 8);
  wide.split(x, x, xi, 2).unroll(xi).vectorize(x, 8);
  return lit;
}
