/** The types that users name, and the casts between them. */

import { PipelineError } from '../errors.ts';
import { scalarTypes, type ScalarType, type TypeName } from '../scalar-types.ts';
import { reinterpreted, saturated } from './conversions.ts';
import { describe } from './literals.ts';
import { castTo, elementType, Value, valueOf, type ElementType, type Operand } from './value.ts';

export type { ElementType };

const named = <T extends TypeName>(name: T) => elementType(scalarTypes[name]) as ElementType<T>;

export const bool = named('bool');
export const u8 = named('u8');
export const u16 = named('u16');
export const u32 = named('u32');
export const u64 = named('u64');
export const i8 = named('i8');
export const i16 = named('i16');
export const i32 = named('i32');
export const i64 = named('i64');
export const f32 = named('f32');
export const f64 = named('f64');

export function scalarTypeOf(type: ElementType, subject = ''): ScalarType {
  const found = Object.values(scalarTypes).find((candidate) => elementType(candidate) === type);
  if (found) return found;
  const help = `use one of ${Object.keys(scalarTypes).join(', ')}, imported from 'polyloom/pipeline'`;
  throw new PipelineError(subject, `expected a type, but got ${describe(type)}`, help);
}

/** The same as calling the type. Integers wrap. Floats round toward zero and saturate, and NaN gives 0. */
export const cast = <T extends TypeName>(type: ElementType<T>, operand: Operand): Value<T> =>
  castTo(scalarTypeOf(type, 'cast'), operand, 'cast');

/** A value that the type cannot hold becomes the nearest that it can. */
export function saturatingCast<T extends TypeName>(type: ElementType<T>, operand: Operand): Value<T> {
  const to = scalarTypeOf(type, 'saturatingCast');
  const exact = typeof operand === 'number' ? scalarTypes.f64 : undefined;
  const { node, scalarType } = valueOf(operand, exact, 'saturatingCast');
  return new Value(saturated(scalarType, to, node), to);
}

/** The same bits, read as another type of the same width. */
export function reinterpret<T extends TypeName>(type: ElementType<T>, operand: Operand): Value<T> {
  const to = scalarTypeOf(type, 'reinterpret');
  const { node, scalarType: from } = valueOf(operand, undefined, 'reinterpret');
  if (from.bits !== to.bits) {
    const problem = `${from.name} has ${from.bits} bits, but ${to.name} has ${to.bits}`;
    throw new PipelineError('reinterpret', problem, `cast to a type of ${to.bits} bits first`);
  }
  return new Value(reinterpreted(from, to, node), to);
}
