/** The value types of both IRs. They are hash-consed, so `===` compares them. */

export interface Type {
  /** An `index` is a mathematical integer, which never wraps. An `int` has no sign: its operations do. */
  readonly kind: 'index' | 'int' | 'float';
  /** Infinity for `index`. */
  readonly bits: number;
  readonly lanes: number;
  readonly name: string;
}

/** One lane's value: a number for floats, and a bigint otherwise, in [0, 2^bits) for an `int`. */
export type Scalar = number | bigint;

const types = new Map<number, Type>();

function intern(kind: Type['kind'], bits: number, lanes: number): Type {
  const key = lanes * 2 ** 20 + (kind === 'index' ? 0 : bits * 2 + (kind === 'float' ? 1 : 0));
  let type = types.get(key);
  if (!type) {
    const element = kind === 'index' ? 'index' : kind === 'float' ? `f${bits}` : bits === 1 ? 'bool' : `i${bits}`;
    type = { kind, bits, lanes, name: lanes === 1 ? element : `${element}x${lanes}` };
    types.set(key, type);
  }
  return type;
}

export const int = (bits: number, lanes = 1): Type => intern('int', bits, lanes);
export const float = (bits: number, lanes = 1): Type => intern('float', bits, lanes);
export const withLanes = (type: Type, lanes: number): Type =>
  type.lanes === lanes ? type : intern(type.kind, type.bits, lanes);

export const index = intern('index', Infinity, 1);
export const bool = int(1);
export const i8 = int(8);
export const i16 = int(16);
export const i32 = int(32);
export const i64 = int(64);
export const f32 = float(32);
export const f64 = float(64);

export const isBool = (type: Type): boolean => type.bits === 1;

export function parseType(name: string): Type | undefined {
  const match = /^(?:(index)|(bool)|i(\d+)|f(32|64))(?:x(\d+))?$/.exec(name);
  if (!match) return undefined;
  const element = match[1] ? index : match[2] ? bool : match[3] ? int(Number(match[3])) : float(Number(match[4]));
  return withLanes(element, Number(match[5] ?? 1));
}

/** The representation of `value` in `type`: wrapped for an `int`, rounded for a float. */
export function normalize(type: Type, value: Scalar): Scalar {
  if (type.kind === 'float') return type.bits === 32 ? Math.fround(Number(value)) : Number(value);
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
