/**
 * Code that reads `.buffer` often ignores `byteOffset`. On an array from `alloc` that would reach the whole heap, so such
 * a function gets private copies.
 */

import { bufferOwnersIn, type Owner } from '../js/buffer-owners.ts';
import { readProperty, unreadable } from '../js/properties.ts';
import type { Callable } from '../js/syntax.ts';
import { hasHandedOutArrays, isHeapArray } from '../runtime/alloc.ts';
import { copyHeapArrays } from './copy-values.ts';

const isObject = (value: unknown) => (typeof value === 'object' && value !== null) || typeof value === 'function';

/** Tells whether a call may read the `buffer` of an array from `alloc`. Undefined for a function that never does. */
export function bufferTest(fn: Callable, captures: object): ((self: unknown, args: unknown[]) => boolean) | undefined {
  if (!/\bbuffer\b/.test(Function.prototype.toString.call(fn))) return undefined;
  let owners: readonly Owner[] | undefined;
  return (self, args) =>
    hasHandedOutArrays() &&
    (owners ??= bufferOwnersIn(fn)).some((owner) => {
      if (owner === 'unknown') return true;
      const { root, keys } = owner;
      let value = root === 'this' ? self : root === 'captures' ? captures : args[root];
      for (const key of keys) value = isObject(value) ? readProperty(value, key) : unreadable;
      return !isObject(value) || isHeapArray(value);
    });
}

const bytesOf = (view: ArrayBufferView) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength);

function holdsHeapArray(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return isHeapArray(value);
  const members = Array.isArray(value)
    ? (value.slice(0, 16) as unknown[])
    : Object.values(Object.getOwnPropertyDescriptors(value)).map((it) => it.value as unknown);
  return depth > 0 && members.some((member) => holdsHeapArray(member, depth - 1));
}

export interface PrivateCopies {
  readonly args: unknown[];
  /** Copies the arrays back, and gives the caller's array for a result that is a copy. */
  restore(result?: unknown): unknown;
}

/** `others` are `this` and the captures, in which arrays cannot be exchanged. */
export function withPrivateCopies(name: string, args: readonly unknown[], others: readonly unknown[]): PrivateCopies {
  if ([...args, ...others].some((value) => !isHeapArray(value) && holdsHeapArray(value, 2))) {
    throw new Error(
      `polyloom: ${name} reads \`.buffer\`, and was given an object that holds an array from \`alloc\`, whose buffer is the whole heap\n` +
        '  help: pass that array as an argument of its own, or use an ordinary array',
    );
  }
  const copies = copyHeapArrays(new Set(args.filter((it) => ArrayBuffer.isView(it)).filter(isHeapArray)));
  return {
    args: args.map((value) => copies.get(value as ArrayBufferView) ?? value),
    restore(result) {
      for (const [array, copy] of copies) bytesOf(array).set(bytesOf(copy));
      return [...copies].find(([, copy]) => copy === result)?.[0] ?? result;
    },
  };
}
