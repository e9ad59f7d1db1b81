// Calls of a pipeline on WebGPU: images on the host and on the device, and everything that can go wrong.

import { spawnSync } from 'node:child_process';
import { describe, expect, test, vi } from 'vitest';
import { compile, external, f32, f64, func, i32, image, input, toGpu, u16, u8 } from '../../../src/entries/pipeline.ts';
import { lacksWebGpu, newDevice } from '../../runtime/gpu/adapter.js';
import { projectRoot } from '../../scratch.js';
import { blur, noise, tiledBlur, x, xi, y, yi } from './pipelines.js';

const onGpu = { target: 'webgpu', fallback: 'throw' };
const [copySource, copyTarget, storage] = [0x4, 0x8, 0x80];

function reversal(type = u8) {
  const src = input('src', type, 1);
  return func('reversed', [x], src.at(src.width().sub(1).sub(x)).add(1));
}
const bytes = (...values) => image(Uint8Array.from(values), [values.length]);

test('floats need fast math, whatever the fallback', () => {
  expect(() => compile(reversal(f32), { target: 'webgpu' })).toThrow(
    /^reversed: it computes with floats.*math: 'fast'/s,
  );
});

test('options and calls that do not fit the target are refused', async () => {
  const args = [{ src: bytes(1) }, [1]];
  expect(() => compile(reversal(), onGpu)(...args)).toThrow('call it with .async');
  expect(() => compile(reversal(), { ...onGpu, device: {} })).toThrow('device must be a GPUDevice');
  await expect(compile(reversal()).async(...args, { keep: true })).rejects.toThrow("compile with target: 'webgpu'");
  await expect(compile(reversal(), onGpu).async(...args, { kept: true })).rejects.toThrow('must be { keep: true }');
  await expect(toGpu([1])).rejects.toThrow('expected an image');
});

test('without an adapter, the built package does as the option says, and the process ends', () => {
  const script = `globalThis.navigator ??= {};
    Object.defineProperty(navigator, 'gpu', { value: { requestAdapter: async () => null } });
    const { compile, func, vars } = await import('polyloom/pipeline');
    const [x] = vars('x');
    for (const fallback of ['warn', 'silent', 'throw']) {
      const run = compile(func('squares', [x], x.mul(x)), { target: 'webgpu', fallback });
      const once = () => run.async({}, [3]).then(({ data }) => data.join() + run.explain().target, (it) => it.message.split('\\n')[0]);
      console.log(await once(), await once());
    }`;
  const { stdout, stderr } = spawnSync(process.execPath, ['--input-type=module', '-e', script], { cwd: projectRoot });
  const lines = ['0,1,4wasm', '0,1,4wasm', 'squares: WebGPU finds no adapter'];
  expect(String(stdout)).toBe(lines.map((it) => `${it} ${it}\n`).join(''));
  expect(String(stderr).match(/squares cannot run on the GPU: WebGPU finds no adapter/g)).toHaveLength(1);
});

