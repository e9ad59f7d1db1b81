/** What every value has, and the values that are known when compiling. */

import type { Range } from '../core/ranges.ts';
import type { Scalar, Type } from '../core/types.ts';

export interface ValueBase {
  /** Below its function's `valueCount`. */
  readonly id: number;
  readonly type: Type;
  /** Holds wherever the value is computed, whatever branches led there, so that it survives code motion. */
  range: Range;
}

/** A scalar, or a vector with the same value in every lane. */
export interface Constant extends ValueBase {
  readonly kind: 'constant';
  readonly value: Scalar;
}

/** Any value of its type, and not necessarily the same one at each use. */
export interface Undef extends ValueBase {
  readonly kind: 'undef';
}

/** The zero of a type that is no number. That of a number or vector is a `Constant`. */
export interface Null extends ValueBase {
  readonly kind: 'null';
}

/** A vector whose lanes differ, or a matrix, array or struct that is neither all zero nor all undefined. */
export interface Composite extends ValueBase {
  readonly kind: 'composite';
  readonly members: readonly Literal[];
}

/** Any constant. Each has one form and is hash-consed, so `===` compares them. */
export type Literal = Constant | Undef | Null | Composite;
