// Kernels on WebGPU give what plain JavaScript gives, or say why they do not run there.

import { describe, expect, test, vi } from 'vitest';
import { engineFor } from '../../../src/driver/targets.ts';
import { kernelOn } from '../../../src/driver/kernel.ts';
import { verifyStage } from '../../../src/driver/testing.ts';
import { alloc, kernel } from '../../../src/entries/index.ts';
import { evaluate } from '../../evaluate.js';
import { lacksWebGpu, newDevice } from '../../runtime/gpu/adapter.js';
import { captureWarnings } from '../../same-as-js.js';
import { bits, bytes, errorOf, exact, fast, floats, tolerance } from './programs.js';

const verifying = (settings) => ({ ...engineFor(settings), inspect: verifyStage });
const onGpu = (fn, options) => kernelOn(verifying, fn, { target: 'webgpu', fallback: 'throw', ...options });

function increment(values) {
  for (let i = 0; i < values.length; i++) values[i]++;
}

function halve(values) {
  for (let i = 0; i < values.length; i++) values[i] *= 0.5;
}

describe('before any device is asked for', () => {
  test('a synchronous call is refused', () => {
    const values = bytes(10);
    expect(() => onGpu(increment)(values)).toThrow("the target 'webgpu' offers only `.async`: call `await increment");
    expect(values).toEqual(bytes(10));
  });

  test('the option device is checked', () => {
    expect(() => onGpu(increment, { device: {} })).toThrow('device must be a GPUDevice, not an object');
    expect(() => onGpu(increment, { device: null })).toThrow('device must be a GPUDevice, not null');
    expect(() => kernel(increment, { device: {} })).toThrow("device needs the target 'webgpu'");
  });

  test('without an adapter, the option fallback decides', async ({ onTestFinished }) => {
    vi.stubGlobal('navigator', { gpu: { requestAdapter: () => Promise.resolve(null) } });
    onTestFinished(() => {
      vi.unstubAllGlobals();
      delete globalThis[Symbol.for('polyloom.defaultDevice')];
    });
    const [values, warnings] = [bytes(5000), captureWarnings()];
    await expect(onGpu(increment).async(values)).rejects.toThrow('WebGPU finds no adapter');
    await onGpu(increment, { fallback: 'warn' }).async(values);
    expect(values).toEqual(bytes(5000).map((it) => it + 1));
    expect(warnings).toEqual([expect.stringContaining('WebGPU finds no adapter')]);
  });

  test('floats need fast math', async () => {
    const values = floats(5000);
    await expect(onGpu(halve).async(values)).rejects.toThrow(/halve:2:\d+ declined: .* needs `math: 'fast'`/);
    expect(values).toEqual(floats(5000));
    const warnings = captureWarnings();
    const lenient = kernel(halve, { target: 'webgpu' });
    await lenient.async(values);
    await lenient.async(values);
    expect(values).toEqual(floats(5000).map((it) => it / 4));
    expect(warnings).toEqual([expect.stringContaining("help: pass the option `math: 'fast'`")]);
  });

  test.for([
    ['`values` holds f64, which GPUs lack', halve, [new Float64Array(9)]],
    [
      'is not parallel: an iteration may read `a[i - 1]` where an earlier one wrote `a[i]`',
      (a) => {
        for (let i = 1; i < a.length; i++) a[i] += a[i - 1];
      },
      [bytes(99)],
    ],
    [
      'its integers may pass 2^53',
      (a, n) => {
        for (let i = 0; i < a.length; i++) {
          let power = 1;
          for (let k = 0; k < n; k++) power *= a[i];
          a[i] = power;
        }
      },
      [bytes(99), 30],
    ],
    [
      'it would start 5000 kernels, each with little work',
      (a, b, n) => {
        for (let t = 0; t < n; t++) {
          for (let i = 1; i < a.length; i++) b[i] = a[i] + a[a.length - i];
          for (let i = 1; i < a.length; i++) a[i] = b[a.length - i];
        }
      },
      [bytes(20), bytes(20), 2500],
    ],
  ])('even with fast math: %s', async ([message, fn, args]) => {
    await expect(onGpu(fn, { math: 'fast' }).async.apply(undefined, args)).rejects.toThrow(message);
  });

  test('explain tells where each loop runs', () => {
    const { fn, make } = exact.find((it) => it.fn.name === 'equalize');
    const { compiled, target, remarks } = onGpu(fn).explain(...make());
    expect({ compiled, target }).toEqual({ compiled: true, target: 'webgpu' });
    expect(remarks.map(({ line, kind, message }) => `${line} ${kind}: ${message}`)).toEqual([
      '2 parallel: this loop runs on the GPU along x, in blocks of 128 threads; `counts` is updated atomically',
      '4 serial: this loop runs on one thread of the GPU: each iteration needs `seen` from the one before',
      '8 parallel: this loop runs on the GPU along x, in blocks of 128 threads',
    ]);
  });

  test('it takes the polyhedral optimizer to find a wavefront', () => {
    const { fn, make } = exact.find((it) => it.fn.name === 'editDistance');
    const explained = (polyhedral) => String(onGpu(fn, { polyhedral }).explain(...make()));
    expect(explained(true)).toMatch(
      /scheduled: this nest has a schedule for the GPU[^]*for i \+ j\n +for j, in parallel/,
    );
    expect(explained(false)).toMatch(/5:\d+ serial: this loop runs on one thread of the GPU/);
  });
});

