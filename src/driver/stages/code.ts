/** The text of what each back end makes. */

import { compileLibrary } from '../../backends/c/library.ts';
import type { CTarget } from '../../backends/c/target.ts';
import { printWgsl } from '../../backends/gpu/wgsl.ts';
import { compileModule } from '../../backends/wasm/module.ts';
import { listModule } from '../../backends/wasm/text.ts';
import { rowsOf, type Row } from '../../core/rows.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Machine } from '../../loops/machine.ts';
import { heapIsShared } from '../../runtime/heap.ts';
import { hostInterface } from '../../runtime/native/library.ts';
import type { Loadable } from '../engine.ts';

export const listWasm = (region: Loadable): Row[] =>
  listModule(compileModule({ ...region, sharedMemory: heapIsShared() }).bytes);

/** Code that was planned for vectors of 128 bits is shown as portable C. */
export function listC(region: Loadable, { registerBytes }: Machine, fastMath: boolean): Row[] {
  const vectors: CTarget['vectors'] = registerBytes === 64 ? 'avx512' : registerBytes === 32 ? 'avx2' : 'portable';
  return rowsOf(compileLibrary(region, { vectors, fastMath }, hostInterface).text);
}

export const listWgsl = (kernel: GpuKernel): Row[] => rowsOf(printWgsl(kernel));
