/** Looks at the user's objects without running the user's code. */

import { isProxy } from '#host';

export const unreadable = Symbol('unreadable');

export const isNative = (fn: unknown): boolean => /\[native code\]\s*\}$/.test(Function.prototype.toString.call(fn));
const isPlatformGetter = (getter: () => unknown) => getter.name.startsWith('get ') && isNative(getter);

interface Descriptor {
  readonly get?: () => unknown;
  readonly set?: (value: unknown) => void;
  readonly writable?: boolean;
}

/** Each property of a proxy is an accessor that cannot be inlined, since its traps may do anything. */
export const trapped: Descriptor = { get: (() => undefined).bind(undefined) };

export const ownDescriptorOf = (object: object, key: PropertyKey): Descriptor | undefined =>
  isProxy(object) ? trapped : Reflect.getOwnPropertyDescriptor(object, key);

export function descriptorOf(object: unknown, key: PropertyKey): Descriptor | undefined {
  for (let holder = object as object | null; holder !== null; holder = Reflect.getPrototypeOf(holder)) {
    const descriptor = ownDescriptorOf(holder, key);
    if (descriptor) return descriptor;
  }
  return undefined;
}

/** Reads a property if that has no effect: a data property, or one of the platform's own accessors. */
export function readProperty(object: unknown, key: string): unknown {
  const getter = descriptorOf(object, key)?.get;
  if (getter && !isPlatformGetter(getter)) return unreadable;
  return (object as Record<string, unknown>)[key];
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);

/** How far before the start of a plain array compiled code reads `undefined`. Any other key that is no index is a cold path. */
export const reachBeforeStart = 2;

/** Once it has been read further back, as by a stencil in an image's first row, one of these shares of its length is looked at too. */
export const farShares = [1 / 256, 1 / 16];

export function isClearBefore(list: readonly unknown[], share: number): boolean {
  for (let key = -Math.floor(reachBeforeStart + list.length * share); key < 0; key++) if (key in list) return false;
  return true;
}

const iterate = Array.prototype[Symbol.iterator];

/** Whether a plain array iterates over its elements, and has nothing just before them, as `row[-1] = 0` would put there. */
export function isOrdinaryList(list: readonly unknown[]): boolean {
  const { '-1': first, '-2': second, [Symbol.iterator]: values } = list as unknown as Record<PropertyKey, unknown>;
  return first === undefined && second === undefined && (values === iterate || isPlatformValues(values));
}

const isPlatformValues = (fn: unknown) => typeof fn === 'function' && fn.name === 'values' && isNative(fn);

/** It runs no trap. */
export const isPlainArray = (value: unknown): value is unknown[] =>
  Array.isArray(value) && !isProxy(value) && isOrdinaryList(value);

const lookUpGetter = Reflect.get(Object.prototype, '__lookupGetter__') as (this: unknown, key: number) => unknown;
const examined = new WeakMap<readonly unknown[], boolean>();

/** It takes many times as long as copying the array, so it is asked only when compiling, and once of each array. */
export function hasAccessors(list: readonly unknown[]): boolean {
  let found = examined.get(list);
  if (found !== undefined) return found;
  found = false;
  for (let at = 0; at < list.length && !found; at++) found = lookUpGetter.call(list, at) !== undefined;
  examined.set(list, found);
  return found;
}