describe.skipIf(lacksWebGpu)('on a device', () => {
  test.for([...exact.map((it) => ({ ...it, math: 'exact' })), ...fast.map((it) => ({ ...it, math: 'fast' }))])(
    '$fn.name with $math math',
    async ({ fn, make, nest, math }) => {
      const compiled = onGpu(fn, { math });
      expect(await errorOf(compiled, fn, make)).toBeLessThanOrEqual(math === 'exact' ? 0 : tolerance);
      expect(compiled.explain().loopNest).toMatch(nest);
    },
  );

  test('views at odd offsets, alloc arrays and empty arrays keep their neighbours', async () => {
    const compiled = onGpu(increment);
    for (const whole of [bytes(64), alloc(Uint8Array, bytes(64))]) {
      await Promise.all([compiled.async(whole.subarray(3, 42)), compiled.async(whole.subarray(50, 50))]);
      expect([...whole]).toEqual(Array.from(bytes(64), (it, at) => (it + (at >= 3 && at < 42)) & 255));
    }
  });

  test('a first call with one element leaves later calls on the GPU', async () => {
    const compiled = onGpu(increment);
    for (const length of [1, 200]) expect(await errorOf(compiled, increment, () => [bytes(length)])).toBe(0);
    expect(compiled.explain().loopNest).toMatch(/^gpu for i/);
  });

  test('a refusal for its sizes does not hold for other sizes', async () => {
    const fn = (a, b, n) => {
      for (let t = 0; t < n; t++) {
        for (let i = 1; i < a.length; i++) b[i] = a[i] + a[a.length - i];
        for (let i = 1; i < a.length; i++) a[i] = b[a.length - i];
      }
    };
    const compiled = onGpu(fn);
    await expect(compiled.async(bytes(20), bytes(20), 2500)).rejects.toThrow('each with little work');
    expect(await errorOf(compiled, fn, () => [bytes(5000), bytes(5000), 9])).toBe(0);
  });

  test('integers past 2^53 round as in JavaScript', async () => {
    const fn = (values) => {
      for (let i = 0; i < values.length; i++) values[i] = (values[i] * 1103515245 + 12345) & 0x7fffffff;
    };
    expect(await errorOf(onGpu(fn), fn, () => [bits(Int32Array, 999)])).toBe(0);
  });

  test('rows that come to overlap get another version', async () => {
    const fn = (values, width, height, stride) => {
      for (let y = 0; y < height; y++)
        for (let x = 0; x < width; x++) values[y * stride + x] ^= values[y * stride + x] >> 1;
    };
    const compiled = onGpu(fn);
    expect(await errorOf(compiled, fn, () => [bytes(5000), 50, 60, 55])).toBe(0);
    expect(compiled.explain().loopNest).toMatch(/^gpu for y/);
    expect(await errorOf(compiled, fn, () => [bytes(5000), 50, 60, 45])).toBe(0);
    expect(compiled.explain().loopNest).toMatch(/^for y.*\n {2}gpu for x/);
  });

  test('a dependence that shows only after some kernels leaves the arrays as they were', async () => {
    const fn = (values, step) => {
      for (let round = 0; round < 6; round++) for (let i = 0; i < 500; i++) values[i + (5 - round) * step] += values[i];
    };
    const values = bytes(5000);
    await expect(onGpu(fn, { polyhedral: false }).async(values, 400)).rejects.toThrow('may touch the same element');
    expect(values).toEqual(bytes(5000));
  });

  test('overlapping arrays are refused before any effect', async () => {
    const values = bytes(100);
    const compiled = onGpu((to, from) => {
      for (let i = 0; i < to.length; i++) to[i] = from[i];
    });
    await expect(compiled.async(values.subarray(1), values)).rejects.toThrow('overlap in memory');
    expect(values).toEqual(bytes(100));
  });

  test('a cold path after a kernel applies its effects once', async () => {
    const values = bytes(5000);
    const compiled = onGpu((a) => {
      for (let i = 0; i < a.length; i++) a[i]++;
      for (let i = 0; i < a.length; i++) a[i] ^= 1;
      if (a[0] !== a[1]) throw new RangeError('they differ');
    });
    await expect(compiled.async(values)).rejects.toThrow('they differ');
    expect(values).toEqual(bytes(5000).map((it) => (it + 1) ^ 1));
  });

  test('a `throw` inside a nest leaves what JavaScript leaves', async () => {
    const fn = (a, width, height, most) => {
      for (let y = 0; y < height; y++) {
        for (let x = 0; x < width; x++) {
          if (a[y * width + x] > most) throw new RangeError(`too large in row ${y}`);
          a[y * width + x] += 1000;
        }
      }
    };
    const compiled = onGpu(fn);
    const make = () => Int32Array.from(bytes(70 * 50));
    expect(await errorOf(compiled, fn, () => [make(), 70, 50, 300])).toBe(0);
    expect(compiled.explain().loopNest).toMatch(/^gpu for y.*\n {2}gpu for x/);
    const values = make().fill(400, 2999, 3000);
    await expect(compiled.async(values, 70, 50, 300)).rejects.toThrow('too large in row 42');
    expect(values).toEqual(make().map((it, at) => (at < 2999 ? it + 1000 : at === 2999 ? 400 : it)));
  });

  test("the user's device does the work, within its limits, until it is lost", async () => {
    const device = await newDevice();
    const values = bytes(5000);
    const compiled = onGpu(increment, { device });
    await compiled.async(values);
    const count = device.limits.maxStorageBuffersPerShaderStage + 1;
    const names = Array.from({ length: count }, (_, at) => `a${at}`);
    const many = evaluate(
      `(${names.join()}) => { for (let i = 0; i < 20; i++) a0[i] = ${names.map((it) => `${it}[i]`).join('+')}; }`,
    );
    await expect(onGpu(many, { device }).async(...names.map(() => bytes(20)))).rejects.toThrow(
      `the loop on line 1 cannot run on the GPU: it needs ${count} buffers, and the device's maxStorageBuffersPerShaderStage`,
    );
    device.destroy();
    await expect(compiled.async(values)).rejects.toThrow('the GPU device is lost');
    expect(values).toEqual(bytes(5000).map((it) => it + 1));
    await onGpu(increment, { device, fallback: 'silent' }).async(values);
    expect(values).toEqual(bytes(5000).map((it) => it + 2));
  });
});
