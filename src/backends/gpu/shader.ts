/**
 * A kernel as all three languages can spell it, which is the loop IR cut down. The types are bool, i32 and f32. Each
 * operation is one of `NativeOperation`, no access has a mask, and an exit leaves the innermost loop.
 */

import type { Buffer } from '../../core/types.ts';
import type { Triple } from '../../loops/gpu-kernel.ts';
import type { Atomic, Body, Variable } from '../../loops/ir.ts';

export type NativeOperation =
  | ('add' | 'sub' | 'mul' | 'udiv' | 'urem' | 'and' | 'or' | 'xor' | 'shl' | 'lshr' | 'ashr')
  | ('smin' | 'smax' | 'umin' | 'umax' | 'abs' | 'clz')
  | ('not' | 'select' | 'eq' | 'ne' | 'slt' | 'sle' | 'ult' | 'ule' | 'feq' | 'flt' | 'fle')
  | ('fadd' | 'fsub' | 'fmul' | 'fdiv' | 'fneg' | 'fabs' | 'sqrt' | 'floor' | 'ceil' | 'ftrunc' | 'roundEven')
  | ('lesser' | 'greater' | 'fromInteger' | 'toInteger' | 'bitcast')
  | ('acos' | 'asin' | 'atan' | 'atan2' | 'cos' | 'cosh' | 'exp' | 'log' | 'log2' | 'pow' | 'sin' | 'sinh' | 'tan');

export const nativeAtomics = ['add', 'and', 'or', 'xor', 'umin', 'umax'] as const;
export type NativeAtomic = (typeof nativeAtomics)[number];

/** With `old`, the operation says nothing: `value` is the new word in terms of the old, and is exchanged until that holds. */
export type Update = Atomic & { readonly old?: Variable };

export interface Memory {
  /** Of words or of f32. */
  readonly buffer: Buffer;
  readonly space: 'storage' | 'workgroup' | 'frame';
  /** Of storage. */
  readonly binding: number;
  /** Of the others. */
  readonly length: number;
  readonly isWritten: boolean;
  /** Some update is atomic, and so WGSL wants every access to be. */
  readonly isAtomic: boolean;
}

export interface Shader {
  readonly workgroupSize: Triple<number>;
  /** Counted from 0 in the dispatch. */
  readonly groups: readonly Variable[];
  readonly threads: readonly Variable[];
  /** One for each word of the uniform block. */
  readonly uniforms: readonly Variable[];
  readonly memories: ReadonlyMap<Buffer, Memory>;
  /** Barriers have to order accesses to storage too. */
  readonly sharesStorage: boolean;
  /** It allocates nothing: all memory is declared up front. */
  readonly body: Body;
}
