/**
 * Compiled code that reaches a cold path stops, and the region runs again as JavaScript. Its only effects so far are on its
 * arrays, so keeping their contents is enough to undo it.
 */

import { typedArrayLength } from '../js/arrays.ts';
import type { Compiled } from './compile-region.ts';

export type Undo = () => void;

/** A path is not rare once more than one run in this many takes it. */
const rarity = 4;

const bytesOf = (array: ArrayBufferView) =>
  typedArrayLength(array) === 0 ? new Uint8Array(0) : new Uint8Array(array.buffer, array.byteOffset, array.byteLength);

export class ColdPaths {
  private runs = 0;
  private taken = 0;

  /** Before each run. */
  prepare({ exits, arrays: uses }: Compiled, values: readonly unknown[]): Undo | undefined {
    this.runs++;
    if (!exits.some(({ kind }) => kind === 'bail')) return undefined;
    // What is staged is not written back after a cold path.
    const arrays = uses
      .filter(({ written, shape }) => written && !shape)
      .map(({ position }) => values[position] as ArrayBufferView);
    const kept = arrays.map((array) => bytesOf(array).slice());
    return () => arrays.forEach((array, at) => bytesOf(array).set(kept[at]));
  }

  /** After a run that took one. */
  isTakenOften(): boolean {
    return ++this.taken > 1 + this.runs / rarity;
  }
}
