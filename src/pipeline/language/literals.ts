/** JavaScript's numbers, bigints and booleans as constants of a pipeline's types. */

import { constant } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { PipelineError } from '../errors.ts';
import { scalarTypes, type ScalarType } from '../scalar-types.ts';
import { limitsOf } from './matching.ts';

export type Literal = number | bigint | boolean;

export const isLiteral = (given: unknown): given is Literal =>
  typeof given === 'number' || typeof given === 'bigint' || typeof given === 'boolean';

/** The type of a literal that has no other operand to take one from. */
export function naturalType(literal: Literal): ScalarType {
  if (typeof literal === 'boolean') return scalarTypes.bool;
  if (typeof literal === 'bigint') return literal < 2n ** 63n ? scalarTypes.i64 : scalarTypes.u64;
  return Number.isInteger(literal) ? scalarTypes.i32 : scalarTypes.f32;
}

/** A float type takes the nearest value that it has. Any other must hold the literal exactly. */
export function literalNode(literal: Literal, type: ScalarType, subject: string): Expr {
  const refusal = (help: string) => new PipelineError(subject, `${type.name} cannot hold ${literal}`, help);
  if (type.kind === 'float') {
    const node = constant(type.value, Number(literal));
    const isInfinite = typeof literal === 'number' && !Number.isFinite(literal);
    if (!isInfinite && !Number.isFinite(node.value)) throw refusal('use f64, or write Infinity');
    return node;
  }
  if (typeof literal === 'number' && !Number.isInteger(literal)) {
    throw refusal(`a number takes the type of the other operand: cast that with f32(…), or write f32(${literal})`);
  }
  const [min, max] = limitsOf(type);
  if (BigInt(literal) < min || BigInt(literal) > max) {
    throw refusal(`${type.name} holds ${min} to ${max}: cast to a type that holds ${literal}`);
  }
  return constant(type.value, BigInt(literal));
}

/** For an error about something that is not what was asked for. */
export function describe(given: unknown): string {
  if (typeof given === 'string') return `the string ${JSON.stringify(given)}`;
  if (Array.isArray(given)) return 'an array';
  if (typeof given === 'function') return 'a function';
  if (typeof given !== 'object' || given === null) return String(given);
  return 'name' in given && typeof given.name === 'string' ? given.name : 'an object';
}
