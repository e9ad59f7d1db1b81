/** Copies the elements of plain arrays and strings to and from typed arrays. Copying in is also what checks them. */

import type { Staging } from '../../js/staged-arrays.ts';
import { tags } from '../../js/values.ts';
import type { RowAccess } from './row-access.ts';

/** The elements, and their tags if they have any. A primitive or a hole is there as the number that it converts to. */
export interface Cells {
  readonly data: Float64Array;
  readonly tags: Uint8Array | undefined;
  readonly rowAccess: RowAccess;
}

function tagOf(element: unknown): number {
  if (element === undefined) return tags.undefined;
  return element === null ? tags.null : typeof element === 'boolean' ? tags.boolean : tags.foreign;
}

/** Tells whether the element fits. */
export function readElement(cells: Cells, at: number, element: unknown, staging: Staging): boolean {
  const { data, tags: marks } = cells;
  if (typeof element === 'number') {
    data[at] = element;
    if (marks) marks[at] = tags.number;
    return cells.rowAccess.fits(element);
  }
  if (!marks) return false;
  data[at] = element === true ? 1 : element === undefined && staging.numbers === 'f64' ? NaN : 0;
  return (marks[at] = tagOf(element)) !== tags.foreign || !!staging.foreign;
}

/** Tells whether all the elements from `from` up to `to` fit. */
export function readPlain(
  cells: Cells,
  start: number,
  row: readonly unknown[],
  staging: Staging,
  from = 0,
  to = row.length,
): boolean {
  const { data, tags: marks, rowAccess } = cells;
  if (!marks) return rowAccess.read(data, start, row, from, to);
  for (let at = from; (at = rowAccess.readTagged(data, marks, start, row, at, to)) < to; at++)
    if (!readElement(cells, start + at, rowAccess.get(row, at), staging)) return false;
  return true;
}

export function readText(copy: Uint16Array, text: string): void {
  // Node has a quicker way. Every platform that Polyloom runs on is little-endian.
  if (typeof Buffer === 'function' && text.length > 64)
    Buffer.from(copy.buffer, copy.byteOffset, copy.byteLength).write(text, 'utf16le');
  else for (let at = 0; at < text.length; at++) copy[at] = text.charCodeAt(at);
}

export function textOf(codes: Uint16Array): string {
  if (typeof Buffer === 'function' && codes.length > 16)
    return Buffer.from(codes.buffer, codes.byteOffset, codes.byteLength).toString('utf16le');
  let text = '';
  for (let at = 0; at < codes.length; at += 4096)
    text += Reflect.apply(String.fromCharCode, undefined, codes.subarray(at, at + 4096)) as string;
  return text;
}

/** As a small integer, a number leaves an array or object in the form that V8 is quickest with. */
const compact = (number: number) => (Object.is(number | 0, number) ? number | 0 : number);

export function primitiveOf(number: number, tag: number): unknown {
  return tag === tags.number
    ? compact(number)
    : tag === tags.boolean
      ? number !== 0
      : tag === tags.null
        ? null
        : undefined;
}

/** `member` gives what a reference stands for. */
export function elementAt({ data, tags: marks }: Cells, at: number, member: (id: number) => unknown): unknown {
  const tag = marks ? marks[at] : tags.number;
  return tag === tags.reference ? member(data[at]) : primitiveOf(data[at], tag);
}

export function writePlain(
  row: unknown[],
  cells: Cells,
  start: number,
  member: (id: number) => unknown,
  from = 0,
  to = row.length,
): void {
  const { data, tags: marks, rowAccess } = cells;
  if (!marks) return rowAccess.write(data, start, row, from, to);
  for (let at = from; (at = rowAccess.writeTagged(data, marks, start, row, at, to)) < to; at++) {
    const tag = marks[start + at];
    // An array that got shorter and then longer may have a hole where it had an element.
    if (tag === tags.untouched && at in row) Reflect.deleteProperty(row, at);
    else if (tag !== tags.untouched && tag !== tags.foreign)
      rowAccess.set(row, at, elementAt(cells, start + at, member));
  }
}
