/** How types and constants are spelled in C. Integers are unsigned, so that they wrap, and are cast where a sign matters. */

import { isBool, signed, type Scalar, type Type } from '../../core/types.ts';

export const scalarTypedefs = `typedef uint8_t u8; typedef uint16_t u16; typedef uint32_t u32; typedef uint64_t u64;
typedef int8_t i8; typedef int16_t i16; typedef int32_t i32; typedef int64_t i64;
typedef float f32; typedef double f64;`;

/** Of one lane. */
export const bytesOf = ({ bits }: Type): number => bits / 8;

/** Of one lane. */
export function nameOf(type: Type, isSigned = false): string {
  if (isBool(type)) return '_Bool';
  return `${type.kind === 'float' ? 'f' : isSigned ? 'i' : 'u'}${type.bits}`;
}

function floatLiteral(bits: number, value: number): string {
  const suffix = bits === 32 ? 'f' : '';
  if (Number.isNaN(value)) return `__builtin_nan${suffix}("")`;
  if (value < 0 || Object.is(value, -0)) return `(-${floatLiteral(bits, -value)})`;
  if (value === Infinity) return `__builtin_inf${suffix}()`;
  return `${String(value)}${/[.e]/.test(String(value)) ? '' : '.0'}${suffix}`;
}

export function literalOf(type: Type, value: Scalar): string {
  if (type.kind === 'float') return floatLiteral(type.bits, Number(value));
  if (type.bits < 32) return String(value);
  const near = signed(type, value);
  const suffix = type.bits === 64 ? 'ull' : 'u';
  return near < 0n ? `(-${-near}${suffix})` : `${near}${suffix}`;
}

/** Without parentheses around the whole. */
export function bare(text: string): string {
  let depth = 0;
  for (let at = 0; at < text.length - 1; at++) {
    depth += text[at] === '(' ? 1 : text[at] === ')' ? -1 : 0;
    if (depth === 0) return text;
  }
  return text[0] === '(' ? text.slice(1, -1) : text;
}

export const call = (name: string, ...operands: string[]): string => `${name}(${operands.map(bare).join(', ')})`;
