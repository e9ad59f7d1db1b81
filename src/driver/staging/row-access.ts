/**
 * Reads and writes the plain arrays of one input. Where one access meets arrays of integers, of doubles and of objects, V8
 * converts them all to the most general form, for good, which slows the caller's own code. So each input has its own functions.
 */

import { unshared } from '#host';
import { wideLimit, type PlainNumbers } from '../../js/arrays.ts';
import { tags } from '../../js/values.ts';

/** Each copies the elements of a row from `from` up to `to`. In the copy, the row begins at `start`. */
export interface RowAccess {
  /** Tells whether all are numbers of the copy's kind. */
  read(data: Float64Array, start: number, row: readonly unknown[], from: number, to: number): boolean;
  write(data: Float64Array, start: number, row: unknown[], from: number, to: number): void;
  /** These go on as long as the elements are such numbers or holes, and tell where they stopped. */
  readTagged(
    data: Float64Array,
    tags: Uint8Array,
    start: number,
    row: readonly unknown[],
    from: number,
    to: number,
  ): number;
  writeTagged(data: Float64Array, tags: Uint8Array, start: number, row: unknown[], from: number, to: number): number;
  fits(element: unknown): element is number;
  get(row: readonly unknown[], at: number): unknown;
  set(row: unknown[], at: number, element: unknown): void;
}

/**
 * It may name nothing outside itself. V8 tests the stack and the array's form in each turn of a loop, which takes longer than
 * moving a number, so the loops take four at a time.
 */
function create(kind: PlainNumbers, limit: number, numberTag: number, holeTag: number): RowAccess {
  const isWide = (number: number) => Math.abs(number) <= limit && Math.floor(number) === number;
  const fits = {
    f64: (it: unknown) => typeof it === 'number',
    i32: (it: unknown) => typeof it === 'number' && Object.is(it | 0, it),
    u32: (it: unknown) => typeof it === 'number' && Object.is(it >>> 0, it),
    wide: (it: unknown) => typeof it === 'number' && isWide(it) && !Object.is(it, -0),
  }[kind] as RowAccess['fits'];
  const isSigned = kind === 'i32';
  const missing = kind === 'f64' ? NaN : 0;

  function write(data: Float64Array, start: number, row: unknown[], from: number, to: number): void {
    let at = from;
    // Small integers leave the array in the form that V8 is quickest with, until it holds anything else.
    if (!isSigned) for (let it; at < to && Object.is((it = data[start + at]) | 0, it); at++) row[at] = it | 0;
    for (; at + 4 <= to; at += 4) {
      const place = start + at;
      row[at] = data[place];
      row[at + 1] = data[place + 1];
      row[at + 2] = data[place + 2];
      row[at + 3] = data[place + 3];
    }
    for (; at < to; at++) row[at] = data[start + at];
  }

  return {
    read(data, start, row, from, to) {
      let at = from;
      for (; at + 4 <= to; at += 4) {
        const a = row[at];
        const b = row[at + 1];
        const c = row[at + 2];
        const d = row[at + 3];
        if (!fits(a) || !fits(b) || !fits(c) || !fits(d)) return false;
        const place = start + at;
        data[place] = a;
        data[place + 1] = b;
        data[place + 2] = c;
        data[place + 3] = d;
      }
      for (; at < to; at++) {
        const element = row[at];
        if (!fits(element)) return false;
        data[start + at] = element;
      }
      return true;
    },
    write,
    readTagged(data, marks, start, row, from, to) {
      let at = from;
      for (; at < to; at++) {
        const element = row[at];
        const isNumber = fits(element);
        if (!isNumber && (element !== undefined || at in row)) break;
        data[start + at] = isNumber ? element : missing;
        marks[start + at] = isNumber ? numberTag : holeTag;
      }
      return at;
    },
    writeTagged(data, marks, start, row, from, to) {
      for (let at = from; ;) {
        const first = at;
        while (at < to && marks[start + at] === numberTag) at++;
        write(data, start, row, first, at);
        const hole = at;
        while (at < to && marks[start + at] === holeTag && !(at in row)) at++;
        if (at === hole) return at;
      }
    },
    fits,
    get(row, at) {
      return row[at];
    },
    set(row, at, element) {
      row[at] = element;
    },
  };
}

export const newRowAccess = (kind: PlainNumbers): RowAccess =>
  unshared(create)(kind, wideLimit, tags.number, tags.untouched);
