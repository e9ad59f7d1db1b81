/** Compares all that two runs left behind, number by number. Any NaN counts as NaN, and 0 differs from -0. */
import { isTypedArray } from '../../src/runtime/views.ts';

export interface Comparison {
  values: number;
  different: number;
}

const partsOf = (value: object): unknown[] =>
  value instanceof ArrayBuffer
    ? [new Uint8Array(value)]
    : value instanceof Map || value instanceof Set
      ? [...value]
      : Object.entries(value).flat();

export function compare(expected: unknown, actual: unknown): Comparison {
  const result = { values: 0, different: 0 };
  const seen = new Set<object>();
  function visit(a: unknown, b: unknown): void {
    if (typeof a === 'function' && typeof b === 'function') return;
    if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) {
      if (typeof a === 'number') result.values++;
      if (!Object.is(a, b)) result.different++;
      return;
    }
    if (seen.has(a)) return;
    seen.add(a);
    if (isTypedArray(a) && isTypedArray(b)) {
      const [left, right] = [a as Float64Array, b as Float64Array];
      const length = Math.max(left.length, right.length);
      result.values += length;
      for (let at = 0; at < length; at++) if (!Object.is(left[at], right[at])) result.different++;
      return;
    }
    const [left, right] = [partsOf(a), partsOf(b)];
    for (let at = 0; at < Math.max(left.length, right.length); at++) visit(left[at], right[at]);
  }
  visit(expected, actual);
  return result;
}
