/** Appends instructions to a block, simplifying them on the way and stamping them with the current source location. */

import type { AggregateAdapter } from '../core/aggregate-rewriting.ts';
import { rewriteAggregate, rewriteSelect } from '../core/aggregate-rules.ts';
import type { AggregateOperation } from '../core/aggregates.ts';
import { InternalError, nowhere, type Location } from '../core/diagnostics.ts';
import { isComparison, type Operation } from '../core/operations.ts';
import { rangeOfOperation } from '../core/range-transfer.ts';
import { onlyValue, type Range } from '../core/ranges.ts';
import { rewrite } from '../core/rewriting.ts';
import { bool, scalarOf, typeAt, withLanes, type Scalar, type Type } from '../core/types.ts';
import { isLiteral, makeInstruction, operandsOf, operationOf } from './ir.ts';
import type { Action, Block, Instruction, SsaFunction, Value } from './ir.ts';

export class Builder {
  readonly fn: SsaFunction;
  block: Block;
  location: Location = nowhere;
  private readonly adapter: AggregateAdapter<Value>;

  constructor(fn: SsaFunction, block: Block) {
    this.fn = fn;
    this.block = block;
    this.adapter = {
      operation: operationOf,
      operands: operandsOf,
      constant: (value) => (value.kind === 'constant' ? value.value : undefined),
      lanes: lanesOf,
      licences: (value) => (value.kind === 'operation' ? value.licences : 0),
      type: (value) => value.type,
      range: (value) => value.range,
      aggregate: (value) => (value.kind === 'aggregate' ? value : undefined),
      isLiteral,
      isUndef: (value) => value.kind === 'undef',
      member: (value, at) => (isLiteral(value) ? fn.memberOf(value, at) : undefined),
      makeConstant: (type, value) => fn.constant(type, value),
      makeVector: (type, lanes) =>
        fn.composite(
          type,
          lanes.map((lane) => fn.constant(scalarOf(type), lane)),
        ),
      makeUndef: (type) => fn.undef(type),
      makeNull: (type) => fn.null(type),
      makeComposite: (type, members) => fn.composite(type, members.filter(isLiteral)),
      makeOperation: (operation, type, operands, licences) => this.operation(operation, type, operands, licences),
      makeAggregate: (operation, type, operands, indexes) => this.aggregate(operation, type, operands, indexes),
    };
  }

  append(action: Action, type: Type, operands: Value[], range?: Range, licences = 0): Instruction {
    const { block } = this;
    const instruction = makeInstruction(this.fn, block, this.location, action, type, operands, range);
    instruction.licences = licences;
    block.instructions.push(instruction);
    return instruction;
  }

  /** An operation whose type follows from its operands. */
  apply(operation: Operation, ...operands: Value[]): Value {
    const { type } = operands[operands.length - 1];
    return this.convert(operation, isComparison(operation) ? withLanes(bool, type.lanes) : type, ...operands);
  }

  convert(operation: Operation, type: Type, ...operands: Value[]): Value {
    return this.operation(operation, type, operands);
  }

  operation(operation: Operation, type: Type, operands: Value[], licences = 0): Value {
    const range = rangeOfOperands(operation, type, operands);
    return (
      this.simplified(operation, type, operands, range, licences) ??
      this.append({ kind: 'operation', operation }, type, operands, range, licences)
    );
  }

  aggregate(
    operation: AggregateOperation,
    type: Type,
    operands: Value[],
    indexes: readonly number[] = [],
    licences = 0,
  ): Value {
    return (
      rewriteAggregate(this.adapter, { operation, type, operands, indexes, licences }) ??
      this.append({ kind: 'aggregate', operation, indexes }, type, operands, undefined, licences)
    );
  }

  extract(whole: Value, path: readonly number[]): Value {
    const type = typeAt(whole.type, path);
    if (!type) throw new InternalError(`${whole.type.name} has no member ${path.join('.')}`);
    return path.length === 0 ? whole : this.aggregate('extract', type, [whole], path);
  }

  insert(whole: Value, part: Value, path: readonly number[]): Value {
    return path.length === 0 ? part : this.aggregate('insert', whole.type, [whole, part], path);
  }

  construct(type: Type, members: Value[]): Value {
    return this.aggregate('construct', type, members);
  }

  shuffle(first: Value, second: Value, lanes: readonly number[]): Value {
    return this.aggregate('shuffle', withLanes(scalarOf(first.type), lanes.length), [first, second], lanes);
  }

  /** Something simpler than the operation, whose result lies in `range`, if the rules know of it. */
  simplified(
    operation: Operation,
    type: Type,
    operands: readonly Value[],
    range: Range,
    licences = 0,
  ): Value | undefined {
    const only = onlyValue(range);
    if (only !== undefined) return this.fn.constant(type, only);
    const chosen = operation === 'select' ? rewriteSelect(this.adapter, type, operands) : undefined;
    return chosen ?? rewrite(this.adapter, this.fn.rules, operation, type, operands, licences);
  }

  /** Something simpler than an instruction that exists already. What that takes is appended to the builder's block. */
  fold(it: Instruction): Value | undefined {
    if (it.kind === 'aggregate') return rewriteAggregate<Value>(this.adapter, it);
    return it.kind === 'operation'
      ? this.simplified(it.operation, it.type, it.operands, it.range, it.licences)
      : undefined;
  }
}

function lanesOf(value: Value): Scalar[] | undefined {
  if (value.kind !== 'composite' || value.type.lanes === 1) return undefined;
  const lanes = value.members.flatMap((member) => (member.kind === 'constant' ? [member.value] : []));
  return lanes.length === value.type.lanes ? lanes : undefined;
}

export function rangeOfOperands(operation: Operation, type: Type, operands: readonly Value[]): Range {
  const ranges = operands.map((operand) => operand.range);
  return rangeOfOperation(operation, ranges, operands[operands.length - 1].type, type, operands[0] === operands[1]);
}
