/** Rewrite rules as data, and the one matcher that applies them to either IR. */

import { floatLicences, licenceBits, vacuousLicences, type Licence } from './licences.ts';
import { evaluate, isComparison, operations, type Operation } from './operations.ts';
import type { Range } from './ranges.ts';
import { bool, normalize, withLanes, type Scalar, type Type } from './types.ts';

/** What a rule's condition may ask about the operands that it matched. */
export interface Match {
  /** The type of the expression that is being rewritten. */
  readonly type: Type;
  /** The type of its last operand, which tells what a conversion converts from. */
  readonly from: Type;
  typeOf(name: Wildcard): Type;
  range(name: Wildcard): Range;
  /** The value of a constant wildcard, integers read as signed. */
  value(name: Wildcard): number;
  /** Each lane of a constant wildcard. Where they differ, `value` is NaN. */
  lanes(name: Wildcard): readonly Scalar[];
}

export interface Wildcard {
  readonly kind: 'wildcard';
  readonly slot: number;
  readonly constant: boolean;
}

export interface Application {
  readonly kind: 'apply';
  readonly operation: Operation;
  readonly operands: readonly Pattern[];
}

export type Pattern =
  number | Wildcard | Application | { readonly kind: 'computed'; readonly value: (match: Match) => number };

export interface Rule {
  readonly pattern: Application;
  readonly result: Pattern;
  readonly when?: (match: Match) => boolean;
  /** The licences that every matched instruction must have. */
  readonly needs: number;
  /** Those of them that hold of the result's outermost operation. Other integer licences are dropped. */
  readonly keeps: number;
}

interface RuleOptions {
  readonly when?: Rule['when'];
  readonly needs?: readonly Licence[];
  /** Needed too. */
  readonly keeps?: readonly Licence[];
}

const wildcard = (slot: number, constant: boolean): Wildcard => ({ kind: 'wildcard', slot, constant });
export const [x, y, z, w] = [0, 1, 2, 3].map((slot) => wildcard(slot, false));
export const [c0, c1] = [4, 5].map((slot) => wildcard(slot, true));

/** A constant in a result, worked out from the match. */
export const computed = (value: (match: Match) => number): Pattern => ({ kind: 'computed', value });

export const patterns = Object.fromEntries(
  Object.keys(operations).map((operation) => [
    operation,
    (...operands: Pattern[]) => ({ kind: 'apply', operation, operands }),
  ]),
) as unknown as Record<Operation, (...operands: Pattern[]) => Application>;

export function rule(pattern: Application, result: Pattern, options: Rule['when'] | RuleOptions = {}): Rule {
  const { when, needs = [], keeps = [] }: RuleOptions = typeof options === 'function' ? { when: options } : options;
  return { pattern, result, when, needs: licenceBits([...needs, ...keeps]), keeps: licenceBits(keeps) };
}

/** How the matcher reads and makes the nodes of one IR. The optional parts are for an IR that has such things. */
export interface Adapter<Node> {
  operation(node: Node): Operation | undefined;
  operands(node: Node): readonly Node[];
  /** Of a scalar, or of a vector with the same value in every lane. */
  constant(node: Node): Scalar | undefined;
  /** Of a constant vector whose lanes differ. */
  lanes?(node: Node): readonly Scalar[] | undefined;
  licences?(node: Node): number;
  type(node: Node): Type;
  range(node: Node): Range;
  makeConstant(type: Type, value: Scalar): Node;
  makeOperation(operation: Operation, type: Type, operands: Node[], licences: number): Node;
  makeVector?(type: Type, lanes: readonly Scalar[]): Node;
}

interface Bindings<Node> {
  readonly nodes: (Node | undefined)[];
  readonly needs: number;
  /** What all the instructions matched so far have in common. */
  licences: number;
}

const isConstant = <Node>(ir: Adapter<Node>, node: Node): boolean =>
  ir.constant(node) !== undefined || ir.lanes?.(node) !== undefined;

