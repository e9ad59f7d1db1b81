// Code that is planned for other processors than this one. The C back end takes any number of lanes, so it runs here.

import { describe, expect, test } from 'vitest';
import { wasmEngine } from '../../src/driver/engine.ts';
import { kernelOn } from '../../src/driver/kernel.ts';
import { nativeEngine } from '../../src/driver/native-engine.ts';
import { nativeMachine } from '../../src/loops/machine.ts';
import { expectSameCall } from '../polyhedral/schedules.js';
import { sample } from '../same-as-js.js';
import { lacksCompiler } from './compilers.js';

function product(rows, columns, depth, c, a, b) {
  for (let i = 0; i < rows; i++)
    for (let j = 0; j < columns; j++)
      for (let k = 0; k < depth; k++) c[i * columns + j] += a[i * depth + k] * b[k * columns + j];
}

function lighten(src, dst) {
  for (let i = 0; i < src.length; i++) dst[i] = Math.min(255, src[i] + 40);
}

const runsNothing = { copyBytes: 0, plan: () => 1e9, run: () => new Float64Array(8) };

const operands = (Type, rows, columns, depth) => [
  rows,
  columns,
  depth,
  ...[rows * columns, rows * depth, depth * columns].map((length, at) => sample(Type, length + at, 1).slice(at)),
];

describe.skipIf(lacksCompiler).each([
  { registerBytes: 32, registers: 16, cacheBytes: [32 << 10, 512 << 10], rows: 6 },
  { registerBytes: 64, registers: 32, cacheBytes: [48 << 10, 1280 << 10], rows: 12 },
])('with $registers registers of $registerBytes bytes', ({ rows, ...processor }) => {
  function compiled(fn, math = 'exact') {
    const engine = { ...nativeEngine(math === 'fast'), machine: () => nativeMachine(processor, 2) };
    return kernelOn(engine, fn, { fallback: 'throw', math });
  }

  test('bytes fill a register', () => {
    const fast = compiled(lighten);
    expectSameCall(lighten, fast, [sample(Uint8Array, 5003), new Uint8Array(5003)]);
    expect(fast.explain().loopNest).toContain(`${processor.registerBytes} lanes`);
  });

  test('a product is right whatever hangs over the edges of its blocks', () => {
    const fast = compiled(product);
    for (const extra of [0, 1, 2, 5, 7, 11])
      expectSameCall(product, fast, operands(Float64Array, 192 + extra, 203 - extra, 180 + extra));
    expect(String(fast.explain())).toContain(`by ${rows} unrolled`);
  });

  test.each(['ijk', 'jki', 'kij', 'kji'])(
    'a product in the order %s has its lanes along the rows of its result',
    (order) => {
      const loops = Array.from(order, (it) => `for (let ${it} = 0; ${it} < n; ${it}++)`).join(' ');
      // oxlint-disable-next-line no-implied-eval
      const fn = new Function('n', 'c', 'a', 'b', `${loops} c[i * n + j] += a[i * n + k] * b[k * n + j];`);
      const args = operands(Float64Array, 400, 400, 400).slice(2);
      const engine = { ...wasmEngine, machine: () => nativeMachine(processor, 2), load: () => runsNothing };
      expect(String(kernelOn(engine, fn, { fallback: 'throw' }).explain(...args))).toMatch(
        /unrolled, j by \d+ on lanes/,
      );
    },
  );

  test('under fast math, f32 data gets twice the lanes and stays close', () => {
    const fast = compiled(product, 'fast');
    const [expected, actual] = [product, fast].map((fn) => {
      const args = operands(Float32Array, 197, 203, 181);
      fn(...args);
      return args[3];
    });
    expect(Math.max(...expected.map((value, at) => Math.abs(value - actual[at])))).toBeLessThan(1e-4);
    expect(fast.explain().loopNest).toContain(`${processor.registerBytes / 2} lanes`);
  });
});
