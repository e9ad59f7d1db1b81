/** `alloc`: typed arrays that lie in the heap, so that calls copy nothing, and that the garbage collector reclaims. */
import { warn } from '#host';
import type { Block } from './arena.ts';
import { type Heap, heap } from './heap.ts';
import { heapMargin } from './program.ts';
import { bufferOf, byteOffsetOf, isTypedArray, setElements } from './views.ts';

/** A typed array's class. */
export interface ArrayType<Instance> {
  readonly prototype: Instance;
  new (length: number): unknown;
}

/** Node's `Buffer`, described without Node's types. */
export interface BufferType<Instance> {
  isBuffer(value: unknown): value is Instance;
}

type Contents<Value> = number | ArrayLike<Value> | Iterable<Value>;
type Element<Instance> = Instance extends BigInt64Array | BigUint64Array ? bigint : number;

interface Constructor {
  readonly BYTES_PER_ELEMENT: number;
  readonly isBuffer?: unknown;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): unknown;
  from(buffer: ArrayBufferLike, byteOffset: number, length: number): unknown;
}

/**
 * Each allocation has a buffer object of its own over the whole heap. Every view derived from the array refers to that
 * object, so its death shows that the block is unused. The collector takes it for a few bytes, so an untouched
 * ArrayBuffer of the block's size hangs from it, and makes collections as frequent as an ordinary array would.
 */
const ballastByBuffer = new WeakMap<ArrayBufferLike, ArrayBuffer>();
const maximumBallastBytes = 1 << 28;
const blocks = new FinalizationRegistry<Block>((block) => heap().arena.free(block));

const resultBudgetBytes = 1 << 26;
const results = /* @__PURE__ */ new FinalizationRegistry<number>((bytes) => (resultBytes -= bytes));

let resultBytes = 0;
/** Without isolation it cannot, and finding that out takes 2 ms. */
let canClone = globalThis.crossOriginIsolated !== false;
let warned = false;

/**
 * Makes a typed array, zero-filled or holding the given values, that compiled code uses without copying it.
 * It is a view into a larger shared buffer, so code that uses `.buffer` must respect `.byteOffset`.
 * When the heap is full, the result is an ordinary array.
 */
export function alloc<Instance extends Uint8Array>(
  Type: BufferType<Instance>,
  lengthOrValues: Contents<number>,
): Instance;
export function alloc<Instance extends ArrayBufferView>(
  Type: ArrayType<Instance>,
  lengthOrValues: Contents<Element<Instance>>,
): Instance;
export function alloc(Type: unknown, lengthOrValues: unknown): unknown {
  const constructor = checkType(Type);
  const values = typeof lengthOrValues === 'number' ? undefined : checkValues(lengthOrValues);
  const length = checkLength(values ? values.length : (lengthOrValues as number));
  const bytes = length * constructor.BYTES_PER_ELEMENT;
  const { buffer, address } = placeInHeap(bytes, values ? 'any' : 'zero') ?? placeOutside(bytes);
  // Calling Buffer's constructor is deprecated.
  const array = constructor.isBuffer
    ? constructor.from(buffer, address, length)
    : new constructor(buffer, address, length);
  if (values) setElements(array, values, 0);
  return array;
}

/** Whether `value` is an array from this thread's `alloc`, or a view derived from one. */
export function isHeapArray(value: unknown): boolean {
  return isTypedArray(value) && byteOffsetOf(value) >= heapMargin && isHeapBuffer(bufferOf(value));
}

let handedOut = false;

/** Until then, no array of the user's is in the heap. */
export const hasHandedOutArrays = (): boolean => handedOut;

export function isHeapBuffer(buffer: ArrayBufferLike): boolean {
  return ballastByBuffer.has(buffer);
}

interface Place {
  readonly buffer: ArrayBufferLike;
  readonly address: number;
}

/**
 * Room for an array that a call makes for its result, if the heap can spare it. A loop that never yields leaves all its
 * results uncollected, and touching new pages for each costs more than a copy. So only a few lie in the heap at a time,
 * and none in the half that is kept for later calls.
 */
