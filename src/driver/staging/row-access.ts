/**
 * Reads and writes the plain arrays of one input. Where one access meets arrays of integers, of doubles and of objects, V8
 * converts them all to the most general form, for good, which slows the caller's own code. So each input has its own functions.
 */

import { unshared } from '#host';

export interface RowAccess {
  /** Tells whether all the elements are numbers that `data` holds exactly. */
  read(data: Float64Array, start: number, row: readonly unknown[]): boolean;
  write(data: Float64Array, start: number, row: unknown[]): void;
  get(row: readonly unknown[], at: number): unknown;
  set(row: unknown[], at: number, element: unknown): void;
}

/** It may name nothing outside itself. */
function create(holdsAny: boolean): RowAccess {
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
    get(row, at) {
      return row[at];
    },
    set(row, at, element) {
      row[at] = element;
    },
  };
}

/** `holdsAny` says that the copy is one of doubles. */
export const newRowAccess = (holdsAny: boolean): RowAccess => unshared(create)(holdsAny);
