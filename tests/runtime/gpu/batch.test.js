import { describe, expect, test, vi } from 'vitest';
import { Batch } from '../../../src/runtime/gpu/batch.ts';
import { openGpu } from '../../../src/runtime/gpu/device.ts';
import { leastLimits, partsOf } from '../../../src/runtime/gpu/limits.ts';
import { lacksWebGpu, newDevice } from './adapter.js';

const addIndex = {
  name: 'addIndex',
  code: `
    @group(0) @binding(0) var<uniform> first: vec4<u32>;
    @group(0) @binding(1) var<storage, read_write> data: array<u32>;
    @compute @workgroup_size(1) fn main(@builtin(workgroup_id) group: vec3<u32>) {
      data[first.x + group.x] += first.x + group.x;
    }`,
  bindings: ['uniform', 'storage'],
  threads: [1, 1, 1],
  workgroupBytes: 0,
};

async function run(gpu, data, shader = addIndex) {
  const batch = new Batch(gpu, 'test');
  const slot = batch.upload('data', data);
  batch.dispatch(shader, [slot], [data.length, 1, 1], (first) => Uint32Array.of(...first, 0));
  batch.download(slot, (bytes) => data.set(new Uint32Array(bytes)));
  await batch.finish();
  return data;
}

test('the parts of a grid cover each block once', () => {
  const parts = partsOf({ ...leastLimits, maxComputeWorkgroupsPerDimension: 3 }, [7, 4, 3]);
  const blocks = parts.flatMap(({ first: [x, y, z], count: [w, h, d] }) =>
    Array.from({ length: w * h * d }, (_, at) => [
      x + (at % w),
      y + (Math.floor(at / w) % h),
      z + Math.floor(at / w / h),
    ]),
  );
  expect(blocks.map(([x, y, z]) => x + 7 * (y + 4 * z)).toSorted((a, b) => a - b)).toEqual([...Array(84).keys()]);
  expect(Math.max(...parts.flatMap(({ count }) => count))).toBe(3);
});

describe.skipIf(lacksWebGpu)('on WebGPU', () => {
  test('a grid beyond the limit runs in parts', async () => {
    const result = await run(await openGpu(), new Uint32Array(70_000).fill(5));
    expect(result.findIndex((value, at) => value !== at + 5)).toBe(-1);
  });

  test('a second call makes no buffer and no pipeline', async () => {
    const gpu = await openGpu(await newDevice());
    await run(gpu, new Uint32Array(1000));
    const spies = ['createBuffer', 'createComputePipelineAsync'].map((name) => vi.spyOn(gpu.device, name));
    expect((await run(gpu, new Uint32Array(990)))[989]).toBe(989);
    expect(spies.map(({ mock }) => mock.calls.length)).toEqual([0, 0]);
  });

  test.each([
    [{ threads: [32, 32, 1] }, "1024 threads in a block, and the device's maxComputeInvocationsPerWorkgroup is 256"],
    [{ threads: [1, 1, 128] }, 'maxComputeWorkgroupSizeZ is 64'],
    [{ workgroupBytes: 20_000 }, 'maxComputeWorkgroupStorageSize is 16384'],
    [{ code: 'nonsense' }, 'the GPU refuses it'],
  ])('a shader with %j is refused by name', async (change, message) => {
    const data = Uint32Array.of(7, 7);
    const error = await run(await openGpu(await newDevice()), data, { ...addIndex, ...change }).catch((it) => it);
    expect([error.subject, error.message, [...data]]).toEqual(['addIndex', expect.stringContaining(message), [7, 7]]);
  });

  test('a call on a device that is lost meanwhile rejects, and leaves its array alone', async () => {
    const gpu = await openGpu(await newDevice());
    await run(gpu, new Uint32Array(2));
    const data = Uint32Array.of(7, 7);
    const pending = run(gpu, data);
    gpu.device.destroy();
    await expect(pending).rejects.toThrow('the GPU device is lost: it was destroyed');
    expect([...data]).toEqual([7, 7]);
  });

  test('the default device is replaced once it is lost', async () => {
    const { device } = await openGpu();
    device.destroy();
    await device.lost;
    expect([...(await run(await openGpu(), Uint32Array.of(7, 7)))]).toEqual([7, 8]);
  });
});

test.skipIf(lacksWebGpu)('data that is detached before it is sent is an error', async () => {
  const data = new Uint32Array(8);
  const batch = new Batch(await openGpu(), 'test');
  batch.upload('data', data);
  structuredClone(data.buffer, { transfer: [data.buffer] });
  await expect(batch.finish()).rejects.toThrow('detached or made smaller');
});
