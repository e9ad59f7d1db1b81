/** Makes expressions. They are simplified and hash-consed as they are made, so `===` compares them. */

import { isComparison, operations, type Operation } from '../core/operations.ts';
import { rangeOfOperation, relations } from '../core/range-transfer.ts';
import {
  isEmpty,
  mirrored,
  onlyValue,
  range,
  rangeOfConstant,
  rangeOfType,
  refine,
  type Range,
} from '../core/ranges.ts';
import { rewrite, type Adapter, type RuleSet } from '../core/rewriting.ts';
import { simplifier } from '../core/rules.ts';
import { bool, float, index, int, normalize, withLanes, type Scalar, type Type } from '../core/types.ts';
import type { Constant, Expr, Variable } from './ir.ts';

let nextId = 0;
const none: readonly Expr[] = [];

/** Nodes without variables live for good. Any other is kept by one of its operands, and goes when its variables go. */
const closed = new Map<number | string, Expr>();
/** Stands for the table of a node with variables until that has a user. */
const unused = new Map<number | string, Expr>();
const constants = new Map<Type, Map<Scalar | '-0', Constant>>();

interface Details {
  readonly value?: Scalar;
  readonly name?: string;
  readonly operation?: Operation;
  readonly isKept?: boolean;
}

/** Every node has the fields of every kind, so that V8 gives them all one hidden class. */
function node(
  kind: Expr['kind'],
  type: Type,
  known: Range,
  operands: readonly Expr[],
  { value, name, operation, isKept = operands.some((operand) => operand.isKept) }: Details = {},
): Expr {
  const users = kind === 'variable' || operands.some((operand) => operand.users) ? unused : undefined;
  return {
    kind,
    id: nextId++,
    type,
    range: known,
    operands,
    isKept,
    users,
    sum: undefined,
    value,
    name,
    operation,
  } as Expr;
}

export function constant(type: Type, raw: Scalar): Constant {
  const value = normalize(type, raw);
  const key = Object.is(value, -0) ? '-0' : value;
  let ofType = constants.get(type);
  if (!ofType) constants.set(type, (ofType = new Map()));
  let made = ofType.get(key);
  if (!made)
    ofType.set(key, (made = node('constant', type, rangeOfConstant(type, value), none, { value }) as Constant));
  return made;
}

export const integer = (value: bigint | number): Constant => constant(index, value);
export const always = constant(bool, 1);
export const never = constant(bool, 0);
export const isTrue = (e: Expr): boolean => e.kind === 'constant' && e.value === 1n;
export const isFalse = (e: Expr): boolean => e.kind === 'constant' && e.value === 0n;
export const operationOf = (e: Expr): Operation | undefined => (e.kind === 'operation' ? e.operation : undefined);

/** With `isKept`, an expression that has the variable goes on having it, even where it makes no difference. */
export function variable(name: string, type: Type, known = rangeOfType(type), isKept = false): Variable {
  const usable = isEmpty(known) && !known.nan ? range(0, 0) : known;
  return node('variable', type, usable, none, { name, isKept }) as Variable;
}

/** The variable of a loop from `start` to `end`. */
export const counter = (name: string, start: Expr, end: Expr): Variable =>
  variable(name, start.type, range(start.range.min, Math.max(start.range.min, end.range.max - 1)));

const codes = new Map(
  [...Object.keys(operations), 'broadcast', 'ramp', 'extract', 'any'].map((name, at) => [name, at]),
);

function intern(name: string, type: Type, operands: readonly Expr[], create: () => Expr): Expr {
  let owner: Expr | undefined;
  for (let at = 0; at < operands.length; at++)
    if (operands[at].users && (!owner || operands[at].id > owner.id)) owner = operands[at];
  if (owner?.users === unused) owner.users = new Map();
  const table = owner?.users ?? closed;
  // A number is quicker to make and to look up than a string, and the owner needs no place in it.
  const isShort = owner !== undefined && operands.length <= 2 && type.id < 2 ** 12 && nextId < 2 ** 31;
  const other = operands.length < 2 ? 0 : operands[0] === owner ? 2 * operands[1].id + 1 : 2 * operands[0].id + 2;
  const key = isShort
    ? (other * 2 ** 12 + type.id) * 2 ** 8 + (codes.get(name) as number)
    : `${name} ${type.id} ${operands.map(({ id }) => id).join()}`;
  let found = table.get(key);
  if (!found) table.set(key, (found = create()));
  return found;
}