const lanesOf = <Node>(ir: Adapter<Node>, node: Node): readonly Scalar[] =>
  ir.lanes?.(node) ?? Array.from({ length: ir.type(node).lanes }, () => ir.constant(node) ?? NaN);

const grants = (operation: Operation, licences: number, needs: number): boolean =>
  needs === 0 || ((licences | vacuousLicences(operation)) & needs) === needs;

/** Calls `accept` for each way that the operands match, commuted ways included, until it agrees. */
function matchOperands<Node>(
  ir: Adapter<Node>,
  pattern: Application,
  nodes: readonly Node[],
  bound: Bindings<Node>,
  accept: () => boolean,
): boolean {
  const wanted = pattern.operands;
  if (wanted.length !== nodes.length) return false;
  const from = (at: number, flip: number): boolean =>
    at === wanted.length ? accept() : matchNode(ir, wanted[at], nodes[at ^ flip], bound, () => from(at + 1, flip));
  return from(0, 0) || (operations[pattern.operation].commutative === true && from(0, 1));
}

/** A test on the outermost node only, which rejects most rules before anything is allocated. */
function couldMatch<Node>(ir: Adapter<Node>, pattern: Pattern, node: Node): boolean {
  if (typeof pattern !== 'number' && pattern.kind === 'apply') return ir.operation(node) === pattern.operation;
  if (typeof pattern !== 'number' && pattern.kind === 'wildcard' && !pattern.constant) return true;
  return isConstant(ir, node);
}

function matchNode<Node>(
  ir: Adapter<Node>,
  pattern: Pattern,
  node: Node,
  bound: Bindings<Node>,
  accept: () => boolean,
): boolean {
  if (!couldMatch(ir, pattern, node)) return false;
  if (typeof pattern === 'number') return Object.is(ir.constant(node), normalize(ir.type(node), pattern)) && accept();
  if (pattern.kind === 'apply') {
    const [before, own] = [bound.licences, ir.licences?.(node) ?? 0];
    if (!grants(pattern.operation, own, bound.needs)) return false;
    bound.licences &= own;
    if (matchOperands(ir, pattern, ir.operands(node), bound, accept)) return true;
    bound.licences = before;
    return false;
  }
  if (pattern.kind === 'computed') return false;
  if (bound.nodes[pattern.slot] !== undefined) return bound.nodes[pattern.slot] === node && accept();
  bound.nodes[pattern.slot] = node;
  if (accept()) return true;
  bound.nodes[pattern.slot] = undefined;
  return false;
}

/** The type that a result has whatever its context. Constants and conversions take theirs from the context. */
function ownType(pattern: Pattern, match: Match): Type | undefined {
  if (typeof pattern === 'number' || pattern.kind === 'computed') return undefined;
  if (pattern.kind === 'wildcard') return match.typeOf(pattern);
  if (isComparison(pattern.operation)) return withLanes(bool, match.type.lanes);
  return keepsType(pattern.operation) ? operandType(pattern, match) : undefined;
}

const keepsType = (operation: Operation) =>
  ['integer', 'float', 'logical', 'select'].includes(operations[operation].signature);

const operandType = (pattern: Application, match: Match): Type | undefined =>
  pattern.operands
    .slice(pattern.operation === 'select' ? 1 : 0)
    .map((operand) => ownType(operand, match))
    .find((type) => type !== undefined);

function instantiate<Node>(
  ir: Adapter<Node>,
  pattern: Pattern,
  type: Type,
  bound: Bindings<Node>,
  match: Match,
  keeps = 0,
): Node {
  if (typeof pattern === 'number') return ir.makeConstant(type, normalize(type, pattern));
  if (pattern.kind === 'computed') return ir.makeConstant(type, normalize(type, pattern.value(match)));
  if (pattern.kind === 'wildcard') return bound.nodes[pattern.slot] as Node;
  const inner = keepsType(pattern.operation) ? type : (operandType(pattern, match) ?? type);
  const operands = pattern.operands.map((operand, at) => {
    const wanted = pattern.operation === 'select' && at === 0 ? withLanes(bool, type.lanes) : inner;
    return instantiate(ir, operand, wanted, bound, match);
  });
  return ir.makeOperation(pattern.operation, type, operands, (bound.licences & floatLicences) | keeps);
}

