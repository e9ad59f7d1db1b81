/**
 * The form of rules for aggregate operations, and the walks that they share. Such a rule is a function and not a pattern,
 * because it works on paths and lists of lanes of any length.
 */

import { undefinedLane, type AggregateOperation } from './aggregates.ts';
import type { Adapter } from './rewriting.ts';
import { scalarOf, type Type } from './types.ts';

export interface Aggregate<Node> {
  readonly operation: AggregateOperation;
  readonly type: Type;
  readonly operands: readonly Node[];
  readonly indexes: readonly number[];
  readonly licences: number;
}

/** A literal is a constant of any form, undef included. */
export interface AggregateAdapter<Node> extends Adapter<Node> {
  aggregate(node: Node): Aggregate<Node> | undefined;
  isLiteral(node: Node): boolean;
  isUndef(node: Node): boolean;
  /** Undefined unless the node is a literal that has this member. */
  member(node: Node, at: number): Node | undefined;
  makeUndef(type: Type): Node;
  makeNull(type: Type): Node;
  makeComposite(type: Type, members: Node[]): Node;
  makeAggregate(operation: AggregateOperation, type: Type, operands: Node[], indexes?: readonly number[]): Node;
}

export interface AggregateRule {
  readonly name: string;
  readonly operations: readonly AggregateOperation[];
  /** Bits from `licences`. */
  readonly needs?: number;
  readonly apply: <Node>(ir: AggregateAdapter<Node>, it: Aggregate<Node>) => Node | undefined;
}

/** How far a walk follows a chain, and how many members a rule lists, so that folding stays linear in time. */
export const walkLimit = 128;

export const startsWith = (path: readonly number[], prefix: readonly number[]): boolean =>
  prefix.length <= path.length && prefix.every((step, at) => step === path[at]);

/** The member of `node` at `path`. With an empty path, the node itself. */
export interface Place<Node> {
  readonly node: Node;
  readonly path: readonly number[];
}

/** The same value one instruction further back, if the node only passed it on. */
export function stepBack<Node>(ir: AggregateAdapter<Node>, { node, path }: Place<Node>): Place<Node> | undefined {
  const at = path[0];
  const member = ir.member(node, at);
  if (member !== undefined) return { node: member, path: path.slice(1) };
  const made = ir.aggregate(node);
  if (!made) return undefined;
  const { operation, type, operands, indexes } = made;
  if (operation === 'extract') return { node: operands[0], path: [...indexes, ...path] };
  if (operation === 'insert') {
    if (startsWith(path, indexes)) return { node: operands[1], path: path.slice(indexes.length) };
    return startsWith(indexes, path) ? undefined : { node: operands[0], path };
  }
  if (operation === 'construct' && type.lanes === 1) return { node: operands[at], path: path.slice(1) };
  if (operation !== 'construct' && operation !== 'shuffle') return undefined;
  let lane = operation === 'shuffle' ? indexes[at] : at;
  if (lane === undefinedLane) return { node: ir.makeUndef(scalarOf(type)), path: [] };
  for (const operand of operands) {
    const { lanes } = ir.type(operand);
    if (lane < lanes) return { node: operand, path: lanes > 1 ? [lane] : [] };
    lane -= lanes;
  }
  return undefined;
}

/** Where a member was first made. Undefined if that is too far back. */
export function origin<Node>(ir: AggregateAdapter<Node>, start: Place<Node>): Place<Node> | undefined {
  let place = start;
  for (let steps = 0; steps < walkLimit; steps++) {
    const earlier = place.path.length > 0 ? stepBack(ir, place) : undefined;
    if (!earlier) return place;
    place = earlier;
  }
  return undefined;
}
