/** Turns plain data into text and back. It is JSON, with room for bytes and for the numbers that JSON lacks. */

export const spellNumber = (value: number): string => (Object.is(value, -0) ? '-0' : String(value));

function replace(_: string, value: unknown): unknown {
  if (typeof value === 'number')
    return Number.isFinite(value) && !Object.is(value, -0) ? value : { $number: spellNumber(value) };
  if (typeof value === 'bigint') return { $bigint: String(value) };
  if (!(value instanceof Uint8Array)) return value;
  let text = '';
  for (let at = 0; at < value.length; at += 4096) text += String.fromCharCode(...value.subarray(at, at + 4096));
  return { $bytes: btoa(text) };
}

function revive(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  const { $number, $bigint, $bytes } = value as Partial<Record<string, string>>;
  if ($number !== undefined) return Number($number);
  if ($bigint !== undefined) return BigInt($bigint);
  if ($bytes === undefined) return value;
  const text = atob($bytes);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

export const toText = (data: unknown): string => JSON.stringify(data, replace);

export const fromText = (text: string): unknown => JSON.parse(text, revive);
