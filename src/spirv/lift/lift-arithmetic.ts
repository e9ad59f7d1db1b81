/** Lifts the instructions that the table of forms or the aggregate operations describe. */
import { isWellTypedAggregate } from '../../core/aggregates.ts';
import { licences } from '../../core/licences.ts';
import { isComparison, isWellTyped, operations } from '../../core/operations.ts';
import type { Pattern } from '../../core/rewriting.ts';
import { bool, isBool, scalarOf, withLanes, type Type } from '../../core/types.ts';
import type { Builder } from '../../ssa/builder.ts';
import { isLiteral, type Value } from '../../ssa/ir.ts';
import { op } from '../format/grammar.ts';
import { shaderLicences } from './context.ts';
import { aggregateOfOpcode, formsByCode, inOtherOrder, type Code, type Form } from './forms.ts';

/** How many of an instruction's operands are values. The rest are literal indexes. */
export function valueCountOf(opcode: number, operandCount: number): number {
  if (opcode === op.CompositeExtract) return 1;
  return opcode === op.CompositeInsert || opcode === op.VectorShuffle ? 2 : operandCount;
}

const movers = new Set<number>([op.Select, op.Bitcast, op.Transpose]);

/** It only moves bits, so no float mode has a say in it. */
export const onlyMoves = (code: Code): boolean =>
  movers.has(code) || (code >= op.VectorExtractDynamic && code <= op.CopyObject);

const isSameShape = (a: Type, b: Type) => a.kind === 'int' && b.kind === 'int' && a.lanes === b.lanes;

/** SPIR-V mixes signed and unsigned operands and the core does not. Lowering drops the casts that this adds. */
function retyped(builder: Builder, value: Value, type: Type): Value {
  const { fn } = builder;
  if (value.type === type) return value;
  if (value.kind === 'constant') return fn.constant(type, value.value);
  if (value.kind === 'composite' && value.members.every((lane) => lane.kind === 'constant'))
    return fn.composite(
      type,
      value.members.map((lane) => fn.constant(scalarOf(type), lane.value)),
    );
  return builder.append({ kind: 'aggregate', operation: 'repack', indexes: [] }, type, [value]);
}

/** The one type that the operands of a form are given, if they need one. */
function commonType({ pattern }: Form, type: Type, operands: readonly Value[]): Type | undefined {
  const { signature } = operations[pattern.operation];
  if (signature === 'integer') return type;
  return signature === 'compareIntegers' ? (operands.find((it) => !isLiteral(it)) ?? operands[0]).type : undefined;
}

function liftForm(builder: Builder, form: Form, type: Type, given: Value[], granted: number): Value | undefined {
  const { operation } = form.pattern;
  let operands = given;
  const common = commonType(form, type, operands);
  if (common) {
    const fits = (it: Value) =>
      isSameShape(it.type, common) && (it.type.bits === common.bits || it.kind === 'constant');
    if (!operands.every(fits)) return undefined;
    operands = operands.map((operand) => retyped(builder, operand, common));
  } else if (operation === 'select') {
    if (operands[0].type.lanes < type.lanes) {
      const splat = Array<Value>(type.lanes).fill(operands[0]);
      operands = operands.with(0, builder.construct(withLanes(bool, type.lanes), splat));
    }
    if (operands[0].type.lanes !== type.lanes || !isBool(operands[0].type)) return undefined;
  } else if (type.bits === 0 || operands.some((it) => it.type.bits === 0)) return undefined;
  else if (operation !== 'not' && !isWellTyped(operation, operands.map(typeOf), type)) return undefined;
  const build = (pattern: Pattern): Value => {
    if (typeof pattern === 'number') return builder.fn.constant(type, pattern);
    if (pattern.kind !== 'apply') return operands[pattern.kind === 'wildcard' ? pattern.slot : 0];
    const own = isComparison(pattern.operation) ? granted & licences.lowPrecision : granted;
    const action = { kind: 'operation', operation: pattern.operation } as const;
    return builder.append(action, type, pattern.operands.map(build), undefined, own);
  };
  return build(form.pattern);
}

const typeOf = (value: Value) => value.type;

export const hasCoreMeaning = (code: Code): boolean => formsByCode.has(code) || aggregateOfOpcode.has(code);

/** Appends the core operations for one instruction, without simplifying them. Undefined if its types have none. */
export function liftArithmetic(
  builder: Builder,
  code: Code,
  type: Type,
  operands: Value[],
  words: readonly number[],
  declared: number,
): Value | undefined {
  const granted = declared | shaderLicences;
  const operation = aggregateOfOpcode.get(code);
  if (!operation) {
    const form = formsByCode.get(code)?.find((it) => it.fits(operands[0].type, type));
    return form && liftForm(builder, form, type, operands, granted);
  }
  const indexes = operation === 'shuffle' ? words.map((lane) => lane | 0) : words;
  const values = inOtherOrder(operation, operands);
  if (!isWellTypedAggregate(operation, values.map(typeOf), type, indexes)) return undefined;
  return builder.append({ kind: 'aggregate', operation, indexes }, type, values, undefined, granted);
}
