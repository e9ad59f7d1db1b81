/**
 * The work of one call: uploads, dispatches and downloads, which are noted first and then submitted together. Data stays
 * on the device in between, and the host's arrays are written only once all has succeeded.
 */

import { usages, wholeWords } from './buffer-pool.ts';
import type { CompiledShader, Gpu } from './device.ts';
import { arrayIsGone } from './errors.ts';
import { checkBufferSize, partsOf, type Shader, type Triple } from './limits.ts';

/** Memory on the device, for the time of a batch. */
export class Slot {
  /** Whole words. */
  readonly bytes: number;
  buffer: GPUBuffer | undefined;

  constructor(bytes: number, buffer?: GPUBuffer) {
    this.bytes = wholeWords(bytes);
    this.buffer = buffer;
  }
}

interface Dispatch {
  readonly kind: 'dispatch';
  readonly shader: Shader;
  readonly slots: readonly Slot[];
  readonly count: Triple;
  /** Where its uniforms lie among those of the batch. */
  readonly offset: number;
  readonly uniforms: Uint8Array;
}

type Command =
  | Dispatch
  | { readonly kind: 'take' | 'release' | 'clear'; readonly slot: Slot }
  | { readonly kind: 'copy'; readonly from: Slot; readonly to: Slot };

/** The largest that a device may ask for. */
const uniformAlignment = 256;
const readMode = 0x1;

const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

export class Batch {
  private readonly gpu: Gpu;
  private readonly subject: string;
  private readonly commands: Command[] = [];
  private readonly uploads: { readonly slot: Slot; readonly data: Uint8Array; readonly length: number }[] = [];
  private readonly downloads: { readonly slot: Slot; readonly receive: (bytes: ArrayBuffer) => void }[] = [];
  private readonly taken: GPUBuffer[] = [];
  private uniformBytes = 0;

  /** `subject` names the whole in messages. */
  constructor(gpu: Gpu, subject: string) {
    this.gpu = gpu;
    this.subject = subject;
  }

  /** The start of a buffer that outlasts the batch, such as the user's own. */
  borrow(name: string, buffer: GPUBuffer, bytes: number): Slot {
    checkBufferSize(this.gpu.limits, name, bytes);
    return new Slot(bytes, buffer);
  }

  /** The data is read during `finish`, and is there before the first dispatch. */
  upload(name: string, data: ArrayBufferView, into?: Slot): Slot {
    checkBufferSize(this.gpu.limits, name, data.byteLength);
    const slot = into ?? new Slot(data.byteLength);
    this.uploads.push({ slot, data: bytesOf(data), length: data.byteLength });
    return slot;
  }

  allocate(name: string, bytes: number, contents: 'zero' | 'any' = 'any'): Slot {
    checkBufferSize(this.gpu.limits, name, bytes);
    const slot = new Slot(bytes);
    this.commands.push({ kind: 'take', slot });
    if (contents === 'zero') this.commands.push({ kind: 'clear', slot });
    return slot;
  }

  /** Lets later allocations of the batch have the memory of one. */
  release(slot: Slot): void {
    this.commands.push({ kind: 'release', slot });
  }

  /** A new slot with what another holds at this point. */
  copy(name: string, from: Slot): Slot {
    const to = this.allocate(name, from.bytes);
    this.commands.push({ kind: 'copy', from, to });
    return to;
  }

  /**
   * `slots` are for the shader's storage bindings, in order. A grid beyond the device's limit runs in parts, so
   * `uniformsFor` is told the first block of each, which the shader has to add to its `workgroup_id`.
   */
  dispatch(
    shader: Shader,
    slots: readonly Slot[],
    blocks: Triple,
    uniformsFor: (first: Triple) => ArrayBufferView,
  ): void {
    for (const { first, count } of partsOf(this.gpu.limits, blocks)) {
      const uniforms = bytesOf(uniformsFor(first)).slice();
      this.commands.push({ kind: 'dispatch', shader, slots, count, offset: this.uniformBytes, uniforms });
      this.uniformBytes += Math.ceil(Math.max(1, uniforms.length) / uniformAlignment) * uniformAlignment;
    }
  }

  /** `receive` gets what the slot holds after the last dispatch. The bytes are gone when it returns. */
  download(slot: Slot, receive: (bytes: ArrayBuffer) => void): void {
    this.downloads.push({ slot, receive });
  }

