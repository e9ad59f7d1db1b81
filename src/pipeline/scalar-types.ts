/**
 * The types of a pipeline's values, and how each is held in the loop IR. An integer of up to 32 bits is an `index` that
 * is wrapped after each operation. The wrap folds away wherever ranges show that it does nothing, which leaves plain
 * polynomials for bounds inference and lets narrowing choose the lanes.
 */

import { rangeOfType, signedRange, unsignedRange, type Range } from '../core/ranges.ts';
import { bool, float, i8, index, int, type Type } from '../core/types.ts';
import { applyTo, convert } from '../loops/expressions.ts';
import type { Expr } from '../loops/ir.ts';

export type TypeName = 'bool' | 'u8' | 'u16' | 'u32' | 'u64' | 'i8' | 'i16' | 'i32' | 'i64' | 'f32' | 'f64';

export interface ScalarType {
  readonly name: TypeName;
  readonly kind: 'bool' | 'unsigned' | 'signed' | 'float';
  readonly bits: number;
  /** Of an expression. */
  readonly value: Type;
  readonly range: Range;
  /** Of an element in memory. */
  readonly element: Type;
}

function integerType(name: TypeName, kind: 'unsigned' | 'signed', bits: number): ScalarType {
  const element = int(bits);
  if (bits === 64) return { name, kind, bits, value: element, range: rangeOfType(element), element };
  return { name, kind, bits, value: index, range: (kind === 'signed' ? signedRange : unsignedRange)(bits), element };
}

function floatType(name: TypeName, bits: number): ScalarType {
  return { name, kind: 'float', bits, value: float(bits), range: rangeOfType(float(bits)), element: float(bits) };
}

export const scalarTypes: Readonly<Record<TypeName, ScalarType>> = {
  bool: { name: 'bool', kind: 'bool', bits: 1, value: bool, range: rangeOfType(bool), element: i8 },
  u8: integerType('u8', 'unsigned', 8),
  u16: integerType('u16', 'unsigned', 16),
  u32: integerType('u32', 'unsigned', 32),
  u64: integerType('u64', 'unsigned', 64),
  i8: integerType('i8', 'signed', 8),
  i16: integerType('i16', 'signed', 16),
  i32: integerType('i32', 'signed', 32),
  i64: integerType('i64', 'signed', 64),
  f32: floatType('f32', 32),
  f64: floatType('f64', 64),
};

export function fromElement(type: ScalarType, element: Expr): Expr {
  if (type.kind === 'bool') return applyTo('ne', element, 0);
  return type.value === index ? convert(type.kind === 'signed' ? 'sext' : 'zext', index, element) : element;
}

export function toElement(type: ScalarType, value: Expr): Expr {
  if (type.kind === 'bool') return convert('zext', type.element, value);
  return type.value === index ? convert('trunc', type.element, value) : value;
}

/** An `index` of any size, as a value of an integer type of up to 32 bits. */
export const wrapped = (type: ScalarType, value: Expr): Expr => fromElement(type, toElement(type, value));
