/** What lowering is told about the arguments, and what it tells the caller to check. */

import type { Buffer } from '../core/types.ts';
import type { Expr } from '../loops/ir.ts';
import type { InputDefinition } from './definitions.ts';
import type { PipelineError } from './errors.ts';

/** An element lies at `offset + Σ (coordinate - min) * stride`. All are of type `index`. */
export interface BoundImage {
  readonly buffer: Buffer;
  readonly offset: Expr;
  readonly mins: readonly Expr[];
  readonly extents: readonly Expr[];
  readonly strides: readonly Expr[];
}

/** The arguments of one compiled version: constants, and variables with the ranges that the version assumes. */
export interface Binding {
  /** For the variable of each parameter, and for the mins and extents of each input. */
  readonly values: ReadonlyMap<Expr, Expr>;
  /** An image for each value of a tuple. */
  readonly inputs: ReadonlyMap<InputDefinition, readonly BoundImage[]>;
  /** In the pipeline's order. No extent is below 1, and the images of one tuple have the same mins and extents. */
  readonly outputs: readonly (readonly BoundImage[])[];
}

/** Both ends belong to it. */
export interface Interval {
  readonly min: Expr;
  readonly max: Expr;
}

export type Box = readonly Interval[];

/** A condition on the arguments. The compiled code must not run unless it holds. */
export interface Check {
  readonly condition: Expr;
  error(valueOf: (e: Expr) => number): PipelineError;
}

/** What is read of an input, if the condition holds. */
export interface Demand {
  readonly condition: Expr;
  readonly box: Box;
}
