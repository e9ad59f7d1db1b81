/**
 * Reads and writes the plain arrays of one input. Where one access meets arrays of integers, of doubles and of objects, V8
 * converts them all to the most general form, for good, which slows the caller's own code. So each input has its own functions.
 */

import { unshared } from '#host';
import { tags } from '../../js/values.ts';

export interface RowAccess {
  /** Tells whether all the elements are numbers that `data` holds exactly. */
  read(data: Float64Array, start: number, row: readonly unknown[]): boolean;
  write(data: Float64Array, start: number, row: unknown[]): void;
  /** Copy from `from` on as long as the elements are numbers, and tell where they stopped. Reading also passes holes. */
  readTagged(data: Float64Array, tags: Uint8Array, start: number, row: readonly unknown[], from: number): number;
  writeTagged(data: Float64Array, tags: Uint8Array, start: number, row: unknown[], from: number): number;
  get(row: readonly unknown[], at: number): unknown;
  set(row: unknown[], at: number, element: unknown): void;
}

/** It may name nothing outside itself. */
function create(holdsAny: boolean, numberTag: number, holeTag: number): RowAccess {
  return {
    read(data, start, row) {
      for (let at = 0; at < row.length; at++) {
        const element = row[at];
        if (typeof element !== 'number') return false;
        data[start + at] = element;
        if (!holdsAny && (data[start + at] !== element || (element === 0 && 1 / element < 0))) return false;
      }
      return true;
    },
    write(data, start, row) {
      for (let at = 0; at < row.length; at++) {
        const element = data[start + at];
        // As a small integer, a number leaves the array in the form that V8 is quickest with.
        row[at] = Object.is(element | 0, element) ? element | 0 : element;
      }
    },
    readTagged(data, marks, start, row, from) {
      let at = from;
      for (; at < row.length; at++) {
        const element = row[at];
        if (typeof element === 'number') {
          data[start + at] = element;
          if (!holdsAny && !Object.is(data[start + at], element)) break;
          marks[start + at] = numberTag;
        } else if (element === undefined && !(at in row)) {
          data[start + at] = NaN;
          marks[start + at] = holeTag;
        } else break;
      }
      return at;
    },
    writeTagged(data, marks, start, row, from) {
      let at = from;
      for (; at < row.length && marks[start + at] === numberTag; at++) {
        const element = data[start + at];
        row[at] = Object.is(element | 0, element) ? element | 0 : element;
      }
      return at;
    },
    get(row, at) {
      return row[at];
    },
    set(row, at, element) {
      row[at] = element;
    },
  };
}

/** `holdsAny` says that the copy is one of doubles. */
export const newRowAccess = (holdsAny: boolean): RowAccess => unshared(create)(holdsAny, tags.number, tags.untouched);
