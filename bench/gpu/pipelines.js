// The same problems as pipelines, each under schedules in the styles of the hand-written shaders, and under none.

import { expr, f32, func, input, rdom, repeatEdge, vars } from 'polyloom/pipeline';

const [x, y, xi, yi, xii, yii, k, ki] = vars('x', 'y', 'xi', 'yi', 'xii', 'yii', 'k', 'ki');

export function blurs(type) {
  const scheduled = (schedule) => {
    const source = repeatEdge(input('source', type, 2));
    const mean = (a, b, c) => expr`(${a} + ${b} + ${c}) / 3`;
    const across = func('across', [x, y], mean(source.at(x.sub(1), y), source.at(x, y), source.at(x.add(1), y)));
    const down = func('down', [x, y], mean(across.at(x, y.sub(1)), across.at(x, y), across.at(x, y.add(1))));
    schedule(across, down);
    return down;
  };
  // A thread fills a word.
  const run = 4 / type.Array.BYTES_PER_ELEMENT;
  const strips = (words, rows) =>
    scheduled((_, down) =>
      down
        .tile(x, y, xii, yii, words * run, rows)
        .unroll(xii)
        .unroll(yii)
        .gpuTile(x, y, xi, yi, 32, 4),
    );
  return {
    'workgroup tile': scheduled((across, down) => {
      down.tile(x, y, xii, yii, run, 1).unroll(xii).gpuTile(x, y, xi, yi, 16, 16);
      across.computeAt(down, x).unroll(x, run).gpuThreads(x, y);
    }),
    'strips of 8 rows': strips(1, 8),
    'strips of 16 rows': strips(1, 16),
    'strips of 2 words': strips(2, 8),
    automatic: scheduled(() => {}),
  };
}

export function matrixProducts() {
  const scheduled = (schedule) => {
    const [a, b] = [input('a', f32, 2), input('b', f32, 2)];
    const r = rdom([[0, a.width()]]);
    const dot = func('dot', [x, y], f32(0));
    const step = dot.update([x, y], dot.at(x, y).add(a.at(r.x, y).mul(b.at(x, r.x))));
    const product = func('product', [x, y], dot.at(x, y));
    schedule({ a, b, r, dot, step, product });
    return product;
  };
  const inFours = (stage) => stage.tile(x, y, xii, yii, 4, 4).unroll(xii).unroll(yii);
  return {
    'register tiles': scheduled(({ r, dot, step, product }) => {
      inFours(product).gpuTile(x, y, xi, yi, 16, 16);
      dot.computeAt(product, xi).unroll(x).unroll(y);
      step.split(r.x, k, ki, 4).reorder(x, y, ki, k).unroll(x).unroll(y).unroll(ki);
    }),
    'workgroup and register tiles': scheduled(({ a, b, r, dot, step, product }) => {
      inFours(product).gpuTile(x, y, xi, yi, 16, 16);
      inFours(dot.computeAt(product, x)).gpuThreads(x, y);
      inFours(step).split(r.x, k, ki, 16).reorder(xii, yii, ki, x, y, k).gpuThreads(x, y).unroll(ki, 4);
      for (const matrix of [a, b]) matrix.in(dot).computeAt(dot, k).unroll(x, 4).gpuThreads(x, y);
    }),
    automatic: scheduled(() => {}),
  };
}
