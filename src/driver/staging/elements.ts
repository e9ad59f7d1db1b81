/** Copies the elements of plain arrays and strings to and from typed arrays. Copying in is also what checks them. */

import type { Staging } from '../../js/staged-arrays.ts';
import { tags } from '../../js/values.ts';

/** The elements, and their tags if they have any. */
export interface Cells {
  readonly data: Float64Array;
  readonly tags: Uint8Array | undefined;
}

type Reader = (data: Float64Array, start: number, row: readonly unknown[]) => boolean;

/** There is one for each type, so that V8 compiles each loop for that alone. */
const readers: Readonly<Record<NonNullable<Staging['numbers']>, Reader>> = {
  f64(data, start, row) {
    for (let at = 0; at < row.length; at++) {
      const element = row[at];
      if (typeof element !== 'number') return false;
      data[start + at] = element;
    }
    return true;
  },
  i32(data, start, row) {
    for (let at = 0; at < row.length; at++) {
      const element = row[at];
      if (typeof element !== 'number' || !Object.is(element | 0, element)) return false;
      data[start + at] = element;
    }
    return true;
  },
  u32(data, start, row) {
    for (let at = 0; at < row.length; at++) {
      const element = row[at];
      if (typeof element !== 'number' || !Object.is(element >>> 0, element)) return false;
      data[start + at] = element;
    }
    return true;
  },
};

function tagOf(element: unknown): number {
  if (element === undefined) return tags.undefined;
  return element === null ? tags.null : typeof element === 'boolean' ? tags.boolean : tags.foreign;
}

/** Tells whether the element fits. */
export function readElement({ data, tags: marks }: Cells, at: number, element: unknown, staging: Staging): boolean {
  if (typeof element === 'number') {
    data[at] = element;
    if (marks) marks[at] = tags.number;
    return staging.numbers === 'f64' || Object.is(data[at], element);
  }
  if (!marks) return false;
  data[at] = element === true ? 1 : 0;
  return (marks[at] = tagOf(element)) !== tags.foreign || !!staging.foreign;
}

/** Tells whether all the elements fit. */
export function readPlain(cells: Cells, start: number, row: readonly unknown[], staging: Staging): boolean {
  const { data, tags: marks } = cells;
  if (!marks) {
    const { numbers } = staging;
    return numbers === 'f64'
      ? readers.f64(data, start, row)
      : numbers === 'i32'
        ? readers.i32(data, start, row)
        : readers.u32(data, start, row);
  }
  for (let at = 0; at < row.length; at++) {
    const element = row[at];
    if (element === undefined) marks[start + at] = at in row ? tags.undefined : tags.untouched;
    else if (!readElement(cells, start + at, element, staging)) return false;
  }
  return true;
}

export function readText(copy: Uint16Array, text: string): void {
  // Node has a quicker way. Every platform that Polyloom runs on is little-endian.
  if (typeof Buffer === 'function' && text.length > 64) Buffer.from(copy.buffer).write(text, 'utf16le');
  else for (let at = 0; at < text.length; at++) copy[at] = text.charCodeAt(at);
}

/** As a small integer, a number leaves an array or object in the form that V8 is quickest with. */
const compact = (number: number) => (Object.is(number | 0, number) ? number | 0 : number);

export function primitiveOf(number: number, tag: number): unknown {
  return tag === tags.number ? number : tag === tags.boolean ? number !== 0 : tag === tags.null ? null : undefined;
}

/** `member` gives what a reference stands for. */
export function elementAt({ data, tags: marks }: Cells, at: number, member: (id: number) => unknown): unknown {
  const tag = marks ? marks[at] : tags.number;
  return tag === tags.number
    ? compact(data[at])
    : tag === tags.reference
      ? member(data[at])
      : primitiveOf(data[at], tag);
}

export function writePlain(row: unknown[], cells: Cells, start: number, member: (id: number) => unknown): void {
  const { data, tags: marks } = cells;
  if (!marks) {
    for (let at = 0; at < row.length; at++) row[at] = compact(data[start + at]);
    return;
  }
  for (let at = 0; at < row.length; at++) {
    const tag = marks[start + at];
    if (tag === tags.number) row[at] = compact(data[start + at]);
    // An array that got shorter and then longer may have a hole where it had an element.
    else if (tag === tags.untouched && at in row) Reflect.deleteProperty(row, at);
    else if (tag !== tags.untouched && tag !== tags.foreign) row[at] = elementAt(cells, start + at, member);
  }
}
