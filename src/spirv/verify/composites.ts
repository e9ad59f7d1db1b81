/** The typing rules of constants, and of the instructions that build composites and take them apart. */
import { op } from '../format/grammar.ts';
import { fail } from './fault.ts';
import { isConstant } from './ids.ts';
import {
  anything,
  boolean,
  both,
  type Check,
  component,
  demand,
  demandOperand,
  demandResult,
  demandResultType,
  demandType,
  each,
  integer,
  ofResults,
  same,
  signature,
  type Typed,
  vector,
} from './signatures.ts';
import { partOf, type Type } from './types.ts';

const number = demand('an integer or float scalar', ({ lanes, width }) => lanes === 1 && width > 0);
const data = demand('data', ({ opcode }) => opcode !== op.TypeVoid && opcode !== op.TypeFunction);
const composite = demand(
  'a composite of a fixed size',
  ({ opcode, length }) => opcode === op.TypeStruct || (length > 0 && opcode !== op.TypeRuntimeArray),
);
const components = demand("a scalar or a vector of the result's component type", (type, { element }) =>
  type.opcode === op.TypeVector ? type.element === element : type === element,
);
const matching = demand("of a type that matches the result's logically", ({ shape }, result) => shape === result.shape);

function scalarConstant(typed: Typed): void {
  demandResult(typed, number);
  const { width } = typed.result;
  const { length } = typed.instruction.operands;
  if (length !== Math.ceil(width / 32))
    fail(`the word count is wrong: the literal has ${length} words for ${width} bits`);
}

/** One operand for each part. */
function parts(typed: Typed): void {
  demandResult(typed, composite);
  const { result, instruction } = typed;
  const { length } = instruction.operands;
  if (length !== result.length && result.length < Infinity)
    fail(`the type %${result.id} has ${result.length} parts, but ${length} are given`);
  for (let at = 0; at < length; at++) demandType(typed, at, partOf(result, at));
}

function constantParts(typed: Typed): void {
  parts(typed);
  for (const id of typed.instruction.operands)
    if (!isConstant(typed.ids.get(id).instruction.opcode)) fail(`%${id} is not a constant`);
}

function construct(typed: Typed): void {
  const { result, instruction, types } = typed;
  if (result.opcode !== op.TypeVector) return parts(typed);
  let lanes = 0;
  for (let at = 0; at < instruction.operands.length; at++) {
    demandOperand(typed, at, components);
    lanes += types[at].lanes;
  }
  if (lanes !== result.lanes) fail(`the type %${result.id} has ${result.lanes} components, but ${lanes} are given`);
}

/** The part that the literals from `first` on lead to. */
function partAt(whole: Type, operands: readonly number[], first: number): Type {
  if (operands.length === first) fail('an index is missing');
  let part = whole;
  for (let at = first; at < operands.length; at++) part = partOf(part, operands[at]);
  return part;
}

function insert(typed: Typed): void {
  demandOperand(typed, 1, same);
  demandType(typed, 0, partAt(typed.result, typed.instruction.operands, 2));
}

const source = both(vector, demand("of the result's component type", components.holds));
const shuffled = signature(vector, source, source);

function shuffle(typed: Typed): void {
  shuffled(typed);
  const {
    result,
    types,
    instruction: { operands },
  } = typed;
  if (operands.length - 2 !== result.lanes)
    fail(`the type %${result.id} has ${result.lanes} components, but ${operands.length - 2} are given`);
  const available = types[0].lanes + types[1].lanes;
  for (let at = 2; at < operands.length; at++)
    if (operands[at] >= available && operands[at] !== 0xffffffff)
      fail(`the component ${operands[at]} is out of range: the two vectors have ${available}`);
}

export const compositeChecks: (readonly [number, Check])[] = [
  ...each([op.ConstantTrue, op.ConstantFalse, op.SpecConstantTrue, op.SpecConstantFalse], signature(boolean)),
  ...each([op.Constant, op.SpecConstant], scalarConstant),
  ...each([op.ConstantComposite, op.SpecConstantComposite], constantParts),
  ...each([op.ConstantNull, op.Undef], signature(data)),
  [op.CompositeConstruct, construct],
  [op.CompositeExtract, (typed) => demandResultType(typed, partAt(typed.types[0], typed.instruction.operands, 1))],
  [op.CompositeInsert, insert],
  [op.VectorShuffle, shuffle],
  [op.VectorExtractDynamic, signature(anything, both(vector, ofResults), integer)],
  [op.VectorInsertDynamic, signature(vector, same, component, integer)],
  [op.CopyObject, signature(data, same)],
  [op.CopyLogical, signature(composite, matching)],
];