/** The result of one rule on `operation(operands)`, or undefined if the rule does not apply. */
export function applyRule<Node>(
  ir: Adapter<Node>,
  it: Rule,
  type: Type,
  operands: readonly Node[],
  licences = 0,
): Node | undefined {
  if (!grants(it.pattern.operation, licences, it.needs)) return undefined;
  const wanted = it.pattern.operands;
  let straight = wanted.length === operands.length;
  for (let at = 0; straight && at < wanted.length; at++) straight = couldMatch(ir, wanted[at], operands[at]);
  if (!straight) {
    if (!operations[it.pattern.operation].commutative) return undefined;
    if (!couldMatch(ir, wanted[0], operands[1]) || !couldMatch(ir, wanted[1], operands[0])) return undefined;
  }
  const bound: Bindings<Node> = { nodes: [], needs: it.needs, licences };
  const match: Match = {
    type,
    from: ir.type(operands[operands.length - 1]),
    typeOf: (name) => ir.type(bound.nodes[name.slot] as Node),
    range: (name) => ir.range(bound.nodes[name.slot] as Node),
    value: (name) => {
      const { min, max } = match.range(name);
      return min === max && !ir.lanes?.(bound.nodes[name.slot] as Node) ? min : NaN;
    },
    lanes: (name) => lanesOf(ir, bound.nodes[name.slot] as Node),
  };
  if (!matchOperands(ir, it.pattern, operands, bound, () => it.when?.(match) ?? true)) return undefined;
  return instantiate(ir, it.result, type, bound, match, it.keeps);
}

export type RuleSet = ReadonlyMap<Operation, readonly Rule[]>;

export function ruleSet(rules: readonly Rule[]): RuleSet {
  const byOperation = new Map<Operation, Rule[]>();
  for (const it of rules) {
    const list = byOperation.get(it.pattern.operation);
    if (list) list.push(it);
    else byOperation.set(it.pattern.operation, [it]);
  }
  return byOperation;
}

/** The operation on constants, lane by lane. A result that is left open becomes 0. */
function foldConstants<Node>(
  ir: Adapter<Node>,
  operation: Operation,
  type: Type,
  operands: readonly Node[],
): Node | undefined {
  const from = ir.type(operands[operands.length - 1]);
  const fold = (values: Scalar[]) => evaluate(operation, values, from, type) ?? normalize(type, 0);
  const uniform = operands.map((operand) => ir.constant(operand));
  const lanes = uniform.every((value) => value !== undefined)
    ? [fold(uniform)]
    : Array.from({ length: type.lanes }, (_, at) => fold(operands.map((operand) => lanesOf(ir, operand)[at])));
  // A constant cannot hold the payload of a NaN.
  if (operation === 'bitcast' && lanes.some(Number.isNaN)) return undefined;
  return lanes.length === 1 ? ir.makeConstant(type, lanes[0]) : ir.makeVector?.(type, lanes);
}

/** Something simpler than `operation(operands)`, by folding constants or by the first rule that applies. */
export function rewrite<Node>(
  ir: Adapter<Node>,
  rules: RuleSet,
  operation: Operation,
  type: Type,
  operands: readonly Node[],
  licences = 0,
): Node | undefined {
  if (!operations[operation].host && operands.every((operand) => isConstant(ir, operand)))
    return foldConstants(ir, operation, type, operands);
  for (const it of rules.get(operation) ?? []) {
    const result = applyRule(ir, it, type, operands, licences);
    if (result !== undefined) return result;
  }
  return undefined;
}
