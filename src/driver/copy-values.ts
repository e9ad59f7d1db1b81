/** Deep copies of arguments, in which what was the same or overlapped still does. */

import { holderOf, namesOf } from '../js/links.ts';
import { descriptorOf, readProperty, unreadable } from '../js/properties.ts';
import { isHeapArray } from '../runtime/alloc.ts';

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;
const isBuffer = (value: unknown): value is ArrayBufferLike =>
  Object.prototype.toString.call(value).endsWith('ArrayBuffer]');

/** Every object that can be reached from the root through own properties, maps and sets. */
function objectsIn(root: object): Set<object> {
  const found = new Set([root]);
  for (const object of found) {
    if (ArrayBuffer.isView(object)) continue;
    const members: unknown[] =
      object instanceof Map || object instanceof Set ? [...object.keys(), ...object.values()] : [];
    for (const value of [...members, ...propertiesOf(object).map(([, descriptor]) => descriptor.value as unknown)]) {
      if (isObject(value)) found.add(value);
    }
  }
  return found;
}

/** Own properties, and as data those that a platform object such as `ImageData` keeps behind accessors. */
function propertiesOf(object: object): [PropertyKey, PropertyDescriptor][] {
  const own = Reflect.ownKeys(object).map((key): [PropertyKey, PropertyDescriptor] => [
    key,
    Reflect.getOwnPropertyDescriptor(object, key) ?? {},
  ]);
  const inherited = Object.keys(Object.getPrototypeOf(object) ?? {}).filter((key) => !Object.hasOwn(object, key));
  const values = inherited
    .map((key) => [key, readProperty(object, key)] as const)
    .filter(([, value]) => value !== unreadable && typeof value !== 'function');
  return [...own, ...values.map(([key, value]): [PropertyKey, PropertyDescriptor] => [key, { value, writable: true }])];
}

function viewLike(view: ArrayBufferView, buffer: ArrayBufferLike, offset: number): ArrayBufferView {
  const tag = Reflect.get(view, Symbol.toStringTag) as string;
  const Type = Reflect.get(globalThis, tag) as new (
    buffer: ArrayBufferLike,
    offset: number,
    length: number,
  ) => ArrayBufferView;
  const made = new Type(buffer, offset, 'length' in view ? Number(view.length) : view.byteLength);
  return Object.setPrototypeOf(made, Object.getPrototypeOf(view) as object) as ArrayBufferView;
}

/** Copies of heap arrays, outside the heap. Those that overlap share one buffer, and any other fills its own. */
export function copyHeapArrays(arrays: Iterable<ArrayBufferView>): Map<ArrayBufferView, ArrayBufferView> {
  const groups: { start: number; end: number; views: ArrayBufferView[] }[] = [];
  for (const view of [...arrays].toSorted((a, b) => a.byteOffset - b.byteOffset)) {
    const [last, end] = [groups.at(-1), view.byteOffset + view.byteLength];
    if (last && view.byteOffset < last.end)
      Object.assign(last, { end: Math.max(last.end, end), views: [...last.views, view] });
    else groups.push({ start: view.byteOffset, end, views: [view] });
  }
  return new Map(
    groups.flatMap(({ start: first, end, views }) => {
      const start = views.length > 1 ? first - (first % 8) : first;
      const bytes = new Uint8Array(end - start);
      for (const view of views)
        bytes.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), view.byteOffset - start);
      return views.map((view) => [view, viewLike(view, bytes.buffer, view.byteOffset - start)] as const);
    }),
  );
}

export const currentValues = (captures: object): object =>
  Object.fromEntries(namesOf(captures).map((name) => [name, Reflect.get(captures, name)]));

/** A helper may assign only the captures that are accessors, so their copies are too. */
export function keepAccessors(captures: object, copy: object): void {
  for (const name of Object.keys(copy).filter((it) => descriptorOf(holderOf(captures, it), it)?.get)) {
    let value: unknown = Reflect.get(copy, name);
    Object.defineProperty(copy, name, {
      get: () => value,
      set(given: unknown) {
        value = given;
      },
    });
  }
}

export function copyValues<T extends object>(root: T): T {
  const objects = objectsIn(root);
  const copies = new Map<unknown, object>(
    copyHeapArrays([...objects].filter((it) => ArrayBuffer.isView(it)).filter(isHeapArray)),
  );
  const bufferCopy = (buffer: ArrayBufferLike) => {
    if (!copies.has(buffer))
      copies.set(buffer, buffer.byteLength > 0 ? new Uint8Array(buffer).slice().buffer : new ArrayBuffer(0));
    return copies.get(buffer) as ArrayBuffer;
  };
  const shells = [...objects].filter((object) => !copies.has(object) && object !== Math);
  for (const object of shells) {
    if (ArrayBuffer.isView(object)) copies.set(object, viewLike(object, bufferCopy(object.buffer), object.byteOffset));
    else if (isBuffer(object)) bufferCopy(object);
    else if (object instanceof Date || object instanceof RegExp) copies.set(object, structuredClone(object));
    else {
      const shell: object = Array.isArray(object)
        ? []
        : object instanceof Map
          ? new Map()
          : object instanceof Set
            ? new Set()
            : {};
      copies.set(object, Object.setPrototypeOf(shell, Object.getPrototypeOf(object) as object | null) as object);
    }
  }
  const copyOf = (value: unknown) => copies.get(value) ?? value;
  for (const object of shells.filter((it) => !ArrayBuffer.isView(it) && !isBuffer(it))) {
    const copy = copyOf(object) as object;
    if (object instanceof Map)
      for (const [key, value] of object) (copy as Map<unknown, unknown>).set(copyOf(key), copyOf(value));
    if (object instanceof Set) for (const value of object) (copy as Set<unknown>).add(copyOf(value));
    for (const [key, descriptor] of propertiesOf(object)) {
      Reflect.defineProperty(
        copy,
        key,
        'value' in descriptor ? { ...descriptor, value: copyOf(descriptor.value) } : descriptor,
      );
    }
  }
  return copyOf(root) as T;
}
