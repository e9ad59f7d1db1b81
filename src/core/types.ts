/** The value types of both IRs. They are hash-consed, so `===` compares them. */

import { roundToHalf } from './half.ts';

export interface Type {
  /** Tells types apart in keys, where a name could be very long. */
  readonly id: number;
  /** An `index` is a mathematical integer, which never wraps. An `int` has no sign: its operations do. */
  readonly kind: 'index' | 'int' | 'float' | 'pointer' | 'opaque' | 'matrix' | 'array' | 'struct';
  /** Infinity for `index`, the width of an offset for a pointer, and 0 for any other type that is no number. */
  readonly bits: number;
  readonly lanes: number;
  readonly name: string;
  /** A matrix's column, an array's element, or a vector's lane where that was declared apart. */
  readonly element?: Type;
  /** The number of columns or elements. A runtime array has none. */
  readonly length?: number;
  /** Of a struct. `membersOf` serves every kind. */
  readonly members?: readonly Type[];
  readonly pointee?: Type;
  readonly storageClass?: string;
  /** Of a type that `distinct` made: what it looks like, and what sets it apart. */
  readonly original?: Type;
  readonly tag?: string;
}

/** One lane's value: a number for floats, and a bigint otherwise, in [0, 2^bits) for an `int`. */
export type Scalar = number | bigint;

const types = new Map<number, Type>();
let nextId = 0;

function intern(kind: Type['kind'], bits: number, lanes: number): Type {
  const key = lanes * 2 ** 20 + (kind === 'index' ? 0 : bits * 2 + (kind === 'float' ? 1 : 0));
  let type = types.get(key);
  if (!type) {
    const element = kind === 'index' ? 'index' : kind === 'float' ? `f${bits}` : bits === 1 ? 'bool' : `i${bits}`;
    type = { id: nextId++, kind, bits, lanes, name: lanes === 1 ? element : `${element}x${lanes}` };
    types.set(key, type);
  }
  return type;
}

export const int = (bits: number, lanes = 1): Type => intern('int', bits, lanes);
export const float = (bits: number, lanes = 1): Type => intern('float', bits, lanes);

/** A vector of the same scalars, or with one lane the scalar itself. */
export function withLanes(type: Type, lanes: number): Type {
  if (type.lanes === lanes) return type;
  const { kind, bits } = type;
  const element = type.lanes === 1 ? type : type.element;
  if (!element || (isNumeric(element) && !element.original)) return intern(kind, bits, lanes);
  if (lanes === 1) return element;
  return internNamed(
    `vector ${element.id} ${lanes}`,
    { kind, bits, lanes, element },
    () => `<${lanes} x ${element.name}>`,
  );
}

const named = new Map<string, Type>();

/** Names are spelled on demand: that of a nest of structs can be exponentially longer than its declaration. */
function internNamed(key: string, fields: Partial<Type> & Pick<Type, 'kind'>, spell: () => string): Type {
  const known = named.get(key);
  if (known) return known;
  let name: string | undefined;
  const type: Type = {
    bits: 0,
    lanes: 1,
    ...fields,
    id: nextId++,
    get name() {
      return (name ??= spell());
    },
  };
  named.set(key, type);
  return type;
}

export const pointer = (bits: number, addressSpace = 0): Type =>
  internNamed(`pointer ${bits} ${addressSpace}`, { kind: 'pointer', bits }, () =>
    addressSpace === 0 ? 'ptr' : `ptr addrspace(${addressSpace})`,
  );

/** A pointer that knows what it points at. A type that refers to itself does so through an opaque pointee. */
export const pointerTo = (pointee: Type, storageClass = 'Function'): Type =>
  internNamed(
    `pointerTo ${pointee.id} ${storageClass}`,
    { kind: 'pointer', bits: 64, pointee, storageClass },
    () => `ptr<${storageClass}, ${pointee.name}>`,
  );

export const matrix = (column: Type, columns: number): Type =>
  internNamed(
    `matrix ${column.id} ${columns}`,
    { kind: 'matrix', element: column, length: columns },
    () => `matrix<${columns} x ${column.name}>`,
  );

/** Without a length, an array whose length is not known when compiling. */
export const array = (element: Type, length?: number): Type =>
  internNamed(
    `array ${element.id} ${length}`,
    { kind: 'array', element, length },
    () => `[${length ?? '?'} x ${element.name}]`,
  );

