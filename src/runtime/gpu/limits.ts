/** Holds shaders, buffers and dispatches against a device's limits. */

import { GpuUnavailable } from './errors.ts';

export type Triple = readonly [x: number, y: number, z: number];

/** A compute shader whose entry point is `main`. One object stands for one compiled pipeline on each device. */
export interface Shader {
  /** Of the stage, for messages. */
  readonly name: string;
  /** WGSL. */
  readonly code: string;
  /** Of group 0, by binding number. At most one is 'uniform'. */
  readonly bindings: readonly GPUBufferBindingType[];
  /** Of one workgroup. */
  readonly threads: Triple;
  readonly workgroupBytes: number;
}

/** What WebGPU promises of every device, for each limit that matters here. */
export const leastLimits = {
  maxBufferSize: 256 << 20,
  maxStorageBufferBindingSize: 128 << 20,
  maxStorageBuffersPerShaderStage: 8,
  maxComputeWorkgroupStorageSize: 16 << 10,
  maxComputeInvocationsPerWorkgroup: 256,
  maxComputeWorkgroupSizeX: 256,
  maxComputeWorkgroupSizeY: 256,
  maxComputeWorkgroupSizeZ: 64,
  maxComputeWorkgroupsPerDimension: 65_535,
};

export type Limits = Readonly<typeof leastLimits>;

function hold(limits: Limits, name: keyof Limits, subject: string, amount: number, what: string, help: string): void {
  if (amount > limits[name])
    throw new GpuUnavailable(subject, `it needs ${amount} ${what}, and the device's ${name} is ${limits[name]}`, help);
}

export function checkShader(limits: Limits, { name, bindings, threads, workgroupBytes }: Shader): void {
  const smaller = 'use smaller tiles';
  const count = threads[0] * threads[1] * threads[2];
  hold(limits, 'maxComputeInvocationsPerWorkgroup', name, count, 'threads in a block', smaller);
  for (const [at, axis] of (['X', 'Y', 'Z'] as const).entries())
    hold(limits, `maxComputeWorkgroupSize${axis}`, name, threads[at], `threads along ${axis.toLowerCase()}`, smaller);
  const less = `${smaller}, or keep less for each block`;
  hold(limits, 'maxComputeWorkgroupStorageSize', name, workgroupBytes, 'bytes of workgroup memory', less);
  const buffers = bindings.filter((it) => it !== 'uniform').length;
  hold(limits, 'maxStorageBuffersPerShaderStage', name, buffers, 'buffers', 'compute it in several steps');
}

export function checkBufferSize(limits: Limits, subject: string, bytes: number): void {
  for (const name of ['maxStorageBufferBindingSize', 'maxBufferSize'] as const)
    hold(limits, name, subject, bytes, 'bytes in one buffer', 'work on the data in parts');
}

/** Cuts a grid of workgroups into those that one dispatch can take. An empty grid has none. */
export function partsOf(limits: Limits, blocks: Triple): { first: Triple; count: Triple }[] {
  const most = limits.maxComputeWorkgroupsPerDimension;
  const parts = [];
  if (blocks.some((it) => it <= 0)) return [];
  for (let z = 0; z < blocks[2]; z += most)
    for (let y = 0; y < blocks[1]; y += most)
      for (let x = 0; x < blocks[0]; x += most) {
        const first = [x, y, z] as const;
        const along = (axis: number) => Math.min(most, blocks[axis] - first[axis]);
        parts.push({ first, count: [along(0), along(1), along(2)] as const });
      }
  return parts;
}
