// Kernels and pipelines with `target: 'native'`, through the public entries.

import { describe, expect, test } from 'vitest';
import { nativePlatform } from '../../src/driver/native-engine.ts';
import { kernel } from '../../src/entries/index.ts';
import { compile, f32, func, image, input, u8, vars } from '../../src/entries/pipeline.ts';
import { captureWarnings, expectSameAsJs, sample } from '../same-as-js.js';
import { lacksCompiler } from './compilers.js';
import { limitMemory } from './libraries.js';

const native = { target: 'native', fallback: 'throw' };

function scale(from, to) {
  for (let i = 0; i < from.length; i++) to[i] = from[i] * 3;
}

describe.skipIf(lacksCompiler)('a kernel', () => {
  test('gives the bits of Math', () => {
    function waves(a, out) {
      for (let i = 1; i < a.length; i++) {
        const [x, y] = [a[i], a[i - 1]];
        out[i] = Math.exp(x) + Math.sin(x) * Math.log(y * y) + Math.atan2(x, y) + Math.hypot(x, y) + (x * x) ** y;
      }
    }
    const compiled = expectSameAsJs(waves, [sample(Float64Array, 5000, 3), new Float64Array(5000)], native);
    expect(compiled.explain().target).toBe('native');
  });

  test('that calls Math.random runs as WebAssembly, with a remark and no warning', () => {
    const warnings = captureWarnings();
    const noise = kernel(function (out) {
      for (let i = 0; i < out.length; i++) out[i] = 1 + Math.random();
    }, native);
    const out = new Float64Array(100);
    noise(out);
    expect(out.every((it) => it >= 1 && it < 2) && new Set(out).size).toBe(100);
    expect([noise.explain().compiled, noise.explain().target, warnings]).toEqual([true, 'wasm', []]);
    expect(String(noise.explain())).toMatch(/runs as WebAssembly.*Math\.random/);
  });

  test('takes Buffers, plain arrays, and empty and detached ones', async () => {
    const compiled = kernel(scale, native);
    const [bytes, floats, gone] = [Buffer.from([0, 0, 0]), new Float64Array(3), new Float64Array(9)];
    compiled(Buffer.from([1, 2, 100]), bytes);
    await compiled.async([0.5, 1, 2], floats);
    structuredClone(gone.buffer, { transfer: [gone.buffer] });
    for (const from of [new Float64Array(0), gone]) compiled(from, floats);
    compiled(floats, gone);
    expect([[...bytes], [...floats], compiled.explain().target]).toEqual([[3, 6, 44], [1.5, 3, 6], 'native']);
  });

  test('leaves an array of 2^31 elements to JavaScript', () => {
    function mark(bytes) {
      for (let i = bytes.length - 3; i < bytes.length; i++) bytes[i] = 7;
    }
    const huge = new Uint8Array(2 ** 31 + 1);
    expect(() => kernel(mark, native)(huge)).toThrow(expect.objectContaining({ name: 'FallbackError' }));
    kernel(mark, { target: 'native', fallback: 'silent' })(huge);
    expect([...huge.subarray(-4)]).toEqual([0, 7, 7, 7]);
  });

  test('does without the scratch memory that it cannot get', () => {
    function histogram(values, bins) {
      for (let i = 0; i < values.length; i++) bins[values[i]]++;
    }
    limitMemory(0);
    expectSameAsJs(histogram, [sample(Uint16Array, 1 << 20, 30_000), new Int32Array(1 << 16)], native);
  });
});

describe.skipIf(lacksCompiler)('a pipeline', () => {
  function blur() {
    const [x] = vars('x');
    const src = input('src', f32, 1);
    const first = func('first', [x], src.at(x).mul(2));
    const second = func('second', [x], first.at(x).add(first.at(x.add(1))));
    const out = func('out', [x], second.at(x).add(1));
    first.computeRoot().vectorize(x, 8);
    second.computeRoot();
    return compile(out, native);
  }
  const size = 300_000;
  const data = sample(Float32Array, size + 1);
  const isRight = (result) =>
    result.data.every((it, x) => it === Math.fround(Math.fround(2 * data[x] + 2 * data[x + 1]) + 1));

  test('gives its result in an ordinary array', async () => {
    const run = blur();
    for (const result of [
      run({ src: image(data, [size + 1]) }, [size]),
      await run.async({ src: image(data, [size + 1]) }, [size]),
    ])
      expect([isRight(result), result.data.buffer instanceof ArrayBuffer]).toEqual([true, true]);
    expect(run.explain().target).toBe('native');
  });

  test('throws when its second intermediate has no memory, frees the first, and works later', () => {
    const run = blur();
    limitMemory(6 * size);
    expect(() => run({ src: image(data, [size + 1]) }, [size])).toThrow(/no memory for an intermediate/);
    expect(nativePlatform().addon.memoryInUse()).toBe(0);
    limitMemory(60 * size);
    expect(isRight(run({ src: image(data, [size + 1]) }, [size]))).toBe(true);
  });

  test('reads an array of 2^31 elements, but not that far in', () => {
    const [x] = vars('x');
    const run = compile(func('next', [x], input('src', u8, 1).at(x).add(1)), native);
    const huge = new Uint8Array(2 ** 31 + 1).fill(4, 0, 2);
    expect([...run({ src: image(huge, [3]) }, [3]).data]).toEqual([5, 5, 1]);
    expect(() => run({ src: image(huge, [3], { strides: [2 ** 30] }) }, [3])).toThrow(/2147483647/);
  });

  test('rejects an image that is detached while its call waits', async () => {
    const copy = data.slice();
    const pending = blur().async({ src: image(copy, [size + 1]) }, [size]);
    structuredClone(copy.buffer, { transfer: [copy.buffer] });
    await expect(pending).rejects.toThrow(/detached/);
  });
});
