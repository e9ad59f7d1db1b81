/** Keeps a device's buffers from one call to the next. */

import { storageUsage } from './handles.ts';

/** Node has the constants of `GPUBufferUsage` only if the user makes them global. */
const [mapRead, copySource, copyTarget, uniform] = [0x1, 0x4, 0x8, 0x40];

export const usages = {
  storage: storageUsage | copySource | copyTarget,
  uniform: uniform | copyTarget,
  staging: mapRead | copyTarget,
};

export const usageBits = { COPY_SRC: copySource, COPY_DST: copyTarget };

/** Past this many idle bytes, the buffers that have been idle longest are destroyed. */
const idleLimit = 512 << 20;

export const wholeWords = (bytes: number): number => Math.max(4, Math.ceil(bytes / 4) * 4);

/** At most an eighth more, so that calls of about one size share their buffers. */
function roundedUp(bytes: number): number {
  const step = Math.max(256, 2 ** Math.floor(Math.log2(bytes)) / 8);
  return Math.ceil(bytes / step) * step;
}

export class BufferPool {
  private readonly device: GPUDevice;
  /** The one that has been idle longest comes first. */
  private idle: GPUBuffer[] = [];

  constructor(device: GPUDevice) {
    this.device = device;
  }

  /** It holds anything. */
  take(bytes: number, usage: number): GPUBuffer {
    const size = roundedUp(bytes) <= this.device.limits.maxBufferSize ? roundedUp(bytes) : bytes;
    const at = this.idle.findLastIndex((it) => it.size === size && it.usage === usage);
    return at >= 0 ? this.idle.splice(at, 1)[0] : this.device.createBuffer({ size, usage });
  }

  give(buffers: readonly GPUBuffer[]): void {
    this.idle.push(...buffers);
    let bytes = this.idle.reduce((sum, { size }) => sum + size, 0);
    while (bytes > idleLimit) {
      const oldest = this.idle.shift() as GPUBuffer;
      bytes -= oldest.size;
      oldest.destroy();
    }
  }

  clear(): void {
    for (const buffer of this.idle) buffer.destroy();
    this.idle = [];
  }
}