const adapter: Adapter<Expr> = {
  operation: operationOf,
  operands: (e) => e.operands,
  constant: (e) => (e.kind === 'constant' ? e.value : undefined),
  type: (e) => e.type,
  range: (e) => e.range,
  makeConstant: constant,
  makeOperation: (operation, type, operands) => convert(operation, type, ...operands),
};

/** An arm of a select is only taken when the condition says so, which tells something about an arm that it tests. */
function rangeOfArm(condition: Expr, arm: Expr, holds: boolean): Range {
  const relation = condition.kind === 'operation' ? relations[condition.operation] : undefined;
  const [left, right] = condition.operands;
  if (!relation || arm.type.kind === 'int') return arm.range;
  if (arm === left) return refine(arm.range, relation, right.range, holds);
  return arm === right ? refine(arm.range, mirrored[relation], left.range, holds) : arm.range;
}

export const isUniform = (e: Expr) => e.kind === 'broadcast' || e.kind === 'constant';

export function convert(operation: Operation, type: Type, ...given: Expr[]): Expr {
  const [first, second] = given;
  const swap =
    operations[operation].commutative &&
    second.kind !== 'constant' &&
    (first.kind === 'constant' || first.id > second.id);
  const operands = swap ? [second, first] : given;
  return intern(operation, type, operands, () => {
    if (type.lanes > 1 && operands.every(isUniform)) {
      return broadcast(
        convert(operation, withLanes(type, 1), ...operands.map((operand) => extract(operand, 0))),
        type.lanes,
      );
    }
    const ranges = operands.map((operand, at) =>
      operation === 'select' && at > 0 ? rangeOfArm(first, operand, at === 1) : operand.range,
    );
    const found = rangeOfOperation(operation, ranges, operands[operands.length - 1].type, type, first === second);
    const known = isEmpty(found) && !found.nan ? rangeOfType(type) : found;
    const only = onlyValue(known);
    const simpler = only === undefined ? rewrite(adapter, simplifier, operation, type, operands) : constant(type, only);
    const isLoss = simpler !== undefined && !simpler.isKept && operands.some((operand) => operand.isKept);
    return simpler && !isLoss ? simpler : node('operation', type, known, operands, { operation });
  });
}

/** An operation whose type follows from its operands. */
export function apply(operation: Operation, ...operands: Expr[]): Expr {
  const { type } = operands[operands.length - 1];
  return convert(operation, isComparison(operation) ? withLanes(bool, type.lanes) : type, ...operands);
}

/** `operation(a, b)` with a number for b. */
export const applyTo = (operation: Operation, a: Expr, b: Scalar): Expr => apply(operation, a, constant(a.type, b));

/** A float's bits, as an integer. */
export const bitsOf = (x: Expr): Expr => convert('bitcast', int(x.type.bits, x.type.lanes), x);

/** A float, rounded or extended to the width. */
export const toWidth = (x: Expr, bits: number): Expr =>
  x.type.bits === bits ? x : convert('fconvert', float(bits, x.type.lanes), x);

export const allOf = (conditions: readonly Expr[]): Expr => conditions.reduce((a, b) => apply('and', a, b), always);

/** The outermost operation after one of the rules that are not applied all the time. */
export function withRules(rules: RuleSet, e: Expr): Expr {
  return (e.kind === 'operation' && rewrite(adapter, rules, e.operation, e.type, e.operands)) || e;
}

function shape(kind: 'broadcast' | 'ramp' | 'extract' | 'any', type: Type, known: Range, operands: Expr[]): Expr {
  return intern(kind, type, operands, () => node(kind, type, known, operands));
}

export function broadcast(e: Expr, lanes: number): Expr {
  if (e.type.lanes === lanes) return e;
  const type = withLanes(e.type, lanes);
  return e.kind === 'constant' ? constant(type, e.value) : shape('broadcast', type, e.range, [e]);
}