describe.skipIf(lacksWebGpu)('on WebGPU', () => {
  test('what lies between the elements of an output stays, and an input may be the output', async () => {
    const run = compile(reversal(), onGpu);
    const data = Uint8Array.of(9, 9, 9, 9, 9, 9, 9);
    await run.async({ src: bytes(1, 2, 3) }, image(data.subarray(1), [3], { strides: [-2] }));
    expect([...data]).toEqual([9, 2, 9, 3, 9, 4, 9]);
    const both = bytes(1, 2, 3);
    expect((await run.async({ src: both }, both)).toArray()).toEqual([4, 3, 2]);
  });

  test('images stay on the device between calls, and later calls make nothing anew', async () => {
    const device = await newDevice();
    const run = compile(reversal(), { ...onGpu, device });
    const first = await run.async({ src: await toGpu(bytes(1, 2, 3), { device }) }, [3], { keep: true });
    await run.async({ src: first }, first);
    const spies = ['createBuffer', 'createComputePipelineAsync'].map((name) => vi.spyOn(device, name));
    await run.async({ src: first }, first);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([0, 0]);
    expect((await first.read()).data).toEqual(Uint8Array.of(6, 5, 4));

    await expect(compile(reversal(u16), onGpu).async({ src: first }, [3])).rejects.toThrow('its image is a Uint8Array');
    await expect(compile(reversal(), onGpu).async({ src: first }, [3])).rejects.toThrow('the GPU refuses it');
    expect(() => compile(reversal())({ src: first }, [3])).toThrow('src: its image lies on a GPU');
    first.destroy();
    await expect(first.read()).rejects.toThrow('destroyed');
  });

  test("the user's own buffers are read and written", async () => {
    const device = await newDevice();
    const [from, to] = [0, 1].map(() => device.createBuffer({ size: 8, usage: storage | copySource | copyTarget }));
    device.queue.writeBuffer(from, 0, Uint16Array.of(10, 20, 30, 40));
    device.queue.writeBuffer(to, 0, Uint16Array.of(5, 5, 5, 5));
    const run = compile(reversal(u16), { ...onGpu, device });
    await run.async({ src: image(from, [3]) }, image(to, [3]));
    expect((await run.async({ src: image(to, [4]) }, [4])).toArray()).toEqual([6, 12, 22, 32]);
    await expect(run.async({ src: image(from, [5]) }, [5])).rejects.toThrow('needs 12 bytes, and the GPUBuffer has 8');
    expect(() => image(device.createBuffer({ size: 4, usage: copySource }), [1])).toThrow('the usage STORAGE');
  });

  test('external and memoized stages stand between kernels', async () => {
    const first = reversal().memoize();
    const sorted = external('sorted', u8, 1, {
      inputs: [first],
      run: (out, it) => out.data.set(it.data.toSorted()),
    });
    const run = compile(func('doubled', [x], sorted.at(x).mul(2)), onGpu);
    expect((await run.async({ src: bytes(5, 1, 3) }, [3])).toArray()).toEqual([4, 8, 12]);
    expect((await run.async({ src: await toGpu(bytes(7, 1, 3)) }, [3])).toArray()).toEqual([4, 8, 16]);
  });

  test.each([
    [
      () => blur((_, down) => down.gpuTile(x, y, xi, yi, 32, 16)),
      "down: it needs 512 threads in a block, and the device's maxComputeInvocationsPerWorkgroup is 256",
    ],
    [
      () => blur((across, down) => across.computeAt(down.gpuTile(x, y, xi, yi, 16, 16), y).gpuThreads(x, y), [300, 20]),
      "down: it needs 21600 bytes of workgroup memory, and the device's maxComputeWorkgroupStorageSize is 16384",
    ],
    [
      () => blur((across, down) => across.computeAt(down.gpuTile(y, yi, 8), yi), [700, 4]),
      'down: it cannot run on a GPU: each thread needs 8400 bytes of its own for across, and the limit is 8192',
    ],
  ])('a schedule past a limit is refused, or runs on the CPU: %#', async (make, message) => {
    const { output, args, size, expected } = make();
    const device = await newDevice();
    await expect(compile(output, { ...onGpu, device }).async(args, size)).rejects.toThrow(message);
    const run = compile(output, { target: 'webgpu', fallback: 'silent', device });
    expect((await run.async(args, size)).toArray()).toEqual(expected);
    const { target, remarks } = run.explain();
    expect([target, remarks[0].message]).toEqual(['wasm', `this runs as WebAssembly: ${message}`]);
  });

  test('f64 is refused, and never rounded to f32', async () => {
    const output = func('thirds', [x], i32(f64(x).div(3).mul(1e8)));
    const call = compile(output, { ...onGpu, math: 'fast' }).async({}, [9]);
    await expect(call).rejects.toThrow('thirds: it cannot run on a GPU: it uses f64');
  });

  test('an image beyond the largest buffer is refused', async () => {
    const ramp = func('ramp', [x], x).computeRoot();
    const output = func('far', [x], ramp.at(x.mul(2 ** 26))).gpuTile(x, xi, 2);
    const call = compile(output, { ...onGpu, device: await newDevice() }).async({}, [2]);
    await expect(call).rejects.toThrow(/^ramp: it needs 268435460 bytes.*maxStorageBufferBindingSize is 134217728/);
  });

  test('every call on a lost device settles', async () => {
    const { output, args, size, expected } = tiledBlur();
    const device = await newDevice();
    const [strict, lenient] = ['throw', 'silent'].map((fallback) =>
      compile(output, { target: 'webgpu', fallback, device }),
    );
    const kept = await toGpu(noise(u16, 39, 23), { device });
    await strict.async(args, size);
    const calls = [
      strict.async(args, size),
      lenient.async({ src: kept }, size),
      kept.read(),
      lenient.async(args, size),
    ];
    device.destroy();
    const outcomes = await Promise.allSettled(calls);
    for (const { reason } of outcomes.slice(0, 3)) expect(reason.message).toContain('the GPU device is lost');
    expect(outcomes[3].value.toArray()).toEqual(expected);
  });
});
