// A module of pipelines, and the same in plain JavaScript.

export const sources = {
  'weights.ts': `export const weights: number[] = [];
    for (const it of [1, 2, 1]) weights.push(it);
    export const title = typeof document === 'undefined' ? 'no page' : document.title;`,

  'stages.ts': `import { func, repeatEdge, u16, u8, vars, type Input } from 'polyloom/pipeline';
    import { weights } from './weights.ts';

    export const [x, y, c] = vars('x', 'y', 'c');
    export function smoothed(photo: Input<'u8', 2>) {
      const edged = repeatEdge(photo);
      const terms = weights.map((it, at) => u16(edged.at(x.add(at - 1), y)).mul(it));
      return func('smooth', [x, y], u8(terms.reduce((a, b) => a.add(b)).div(4)));
    }`,

  'filters.ts': `import { compile, exp, f32, func, i32, i64, input, param, u8 } from 'polyloom/pipeline';
    import { smoothed, x, y } from './stages.ts';
    export { title } from './weights.ts';

    export const log: string[] = [];
    log.push(typeof process);

    const out = smoothed(input('photo', u8, 2));
    const stage = out.parallel(y);
    stage.vectorize(x, 16);
    export const smooth = compile(out, { threads: 2 });

    const [line, shift, gain, big] = [input('int', f32, 1), param('*/ x', i32), param('gain', f32), param('big', i64)];
    const pair = func('pair', [x], [exp(line.at(x.add(shift))).mul(gain), big.add(i64(x))]);
    export default pair;

    const four = func('four', [x], x.mul(x)).bound(x, 0, 4);
    export const squares = compile([four]);`,
};

export const sample = (x, y) => (((x * 37 + y * 101) % 251) + 251) % 251;

/** Of an input that holds `sample` from `min` on. */
export function smoothAt(x, y, [left, top], [width, height]) {
  const within = (value, min, extent) => Math.min(Math.max(value, min), min + extent - 1);
  const at = (dx) => sample(within(x + dx, left, width), within(y, top, height));
  return (at(-1) + 2 * at(0) + at(1)) >> 2;
}

/** As extents, mins and strides. */
export const layouts = [
  [
    [200, 100],
    [0, 0],
    [1, 200],
  ],
  [
    [1, 1],
    [0, 0],
    [1, 1],
  ],
  [
    [3, 70],
    [0, 0],
    [1, 3],
  ],
  [
    [17, 5],
    [-9, 1000],
    [1, 32],
  ],
  [
    [33, 9],
    [500_000_000, -500_000_000],
    [9, 1],
  ],
  [
    [70, 66],
    [0, 0],
    [-2, -150],
  ],
  [
    [20_000, 2],
    [0, 0],
    [1, 20_000],
  ],
];

export function pointsOf([width, height], [left, top]) {
  return Array.from({ length: width * height }, (_, at) => [left + (at % width), top + Math.floor(at / width)]);
}
