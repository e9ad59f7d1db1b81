/** The memory of the copies of one input, which is kept from call to call. */

import { newArray } from '../../js/arrays.ts';
import { placeResult } from '../../runtime/alloc.ts';

/** In bytes. A shorter array is copied once more in no time, and a longer one is not held between calls. */
const leastInHeap = 1 << 12;
export const mostKept = 1 << 24;

type Elements = Float64Array | Uint8Array | Int32Array;

/** Gives arrays of one type and of any length, which lie in the same memory as long as that suffices. */
export class Resizable<T extends Elements> {
  private readonly tag: string;
  private readonly mayUseHeap: boolean;
  private whole: T;
  private latest: T;

  /** In the heap, WebAssembly works on it in place. */
  constructor(tag: string, mayUseHeap = false) {
    this.tag = tag;
    this.mayUseHeap = mayUseHeap;
    this.whole = this.latest = newArray(tag, 0) as T;
  }

  /** It holds anything. */
  ofLength(length: number): T {
    if (length > this.whole.length) this.whole = this.make(Math.max(length, this.whole.length * 1.5) | 0);
    if (this.latest.length !== length || this.latest.buffer !== this.whole.buffer)
      this.latest = this.whole.subarray(0, length) as T;
    return this.latest;
  }

  private make(length: number): T {
    const bytes = length * this.whole.BYTES_PER_ELEMENT;
    const place =
      this.mayUseHeap && bytes >= leastInHeap && bytes <= mostKept ? placeResult(bytes, 'any', true) : undefined;
    if (!place) return newArray(this.tag, length) as T;
    return new (this.whole.constructor as new (...place: unknown[]) => T)(place.buffer, place.address, length);
  }
}
