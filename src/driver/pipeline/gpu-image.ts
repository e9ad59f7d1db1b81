/** Images whose elements lie in a buffer on a GPU. */

import type { Image, TypedArray } from './image.ts';
import type { Layout } from './region.ts';

/** It holds the bytes that a typed array of the pipeline's type would. */
export class GpuImage implements Layout {
  readonly data: GPUBuffer;
  readonly extents: readonly number[];
  readonly mins: readonly number[];
  readonly strides: readonly number[];
  readonly offset: number;

  /** The layout must have been checked. */
  constructor(data: GPUBuffer, { extents, mins, strides, offset }: Layout) {
    this.data = data;
    this.extents = Object.freeze(extents);
    this.mins = Object.freeze(mins);
    this.strides = Object.freeze(strides);
    this.offset = offset;
  }
}

/** One whose buffer Polyloom has made. */
export interface KeptImage<Data extends TypedArray = TypedArray> extends GpuImage {
  /** The name of the typed array that its elements would fill. */
  readonly arrayType: string;
  /** A copy in the host's memory. */
  read(): Promise<Image<Data>>;
  /** Frees its buffer, without waiting for the garbage collector. */
  destroy(): void;
}
