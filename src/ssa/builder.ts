/** Appends instructions to a block, simplifying them on the way and stamping them with the current source location. */

import { nowhere, type Location } from '../core/diagnostics.ts';
import { isComparison, type Operation } from '../core/operations.ts';
import { rangeOfOperation } from '../core/range-transfer.ts';
import { onlyValue, rangeOfType, type Range } from '../core/ranges.ts';
import { rewrite, type Adapter } from '../core/rewriting.ts';
import { simplifier } from '../core/rules.ts';
import { bool, type Type } from '../core/types.ts';
import { operandsOf, operationOf } from './ir.ts';
import type { Action, Block, Instruction, SsaFunction, Value } from './ir.ts';

export class Builder {
  readonly fn: SsaFunction;
  block: Block;
  location: Location = nowhere;
  private readonly adapter: Adapter<Value>;

  constructor(fn: SsaFunction, block: Block) {
    this.fn = fn;
    this.block = block;
    this.adapter = {
      operation: operationOf,
      operands: operandsOf,
      constant: (value) => (value.kind === 'constant' ? value.value : undefined),
      type: (value) => value.type,
      range: (value) => value.range,
      makeConstant: (type, value) => fn.constant(type, value),
      makeOperation: (operation, type, operands) => this.convert(operation, type, ...operands),
    };
  }

  append(action: Action, type: Type, operands: Value[], range = rangeOfType(type)): Instruction {
    const { block, location } = this;
    const instruction: Instruction = { ...action, id: this.fn.freshId(), type, operands, block, location, range };
    block.instructions.push(instruction);
    return instruction;
  }

  /** An operation whose type follows from its operands. */
  apply(operation: Operation, ...operands: Value[]): Value {
    return this.convert(operation, isComparison(operation) ? bool : operands[operands.length - 1].type, ...operands);
  }

  convert(operation: Operation, type: Type, ...operands: Value[]): Value {
    const range = rangeOfOperands(operation, type, operands);
    return (
      this.simplified(operation, type, operands, range) ??
      this.append({ kind: 'operation', operation }, type, operands, range)
    );
  }

  /** Something simpler than the operation, whose result lies in `range`, if the rules know of it. */
  simplified(operation: Operation, type: Type, operands: readonly Value[], range: Range): Value | undefined {
    const only = onlyValue(range);
    if (only !== undefined) return this.fn.constant(type, only);
    return rewrite(this.adapter, simplifier, operation, type, operands);
  }
}

export function rangeOfOperands(operation: Operation, type: Type, operands: readonly Value[]): Range {
  const ranges = operands.map((operand) => operand.range);
  return rangeOfOperation(operation, ranges, operands[operands.length - 1].type, type, operands[0] === operands[1]);
}
