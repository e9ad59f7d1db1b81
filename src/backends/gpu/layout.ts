/**
 * How a kernel's inputs are bound, which is the same in every language. Binding 0 of group 0 is a uniform block of 32-bit
 * words: the number of the dispatch's first block in x, y and z, and then the parameters. The buffers follow from binding
 * 1 on. Each holds the bytes of a typed array, padded to a multiple of 4, so narrow elements are packed into words.
 */

import type { Scalar } from '../../core/types.ts';
import type { GpuKernel, Triple } from '../../loops/gpu-kernel.ts';
import { machineType } from '../../loops/narrowing.ts';
import { statementsIn } from '../../loops/traversal.ts';

export interface Uniform {
  readonly name: string;
  /** Its position in the block. An `i64` has its low half there and its high half in the next word. */
  readonly word: number;
  /** A bool or a narrower integer is an `i32` of which only the low bits count. */
  readonly format: 'i32' | 'i64' | 'f32';
}

export interface Binding {
  readonly name: string;
  readonly binding: number;
  /** WebGPU's `storage` where true, and `read-only-storage` where false. */
  readonly isWritten: boolean;
  readonly elementBytes: number;
}

/** Plain data. `uniforms` and `buffers` are in the order of the kernel's `parameters` and `buffers`. */
export interface Layout {
  readonly workgroupSize: Triple<number>;
  /** A multiple of 16. */
  readonly uniformBytes: number;
  readonly uniforms: readonly Uniform[];
  readonly buffers: readonly Binding[];
  /** As WebGPU counts it against its limit. Narrow elements take a whole word each there. */
  readonly workgroupBytes: number;
}

export const firstParameterWord = 3;
const roundedUp = (bytes: number) => Math.ceil(bytes / 16) * 16;

export function layoutOf({ workgroupSize, parameters, buffers, body }: GpuKernel): Layout {
  let words = firstParameterWord;
  const uniforms = parameters.map((parameter): Uniform => {
    const { kind, bits } = machineType(parameter);
    const format = kind === 'float' ? 'f32' : bits > 32 ? 'i64' : 'i32';
    const word = words;
    words += format === 'i64' ? 2 : 1;
    return { name: parameter.name, word, format };
  });
  let workgroupBytes = 0;
  for (const s of statementsIn(body)) {
    if (s.kind !== 'allocate' || s.storage !== 'workgroup') continue;
    workgroupBytes += roundedUp(Math.max(1, s.length.range.max) * (s.buffer.element.bits > 32 ? 8 : 4));
  }
  return {
    workgroupSize,
    uniformBytes: roundedUp(4 * words),
    uniforms,
    buffers: buffers.map(({ buffer, isWritten }, at) => ({
      name: buffer.name,
      binding: at + 1,
      isWritten,
      elementBytes: Math.ceil(buffer.element.bits / 8),
    })),
    workgroupBytes,
  };
}

/** The uniform block of one dispatch. `values` are those of the kernel's parameters. */
export function packUniforms(layout: Layout, firstBlock: Triple<number>, values: readonly Scalar[]): Uint32Array {
  const words = new Uint32Array(layout.uniformBytes / 4);
  const floats = new Float32Array(words.buffer);
  words.set(firstBlock);
  layout.uniforms.forEach(({ word, format }, at) => {
    if (format === 'f32') return void (floats[word] = Number(values[at]));
    const bits = BigInt.asUintN(64, BigInt(values[at]));
    words[word] = Number(bits & 0xffffffffn);
    if (format === 'i64') words[word + 1] = Number(bits >> 32n);
    return undefined;
  });
  return words;
}
