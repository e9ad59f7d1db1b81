/** The meaning of the operations in `aggregates.ts` on constants. */

import { undefinedLane, type AggregateOperation } from './aggregates.ts';
import { evaluate, reinterpret } from './operations.ts';
import { int, scalarOf, type Scalar, type Type } from './types.ts';

/** A scalar, or the members of anything else, a matrix by columns. Undefined stands for a value that is left open. */
export type Datum = Scalar | undefined | readonly Datum[];

const membersIn = (datum: Datum): readonly Datum[] => (typeof datum === 'object' ? datum : []);
const lanesIn = (datum: Datum): readonly Datum[] => (typeof datum === 'object' ? datum : [datum]);
const isScalar = (datum: Datum): datum is Scalar => typeof datum === 'number' || typeof datum === 'bigint';

function replaced(whole: Datum, [at, ...rest]: readonly number[], part: Datum): Datum {
  const members = membersIn(whole);
  if (at >= members.length) return undefined;
  return members.with(at, rest.length > 0 ? replaced(members[at], rest, part) : part);
}

function repack(lanes: readonly Datum[], from: Type, to: Type): Datum {
  if (!lanes.every(isScalar)) return undefined;
  const bitsOf = (lane: Scalar) => BigInt(from.kind === 'float' ? reinterpret(lane, from, int(from.bits)) : lane);
  const all = lanes.reduceRight<bigint>((high, lane) => (high << BigInt(from.bits)) | bitsOf(lane), 0n);
  const result = Array.from({ length: to.lanes }, (_, at) => {
    const bits = BigInt.asUintN(to.bits, all >> BigInt(at * to.bits));
    return to.kind === 'float' ? reinterpret(bits, int(to.bits), to) : bits;
  });
  return to.lanes > 1 ? result : result[0];
}

const transpose = (matrix: Datum): Datum[] =>
  membersIn(membersIn(matrix)[0]).map((_, row) => membersIn(matrix).map((column) => membersIn(column)[row]));

export function evaluateAggregate(
  operation: AggregateOperation,
  operands: readonly Datum[],
  types: readonly Type[],
  result: Type,
  indexes: readonly number[],
): Datum {
  const [a, b, c] = operands;
  const arithmetic = (name: 'fadd' | 'fmul', left: Datum, right: Datum): Datum => {
    const entry = scalarOf(result.element ?? result);
    return isScalar(left) && isScalar(right) ? evaluate(name, [left, right], entry, entry) : undefined;
  };
  const scale = (vector: Datum) => membersIn(vector).map((lane) => arithmetic('fmul', lane, b));
  const dot = (left: Datum, right: Datum): Datum =>
    membersIn(left)
      .map((lane, at) => arithmetic('fmul', lane, membersIn(right)[at]))
      .reduce((sum, product) => arithmetic('fadd', sum, product), -0);
  const transform = (vector: Datum) => transpose(a).map((row) => dot(row, vector));
  switch (operation) {
    case 'extract':
      return indexes.reduce<Datum>((whole, at) => membersIn(whole)[at], a);
    case 'insert':
      return replaced(a, indexes, b);
    case 'construct':
      return result.lanes > 1 ? operands.flatMap(lanesIn) : operands;
    case 'shuffle':
      return indexes.map((lane) => {
        if (lane === undefinedLane) return undefined;
        return lane < types[0].lanes ? membersIn(a)[lane] : membersIn(b)[lane - types[0].lanes];
      });
    case 'extractDynamic':
      return isScalar(b) ? membersIn(a)[Number(b)] : undefined;
    case 'insertDynamic':
      return isScalar(c) ? replaced(a, [Number(c)], b) : undefined;
    case 'repack':
      return repack(lanesIn(a), types[0], result);
    case 'dot':
      return dot(a, b);
    case 'vectorTimesScalar':
      return scale(a);
    case 'matrixTimesScalar':
      return membersIn(a).map(scale);
    case 'matrixTimesVector':
      return transform(b);
    case 'vectorTimesMatrix':
      return membersIn(b).map((column) => dot(a, column));
    case 'matrixTimesMatrix':
      return membersIn(b).map(transform);
    case 'transpose':
      return transpose(a);
  }
}
