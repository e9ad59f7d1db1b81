/** Schedule trees (after Grosser, Verdoolaege and Cohen, "Polyhedral AST Generation Is More Than Scanning Polyhedra"). */

import type { Chunking } from '../loops/ir.ts';
import type { Hyperplane } from './dependences.ts';
import type { Computation, Reference } from './model.ts';

/** Every `size` values of a hyperplane make one tile. */
export interface Strip {
  readonly plane: Hyperplane;
  readonly size: number;
}

export interface LoopNode extends Strip {
  /** Over tiles, or with a size of 1 over points. */
  readonly kind: 'loop';
  readonly lanes: boolean;
  readonly chunking: Chunking | undefined;
  readonly child: Tree;
}

/** Diagonals of tiles in turn, and the tiles of one diagonal in parallel. */
export interface WavefrontNode {
  readonly kind: 'wavefront';
  readonly strips: readonly [Strip, Strip];
  readonly child: Tree;
}

/**
 * Blocks of instances that are small enough for registers. The loop over `inner` runs once for each block, with the
 * values of `jam` unrolled in its body and those of `lanes` in lockstep.
 */
export interface RegisterTileNode {
  readonly kind: 'registers';
  readonly jam: Strip | undefined;
  readonly lanes: Strip | undefined;
  readonly inner: Hyperplane;
  /** Without `lanes`, whether the inner loop itself should be vectorized. */
  readonly streams: boolean;
  /** The computations that get such a body wherever a block is full of them alone, in groups with one domain. */
  readonly groups: readonly (readonly Computation[])[];
  /** Blocks at the edges of the domain run that body too, if they may. */
  readonly isPadded: boolean;
  /** The reads that come from a dense copy. */
  readonly packed: ReadonlySet<Reference>;
  /** Cut the loops around the blocks short enough for the copies to stay in the caches. Empty if nothing is packed. */
  readonly strips: readonly Strip[];
  /** What runs at one point, in the blocks that are not full. */
  readonly child: Tree;
}

export type Tree =
  | { readonly kind: 'leaf'; readonly computation: Computation }
  | { readonly kind: 'sequence'; readonly children: readonly Tree[] }
  | LoopNode
  | WavefrontNode
  | RegisterTileNode;

export const childrenOf = (tree: Tree): readonly Tree[] =>
  tree.kind === 'leaf' ? [] : tree.kind === 'sequence' ? tree.children : [tree.child];

const known = new WeakMap<Tree, readonly Computation[]>();

export function computationsIn(tree: Tree): readonly Computation[] {
  if (tree.kind === 'leaf') return [tree.computation];
  if (!known.has(tree)) known.set(tree, childrenOf(tree).flatMap(computationsIn));
  return known.get(tree) as readonly Computation[];
}

/** The most loop variables on a path. */
export function depthOf(tree: Tree): number {
  const own = { leaf: 0, sequence: 0, loop: 1, wavefront: 2, registers: 7 }[tree.kind];
  return own + Math.max(0, ...childrenOf(tree).map(depthOf));
}
