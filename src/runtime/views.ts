/**
 * Reads typed arrays through the built-in accessors. One call site sees every element type, where a property access
 * would be megamorphic, and a subclass or an own property could lie about the memory behind an array.
 */
import type { ElementName } from './program.ts';

export type NumericArray =
  | Int8Array
  | Uint8Array
  | Uint8ClampedArray
  | Int16Array
  | Uint16Array
  | Int32Array
  | Uint32Array
  | BigInt64Array
  | BigUint64Array
  | Float32Array
  | Float64Array;

export interface ViewType<View = NumericArray> {
  readonly BYTES_PER_ELEMENT: number;
  readonly name: string;
  new (length: number): View;
  new (buffer: ArrayBufferLike, byteOffset: number, length: number): View;
}

export const viewTypes: Record<ElementName, ViewType> = {
  i8: Int8Array,
  u8: Uint8Array,
  u8clamped: Uint8ClampedArray,
  i16: Int16Array,
  u16: Uint16Array,
  i32: Int32Array,
  u32: Uint32Array,
  i64: BigInt64Array,
  u64: BigUint64Array,
  f32: Float32Array,
  f64: Float64Array,
};

function builtIn<Result>(name: PropertyKey, part: 'get' | 'value'): (this: unknown, ...values: unknown[]) => Result {
  const prototype = Object.getPrototypeOf(Uint8Array.prototype) as object;
  return Reflect.get(Object.getOwnPropertyDescriptor(prototype, name)!, part) as () => Result;
}

/** The bundler turns top-level constants into variables. Inside a function they stay constant, and V8 calls them directly. */
function createAccessors() {
  const getLength = builtIn<number>('length', 'get');
  const getByteOffset = builtIn<number>('byteOffset', 'get');
  const getBuffer = builtIn<ArrayBufferLike>('buffer', 'get');
  const getTag = builtIn<string | undefined>(Symbol.toStringTag, 'get');
  const set = builtIn<void>('set', 'value');
  return {
    lengthOf: (array: unknown) => getLength.call(array),
    byteOffsetOf: (array: unknown) => getByteOffset.call(array),
    bufferOf: (array: unknown) => getBuffer.call(array),
    isTypedArray: (value: unknown) => getTag.call(value) !== undefined,
    /** The name of the built-in class, so 'Uint8Array' for a Buffer. */
    classOf: (array: unknown) => getTag.call(array),
    setElements: (target: unknown, source: unknown, offset: number) => set.call(target, source, offset),
  };
}

export const { lengthOf, byteOffsetOf, bufferOf, isTypedArray, classOf, setElements } = createAccessors();

/** The name `SharedArrayBuffer` is missing on a page without isolation, and a buffer may come from another realm. */
export function isShared(buffer: ArrayBufferLike): boolean {
  return !(buffer instanceof ArrayBuffer) && buffer[Symbol.toStringTag] === 'SharedArrayBuffer';
}

export function fromBase64(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}
