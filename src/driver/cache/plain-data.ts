/** Turns plain data into text and back. It is JSON, with room for bytes and for the numbers that JSON lacks. */

import { fromBase64 } from '../../runtime/views.ts';

/** Of the stored versions of regions and pipelines. */
export const format = 1;

export const spellNumber = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));

export function toBase64(bytes: Uint8Array): string {
  let text = '';
  for (let at = 0; at < bytes.length; at += 4096) text += String.fromCharCode(...bytes.subarray(at, at + 4096));
  return btoa(text);
}

function replace(_: string, value: unknown): unknown {
  if (typeof value === 'number')
    return Number.isFinite(value) && !Object.is(value, -0) ? value : { $number: spellNumber(value) };
  if (typeof value === 'bigint') return { $bigint: String(value) };
  return value instanceof Uint8Array ? { $bytes: toBase64(value) } : value;
}

function revive(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const { $number, $bigint, $bytes } = value as Partial<Record<string, string>>;
  if ($number !== undefined) return Number($number);
  if ($bigint !== undefined) return BigInt($bigint);
  return $bytes === undefined ? value : fromBase64($bytes);
}

export const toText = (data: unknown): string => JSON.stringify(data, replace);

export const fromText = (text: string): unknown => JSON.parse(text, revive);
