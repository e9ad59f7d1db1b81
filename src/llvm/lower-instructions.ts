/** Turns one instruction or constant expression into core operations, or into a foreign instruction. */

import { licences } from '../core/licences.ts';
import { isOperation, type Operation } from '../core/operations.ts';
import { bool, int, type Type } from '../core/types.ts';
import type { Builder } from '../ssa/builder.ts';
import type { Instruction, Value } from '../ssa/ir.ts';
import { argumentAttributes, behaviourOf, familyOf, intrinsicOf } from './effects.ts';
import { IrError } from './errors.ts';
import type { Layout } from './layout.ts';
import { binaryOpcodes, type Computation, type IrType, type Module, type Operand } from './syntax.ts';

export interface Lowering {
  readonly module: Module;
  readonly layout: Layout;
  readonly builder: Builder;
  valueFor(operand: Operand): Value;
  definitionOf(operand: Operand): Computation | undefined;
  /** The value that stands for `vscale`. */
  vectorScale(type: Type): Value;
}

const { noSignedWrap, noUnsignedWrap, exact, disjoint } = licences;
const licenceOfFlag: Readonly<Record<string, number | undefined>> = {
  nsw: noSignedWrap,
  inbounds: noSignedWrap,
  nusw: noSignedWrap,
  nuw: noUnsignedWrap,
  exact,
  disjoint,
};
const licencesOf = ({ flags }: Computation) => flags.reduce((all, flag) => all | (licenceOfFlag[flag] ?? 0), 0);

function emit({ builder }: Lowering, operation: Operation, type: Type, operands: Value[], given = 0): Instruction {
  const instruction = builder.append({ kind: 'operation', operation }, type, operands);
  instruction.licences = given;
  return instruction;
}

export function resultType(layout: Layout, { opcode, type, indices = [], operands }: Computation): IrType {
  return opcode === 'extractvalue'
    ? indices.reduce((aggregate, index) => layout.member(aggregate, index, operands[0].at), type)
    : type;
}

function lowerAddress(lowering: Lowering, computation: Computation, element: IrType, type: Type): Instruction {
  const { layout, builder } = lowering;
  const [base, ...indexes] = computation.operands;
  const [offsetType, given] = [int(type.bits), licencesOf(computation)];
  const constant = (value: bigint) => builder.fn.constant(offsetType, value);
  const terms: Value[] = [];
  let current = element;
  for (const [position, index] of indexes.entries()) {
    const literal = index.kind === 'int' ? index.value : undefined;
    const outer = current;
    if (position > 0) current = layout.member(outer, literal === undefined ? undefined : Number(literal), index.at);
    const isField = position > 0 && layout.resolve(outer).kind === 'struct';
    const shape = layout.shapeOf(isField ? outer : current);
    if (!shape) throw new IrError(index.at, `${current.text} has no size, so it cannot be indexed`);
    if (isField) terms.push(constant(shape.offsets?.[Number(literal)] ?? 0n));
    else if (literal !== undefined && !shape.scalable) terms.push(constant(literal * shape.size));
    else {
      let term = lowering.valueFor(index);
      if (term.type !== offsetType)
        term = emit(lowering, term.type.bits < type.bits ? 'sext' : 'trunc', offsetType, [term]);
      const size = shape.scalable
        ? emit(lowering, 'mul', offsetType, [lowering.vectorScale(offsetType), constant(shape.size)])
        : constant(shape.size);
      terms.push(size === constant(1n) ? term : emit(lowering, 'mul', offsetType, [term, size], given));
    }
  }
  const [first = constant(0n), ...rest] = terms.filter((term) => term !== constant(0n));
  const offset = rest.reduce((sum, term) => emit(lowering, 'add', offsetType, [sum, term], given), first);
  const address = builder.append({ kind: 'offset' }, type, [lowering.valueFor(base), offset]);
  address.licences = given;
  return address;
}

function lowerComparison(lowering: Lowering, predicate: string, a: Value, b: Value): Instruction {
  return emit(lowering, predicate.replace('g', 'l') as Operation, bool, predicate[1] === 'g' ? [b, a] : [a, b]);
}

export function checkedOperation(
  call: Computation,
): { readonly signed: boolean; readonly operation: Operation } | undefined {
  const [, sign, operation] = /^([su])(add|sub|mul)\.with\.overflow/.exec(intrinsicOf(call)) ?? [];
  const [a, b] = call.operands;
  const isScalar = call.operands.length === 2 && a.type.kind === 'int' && b.type.text === a.type.text;
  return sign && isScalar ? { signed: sign === 's', operation: operation as Operation } : undefined;
}

