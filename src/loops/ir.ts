/**
 * The loop IR: immutable trees of statements over a DAG of pure expressions. Whatever depends on when it happens (a load,
 * a read of a local) is a statement that binds a variable, so an expression means the same wherever it stands.
 */

import type { Location } from '../core/diagnostics.ts';
import type { Operation } from '../core/operations.ts';
import type { Polynomial } from '../core/polynomial.ts';
import type { Range } from '../core/ranges.ts';
import type { Buffer, Scalar, Type } from '../core/types.ts';

interface Node {
  readonly id: number;
  readonly type: Type;
  /** Of each lane. */
  readonly range: Range;
  readonly operands: readonly Expr[];
  /** It has a variable that is not to be simplified away. */
  readonly isKept: boolean;
  /** These two are caches. Weak maps in their place would cost a fifth of the time to compile, in garbage collection. */
  users: Map<number | string, Expr> | undefined;
  sum: Polynomial<Expr> | undefined;
}

/** The same in every lane. */
export interface Constant extends Node {
  readonly kind: 'constant';
  readonly value: Scalar;
}

/** Bound once, by a statement or as a parameter. */
export interface Variable extends Node {
  readonly kind: 'variable';
  readonly name: string;
}

export type Expr =
  | Constant
  | Variable
  | (Node & { readonly kind: 'operation'; readonly operation: Operation })
  /** broadcast(x) has x in every lane, and ramp(base, stride) has base + lane * stride. */
  | (Node & { readonly kind: 'broadcast' | 'ramp' })
  /** extract(vector, lane) takes a constant lane, and any(mask) tells whether some lane is true. */
  | (Node & { readonly kind: 'extract' | 'any' });

/** A variable that can be assigned. Every value that it is given lies in its range. */
export interface Local {
  readonly name: string;
  readonly type: Type;
  readonly range: Range;
}

export interface Label {
  readonly name: string;
  /**
   * A run that exits to it is undone. So nothing that it did before matters, and one that is bound to take some cold exit
   * may take any, at any time.
   */
  readonly isCold?: boolean;
}

/** How a loop is to be vectorized. */
export interface VectorPlan {
  readonly lanes: number;
  /** Tested before the loop. Where it fails, iterations might depend on each other, and run one by one. */
  readonly condition: Expr;
  /** The expected speed-up. */
  readonly gain: number;
  /** The bounds of the whole loop, which stay when the loop is cut into chunks. */
  readonly start: Expr;
  readonly end: Expr;
  /** The clamps in the body run on lanes too, and no steady state without them is looked for. */
  readonly keepsClamps?: boolean;
}

/**
 * Static chunks are one for each thread, which keeps a thread's data in its cache from one run of the loop to the next.
 * Dynamic ones are many and equal, and guided ones get shorter towards the end.
 */
export type Chunking = 'static' | 'dynamic' | 'guided';

/** What a scheduler has settled about a loop. Later passes carry it out, and look for no dependences of their own. */
export interface LoopSchedule {
  /** Its iterations may run in lockstep: no two touch one element that either writes. */
  readonly lanes: boolean;
  /** The same holds, and it is to be shared among threads. */
  readonly chunking?: Chunking;
  /** Its iterations update the same elements, and each element is always reached by the same index. */
  readonly accumulates?: boolean;
  /** It is to run on a GPU's blocks, or on the threads of one, and has at most so many iterations. */
  readonly grid?: { readonly role: 'block' | 'thread'; readonly most: number; readonly stage: string };
}

interface At {
  readonly location: Location;
}

export type Let = At & {
  readonly kind: 'let';
  readonly variable: Variable;
  readonly value: Expr;
  /** It was computed before a loop with branches, and a back end should see that it stays out. */
  readonly pinned?: boolean;
  /** Nothing uses the variable. A back end should compute the value here, and not put that off. */
  readonly forced?: boolean;
};

/** A lane whose mask is false reads nothing and gives anything. */
export type Load = At & {
  readonly kind: 'load';
  readonly variable: Variable;
  readonly buffer: Buffer;
  readonly index: Expr;
  readonly mask: Expr;
  readonly site: number;
  /** The mask is true and the stride constant. Lanes may be out of range, if one is in range: those give anything. */
  readonly overruns?: boolean;
};

/** The lanes are stored in order. */
export type Store = At & {
  readonly kind: 'store';
  readonly buffer: Buffer;
  readonly index: Expr;
  readonly value: Expr;
  readonly mask: Expr;
  readonly site: number;
};

/** Runs for `variable` from `start` up to but not including `end`. */
export type For = At & {
  readonly kind: 'for';
  readonly variable: Variable;
  readonly start: Expr;
  readonly end: Expr;
  readonly body: Body;
  /** Makes the loop parallel. It is bound to a number that no other running iteration has. */
  readonly thread?: Variable;
  readonly plan?: VectorPlan;
  readonly schedule?: LoopSchedule;
};

export type If = At & { readonly kind: 'if'; readonly condition: Expr; readonly then: Body; readonly otherwise: Body };

/**
 * In a GPU kernel: replaces an element by `operation(element, value)`, as one step for all threads. The operation is
 * any of two operands of the element's type, which is at most 32 bits wide.
 */
export type Atomic = At & {
  readonly kind: 'atomic';
  readonly operation: Operation;
  readonly buffer: Buffer;
  readonly index: Expr;
  readonly value: Expr;
};

export type Statement =
  | Let
  | Load
  | Store
  | For
  | If
  | Atomic
  /** In a GPU kernel: waits for all threads of the block, which then see each other's stores. All must reach it alike. */
  | (At & { readonly kind: 'barrier' })
  /** The local has no value until it is assigned, and lasts to the end of the body. */
  | (At & { readonly kind: 'declare'; readonly local: Local })
  | (At & { readonly kind: 'read'; readonly variable: Variable; readonly local: Local })
  | (At & { readonly kind: 'assign'; readonly local: Local; readonly value: Expr })
  /** With `isClock`, which comes in only after the passes, the host gives the time in milliseconds instead. */
  | (At & { readonly kind: 'random'; readonly variable: Variable; readonly isClock?: true })
  /** Repeats until an exit leaves it. */
  | (At & { readonly kind: 'while'; readonly body: Body })
  | (At & { readonly kind: 'block'; readonly label: Label; readonly body: Body })
  /** Goes on after the block with the label. */
  | (At & { readonly kind: 'exit'; readonly label: Label })
  /**
   * Runs the body with a new buffer, and frees it. In the frame, its length is a small constant and it holds anything at
   * first. On the heap it is zero-filled, and the body is skipped when there is no room. In a GPU kernel a frame is
   * one thread's, and the threads of a block share what is in the workgroup, which is like a frame otherwise.
   */
  | (At & {
      readonly kind: 'allocate';
      readonly storage: 'frame' | 'heap' | 'workgroup';
      readonly buffer: Buffer;
      readonly length: Expr;
      readonly body: Body;
      /** On the heap, it holds anything at first too. */
      readonly isUncleared?: true;
    })
  /**
   * Gives a heap allocation back before its body ends, after which it may not be touched. It does nothing the second
   * time, or to a buffer in the frame. No parallel loop may stand between it and its `allocate`.
   */
  | (At & { readonly kind: 'free'; readonly buffer: Buffer })
  /** A speculation, which `dischargeAssertions` has to remove. */
  | (At & { readonly kind: 'assert'; readonly condition: Expr; readonly site: number });

export type Body = readonly Statement[];

export interface Procedure {
  readonly parameters: readonly Variable[];
  readonly body: Body;
}
