/** Compiles a few typical pipelines with dist/pipeline.cjs, and saves the bytecode that this took as its code cache. */
import { writeFileSync } from 'node:fs';

const bundle = new URL('../dist/pipeline.cjs', import.meta.url);
const { loadScript, imports } = await import(new URL('../dist/compiler-imports.js', import.meta.url).href);
const script = loadScript(bundle, imports);
const { alloc, compile, expr, func, image, input, param, rdom, repeatEdge, vars } = script.exports;
const { abs, clamp, exp, lerp, max, min, select, sum, f32, i32, u8, u16 } = script.exports;

const [x, y, c, xi, yi] = vars('x', 'y', 'c', 'xi', 'yi');
const [width, height] = [1000, 120];

function blur() {
  const src = input('src', u16, 2);
  const across = func(
    'across',
    [x, y],
    src
      .at(x, y)
      .add(src.at(x.add(1), y))
      .div(2),
  );
  const down = func('down', [x, y], expr`(${across.at(x, y)} + ${across.at(x, y.add(2))}) / 3`);
  down.split(y, y, yi, 32).parallel(y).vectorize(x, 16);
  across.storeAt(down, y).computeAt(down, yi).vectorize(x, 16);
  const data = alloc(Uint16Array, (width + 1) * (height + 2));
  compile(down)({ src: image(data, [width + 1, height + 2]) }, [width, height]);
}

function sharpen(isScheduled) {
  const [src, amount] = [input('src', f32, 3), param('amount', f32)];
  const edge = repeatEdge(src);
  const r = rdom([[-3, 7]]);
  const taps = func('taps', [x], exp(f32(x.mul(x)).div(-4)));
  const gray = func('gray', [x, y], lerp(edge.at(x, y, 0), edge.at(x, y, 1), 0.5));
  const soft = func('soft', [x, y], sum(taps.at(r.x).mul(gray.at(x, y.add(r.x)))));
  const detail = abs(soft.at(x.sub(1), y).sub(soft.at(x.add(1), y)));
  const out = func('out', [x, y, c], select(detail.gt(0.1), min(edge.at(x, y, c).mul(amount), 1), max(detail, 0)));
  if (isScheduled) {
    out.tile(x, y, x, y, xi, yi, 64, 16).reorder(xi, c, yi, x, y).bound(c, 0, 3).unroll(c).vectorize(xi, 8).parallel(y);
    taps.computeRoot();
    gray.computeAt(out, x).vectorize(x, 8);
    soft.storeAt(out, x).computeAt(out, yi).vectorize(x, 8);
  }
  const data = new Float32Array(width * height * 3);
  compile(out)({ src: image(data, [width, height, 3]), amount: 1.5 }, [width, height, 3]);
}

function edges() {
  const src = input('src', f32, 2);
  const window = [-2, -1, 0, 1].flatMap((dy) => [-2, -1, 0, 1].map((dx) => [x.add(dx), y.add(dy)]));
  const [p, q] = ['p', 'q'].map((name, at) =>
    func(
      name,
      [x, y],
      src
        .at(x.add(at), y)
        .sub(src.at(x, y.add(1)))
        .mul(0.3),
    ),
  );
  const out = func(
    'out',
    [x, y],
    window.map((at) => p.at(...at).mul(q.at(...at))).reduce((a, b) => a.add(b)),
  );
  out.split(y, y, yi, 32).parallel(y).vectorize(x, 8);
  for (const stage of [p, q]) stage.storeAt(out, y).computeAt(out, yi).vectorize(x, 8);
  p.computeWith(q, x);
  const extents = [width + 6, height + 6];
  compile(out)({ src: image(alloc(Float32Array, extents[0] * extents[1]), extents, { mins: [-2, -2] }) }, [
    width,
    height,
  ]);
}

function equalize() {
  const src = input('src', u8, 2);
  const r = rdom([
    [0, src.width()],
    [0, src.height()],
  ]);
  const counts = func('counts', [x], i32(0));
  counts.update([src.at(r.x, r.y)], counts.at(src.at(r.x, r.y)).add(1));
  const [bins, totals] = [rdom([[1, 255]]), func('totals', [x], counts.at(x))];
  totals.update([bins.x], totals.at(bins.x.sub(1)).add(counts.at(bins.x)));
  const out = func('out', [x, y], u8(clamp(f32(totals.at(src.at(x, y))).mul(0.01), 0, 255)));
  const images = [0, 1].map(() => image(new Uint8Array(width * height), [width, height]));
  compile(out)({ src: images[0] }, images[1]);
}

// The second round finds the first one's code in the disk cache.
for (let round = 0; round < 2; round++) {
  blur();
  sharpen(true);
  sharpen(false);
  edges();
  equalize();
}
for (const [file, bytes] of script.createCaches()) writeFileSync(file, bytes);