export function ramp(base: Expr, stride: Expr, lanes: number): Expr {
  if (isFalse(stride)) return broadcast(base, lanes);
  const { type } = base;
  const offsets = rangeOfOperation('mul', [stride.range, range(0, lanes - 1)], type, type);
  return shape('ramp', withLanes(type, lanes), rangeOfOperation('add', [base.range, offsets], type, type), [
    base,
    stride,
  ]);
}

export function extract(e: Expr, lane: number): Expr {
  const type = withLanes(e.type, 1);
  if (e.type === type) return e;
  if (e.kind === 'constant') return constant(type, e.value);
  if (e.kind === 'broadcast') return e.operands[0];
  if (e.kind === 'ramp') return apply('add', e.operands[0], applyTo('mul', e.operands[1], lane));
  return shape('extract', type, e.range, [e, integer(lane)]);
}

/** Whether it is the mask of one lane, as `fromLanes` makes them. */
export function isLaneMask(e: Expr): boolean {
  if (operationOf(e) !== 'eq') return false;
  const [numbers, lane] = e.operands;
  return (
    numbers.kind === 'ramp' && isFalse(numbers.operands[0]) && isTrue(numbers.operands[1]) && lane.kind === 'constant'
  );
}

/** For a select that puts a scalar into one lane of a vector, that lane. A back end has an instruction for it. */
export function replacedLane(e: Expr): number | undefined {
  const [mask, scalar] = e.operands;
  return operationOf(e) === 'select' && isLaneMask(mask) && isUniform(scalar) ? mask.operands[1].range.min : undefined;
}

/** A vector of scalars of one type, which is not bool. */
export function fromLanes(scalars: readonly Expr[]): Expr {
  const lanes = scalars.length;
  const numbers = ramp(integer(0), integer(1), lanes);
  return scalars.reduce(
    (vector, e, lane) =>
      e === scalars[0] ? vector : apply('select', applyTo('eq', numbers, lane), broadcast(e, lanes), vector),
    broadcast(scalars[0], lanes),
  );
}

export function anyLane(mask: Expr): Expr {
  return isUniform(mask) || mask.type.lanes === 1 ? extract(mask, 0) : shape('any', bool, range(0, 1), [mask]);
}

/** The same node over other operands, which may have another number of lanes if it is an operation. */
export function withOperands(e: Expr, operands: readonly Expr[]): Expr {
  if (operands.every((operand, at) => operand === e.operands[at])) return e;
  const [first, second] = operands;
  switch (e.kind) {
    case 'operation':
      return convert(e.operation, withLanes(e.type, first.type.lanes), ...operands);
    case 'broadcast':
      return broadcast(first, e.type.lanes);
    case 'ramp':
      return ramp(first, second, e.type.lanes);
    case 'extract':
      return extract(first, second.range.min);
    case 'any':
      return anyLane(first);
    case 'constant':
    case 'variable':
      return e;
  }
}

/** A memoized map over the DAG. `rule` gets a node and a function that maps its operands and rebuilds it. */
export function expressionMapper(rule: (e: Expr, descend: () => Expr) => Expr): (e: Expr) => Expr {
  const done = new Map<Expr, Expr>();
  const map = (e: Expr): Expr => {
    let result = done.get(e);
    if (!result) done.set(e, (result = rule(e, () => withOperands(e, e.operands.map(map)))));
    return result;
  };
  return map;
}

/** Replaces variables. `replacements` may grow while the function is in use, but only by variables not yet met. */
export const substituter = (replacements: ReadonlyMap<Variable, Expr>): ((e: Expr) => Expr) =>
  expressionMapper((e, descend) => (e.kind === 'variable' ? (replacements.get(e) ?? e) : descend()));

/** A memoized test of whether an expression has a variable of some sort. */
export function variableFinder(test: (variable: Variable) => boolean): (e: Expr) => boolean {
  const done = new Map<Expr, boolean>();
  const has = (e: Expr): boolean => {
    let result = done.get(e);
    if (result === undefined) done.set(e, (result = e.kind === 'variable' ? test(e) : e.operands.some(has)));
    return result;
  };
  return has;
}

/** Every node under the roots, each once. */
export function nodesOf(roots: Iterable<Expr>): Set<Expr> {
  const nodes = new Set(roots);
  for (const node of nodes) for (const operand of node.operands) nodes.add(operand);
  return nodes;
}
