/** Where the data of a typed array lies. Asking the array takes several slow accessors, so answers are remembered. */
import { isHeapBuffer } from './alloc.ts';
import { heapMargin } from './program.ts';
import { bufferOf, byteOffsetOf, isShared, lengthOf } from './views.ts';

/** The `memory` of an array in this thread's heap. */
export const heapMemory = -1;
/** The `memory` of an ordinary array whose buffer has not been looked at, or is shared and so may have clones. */
export const unknownMemory = 0;

export interface Location {
  /** Positive numbers stand for ArrayBuffers, one each. */
  memory: number;
  /** Within the array's buffer, which for a heap array makes it the address. */
  byteOffset: number;
  length: number;
}

/** An entry costs far more than a look-up saves, so arrays that are passed only once should rarely get one. */
const missesPerEntry = 61;

const known = new WeakMap<object, Location>();
const bufferNumbers = new WeakMap<ArrayBufferLike, number>();
let bufferCount = 0;
let misses = 0;

export function locate(array: unknown, result: Location): void {
  const location = known.get(array as object);
  if (location === undefined) return examine(array, result);
  result.memory = location.memory;
  result.byteOffset = location.byteOffset;
  // An ordinary buffer may have been resized or detached since.
  result.length = location.memory === heapMemory ? location.length : lengthOf(array);
}

function examine(array: unknown, result: Location): void {
  const byteOffset = (result.byteOffset = byteOffsetOf(array));
  const length = (result.length = lengthOf(array));
  const inHeap = byteOffset >= heapMargin && isHeapBuffer(bufferOf(array));
  result.memory = inHeap ? heapMemory : unknownMemory;
  // A view that is out of its resizable buffer's bounds reports a length and an offset of 0.
  if (length === 0 || ++misses < missesPerEntry) return;
  misses = 0;
  known.set(array as object, { memory: inHeap ? heapMemory : numberOf(bufferOf(array)), byteOffset, length });
}

function numberOf(buffer: ArrayBufferLike): number {
  if (isShared(buffer)) return unknownMemory;
  if (!bufferNumbers.has(buffer)) bufferNumbers.set(buffer, ++bufferCount);
  return bufferNumbers.get(buffer)!;
}
