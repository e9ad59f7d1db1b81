/**
 * The typing rules of variables, accesses and calls. HLSL before legalization stores and passes structures that only
 * match logically, and passes pointers of other storage classes, so both are taken.
 */
import { enums, op } from '../format/grammar.ts';
import { fail } from './fault.ts';
import {
  anything,
  both,
  type Check,
  demand,
  demandOperand,
  demandResult,
  demandResultType,
  demandType,
  each,
  integer,
  integers,
  pointer,
  range,
  signature,
  type Typed,
} from './signatures.ts';
import { isPointer, partOf, type Type, valueOfConstant } from './types.ts';

const typedPointer = demand('a typed pointer', ({ opcode }) => opcode === op.TypePointer);
const toImage = demand('to an image', ({ element }) => !element || element.opcode === op.TypeImage);
const toResult = demand("to the result's type", ({ element }, result) => !element || element === result);
const data = demand('data', ({ opcode }) => opcode !== op.TypeVoid && opcode !== op.TypeFunction);

function variable(typed: Typed): void {
  demandResult(typed, typedPointer);
  const { result, instruction, ids } = typed;
  const [storage, initializer] = instruction.operands;
  if (storage !== result.operands[0]) fail(`the storage class is not that of the type %${result.id}`);
  const isLocal = ids.get(instruction.result).owner !== undefined;
  if (isLocal !== (storage === enums.StorageClass.Function))
    fail('a variable must have the storage class Function if it is in a function, and only then');
  if (instruction.operands.length === 1) return;
  if (ids.get(initializer).owner) fail(`the initializer %${initializer} must be a constant or a global variable`);
  demandType(typed, 1, result.element!);
}

function store(typed: Typed): void {
  demandOperand(typed, 0, pointer);
  demandOperand(typed, 1, data);
  const { element } = typed.types[0];
  if (element && element.shape !== typed.types[1].shape) demandType(typed, 1, element);
}

function copy(typed: Typed): void {
  demandOperand(typed, 0, pointer);
  demandOperand(typed, 1, pointer);
  const [{ element: target }, { element: source }] = typed.types;
  if (target && source && target !== source) fail(`the target holds %${target.id}, but the source %${source.id}`);
}

const chainEnds = signature(typedPointer, typedPointer);

function accessChain(typed: Typed): void {
  chainEnds(typed);
  const {
    result,
    types,
    ids,
    instruction: { opcode, operands },
  } = typed;
  if (result.operands[0] !== types[0].operands[0]) fail('the result must have the storage class of the base');
  const first = opcode === op.PtrAccessChain || opcode === op.InBoundsPtrAccessChain ? 2 : 1;
  let part = types[0].element!;
  for (let at = 1; at < operands.length; at++) {
    demandOperand(typed, at, integer);
    if (at < first) continue;
    const index = part.opcode === op.TypeStruct ? valueOfConstant(ids.get(operands[at]).instruction) : 0;
    part = partOf(part, index ?? fail(`the index %${operands[at]} into a structure must be a constant`));
  }
  if (part !== result.element) fail(`the indexes lead to %${part.id}, but the result points to %${result.element!.id}`);
}

const lengthEnds = signature(integer, typedPointer);

function arrayLength(typed: Typed): void {
  lengthEnds(typed);
  const { opcode, members } = typed.types[0].element!;
  const isLast = opcode === op.TypeStruct && typed.instruction.operands[1] === members.length - 1;
  if (!isLast || members.at(-1)!.opcode !== op.TypeRuntimeArray)
    fail('the member must be the last of a structure, and a runtime array');
}

const pointsToMatching = (a: Type, b: Type) => isPointer(a) && isPointer(b) && a.element?.shape === b.element?.shape;

function call(typed: Typed): void {
  const {
    ids,
    types,
    instruction: { operands },
  } = typed;
  const { opcode, members } = ids.typeNamed(ids.madeBy(operands[0], op.Function).operands[1]);
  if (opcode !== op.TypeFunction) fail(`%${operands[0]} does not have a function type`);
  demandResultType(typed, members[0]);
  if (operands.length !== members.length)
    fail(`%${operands[0]} takes ${members.length - 1} arguments, but ${operands.length - 1} are given`);
  for (let at = 1; at < operands.length; at++)
    if (!pointsToMatching(types[at], members[at])) demandType(typed, at, members[at]);
}

export const memoryChecks: (readonly [number, Check])[] = [
  [op.Variable, variable],
  [op.Load, signature(data, both(pointer, toResult))],
  [op.Store, store],
  [op.CopyMemory, copy],
  [op.CopyMemorySized, signature(anything, pointer, pointer, integer)],
  ...each([op.AccessChain, op.InBoundsAccessChain, op.PtrAccessChain, op.InBoundsPtrAccessChain], accessChain),
  [op.ArrayLength, arrayLength],
  [op.ImageTexelPointer, signature(pointer, both(pointer, toImage), integers, integer)],
  ...each(range(op.AtomicLoad, op.AtomicXor), signature(anything, pointer, integer, integer)),
  [op.FunctionCall, call],
];
