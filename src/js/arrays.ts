/** The kinds of array that compiled code can read and write, and how to recognise them. */

import { range, rangeOfType, signedRange, unsignedRange, type Range } from '../core/ranges.ts';
import { f32, f64, i16, i32, i8, type Type } from '../core/types.ts';

export interface ArrayKind {
  readonly name: 'i8' | 'u8' | 'u8clamped' | 'i16' | 'u16' | 'i32' | 'u32' | 'f32' | 'f64';
  readonly element: Type;
  readonly values: Range;
  /** An `Array` of numbers. */
  readonly plain: boolean;
}

const typed = (name: ArrayKind['name'], element: Type, values: Range): ArrayKind => ({
  name,
  element,
  values,
  plain: false,
});

const byTag: Readonly<Record<string, ArrayKind | undefined>> = {
  Int8Array: typed('i8', i8, signedRange(8)),
  Uint8Array: typed('u8', i8, unsignedRange(8)),
  Uint8ClampedArray: typed('u8clamped', i8, range(0, 255)),
  Int16Array: typed('i16', i16, signedRange(16)),
  Uint16Array: typed('u16', i16, unsignedRange(16)),
  Int32Array: typed('i32', i32, signedRange(32)),
  Uint32Array: typed('u32', i32, unsignedRange(32)),
  Float32Array: typed('f32', f32, rangeOfType(f32)),
  Float64Array: typed('f64', f64, rangeOfType(f64)),
};

/** What holds the numbers of a plain array in its copy. Hashes mix signed and unsigned words and their sums, which are 'wide'. */
export type PlainNumbers = 'i32' | 'u32' | 'wide' | 'f64';

/** Thousands of wide integers still have an exact sum. */
export const wideLimit = 2 ** 40;

const plainKinds: Readonly<Record<PlainNumbers, ArrayKind>> = {
  i32: { ...typed('i32', i32, signedRange(32)), plain: true },
  u32: { ...typed('u32', i32, unsignedRange(32)), plain: true },
  wide: { ...typed('f64', f64, range(-wideLimit, wideLimit)), plain: true },
  f64: { ...typed('f64', f64, rangeOfType(f64)), plain: true },
};

/** A plain array has no tag. */
export const arrayKindWithTag = (tag: string | undefined, numbers: PlainNumbers = 'f64'): ArrayKind =>
  tag === undefined ? plainKinds[numbers] : (byTag[tag] as ArrayKind);

/** The classes as they were when Polyloom was loaded, each with its tag. */
export const arrayClasses = new Map<unknown, string | undefined>([
  [Array, undefined],
  ...Object.keys(byTag).map((tag): [unknown, string] => [Reflect.get(globalThis, tag), tag]),
]);

export const newArray = (tag: string, length: number): Float64Array =>
  new (Reflect.get(globalThis, tag) as Float64ArrayConstructor)(length);

const typedArrayPrototype = Object.getPrototypeOf(Int8Array.prototype) as object;
const getter = <T>(key: PropertyKey) =>
  Reflect.getOwnPropertyDescriptor(typedArrayPrototype, key)?.get as (this: unknown) => T;

/**
 * `typedArrayTag` is the name of a typed array's own type, in any realm and whatever its prototype says. The getters are
 * constants of a function, which V8 inlines, where the bundler would make variables of top-level ones.
 */
export const { typedArrayTag, typedArrayLength } = ((tag, length) => ({
  typedArrayTag: (value: unknown): string | undefined => tag.call(value),
  typedArrayLength: (value: unknown): number => length.call(value),
}))(getter<string | undefined>(Symbol.toStringTag), getter<number>('length'));

/** Elements are not looked at: a plain array may still turn out to hold something other than numbers. */
export function arrayKindOf(value: unknown): ArrayKind | undefined {
  const tag = typedArrayTag(value);
  if (tag === undefined) return Array.isArray(value) ? plainKinds.f64 : undefined;
  const array = value as Int8Array;
  // A subclass may give `length` or iteration another meaning.
  return array.length === typedArrayLength(value) && array[Symbol.iterator].name === 'values' ? byTag[tag] : undefined;
}

export const holdsIntegers = ({ values }: ArrayKind): boolean => values.step >= 1;

export const blankLike = (array: unknown): unknown => newArray(typedArrayTag(array) ?? '', typedArrayLength(array));

const [bufferOf, byteOffsetOf] = [getter<ArrayBufferLike>('buffer'), getter<number>('byteOffset')];
const sizeOf = (view: unknown) => arrayKindWithTag(typedArrayTag(view)).element.bits / 8;

export const shareBuffer = (a: unknown, b: unknown): boolean => bufferOf.call(a) === bufferOf.call(b);

/** The unsigned array that spans some typed arrays, with elements as small as the smallest of theirs. They have to be on one buffer. */
export function spanOf(views: readonly unknown[]): unknown {
  if (!views.every((view) => shareBuffer(view, views[0]) && typedArrayLength(view) > 0)) return undefined;
  const size = Math.min(4, ...views.map(sizeOf));
  const start = Math.min(...views.map((view) => byteOffsetOf.call(view)));
  const end = Math.max(...views.map((view) => byteOffsetOf.call(view) + typedArrayLength(view) * sizeOf(view)));
  const Units = size === 1 ? Uint8Array : size === 2 ? Uint16Array : Uint32Array;
  return new Units(bufferOf.call(views[0]) as ArrayBuffer, start, (end - start) / size);
}

/** Where a view starts in a span, in its elements. */
export const startIn = (span: unknown, view: unknown): number =>
  (byteOffsetOf.call(view) - byteOffsetOf.call(span)) / sizeOf(span);

export const isDataView = (value: unknown): value is DataView => ArrayBuffer.isView(value) && !typedArrayTag(value);

const knownBytes = new WeakMap<DataView, Uint8Array>();

/** The same array for the same view, as long as its size stays. A view that has lost its memory has no bytes. */
export function bytesOfView(view: DataView): Uint8Array {
  const own = <Key extends keyof DataView>(key: Key) => Reflect.get(DataView.prototype, key, view);
  try {
    const [known, length] = [knownBytes.get(view), own('byteLength')];
    const bytes = known?.length === length ? known : new Uint8Array(own('buffer'), own('byteOffset'), length);
    knownBytes.set(view, bytes);
    return bytes;
  } catch {
    return new Uint8Array(0);
  }
}

/** An element of any array. Reading plain arrays of several forms by index in one place makes V8 convert them, for good. */
export const peek = <T>(array: ArrayLike<T>, at: number): T =>
  Array.isArray(array) ? (Reflect.get(array, at) as T) : array[at];

export function holdsOnlyNumbers(array: readonly unknown[]): boolean {
  return Array.prototype.findIndex.call(array, (element) => typeof element !== 'number') < 0;
}
