/** What runs a compiled region: WebAssembly, or in tests the interpreter. */

import { compileModule, type ModuleSource } from '../backends/wasm/module.ts';
import type { Procedure } from '../loops/ir.ts';
import { webAssembly, type Machine } from '../loops/machine.ts';
import { Executable } from '../runtime/executable.ts';
import { heapIsShared } from '../runtime/heap.ts';
import { usableCores } from '../runtime/pool.ts';
import type { Program } from '../runtime/program.ts';
import type { SsaFunction } from '../ssa/ir.ts';

export type Runnable = Pick<Executable, 'plan' | 'run' | 'runAsync' | 'copyBytes'>;

export interface Loadable extends Omit<ModuleSource, 'sharedMemory'> {
  readonly layout: Pick<Program, 'scalars' | 'arrays' | 'outputCount'>;
}

export interface Engine {
  load(region: Loadable): Runnable;
  /** What runs the code, when a call may use at most `threads`. */
  machine(threads: number): Machine;
  /** Vectorize and share out every loop that can be, whether it pays or not. */
  readonly eager?: boolean;
  /** Called after each pass. */
  readonly inspect?: (stage: string, code: SsaFunction | Procedure) => void;
}

export const wasmEngine: Engine = {
  machine: (threads) => webAssembly(Math.min(threads, usableCores())),
  load: (region) => new Executable({ ...region.layout, ...compileModule({ ...region, sharedMemory: heapIsShared() }) }),
};
