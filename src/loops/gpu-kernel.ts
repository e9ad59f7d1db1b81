/** One GPU kernel in the loop IR: what a single thread of a single block does. */

import type { Buffer } from '../core/types.ts';
import type { Body, Variable } from './ir.ts';
import { freeVariables, statementsIn } from './traversal.ts';

export type Triple<T> = readonly [x: T, y: T, z: T];

export interface GpuBuffer {
  readonly buffer: Buffer;
  readonly isRead: boolean;
  readonly isWritten: boolean;
}

/**
 * The body is scalar and may still have the type `index`. It has no parallel loop, `random`, `assert` or heap, and every
 * access is in range. Each `allocate` has a constant length and memory of its own, so stages that are to share space in
 * the workgroup name one buffer. Threads may store to one element at once only if they store the same value.
 */
export interface GpuKernel {
  /** The stage or loop nest, as errors are to call it. */
  readonly name: string;
  readonly workgroupSize: Triple<number>;
  /** Of type `index`, counted from 0 in the whole grid, however that is cut into dispatches. */
  readonly blocks: Triple<Variable>;
  /** Of type `index`, counted from 0 in the block. */
  readonly threads: Triple<Variable>;
  /** The body's other free variables. They are the same for all threads. */
  readonly parameters: readonly Variable[];
  readonly buffers: readonly GpuBuffer[];
  readonly body: Body;
  /** Computes in f32 what the body computes in f64, which is refused otherwise. A buffer of f64 always is. */
  readonly roundsDoubles?: boolean;
}

/** Completes a kernel with the parameters and buffers that its body uses, each in the order of first use. */
export function gpuKernel(parts: Omit<GpuKernel, 'parameters' | 'buffers'>): GpuKernel {
  const ids = new Set([...parts.blocks, ...parts.threads]);
  const all = statementsIn(parts.body);
  const used = new Set(all.flatMap((s) => ('buffer' in s ? s.buffer : [])));
  for (const s of all) if (s.kind === 'allocate') used.delete(s.buffer);
  const has = (kind: 'load' | 'store', buffer: Buffer) =>
    all.some((s) => (s.kind === kind || s.kind === 'atomic') && s.buffer === buffer);
  return {
    ...parts,
    parameters: freeVariables(parts.body).filter((it) => !ids.has(it)),
    buffers: Array.from(used, (buffer) => ({ buffer, isRead: has('load', buffer), isWritten: has('store', buffer) })),
  };
}

/** The kernel needs something that GPUs lack. The message names the kernel. */
export class UnsupportedOnGpu extends Error {
  override readonly name = 'UnsupportedOnGpu';
}
