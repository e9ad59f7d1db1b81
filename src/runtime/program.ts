/**
 * What the WebAssembly back end hands to the runtime: a module and the layout of the frame through which they talk.
 *
 * The module imports
 *   env.memory                              the heap: minimum 1 page, maximum 65,536, shared if the heap is
 *   env.parallel(task, closure, chunks)     calls `task` once for each chunk below `chunks`, and returns when all are done
 *   env.allocate(bytes) -> address          zero-filled scratch, 64-byte aligned, or 0 when there is none
 *   env.allocateUncleared(bytes) -> address the same, holding anything
 *   env.free(address)                       does nothing with 0
 *   env.now() -> f64                        this thread's clock in milliseconds, for code that is profiled
 *   Math.<name>                             the host's own function objects, which V8 calls without a JavaScript frame
 * and exports
 *   plan(frame) -> f64                      reads scalars and lengths, fills in each array's touched ranges, and returns
 *                                           the estimated work in operations, or -1 - k when assumption k fails
 *   run(frame)                              reads scalars, lengths, addresses and the thread count, and writes the outputs
 *   task(task, closure, chunk, thread)      `thread` is below the frame's thread count, and no two run with the same one
 *
 * Addresses are unsigned. Compiled code needs every array to lie at least `heapMargin` bytes from both ends of the memory:
 * it folds constant offsets into instructions, and a vector load may read a little past the lanes that it uses.
 */

export const heapMargin = 1 << 17;

/** The frame is a row of f64 slots, 16-byte aligned: the thread count, the scalars, the arrays, the outputs. */
export const threadCountSlot = 0;
export const firstScalarSlot = 1;

/** Offsets within the slots of one array. Ranges are half-open, in elements, within the length, and empty if end <= start. */
export const arraySlots = {
  /** The byte address that element 0 has, or would have if only a later part was copied, modulo 2^32. */
  address: 0,
  length: 1,
  /** What must hold the caller's data before `run`. It leaves out what is certain to be overwritten unread. */
  inStart: 2,
  inEnd: 3,
  /** What `run` may write. */
  outStart: 4,
  outEnd: 5,
  /** 1 if `run` writes every element of the out range. */
  dense: 6,
  count: 7,
} as const;

export type ElementName = 'i8' | 'u8' | 'u8clamped' | 'i16' | 'u16' | 'i32' | 'u32' | 'i64' | 'u64' | 'f32' | 'f64';

export interface ArrayParameter {
  /** Where it stands in the list of values that a call passes. */
  readonly position: number;
  readonly element: ElementName;
  /** A plain array of numbers, which compiled code only reads, as f64. */
  readonly plain: boolean;
  readonly written: boolean;
}

export interface Program {
  readonly bytes: Uint8Array<ArrayBuffer>;
  /** The positions, in the list of values that a call passes, of the numbers and booleans that go in the scalar slots. */
  readonly scalars: readonly number[];
  readonly arrays: readonly ArrayParameter[];
  readonly outputCount: number;
  /** The size of the frame. What follows the outputs belongs to the module. */
  readonly frameBytes: number;
  /** Whether `run` can call `env.parallel`. */
  readonly parallel: boolean;
}
