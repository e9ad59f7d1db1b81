/**
 * The polyhedral model of a static control part. A computation's affine functions have the columns
 * [constant, the part's parameters, its own iterators].
 */

import type { Location } from '../core/diagnostics.ts';
import type { Buffer } from '../core/types.ts';
import type { Body, Expr, For, Local } from '../loops/ir.ts';
import type { Polyhedron } from '../presburger/polyhedron.ts';
import type { Vector } from './vectors.ts';

/** A scalar counts as an array with an element for each iteration of the loops around its declaration. */
export type Storage = Buffer | Local;

export const isScalar = (storage: Storage): storage is Local => 'range' in storage;

export interface Reference {
  readonly storage: Storage;
  /** The flat index in the source's counters. A scalar has none. */
  readonly index: Expr | undefined;
  /** Undefined when it may be any element. */
  readonly subscripts: readonly Vector[] | undefined;
  readonly isWrite: boolean;
  /** Every instance of the computation makes the access. */
  readonly isCertain: boolean;
  readonly site: number;
}

/** A statement of the model: code without affine loops, which runs for each point of a convex domain. */
export interface Computation {
  /** Its place in the text. The pieces of one statement share it, and have disjoint domains. */
  readonly order: number;
  readonly loops: readonly For[];
  /** The counter of each loop. An iterator is a counter plus an offset, chosen to make subscripts simple. */
  readonly counters: readonly Vector[];
  /** Each is at least 0. */
  readonly constraints: readonly Vector[];
  readonly domain: Polyhedron;
  readonly body: Body;
  readonly references: readonly Reference[];
  readonly location: Location;
}

export interface Parameter {
  readonly value: Expr;
  /** In the call that is being compiled for. */
  readonly sample: number;
}

export interface NewArray {
  readonly buffer: Buffer;
  readonly length: Expr;
}

/** Under the condition, an inner subscript of the buffer stays within its row. */
export interface Assumption {
  readonly buffer: Buffer;
  readonly condition: Expr;
}

export interface Model {
  readonly parameters: readonly Parameter[];
  readonly computations: readonly Computation[];
  /** The loops around the declaration of each scalar that is declared in the part. */
  readonly scalars: ReadonlyMap<Local, readonly For[]>;
  /** The arrays that the computations use and that do not exist yet. */
  readonly arrays: readonly NewArray[];
  /** The model is right only where all of these hold. */
  readonly assumptions: readonly Assumption[];
}

/** The column of the first iterator. */
export const firstIterator = ({ parameters }: Pick<Model, 'parameters'>): number => parameters.length + 1;

export function commonDepth(a: Pick<Computation, 'loops'>, b: Pick<Computation, 'loops'>): number {
  const differs = a.loops.findIndex((loop, at) => loop !== b.loops[at]);
  return differs < 0 ? a.loops.length : differs;
}

/** The nest has no model, or no schedule that pays. It stays as it is, and the message says why. */
export class NotTaken extends Error {
  readonly help: string;

  constructor(message: string, help = '') {
    super(message);
    this.help = help;
  }
}

/** The part is past a limit on its size, which each half of it may be within. */
export class TooLarge extends NotTaken {
  constructor(limit: number, things: string) {
    super(`it has more than ${limit} ${things}`, 'move some of its loops to another function');
  }
}
