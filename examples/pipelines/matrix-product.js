// A product of f32 matrices, in blocks of 8 × 4 that stay in registers. Each sum keeps its written order.
// polyloom explain matrix-product
// polyloom bench matrix-product

import { alloc } from 'polyloom';
import { f32, func, image, input, rdom, vars } from 'polyloom/pipeline';

// The first index is the column.
const [x, y, xi, yi, panel] = vars('x', 'y', 'xi', 'yi', 'panel');
const [a, b] = [input('a', f32, 2), input('b', f32, 2)];

// Eight columns of `b` are copied side by side, and then serve every row of `a`.
const packed = func('packed', [x, y], b.at(x, y));
const k = rdom([[0, a.width()]]);
const dot = func('dot', [x, y], f32(0));
const accumulate = dot.update([x, y], dot.at(x, y).add(a.at(k.x, y).mul(packed.at(x, k.x))));
const product = func('product', [x, y], dot.at(x, y));

product.tile(x, y, panel, y, xi, yi, 8, 4).reorder(xi, yi, y, panel).parallel(panel).vectorize(xi).unroll(yi);
packed.computeAt(product, panel).vectorize(x, 8);
dot.computeAt(product, y).vectorize(x, 8).unroll(y);
accumulate.reorder(x, y, k.x).vectorize(x, 8).unroll(y);

export default product;

export function inputs(rows = 512, inner = 512, columns = 512) {
  const matrix = (width, height, wave) =>
    image(
      alloc(
        Float32Array,
        Array.from({ length: width * height }, (_, i) => wave(i)),
      ),
      [width, height],
    );
  return [{ a: matrix(inner, rows, Math.sin), b: matrix(columns, inner, Math.cos) }, [columns, rows]];
}

export function reference({ a, b }, output) {
  const [columns, rows] = output.extents;
  const [inner] = a.extents;
  const { data } = output;
  data.fill(0);
  for (let y = 0; y < rows; y++) {
    for (let k = 0; k < inner; k++) {
      for (let x = 0; x < columns; x++)
        data[y * columns + x] += Math.fround(a.data[y * inner + k] * b.data[k * columns + x]);
    }
  }
}
