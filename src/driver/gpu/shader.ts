/** A kernel in the form that the WebGPU runtime takes. */

import { layoutOf } from '../../backends/gpu/layout.ts';
import { printWgsl } from '../../backends/gpu/wgsl.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Shader } from '../../runtime/gpu/limits.ts';

export function shaderOf(kernel: GpuKernel, { buffers, workgroupBytes } = layoutOf(kernel)): Shader {
  return {
    name: kernel.name,
    code: printWgsl(kernel),
    bindings: ['uniform', ...buffers.map(({ isWritten }) => (isWritten ? 'storage' : 'read-only-storage'))],
    threads: kernel.workgroupSize,
    workgroupBytes,
  };
}
