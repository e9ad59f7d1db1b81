// Pipelines with GPU schedules, each with a call and what plain JavaScript gives for it.

import { f32, func, i32, image, input, rdom, u16, u8, vars } from '../../../src/entries/pipeline.ts';

export const [x, y, xi, yi, xo, yo, k, ki] = vars('x', 'y', 'xi', 'yi', 'xo', 'yo', 'k', 'ki');

export const tabulated = (width, height, valueAt) =>
  Array.from({ length: width * height }, (_, at) => valueAt(at % width, Math.floor(at / width)));

export const noise = (type, width, height = 1, limit = 251) =>
  image(type.Array.from(tabulated(width, height, (x, y) => ((x + 3) * 7919 + y * 104_729 + x * y) % limit)), [
    width,
    height,
  ]);

export function blur(schedule, [width, height] = [37, 21]) {
  const src = input('src', u16, 2);
  const across = func(
    'across',
    [x, y],
    src
      .at(x, y)
      .add(src.at(x.add(1), y))
      .add(src.at(x.add(2), y)),
  );
  const down = func('down', [x, y], across.at(x, y).add(across.at(x, y.add(2))));
  schedule(across, down);
  const photo = noise(u16, width + 2, height + 2);
  const row = (x, y) => photo.get(x, y) + photo.get(x + 1, y) + photo.get(x + 2, y);
  const expected = tabulated(width, height, (x, y) => row(x, y) + row(x, y + 2));
  return { output: down, args: { src: photo }, size: [width, height], expected };
}

export const tiledBlur = (size) =>
  blur((across, down) => {
    down.gpuTile(x, y, xo, yo, xi, yi, 16, 8);
    across.computeAt(down, xo).gpuThreads(x, y);
  }, size);

/** Four stages of three types in each block. Each is needed only by the next. */
export function chain() {
  const src = input('src', u8, 2);
  const types = [u8, f32, u16, i32, i32];
  const stages = [src];
  for (const [at, type] of types.entries())
    stages.push(func(`stage${at}`, [x, y], type(stages[at].at(x, y)).add(type(stages[at].at(x.add(1), y.add(1))))));
  const output = stages.pop().gpuTile(x, y, xi, yi, 8, 8);
  for (const stage of stages.slice(1)) stage.computeAt(output, x).gpuThreads(x, y);
  const photo = noise(u8, 24, 18, 101);
  const valueAt = (depth, x, y) =>
    depth === 0 ? photo.get(x, y) : valueAt(depth - 1, x, y) + valueAt(depth - 1, x + 1, y + 1);
  return { output, args: { src: photo }, size: [19, 13], expected: tabulated(19, 13, (x, y) => valueAt(5, x, y)) };
}

/** Each block stages panels of both matrices, and each thread keeps 2 × 2 sums. */
export function product() {
  const [a, b] = [input('a', i32, 2), input('b', i32, 2)];
  const [xii, yii] = vars('xii', 'yii');
  const r = rdom([[0, a.width()]]);
  const dot = func('dot', [x, y], i32(0));
  const step = dot.update([x, y], dot.at(x, y).add(a.at(r.x, y).mul(b.at(x, r.x))));
  const output = func('product', [x, y], dot.at(x, y));
  const inTwos = (stage) => stage.tile(x, y, xii, yii, 2, 2).unroll(xii).unroll(yii);
  inTwos(output).gpuTile(x, y, xi, yi, 8, 8);
  inTwos(dot.computeAt(output, x)).gpuThreads(x, y);
  inTwos(step).split(r.x, k, ki, 8).reorder(xii, yii, ki, x, y, k).gpuThreads(x, y);
  for (const matrix of [a, b]) matrix.in(dot).computeAt(dot, k).gpuThreads(x, y);
  const args = { a: noise(i32, 21, 19), b: noise(i32, 35, 21, 97) };
  const sumAt = (x, y) => tabulated(21, 1, (k) => args.a.get(k, y) * args.b.get(x, k)).reduce((all, it) => all + it);
  return { output, args, size: [35, 19], expected: tabulated(35, 19, sumAt) };
}

/** `update` is given the old value and the pixel's column, and `meaning` is the same on numbers. */
export function scatter(type = i32, update = (old) => old.add(1), meaning = (old) => old + 1) {
  const src = input('src', u8, 2);
  const r = rdom([0, 1].map((at) => [0, src.dim(at).extent]));
  const bin = i32(src.at(r.x, r.y)).mod(16);
  const output = func('bins', [x], type(7));
  output
    .update([bin], update(output.at(bin), type(r.x)))
    .atomic()
    .gpuTile(r.x, r.y, xi, yi, 16, 4);
  const photo = noise(u8, 90, 50);
  const bins = new type.Array(16).fill(type.Array === BigUint64Array ? 7n : 7);
  photo.data.forEach((value, at) => (bins[value % 16] = meaning(bins[value % 16], at % 90)));
  return { output, args: { src: photo }, size: [16], expected: [...bins] };
}
