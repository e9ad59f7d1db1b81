/** Halide's rules for the type of an operation on two types, for the compiler and once more for TypeScript. */

import { scalarTypes, type ScalarType, type TypeName } from '../scalar-types.ts';

export const isInteger = ({ kind }: ScalarType): boolean => kind === 'signed' || kind === 'unsigned';

export const integerType = (kind: ScalarType['kind'], bits: number): ScalarType =>
  scalarTypes[`${kind === 'signed' ? 'i' : 'u'}${bits}` as TypeName];

/** A float wins over an integer, and the wider over the narrower. Signed with unsigned is signed. */
export function commonType(a: ScalarType, b: ScalarType): ScalarType {
  if (a.kind === b.kind) return a.bits >= b.bits ? a : b;
  if (a.kind === 'float' || b.kind === 'bool') return a;
  if (b.kind === 'float' || a.kind === 'bool') return b;
  return integerType('signed', Math.max(a.bits, b.bits));
}

/** The least and greatest value of an integer type or of bool. */
export function limitsOf({ kind, bits }: ScalarType): readonly [bigint, bigint] {
  const count = 1n << BigInt(bits);
  return kind === 'signed' ? [-count / 2n, count / 2n - 1n] : [0n, count - 1n];
}

export type FloatName = 'f32' | 'f64';
type SignedName = 'i8' | 'i16' | 'i32' | 'i64';
type Width = '64' | '32' | '16' | '8';

type WidthOf<T> = T extends `${'i' | 'u' | 'f'}${infer Bits extends Width}` ? Bits : never;
type Widest<W> = '64' extends W ? '64' : '32' extends W ? '32' : '16' extends W ? '16' : '8';
type Named<Name> = Extract<Name, TypeName>;

type CommonTo<Both> = 'f64' extends Both
  ? 'f64'
  : 'f32' extends Both
    ? 'f32'
    : [Both] extends ['bool']
      ? 'bool'
      : Named<`${[Both & SignedName] extends [never] ? 'u' : 'i'}${Widest<WidthOf<Both>>}`>;

/** Stands for a JavaScript value, which takes the type of the other operand. */
export type Untyped = 'literal';

// These are tables, not conditional types, so that a `Value<'u8'>` is also a `Value`.

export type Common = {
  [A in TypeName | Untyped]: {
    [B in TypeName | Untyped]: [A | B] extends [Untyped] ? 'i32' | 'f32' : CommonTo<Exclude<A | B, Untyped>>;
  };
};

/** A shifted value keeps its sign, and is widened to the width of the amount. */
export type Shifted = {
  [Amount in TypeName | Untyped]: {
    [T in TypeName]: T extends FloatName | 'bool'
      ? T
      : Named<`${T extends SignedName ? 'i' : 'u'}${Widest<WidthOf<T | Amount>>}`>;
  };
};

export type Unsigned = { [T in TypeName]: T extends `i${infer Bits}` ? Named<`u${Bits}`> : T };
export type Signed = { [T in TypeName]: T extends `u${infer Bits}` ? Named<`i${Bits}`> : T };
export type Floating = { [T in TypeName | Untyped]: T extends 'f64' ? 'f64' : 'f32' };
export type Natural = { [T in TypeName | Untyped]: T extends TypeName ? T : 'i32' | 'f32' };

export type Widened = {
  [T in TypeName]: T extends `${infer Kind}${'8' | '16' | '32'}`
    ? Named<`${Kind}${T extends `${string}8` ? 16 : T extends `${string}16` ? 32 : 64}`>
    : never;
};