/** With a constant operand, adding or subtracting overflows on one side of a bound, so the flag can end a counted loop. */
function lowerChecked(
  lowering: Lowering,
  { operands: [pair], indices }: Computation,
  type: Type,
): Instruction | undefined {
  const call = lowering.definitionOf(pair);
  const checked = call && checkedOperation(call);
  if (!checked) return undefined;
  const [a, b] = call.operands.map((operand) => lowering.valueFor(operand));
  if (indices?.[0] === 0) return a.type === type ? emit(lowering, checked.operation, type, [a, b]) : undefined;
  if (type !== bool || b.kind !== 'constant' || b.value === 0n || checked.operation === 'mul') return undefined;
  const { bits } = a.type;
  const step =
    (checked.signed ? BigInt.asIntN(bits, BigInt(b.value)) : BigInt(b.value)) *
    (checked.operation === 'add' ? 1n : -1n);
  const bound = lowering.builder.fn.constant(a.type, (checked.signed ? 1n << BigInt(bits - 1) : 0n) - step);
  return lowerComparison(lowering, (checked.signed ? 's' : 'u') + (step > 0n ? 'ge' : 'lt'), a, bound);
}

function lowerIntrinsic(lowering: Lowering, intrinsic: string, type: Type, [a, b]: Value[]): Instruction | undefined {
  if (type.kind !== 'int' || a?.type !== type || !b) return undefined;
  const family = familyOf(intrinsic);
  if (family === 'abs') return emit(lowering, 'abs', type, [a], b.kind === 'constant' && b.value ? noSignedWrap : 0);
  if (b.type !== type) return undefined;
  if (/^[su]m(?:in|ax)$/.test(family)) return emit(lowering, family as Operation, type, [a, b]);
  if (intrinsic.startsWith('usub.sat'))
    return emit(lowering, 'sub', type, [a, emit(lowering, 'umin', type, [a, b])], noUnsignedWrap);
  if (!intrinsic.startsWith('uadd.sat')) return undefined;
  const room = emit(lowering, 'xor', type, [b, lowering.builder.fn.constant(type, -1n)]);
  return emit(lowering, 'add', type, [emit(lowering, 'umin', type, [a, room]), b], noUnsignedWrap);
}

function lowerForeign(lowering: Lowering, computation: Computation, type: Type, operands: Value[]): Instruction {
  const { opcode, call } = computation;
  const intrinsic = intrinsicOf(computation);
  const behaviour = behaviourOf(lowering.module, computation);
  const foreign = (name: string, inputs: Value[]) =>
    lowering.builder.append({ kind: 'foreign', name, ...behaviour }, type, inputs);
  if (!call) return foreign(opcode === 'bitcast' && operands[0].type === type ? 'copy' : opcode, operands);
  if ((intrinsic === 'assume' || intrinsic === 'experimental.guard') && operands[0]?.type === bool)
    return foreign(intrinsic === 'assume' ? 'assume' : 'guard', operands);
  const isAnnotation = /^(?:ptr\.)?annotation|^start\.loop\.iterations/.test(intrinsic);
  const returned = isAnnotation
    ? 0
    : argumentAttributes(lowering.module, call).findIndex((attributes) => attributes.has('returned'));
  const copied = returned < 0 ? undefined : lowering.valueFor(computation.operands[returned] ?? call.callee);
  if (copied?.type === type) return foreign('copy', [copied]);
  return foreign(opcode, call.callee.kind === 'local' ? [...operands, lowering.valueFor(call.callee)] : operands);
}

/** The last instruction that it appends is the value. */
export function lowerComputation(lowering: Lowering, computation: Computation): Instruction {
  const { opcode, flags, element } = computation;
  const type = lowering.layout.coreType(resultType(lowering.layout, computation));
  const operands = computation.operands
    .filter(({ kind }) => kind !== 'metadata')
    .map((operand) => lowering.valueFor(operand));
  if (type.kind === 'opaque') return lowerForeign(lowering, computation, type, operands);
  if (opcode === 'getelementptr' && element) return lowerAddress(lowering, computation, element, type);
  if (opcode === 'icmp') return lowerComparison(lowering, flags[flags.length - 1], operands[0], operands[1]);
  const isCore =
    ['select', 'trunc', 'zext', 'sext'].includes(opcode) || (binaryOpcodes.includes(opcode) && opcode !== 'frem');
  if (isCore && isOperation(opcode)) return emit(lowering, opcode, type, operands, licencesOf(computation));
  const special =
    opcode === 'extractvalue'
      ? lowerChecked(lowering, computation, type)
      : opcode === 'call'
        ? lowerIntrinsic(lowering, intrinsicOf(computation), type, operands)
        : undefined;
  return special ?? lowerForeign(lowering, computation, type, operands);
}
