/**
 * Compiled code that reaches a cold path stops, and the region runs again as JavaScript. Its only effects so far are on its
 * arrays. Copies of them are simply not written back, and what it writes in place is kept beforehand.
 */

import { copyBytes } from '#host';
import { typedArrayLength } from '../js/arrays.ts';
import { huge, strays } from '../js/lessons.ts';
import { bufferOf, isShared, isTypedArray } from '../runtime/views.ts';
import type { Compiled } from './compile-region.ts';
import { isScratchBuffer } from './scratch.ts';

export type Undo = () => void;

/** A path is not rare once more than one run in this many takes it. */
const rarity = 4;

/** A larger store is not kept for the next run. */
const reusedBytes = 1 << 24;

const hasColdPath = ({ exits }: Compiled) => exits.some(({ kind }) => kind === 'bail');

function bytesOf(array: Uint8Array, start: number, end: number): Uint8Array {
  const size = array.BYTES_PER_ELEMENT;
  return end <= start
    ? new Uint8Array(0)
    : new Uint8Array(array.buffer, array.byteOffset + start * size, (end - start) * size);
}

/** The bytes that the planned call may change before it reaches a cold path. */
function undoneIn(version: Compiled, values: readonly unknown[]): Uint8Array[] {
  if (!hasColdPath(version)) return [];
  const parts =
    version.runnable.writtenInPlace?.() ??
    version.arrays.flatMap(({ position, written, staging }) =>
      written && !staging ? { position, start: 0, end: typedArrayLength(values[position]) } : [],
    );
  return parts.map(({ position, start, end }) => bytesOf(values[position] as Uint8Array, start, end));
}

const sizeOf = (parts: readonly Uint8Array[]) => parts.reduce((sum, { length }) => sum + length, 0);

export const keptBytes = (version: Compiled, values: readonly unknown[]): number => sizeOf(undoneIn(version, values));

export const isSharedArray = (value: unknown): boolean =>
  isTypedArray(value) && isShared(bufferOf(value)) && !isScratchBuffer(bufferOf(value));

/** Undoing a run would also undo what other threads wrote meanwhile, which an index out of range is no reason for. */
export const hopesOnShared = ({ exits, arrays }: Compiled, values: readonly unknown[]): boolean =>
  exits.some((exit) => exit.kind === 'bail' && (exit.lesson === strays || exit.lesson === huge)) &&
  arrays.some(({ written, position }) => written && isSharedArray(values[position]));

export class ColdPaths {
  private runs = 0;
  private taken = 0;
  private store: Uint8Array | undefined;

  /** Before each run. */
  prepare(version: Compiled, values: readonly unknown[], synchronous: boolean): Undo | undefined {
    this.runs++;
    const arrays = undoneIn(version, values);
    const size = sizeOf(arrays);
    if (size === 0) return undefined;
    const store = synchronous && this.store && this.store.length >= size ? this.store : new Uint8Array(size);
    if (synchronous && size <= reusedBytes) this.store = store;
    let end = 0;
    const kept = arrays.map((array) => {
      const part = store.subarray(end, (end += array.byteLength));
      copyBytes(part, array);
      return part;
    });
    return () => arrays.forEach((array, at) => copyBytes(array, kept[at]));
  }

  /** After a run that took one. */
  isTakenOften(): boolean {
    return ++this.taken > 1 + this.runs / rarity;
  }
}