export function placeResult(bytes: number, contents: 'zero' | 'any', isPrivate = false): Place | undefined {
  const { limit, arena } = heap();
  const budget = Math.min(limit / 8, Math.max(resultBudgetBytes, 3 * bytes));
  if (resultBytes + bytes > budget || arena.usedBytes + bytes > limit / 2) return undefined;
  const place = placeInHeap(bytes, contents, isPrivate);
  if (!place) return undefined;
  resultBytes += bytes;
  results.register(place.buffer, bytes);
  return place;
}

function placeInHeap(bytes: number, contents: 'zero' | 'any', isPrivate = false): Place | undefined {
  let owner: Heap;
  let ballast: ArrayBuffer;
  try {
    owner = heap();
    ballast = new ArrayBuffer(Math.min(bytes, maximumBallastBytes));
  } catch {
    return undefined;
  }
  const block = owner.shared ? owner.allocate(bytes, contents) : undefined;
  if (!block) return undefined;
  const buffer = freshBuffer(owner.arena.memory);
  if (!buffer) {
    owner.arena.free(block);
    return undefined;
  }
  handedOut ||= !isPrivate;
  ballastByBuffer.set(buffer, ballast);
  blocks.register(buffer, block);
  return { buffer, address: block.address };
}

/** A buffer object over the whole memory that nothing else holds, if the host can make one. */
function freshBuffer(memory: WebAssembly.Memory): ArrayBufferLike | undefined {
  if (canClone) {
    try {
      return structuredClone(memory.buffer);
    } catch {
      canClone = false;
    }
  }
  // A page without isolation may not clone shared memory. Take the memory's own object, between two replacements of it.
  const used = memory.buffer;
  replaceBuffer(memory);
  const fresh = memory.buffer;
  replaceBuffer(memory);
  return fresh === used ? undefined : fresh;
}

interface ResizableMemory extends WebAssembly.Memory {
  toResizableBuffer(): ArrayBuffer;
  toFixedLengthBuffer(): ArrayBuffer;
}

/** Growth by nothing makes a new buffer object only in older engines, and a change of kind only exists in newer ones. */
function replaceBuffer(memory: WebAssembly.Memory & Partial<ResizableMemory>): void {
  if (memory.toResizableBuffer && memory.toFixedLengthBuffer) {
    memory.toResizableBuffer();
    memory.toFixedLengthBuffer();
  } else {
    memory.grow(0);
  }
}

function placeOutside(bytes: number): Place {
  let buffer: ArrayBuffer;
  try {
    buffer = new ArrayBuffer(bytes);
  } catch (cause) {
    throw new RangeError(`alloc: there is no memory for an array of ${bytes} bytes`, { cause });
  }
  if (!warned) {
    warned = true;
    warn(
      `polyloom: the heap (at most 4 GiB) is full or unavailable, so alloc returned an ordinary array of ${bytes} bytes, ` +
        'which calls have to copy. Unused arrays are reclaimed only after the program yields to the event loop.',
    );
  }
  return { buffer, address: 0 };
}

function describe(value: unknown): string {
  if (typeof value === 'function') return value.name || 'a function';
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value === 'bigint') return `${value}n`;
  return typeof value === 'object' && value !== null ? Object.prototype.toString.call(value) : String(value);
}

function checkType(Type: unknown): Constructor {
  if (typeof Type === 'function' && 'BYTES_PER_ELEMENT' in Type) return Type as unknown as Constructor;
  throw new TypeError(
    `alloc: the type must be a typed array class such as Float32Array, or Buffer; got ${describe(Type)}`,
  );
}

function checkValues(values: unknown): ArrayLike<unknown> {
  if (Array.isArray(values) || isTypedArray(values)) return values as ArrayLike<unknown>;
  if (typeof values === 'object' && values !== null) {
    if (Symbol.iterator in values) return Array.from(values as Iterable<unknown>);
    if ('length' in values && typeof values.length === 'number') return values as ArrayLike<unknown>;
  }
  throw new TypeError(`alloc: expected a length, or an array or iterable of values; got ${describe(values)}`);
}

function checkLength(length: number): number {
  if (Number.isSafeInteger(length) && length >= 0) return length;
  throw new RangeError(`alloc: the length must be an integer that is not negative; got ${length}`);
}
