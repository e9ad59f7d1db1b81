/** WebGPU in a browser. */
import type { WebGpu } from './webgpu.ts';

export const webGpu: WebGpu = () =>
  (navigator as Partial<Navigator>).gpu ?? {
    problem: 'this browser has no WebGPU here',
    help: 'it needs a browser with WebGPU turned on, and a page served over https or from localhost',
  };
