/** A WebGPU device, with its compiled shaders and idle buffers. Nothing that waits for it outlasts its loss. */

import { webGpu } from '#webgpu';
import { BufferPool } from './buffer-pool.ts';
import { firstLineOf, GpuUnavailable } from './errors.ts';
import { checkShader, leastLimits, type Limits, type Shader } from './limits.ts';

export interface CompiledShader {
  readonly pipeline: GPUComputePipeline;
  readonly layout: GPUBindGroupLayout;
}

const computeStage = 0x4;
const errorKinds = ['validation', 'out-of-memory', 'internal'] as const;
const limitNames = Object.keys(leastLimits) as (keyof Limits)[];

const limitsOf = ({ limits }: GPUAdapter | GPUDevice) =>
  Object.fromEntries(limitNames.map((name) => [name, limits[name]])) as Limits;

export class Gpu {
  readonly device: GPUDevice;
  readonly limits: Limits;
  readonly pool: BufferPool;
  private loss: GpuUnavailable | undefined;
  /** A race with `device.lost` itself would keep every call's result for as long as the device lasts. */
  private readonly waiters = new Set<(error: GpuUnavailable) => void>();
  private readonly shaders = new WeakMap<Shader, Promise<CompiledShader>>();

  constructor(device: GPUDevice) {
    this.device = device;
    this.limits = limitsOf(device);
    this.pool = new BufferPool(device);
    void device.lost.then(({ reason, message }) => {
      const why = reason === 'destroyed' ? 'it was destroyed' : firstLineOf(message) || 'no reason was given';
      this.loss = new GpuUnavailable('', `the GPU device is lost: ${why}`, 'data that was only on it is gone');
      for (const reject of this.waiters) reject(this.loss);
      this.waiters.clear();
    });
  }

  get isLost(): boolean {
    return this.loss !== undefined;
  }

  /** Rejects with a `GpuUnavailable` if the promise rejects, or the device is lost first. */
  async wait<T>(subject: string, promise: Promise<T>): Promise<T> {
    try {
      return await new Promise<T>((resolve, reject) => {
        if (this.loss) reject(this.loss);
        else this.waiters.add(reject);
        void promise.then(resolve, reject).finally(() => this.waiters.delete(reject));
      });
    } catch (error) {
      // What was pending on a device may fail before its loss is told.
      if (!this.loss) await new Promise((resolve) => setTimeout(resolve, 10));
      const known = this.loss ?? error;
      if (known instanceof GpuUnavailable)
        throw new GpuUnavailable(known.subject || subject, known.message, known.help);
      throw new GpuUnavailable(subject, `the GPU failed: ${firstLineOf(error)}`);
    }
  }

  /** Runs calls on the device at once, and rejects if it finds fault with one. None reaches the user's own handlers. */
  async checked<T>(subject: string, action: () => T): Promise<Awaited<T>> {
    const { device } = this;
    for (const kind of errorKinds) device.pushErrorScope(kind);
    const result = new Promise<T>((resolve) => resolve(action()));
    // What the device says is the cause, and a rejection of the action only its effect.
    result.catch(() => undefined);
    const errors = await this.wait(subject, Promise.all(errorKinds.map(() => device.popErrorScope())));
    const [internal, memory, validation] = errors;
    if (memory) {
      this.pool.clear();
      throw new GpuUnavailable(subject, 'the GPU is out of memory', 'work on the data in parts');
    }
    const error = internal ?? validation;
    if (error) throw new GpuUnavailable(subject, `the GPU refuses it: ${firstLineOf(error)}`);
    return await this.wait(subject, result);
  }

  compile(shader: Shader): Promise<CompiledShader> {
    let compiled = this.shaders.get(shader);
    if (!compiled) this.shaders.set(shader, (compiled = this.compileAnew(shader)));
    return compiled;
  }

  private async compileAnew(shader: Shader): Promise<CompiledShader> {
    const { device } = this;
    checkShader(this.limits, shader);
    return this.checked(shader.name, async () => {
      // An automatic layout would leave out the bindings that the code does not use.
      const layout = device.createBindGroupLayout({
        entries: shader.bindings.map((type, binding) => ({ binding, visibility: computeStage, buffer: { type } })),
      });
      const pipeline = await device.createComputePipelineAsync({
        layout: device.createPipelineLayout({ bindGroupLayouts: [layout] }),
        compute: { module: device.createShaderModule({ code: shader.code }), entryPoint: 'main' },
      });
      return { pipeline, layout };
    });
  }
}

const gpus = new WeakMap<GPUDevice, Gpu>();

export function gpuOf(device: GPUDevice): Gpu {
  let gpu = gpus.get(device);
  if (!gpu) gpus.set(device, (gpu = new Gpu(device)));
  return gpu;
}

async function requestDevice(): Promise<GPUDevice> {
  const entry = webGpu();
  if ('problem' in entry) throw new GpuUnavailable('', entry.problem, entry.help);
  try {
    const adapter = await entry.requestAdapter({ powerPreference: 'high-performance' });
    if (adapter) return await adapter.requestDevice({ label: 'polyloom', requiredLimits: limitsOf(adapter) });
  } catch (error) {
    throw new GpuUnavailable('', `WebGPU gives no device: ${firstLineOf(error)}`);
  }
  throw new GpuUnavailable(
    '',
    'WebGPU finds no adapter',
    'it needs a GPU with a current driver, or a software adapter',
  );
}

/** Kernels and pipelines are bundled apart, each with a copy of this file, and buffers pass between them. */
const shared = globalThis as { [key: symbol]: Promise<GPUDevice> | undefined };
const opening = Symbol.for('polyloom.defaultDevice');

async function defaultGpu(): Promise<Gpu> {
  try {
    return gpuOf(await (shared[opening] ??= requestDevice()));
  } catch (error) {
    // The other bundle's copy of the class may have made the error.
    const { message, help } = error as GpuUnavailable;
    throw new GpuUnavailable('', message, help);
  }
}

/** The user's device, or else one with all that the adapter allows. When that is lost, the next call gets another. */
export async function openGpu(device?: GPUDevice): Promise<Gpu> {
  if (device) return gpuOf(device);
  const [first, asked] = [defaultGpu(), shared[opening]];
  if (!(await first).isLost) return first;
  if (shared[opening] === asked) shared[opening] = undefined;
  return defaultGpu();
}
