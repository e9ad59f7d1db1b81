// Pipelines beyond the examples, for the autoscheduler's benchmark. Each has the fastest hand schedule of several.

import { abs, clamp, f32, func, i16, input, max, rdom, repeatEdge, select, sum, u8, vars } from 'polyloom/pipeline';

const [x, y, c, xi, yi, dx, dy] = vars('x', 'y', 'c', 'xi', 'yi', 'dx', 'dy');

/** Colour from a Bayer mosaic. Green is interpolated along edges, and red and blue as differences from it. */
export function demosaic() {
  const photo = repeatEdge(input('photo', u8, 2));
  const raw = (x, y) => i16(photo.at(x, y));
  const [left, right, up, down] = [raw(x.sub(1), y), raw(x.add(1), y), raw(x, y.sub(1)), raw(x, y.add(1))];
  const along = select(abs(left.sub(right)).lt(abs(up.sub(down))), left.add(right), up.add(down)).div(2);
  const [isEvenColumn, isEvenRow] = [x.mod(2).eq(0), y.mod(2).eq(0)];
  const green = func('green', [x, y], select(isEvenColumn.eq(isEvenRow), raw(x, y), along));
  const tint = func('tint', [x, y], raw(x, y).sub(green.at(x, y)));
  const across = func('across', [x, y], tint.at(x.sub(1), y).add(tint.at(x.add(1), y)));
  const vertical = tint.at(x, y.sub(1)).add(tint.at(x, y.add(1)));
  const diagonal = across.at(x, y.sub(1)).add(across.at(x, y.add(1)));
  const colour = (isOwnColumn, isOwnRow) =>
    select(
      isOwnRow,
      select(isOwnColumn, tint.at(x, y), across.at(x, y).div(2)),
      select(isOwnColumn, vertical.div(2), diagonal.div(4)),
    );
  const [red, blue] = [colour(isEvenColumn.not(), isEvenRow), colour(isEvenColumn, isEvenRow.not())];
  const value = green.at(x, y).add(select(c.eq(0), red, select(c.eq(1), i16(0), blue)));
  const coloured = func('coloured', [x, y, c], u8(clamp(value, 0, 255)));

  coloured.bound(c, 0, 3).split(y, y, yi, 120).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, 16);
  for (const stage of [green, tint]) stage.storeAt(coloured, y).computeAt(coloured, yi).vectorize(x, 16);
  return coloured;
}

/** Non-local means (Buades, Coll and Morel, 2005): 5 × 5 neighbours, each weighted by how alike their 3 × 3 patches are. */
export function nonLocalMeans() {
  const photo = repeatEdge(input('photo', f32, 2));
  const [patch, search] = [
    rdom([[-1, 3]]),
    rdom([
      [-2, 5],
      [-2, 5],
    ]),
  ];
  const at = [x, y, dx, dy];
  const gap = photo.at(x, y).sub(photo.at(x.add(dx), y.add(dy)));
  const squared = func('squared', at, gap.mul(gap));
  const columns = func('columns', at, sum(squared.at(x, y.add(patch.x), dx, dy)));
  const distance = func('distance', at, sum(columns.at(x.add(patch.x), y, dx, dy)));
  const nearness = max(f32(1).sub(distance.at(x, y, search.x, search.y).mul(4)), 0);
  const weight = nearness.mul(nearness);
  const totals = func('totals', [x, y], [f32(0), f32(0)]);
  const [values, weights] = totals.at(x, y);
  const neighbour = photo.at(x.add(search.x), y.add(search.y));
  const gather = totals.update([x, y], [values.add(weight.mul(neighbour)), weights.add(weight)]);
  const denoised = func('denoised', [x, y], values.div(weights));

  denoised.tile(x, y, xi, yi, 640, 4).parallel(y).vectorize(xi, 8);
  photo.computeAt(denoised, x).vectorize(x, 8);
  totals.computeAt(denoised, x).vectorize(x, 8);
  gather.reorder(x, y, search.x, search.y).vectorize(x, 8);
  columns.computeAt(totals, y).vectorize(x, 8);
  return denoised;
}

/** The optical flow from one plane to the next, over 5 × 5 windows (Lucas and Kanade, 1981). */
export function opticalFlow() {
  const photo = repeatEdge(input('photo', f32, 3));
  const mean = func(
    'mean',
    [x, y],
    photo
      .at(x, y, 0)
      .add(photo.at(x, y, 1))
      .mul(0.5),
  );
  const slopeX = func('slopeX', [x, y], mean.at(x.add(1), y).sub(mean.at(x.sub(1), y)));
  const slopeY = func('slopeY', [x, y], mean.at(x, y.add(1)).sub(mean.at(x, y.sub(1))));
  const change = func('change', [x, y], photo.at(x, y, 1).sub(photo.at(x, y, 0)));
  const window = (at) => [-1, 0, 1, 2].reduce((total, step) => total.add(at(step)), at(-2));
  const pairs = {
    xx: [slopeX, slopeX],
    xy: [slopeX, slopeY],
    yy: [slopeY, slopeY],
    xt: [slopeX, change],
    yt: [slopeY, change],
  };
  const downs = Object.entries(pairs).map(([name, [a, b]]) => {
    const product = func(name, [x, y], a.at(x, y).mul(b.at(x, y)));
    return func(
      `${name}Down`,
      [x, y],
      window((step) => product.at(x, y.add(step))),
    );
  });
  const [xx, xy, yy, xt, yt] = downs.map((down) => window((step) => down.at(x.add(step), y)));
  const determinant = xx
    .mul(yy)
    .sub(xy.mul(xy))
    .add(1 / 64);
  const motion = select(c.eq(0), xy.mul(yt).sub(yy.mul(xt)), xy.mul(xt).sub(xx.mul(yt)));
  const flow = func('flow', [x, y, c], motion.div(determinant));

  flow.bound(c, 0, 2).split(y, y, yi, 120).reorder(c, x, yi, y).unroll(c).parallel(y).vectorize(x, 8);
  for (const stage of [mean, slopeX, slopeY, change]) stage.storeAt(flow, y).computeAt(flow, yi).vectorize(x, 8);
  for (const down of downs) down.computeAt(flow, yi).vectorize(x, 4);
  for (const down of downs.slice(1)) down.computeWith(downs[0], x);
  return flow;
}
