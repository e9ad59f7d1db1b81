/** What runs a compiled region: WebAssembly, native code, or in tests the interpreter. */

import { compileModule, type ModuleSource } from '../backends/wasm/module.ts';
import type { GpuKernel } from '../loops/gpu-kernel.ts';
import type { Procedure } from '../loops/ir.ts';
import { webAssembly, type Machine } from '../loops/machine.ts';
import { Executable, type Part, type Refusal } from '../runtime/executable.ts';
import { heapIsShared } from '../runtime/heap.ts';
import { usableCores } from '../runtime/pool.ts';
import type { Program } from '../runtime/program.ts';
import type { SsaFunction } from '../ssa/ir.ts';

export type Runnable<Refused = Refusal> = Pick<Executable, 'plan' | 'copyBytes'> & {
  run(values: readonly unknown[], threads: number): Float64Array | Refused;
  runAsync(values: readonly unknown[], threads: number): Promise<Float64Array | Refused>;
  readonly target?: 'native' | 'webgpu';
  /** Of code that works on copies: the planned call has a proxy among what would be copied, and is not to be run. */
  readonly meetsProxy?: boolean;
  /** Gives the buffer at a position more room from the next plan on, if it can have any. */
  enlarge?(position: number): boolean;
  /** An engine that runs on copies can leave the arrays as they were, and say what it writes in place all the same. */
  discardWhen?(output: number, values: ReadonlySet<number>): void;
  writtenInPlace?(): readonly Part[] | undefined;
  /** What the planned call writes of the array at a position. */
  writtenAt?(position: number): Part;
  /** Of the planned call: what it really copies, where `copyBytes` also stands for other costs, and the room for its copies. */
  readonly copiedBytes?: number;
  readonly copyRoom?: number;
  /** Lets go of the arguments of the last call. */
  release?(): void;
};

export interface Loadable extends Omit<ModuleSource, 'sharedMemory'> {
  readonly layout: Pick<Program, 'scalars' | 'arrays' | 'outputCount'>;
}

/** Lets an engine's code outlive the process, in the disk cache. */
export interface Storage {
  /** Whatever decides the code, apart from the region, its options and `machine`. */
  identity(): string;
  /** Runs what `load` gave to `keep` under the same identity. It throws if it cannot, and the region is compiled anew. */
  restore(code: unknown): Runnable;
}

export interface Engine {
  /** Without it, WebAssembly. */
  readonly target?: 'native';
  /** How many times longer it takes to compile than for WebAssembly. */
  readonly compileCost?: number;
  /** A region inside a loop of JavaScript is not worth entering with less work. */
  readonly leastWorkInLoop?: number;
  /** An engine with `storage` calls `keep` with its code, as plain data in which there may be `Uint8Array`s. */
  load(region: Loadable, keep?: (code: unknown) => void): Runnable;
  readonly storage?: Storage;
  /** What runs the code, when a call may use at most `threads`. */
  machine(threads: number): Machine;
  /** Vectorize and share out every loop that can be, whether it pays or not. */
  readonly eager?: boolean;
  /** Called after each pass. */
  readonly inspect?: (stage: string, code: SsaFunction | Procedure) => void;
  /** Called when a kernel's region is through its passes, with the text of its function and what it runs on a GPU. */
  readonly finished?: (source: string, kernels: readonly GpuKernel[]) => void;
}

export const wasmEngine: Engine = {
  machine: (threads) => webAssembly(Math.min(threads, usableCores())),
  load(region, keep) {
    const program = { ...region.layout, ...compileModule({ ...region, sharedMemory: heapIsShared() }) };
    const executable = new Executable(program);
    keep?.(program);
    return executable;
  },
  storage: {
    identity: () => `wasm ${heapIsShared() ? 'shared' : 'unshared'}`,
    restore: (code) => new Executable(code as Program),
  },
};