export const runtimeArray = (element: Type): Type => array(element);

export const struct = (members: readonly Type[]): Type =>
  internNamed(
    `struct ${members.map((it) => it.id).join()}`,
    { kind: 'struct', members: [...members] },
    () => `{${members.map((it) => it.name).join(', ')}}`,
  );

/** A type that looks like `type` and is another, as are its constants. The same tag, a word, gives the same type again. */
export function distinct(type: Type, tag: string): Type {
  const original = type.original ?? type;
  const { kind, bits, lanes, element, length, members, pointee, storageClass } = original;
  const fields = { kind, bits, lanes, element, length, members, pointee, storageClass, original, tag };
  return internNamed(`distinct ${original.id} ${tag}`, fields, () => `${original.name}#${tag}`);
}

/** A type of some format's own, on which no core operation works. */
export const opaque = (name: string): Type => internNamed(`opaque ${name}`, { kind: 'opaque' }, () => name);

export const index = intern('index', Infinity, 1);
export const bool = int(1);
export const i8 = int(8);
export const i16 = int(16);
export const i32 = int(32);
export const i64 = int(64);
export const f16 = float(16);
export const f32 = float(32);
export const f64 = float(64);

export const isBool = (type: Type): boolean => type.bits === 1;

/** An integer, a float or a vector of them. */
export const isNumeric = ({ kind }: Type): boolean => kind === 'int' || kind === 'float' || kind === 'index';
export const isAggregate = ({ kind }: Type): boolean => kind === 'matrix' || kind === 'array' || kind === 'struct';
export const scalarOf = (type: Type): Type => withLanes(type, 1);

/** The number of lanes, columns, elements or fields. It is 0 for a scalar and for a runtime array. */
export const memberCount = (type: Type): number =>
  type.lanes > 1 ? type.lanes : (type.members?.length ?? type.length ?? 0);

/** Undefined where there is no such member. */
export function memberAt(type: Type, at: number): Type | undefined {
  const isRuntimeArray = type.kind === 'array' && type.length === undefined;
  if (at < 0 || (at >= memberCount(type) && !isRuntimeArray)) return undefined;
  return type.lanes > 1 ? scalarOf(type) : (type.members?.[at] ?? type.element);
}

/** The type of each member. An array may be huge, so ask `memberCount` first. */
export const membersOf = (type: Type): readonly Type[] =>
  type.members ?? Array.from({ length: memberCount(type) }, () => type.element ?? scalarOf(type));

/** The type at the end of a path of members, if there is such a path. */
export const typeAt = (type: Type, path: readonly number[]): Type | undefined =>
  path.reduce<Type | undefined>((outer, at) => outer && memberAt(outer, at), type);

/** The types whose name is one word. */
export function parseType(name: string): Type | undefined {
  const match = /^(?:(index)|(bool)|i(\d+)|f(16|32|64))(?:x(\d+))?$/.exec(name);
  if (!match) return undefined;
  const element = match[1] ? index : match[2] ? bool : match[3] ? int(Number(match[3])) : float(Number(match[4]));
  return withLanes(element, Number(match[5] ?? 1));
}

/** The representation of `value` in `type`: wrapped for an `int`, rounded for a float. */
export function normalize(type: Type, value: Scalar): Scalar {
  if (type.kind === 'float') {
    const number = Number(value);
    return type.bits === 64 ? number : type.bits === 32 ? Math.fround(number) : roundToHalf(number);
  }
  return type.kind === 'index' ? BigInt(value) : BigInt.asUintN(type.bits, BigInt(value));
}

export const signed = (type: Type, value: Scalar): bigint =>
  type.kind === 'index' ? BigInt(value) : BigInt.asIntN(type.bits, BigInt(value));

/** A constant's text in both IRs. Different constants of one type have different texts. */
export function formatScalar(type: Type, value: Scalar): string {
  if (type.kind === 'float') return Object.is(value, -0) ? '-0' : String(value);
  return isBool(type) ? String(value === 1n) : String(signed(type, value));
}

export function parseScalar(type: Type, text: string): Scalar {
  if (type.kind === 'float') return normalize(type, Number(text));
  return normalize(type, isBool(type) ? BigInt(text === 'true') : BigInt(text));
}

/** A named run of elements in memory. Two buffers never overlap where one of them is written. */
export interface Buffer {
  readonly name: string;
  readonly element: Type;
}
