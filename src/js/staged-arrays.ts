/** Recognises the values that compiled code sees through a flat typed copy: strings, arrays with holes and arrays of rows. */

import { arrayKindOf, typedArrayTag } from './arrays.ts';

export interface Staging {
  readonly shape: 'flat' | 'rows' | 'text';
  /** Of the typed elements. Plain arrays have none. */
  readonly tag: string | undefined;
  readonly holey: boolean;
  /** It is frozen or sealed, or one of its rows is. */
  readonly locked: boolean;
  /** Of the copy. */
  readonly length: number;
}

/** Stands for a missing element in a copy. Compiled code that reads or would write this number takes a cold path. */
export const hole = -3.0517578125123e-289;

export const stagedLengthLimit = 2 ** 26;

/** Whether some elements are undefined and the rest numbers. It is undefined if there is anything else. */
function hasHoles(array: readonly unknown[]): boolean | undefined {
  let found = false;
  for (let at = 0; at < array.length; at++) {
    const element = array[at];
    if (typeof element === 'number') continue;
    if (element !== undefined) return undefined;
    found = true;
  }
  return found;
}

export function stagingOf(value: unknown): Staging | undefined {
  if (typeof value !== 'string' && !Array.isArray(value)) return undefined;
  if (value.length > stagedLengthLimit) return undefined;
  if (typeof value === 'string')
    return { shape: 'text', tag: 'Uint16Array', holey: false, locked: true, length: value.length };
  const kind = arrayKindOf(value[0]);
  const rows = (kind ? value : [value]) as unknown[][];
  const width = rows[0].length;
  const length = rows.length * width;
  if (length > stagedLengthLimit) return undefined;
  let [holey, locked] = [false, false];
  for (let at = 0; at < rows.length; at++) {
    const row = rows[at];
    if (kind && ((kind.plain ? !Array.isArray(row) : arrayKindOf(row) !== kind) || row.length !== width))
      return undefined;
    if (kind && !kind.plain) continue;
    const found = hasHoles(row);
    if (found === undefined) return undefined;
    holey ||= found;
    locked ||= !Object.isExtensible(row);
  }
  return { shape: kind ? 'rows' : 'flat', tag: typedArrayTag(rows[0]), holey, locked, length };
}

/** The length of the copy, for a value that has a `Staging`, or of an ordinary array. */
export function stagedLength(value: unknown, shape: Staging['shape'] | undefined): number {
  const list = value as ArrayLike<ArrayLike<unknown>>;
  return shape === 'rows' ? list.length * list[0].length : list.length;
}
