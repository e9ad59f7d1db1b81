/**
 * Compiled code that reaches a cold path stops, and the region runs again as JavaScript. Its only effects so far are on its
 * arrays, so keeping their contents is enough to undo it.
 */

import { copyBytes } from '#host';
import { typedArrayLength } from '../js/arrays.ts';
import type { Compiled } from './compile-region.ts';

export type Undo = () => void;

/** A path is not rare once more than one run in this many takes it. */
const rarity = 4;

const bytesOf = (array: ArrayBufferView) =>
  typedArrayLength(array) === 0 ? new Uint8Array(0) : new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

/** A larger store is not kept for the next run. */
const reusedBytes = 1 << 24;

const hasColdPath = ({ exits }: Compiled) => exits.some(({ kind }) => kind === 'bail');

/** What is staged is not written back after a cold path, and needs no undoing. */
const undoneIn = ({ arrays }: Compiled, values: readonly unknown[]) =>
  arrays
    .filter(({ written, staging }) => written && !staging)
    .map(({ position }) => values[position] as ArrayBufferView);

export const keptBytes = (version: Compiled, values: readonly unknown[]): number =>
  hasColdPath(version) ? undoneIn(version, values).reduce((sum, { byteLength }) => sum + byteLength, 0) : 0;

export class ColdPaths {
  private runs = 0;
  private taken = 0;
  private store: Uint8Array | undefined;

  /** Before each run. */
  prepare(version: Compiled, values: readonly unknown[], synchronous: boolean): Undo | undefined {
    this.runs++;
    const size = keptBytes(version, values);
    if (size === 0) return undefined;
    const store = synchronous && this.store && this.store.length >= size ? this.store : new Uint8Array(size);
    if (synchronous && size <= reusedBytes) this.store = store;
    const arrays = undoneIn(version, values);
    let end = 0;
    const kept = arrays.map((array) => {
      const part = store.subarray(end, (end += array.byteLength));
      copyBytes(part, bytesOf(array));
      return part;
    });
    return () => arrays.forEach((array, at) => copyBytes(bytesOf(array), kept[at]));
  }

  /** After a run that took one. */
  isTakenOften(): boolean {
    return ++this.taken > 1 + this.runs / rarity;
  }
}
