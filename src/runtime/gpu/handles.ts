/** Tells WebGPU's objects, whose classes are not global in Node. */

export const isDevice = (value: unknown): value is GPUDevice =>
  typeof (value as Partial<GPUDevice> | null)?.createComputePipelineAsync === 'function';

/** `GPUBufferUsage.STORAGE` */
export const storageUsage = 0x80;

export const isGpuBuffer = (value: unknown): value is GPUBuffer =>
  typeof (value as Partial<GPUBuffer> | null)?.mapAsync === 'function';
