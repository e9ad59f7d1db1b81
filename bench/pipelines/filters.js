// Filters of many stages, for the autoscheduler's benchmark. Each has the fastest hand schedule of several.

import { abs, f32, func, i16, input, max, min, repeatEdge, select, u8, vars } from 'polyloom/pipeline';

const [x, y, c, xi, yi] = vars('x', 'y', 'c', 'xi', 'yi');

/** The guided filter (He, Sun and Tang, 2010), with the photo as its own guide and windows of 5 × 5. */
export function guidedFilter() {
  const photo = repeatEdge(input('photo', f32, 2));
  const window = (at) => [-1, 0, 1, 2].reduce((total, step) => total.add(at(step)), at(-2));
  const columns = [];
  const mean = (name, source) => {
    const down = func(
      `${name}Down`,
      [x, y],
      window((step) => source.at(x, y.add(step))),
    );
    columns.push(down);
    return func(name, [x, y], window((step) => down.at(x.add(step), y)).mul(1 / 32));
  };
  const squared = func('squared', [x, y], photo.at(x, y).mul(photo.at(x, y)));
  const [level, energy] = [mean('level', photo).at(x, y), mean('energy', squared).at(x, y)];
  const variance = energy.sub(level.mul(level));
  const gain = func('gain', [x, y], variance.div(variance.add(1 / 64)));
  const offset = func('offset', [x, y], level.sub(gain.at(x, y).mul(level)));
  const [meanGain, meanOffset] = [mean('meanGain', gain), mean('meanOffset', offset)];
  const smoothed = func('smoothed', [x, y], meanGain.at(x, y).mul(photo.at(x, y)).add(meanOffset.at(x, y)));

  smoothed.split(y, y, yi, 120).parallel(y).vectorize(x, 8);
  for (const stage of [gain, offset, ...columns]) stage.storeAt(smoothed, y).computeAt(smoothed, yi).vectorize(x, 8);
  for (const at of [0, 2]) columns[at + 1].computeWith(columns[at], x);
  return smoothed;
}

/** Canny's edge detector (1986) on bytes, up to one round of hysteresis. */
export function canny() {
  const photo = repeatEdge(input('photo', u8, 2));
  const bell = (at) => at(-1).add(at(0).mul(2)).add(at(1));
  const rows = func(
    'rows',
    [x, y],
    bell((step) => i16(photo.at(x, y.add(step)))),
  );
  const smooth = func('smooth', [x, y], bell((step) => rows.at(x.add(step), y)).div(16));
  const slopeX = bell((step) => smooth.at(x.add(1), y.add(step)).sub(smooth.at(x.sub(1), y.add(step))));
  const slopeY = bell((step) => smooth.at(x.add(step), y.add(1)).sub(smooth.at(x.add(step), y.sub(1))));
  const [across, down] = [func('across', [x, y], slopeX), func('down', [x, y], slopeY)];
  const [wide, tall] = [across, down].map((it) => i16(abs(it.at(x, y))));
  const strength = func('strength', [x, y], wide.add(tall));
  const beside = (dx, dy) => max(strength.at(x.add(dx), y.add(dy)), strength.at(x.sub(dx), y.sub(dy)));
  const isRising = across.at(x, y).lt(0).eq(down.at(x, y).lt(0));
  const diagonal = select(isRising, beside(1, 1), beside(1, -1));
  const rival = select(
    tall.mul(5).lt(wide.mul(2)),
    beside(1, 0),
    select(wide.mul(5).lt(tall.mul(2)), beside(0, 1), diagonal),
  );
  const own = strength.at(x, y);
  const ridge = func('ridge', [x, y], u8(select(own.ge(rival), min(own, 255), i16(0))));
  const tallest = func('tallest', [x, y], max(ridge.at(x, y.sub(1)), max(ridge.at(x, y), ridge.at(x, y.add(1)))));
  const nearest = max(tallest.at(x.sub(1), y), max(tallest.at(x, y), tallest.at(x.add(1), y)));
  const edges = func('edges', [x, y], select(ridge.at(x, y).ge(40).and(nearest.ge(90)), u8(255), u8(0)));

  edges.split(y, y, yi, 120).parallel(y).vectorize(x, 16);
  for (const stage of [rows, smooth, across, down, strength, ridge])
    stage.storeAt(edges, y).computeAt(edges, yi).vectorize(x, 16);
  down.computeWith(across, x);
  return edges;
}

/** Fills the holes of a picture by pull and push (Gortler and others, 1996). Its planes are a value and a weight. */
export function pullPush() {
  const photo = repeatEdge(input('photo', f32, 3));
  const weight = photo.at(x, y, 1);
  const levels = [func('weighted', [x, y, c], select(c.eq(0), photo.at(x, y, 0).mul(weight), weight))];
  const bell = (at) => at(-1).add(at(0).mul(2)).add(at(1)).mul(0.25);
  const halves = [];
  for (let level = 1; level < 6; level++) {
    const finer = levels.at(-1);
    const half = func(
      `half${level}`,
      [x, y, c],
      bell((step) => finer.at(x, y.mul(2).add(step), c)),
    );
    halves.push(half);
    levels.push(
      func(
        `pulled${level}`,
        [x, y, c],
        bell((step) => half.at(x.mul(2).add(step), y, c)),
      ),
    );
  }
  const [pushes, widened] = [[], []];
  const whole = levels.reduceRight((coarser, finer, level) => {
    const wide = func(`wide${level}`, [x, y, c], coarser.at(x.div(2), y, c).add(coarser.at(x.add(1).div(2), y, c)));
    const around = wide
      .at(x, y.div(2), c)
      .add(wide.at(x, y.add(1).div(2), c))
      .mul(0.25);
    widened.push(wide);
    pushes.push(
      func(
        `pushed${level}`,
        [x, y, c],
        finer.at(x, y, c).add(
          f32(1)
            .sub(finer.at(x, y, 1))
            .mul(around),
        ),
      ),
    );
    return pushes.at(-1);
  });
  const filled = func('filled', [x, y], whole.at(x, y, 0).div(whole.at(x, y, 1)));

  halves.forEach((half, at) => {
    const pulled = levels[at + 1].computeRoot().reorder(x, c, y).parallel(y).vectorize(x, 8);
    half.computeAt(pulled, y).vectorize(x, 8);
  });
  widened.forEach((wide, at) => {
    const pushed = at < pushes.length - 1 ? pushes[at].computeRoot().reorder(x, c, y) : filled;
    pushed.split(y, y, yi, 32).parallel(y).vectorize(x, 8);
    wide.storeAt(pushed, y).computeAt(pushed, yi);
    wide.split(x, x, xi, 2).unroll(xi).vectorize(x, 4);
  });
  return filled;
}