  /** Rejects with a `GpuUnavailable` before any download is received, or not at all. */
  async finish(): Promise<void> {
    const { gpu, subject, downloads, taken } = this;
    const shaders = [...new Set(this.commands.flatMap((it) => (it.kind === 'dispatch' ? it.shader : [])))];
    const compiled = new Map(await Promise.all(shaders.map(async (it) => [it, await gpu.compile(it)] as const)));
    // The device would take what an earlier call left in the buffer for the data.
    if (this.uploads.some(({ data, length }) => data.length < length)) throw arrayIsGone();
    try {
      const { stages, ranges } = await gpu.checked(subject, async () => {
        const mapped = this.submit(compiled);
        await Promise.all(mapped.map((it) => it.mapAsync(readMode)));
        return { stages: mapped, ranges: downloads.map(({ slot }, at) => mapped[at].getMappedRange(0, slot.bytes)) };
      });
      downloads.forEach(({ receive }, at) => receive(ranges[at]));
      for (const stage of stages) stage.unmap();
    } catch (error) {
      for (const buffer of taken) buffer.destroy();
      throw error;
    }
    gpu.pool.give(taken);
  }

  private take(bytes: number, usage: number): GPUBuffer {
    const buffer = this.gpu.pool.take(bytes, usage);
    this.taken.push(buffer);
    return buffer;
  }

  private write(slot: Slot, data: Uint8Array): void {
    const { queue } = this.gpu.device;
    const buffer = (slot.buffer ??= this.take(slot.bytes, usages.storage));
    const whole = data.length - (data.length % 4);
    // Node's binding cannot read shared memory.
    const own = data.buffer instanceof ArrayBuffer ? data : data.slice();
    if (whole > 0) queue.writeBuffer(buffer, 0, own.buffer, own.byteOffset, whole);
    if (whole === data.length) return;
    const last = new Uint8Array(4);
    last.set(data.subarray(whole));
    queue.writeBuffer(buffer, whole, last);
  }

  /** Returns a buffer to map for each download, and at least one: a lost device ends its queue's work, but maps nothing. */
  private submit(compiled: ReadonlyMap<Shader, CompiledShader>): GPUBuffer[] {
    const { device } = this.gpu;
    for (const { slot, data } of this.uploads) this.write(slot, data);
    const values = new Uint8Array(Math.max(uniformAlignment, this.uniformBytes));
    const uniform = this.take(values.length, usages.uniform);
    const encoder = device.createCommandEncoder();
    const released: GPUBuffer[] = [];
    const bufferOf = ({ buffer }: Slot) => buffer as GPUBuffer;
    let pass: GPUComputePassEncoder | undefined;
    const outsidePass = () => {
      pass?.end();
      pass = undefined;
      return encoder;
    };
    for (const command of this.commands) {
      if (command.kind === 'dispatch') {
        values.set(command.uniforms, command.offset);
        this.encode((pass ??= encoder.beginComputePass()), command, compiled, uniform);
      } else if (command.kind === 'copy') {
        outsidePass().copyBufferToBuffer(bufferOf(command.from), 0, bufferOf(command.to), 0, command.from.bytes);
      } else if (command.kind === 'take') {
        const { slot } = command;
        const at = released.findIndex(({ size }) => size >= slot.bytes);
        slot.buffer = at >= 0 ? released.splice(at, 1)[0] : this.take(slot.bytes, usages.storage);
      } else if (command.kind === 'clear') outsidePass().clearBuffer(bufferOf(command.slot), 0, command.slot.bytes);
      else {
        released.push(bufferOf(command.slot));
        released.sort((a, b) => a.size - b.size);
      }
    }
    outsidePass();
    const stages = this.downloads.map(({ slot }) => {
      const stage = this.take(slot.bytes, usages.staging);
      encoder.copyBufferToBuffer(bufferOf(slot), 0, stage, 0, slot.bytes);
      return stage;
    });
    if (stages.length === 0) encoder.clearBuffer((stages[0] = this.take(4, usages.staging)));
    device.queue.writeBuffer(uniform, 0, values);
    device.queue.submit([encoder.finish()]);
    return stages;
  }

  private encode(
    pass: GPUComputePassEncoder,
    { shader, slots, count, offset, uniforms }: Dispatch,
    compiled: ReadonlyMap<Shader, CompiledShader>,
    uniform: GPUBuffer,
  ): void {
    const { pipeline, layout } = compiled.get(shader) as CompiledShader;
    let next = 0;
    const entries = shader.bindings.map((type, binding) => {
      if (type === 'uniform')
        return { binding, resource: { buffer: uniform, offset, size: Math.ceil((uniforms.length || 1) / 16) * 16 } };
      const { buffer, bytes } = slots[next++];
      return { binding, resource: { buffer: buffer as GPUBuffer, size: bytes } };
    });
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, this.gpu.device.createBindGroup({ layout, entries }));
    pass.dispatchWorkgroups(...count);
  }
}
