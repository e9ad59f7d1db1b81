/** Looks at the user's objects without running the user's code. */

export const unreadable = Symbol('unreadable');

const isPlatformGetter = (getter: () => unknown) =>
  getter.name.startsWith('get ') && /\[native code\]\s*\}$/.test(Function.prototype.toString.call(getter));

interface Descriptor {
  readonly get?: () => unknown;
  readonly set?: (value: unknown) => void;
  readonly writable?: boolean;
}

export function descriptorOf(object: unknown, key: PropertyKey): Descriptor | undefined {
  for (let holder = object as object | null; holder !== null; holder = Reflect.getPrototypeOf(holder)) {
    const descriptor = Reflect.getOwnPropertyDescriptor(holder, key);
    if (descriptor) return descriptor;
  }
  return undefined;
}

/** Reads a property if that has no effect: a data property, or one of the platform's own accessors. */
export function readProperty(object: unknown, key: string): unknown {
  const getter = descriptorOf(object, key)?.get;
  if (getter && !isPlatformGetter(getter)) return unreadable;
  // A proxy may give something other than what its descriptor holds.
  return (object as Record<string, unknown>)[key];
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value) && !ArrayBuffer.isView(value);
