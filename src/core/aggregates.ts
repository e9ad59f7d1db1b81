/**
 * The operations that do not work lane by lane: those that take vectors, matrices, arrays and structs apart and put them
 * together, and the products of linear algebra. They are pure, and none traps.
 */

import { isNumeric, memberAt, memberCount, scalarOf, typeAt, type Type } from './types.ts';

interface AggregateDefinition {
  /** -1 for any number of operands. */
  readonly arity: number;
  /** `indexes` are literals of the instruction: a path of members, or the lanes of a shuffle. */
  readonly isWellTyped: (operands: readonly Type[], result: Type, indexes: readonly number[]) => boolean;
  readonly commutative?: boolean;
}

/** In a shuffle, stands for a lane whose value is undefined. */
export const undefinedLane = -1;

const isVector = (type: Type) => type.lanes > 1;
const isFloatVector = (type: Type) => type.kind === 'float' && isVector(type);
const isMatrix = (type: Type) => type.kind === 'matrix';
const columns = memberCount;
const rows = (type: Type) => type.element?.lanes;
const entryOf = (type: Type) => scalarOf(isMatrix(type) ? (type.element ?? type) : type);
const sameEntries = (...types: Type[]) => types.every((type) => entryOf(type) === entryOf(types[0]));

function constructs(operands: readonly Type[], result: Type): boolean {
  if (isVector(result))
    return (
      sameEntries(result, ...operands) &&
      !operands.some(isMatrix) &&
      operands.reduce((sum, it) => sum + it.lanes, 0) === result.lanes
    );
  const hasSize = result.kind === 'struct' || memberCount(result) > 0;
  return hasSize && operands.length === memberCount(result) && operands.every((it, at) => it === memberAt(result, at));
}

const table = {
  /** The member at the path `indexes`. */
  extract: { arity: 1, isWellTyped: ([whole], result, path) => path.length > 0 && typeAt(whole, path) === result },
  /** Operands: the whole, and what takes the place of its member at the path `indexes`. */
  insert: {
    arity: 2,
    isWellTyped: ([whole, part], result, path) => path.length > 0 && whole === result && typeAt(whole, path) === part,
  },
  /** One operand for each member. A vector may also be joined from shorter vectors. */
  construct: { arity: -1, isWellTyped: constructs },
  /** Picks lanes by number from two vectors laid end to end. */
  shuffle: {
    arity: 2,
    isWellTyped: ([a, b], result, lanes) =>
      [a, b, result].every(isVector) &&
      sameEntries(a, b, result) &&
      lanes.length === result.lanes &&
      lanes.every((lane) => lane >= undefinedLane && lane < a.lanes + b.lanes),
  },
  /** Operands: a vector and the number of a lane. Open where there is no such lane. */
  extractDynamic: {
    arity: 2,
    isWellTyped: ([whole, lane], result) =>
      isVector(whole) && lane.kind === 'int' && !isVector(lane) && scalarOf(whole) === result,
  },
  /** Operands: a vector, a scalar and the number of a lane. Open where there is no such lane. */
  insertDynamic: {
    arity: 3,
    isWellTyped: ([whole, part, lane], result) =>
      isVector(whole) && whole === result && scalarOf(whole) === part && lane.kind === 'int' && !isVector(lane),
  },
  /** The same bits as any other numeric type of the same total width. Lane 0 has the lowest bits. */
  repack: {
    arity: 1,
    isWellTyped: ([from], to) =>
      isNumeric(from) && isNumeric(to) && from.kind !== 'index' && from.bits * from.lanes === to.bits * to.lanes,
  },
  /** Every product is rounded, and they are summed from lane 0 up. So are the sums in the products of matrices. */
  dot: {
    arity: 2,
    commutative: true,
    isWellTyped: ([a, b], result) => isFloatVector(a) && a === b && scalarOf(a) === result,
  },
  vectorTimesScalar: {
    arity: 2,
    isWellTyped: ([a, b], result) => isFloatVector(a) && a === result && scalarOf(a) === b,
  },
  matrixTimesScalar: { arity: 2, isWellTyped: ([a, b], result) => isMatrix(a) && a === result && entryOf(a) === b },
  matrixTimesVector: {
    arity: 2,
    isWellTyped: ([a, b], result) => isMatrix(a) && sameEntries(a, b) && columns(a) === b.lanes && a.element === result,
  },
  vectorTimesMatrix: {
    arity: 2,
    isWellTyped: ([a, b], result) =>
      isMatrix(b) && b.element === a && sameEntries(a, result) && columns(b) === result.lanes,
  },
  matrixTimesMatrix: {
    arity: 2,
    isWellTyped: ([a, b], result) =>
      [a, b, result].every(isMatrix) &&
      sameEntries(a, b) &&
      columns(a) === rows(b) &&
      a.element === result.element &&
      columns(b) === columns(result),
  },
  transpose: {
    arity: 1,
    isWellTyped: ([a], result) =>
      isMatrix(a) &&
      isMatrix(result) &&
      sameEntries(a, result) &&
      columns(a) === rows(result) &&
      rows(a) === columns(result),
  },
} satisfies Record<string, AggregateDefinition>;

export type AggregateOperation = keyof typeof table;
export const aggregateOperations: Readonly<Record<AggregateOperation, AggregateDefinition>> = table;
export const isAggregateOperation = (name: string): name is AggregateOperation => Object.hasOwn(table, name);

export function isWellTypedAggregate(
  operation: AggregateOperation,
  operands: readonly Type[],
  result: Type,
  indexes: readonly number[],
): boolean {
  const { arity, isWellTyped } = aggregateOperations[operation];
  return (arity < 0 || arity === operands.length) && isWellTyped(operands, result, indexes);
}
