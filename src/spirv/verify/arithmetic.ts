/** The typing rules of arithmetic, comparisons, conversions and products. */
import { op } from '../format/grammar.ts';
import { fail } from './fault.ts';
import {
  anything,
  boolean,
  booleans,
  both,
  type Check,
  component,
  demand,
  each,
  float,
  floats,
  integer,
  integers,
  likeFirst,
  matrix,
  ofResults,
  range,
  same,
  sameIntegers,
  sameLanes,
  signature,
  struct,
  type Typed,
  vector,
} from './signatures.ts';
import { isPointer, type Type } from './types.ts';

const someFloats = both(floats, sameLanes);
const someIntegers = both(integers, sameLanes);
const floatVector = both(vector, demand('of floats', floats.holds));
const firstWidth = demand("and the first operand's width", (type, _, first) => type.width === first.width);
const otherWidth = demand('and another width', (type, result) => type.width !== result.width);
const condition = demand(
  "a boolean, or a vector of them with the result's number of components",
  ({ scalar, lanes }, result) => scalar === op.TypeBool && (lanes === 1 || lanes === result.lanes),
);
const pair = both(
  struct,
  demand(
    'of two integer scalars or vectors of one type',
    ({ members }) => members.length === 2 && members[0] === members[1] && members[0].scalar === op.TypeInt,
  ),
);
const member = demand("of the type of the result's members", (type, { members }) => type === members[0]);
const bits = demand('a pointer, or a scalar or vector of numbers', (type) => type.width > 0 || isPointer(type));
const sameSize = demand(
  "with the result's number of bits",
  (type, result) => isPointer(type) || isPointer(result) || type.width * type.lanes === result.width * result.lanes,
);

const rowsOf = (type: Type) => type.element!.lanes;
const scalarOf = (type: Type): Type => (type.element ? scalarOf(type.element) : type);

/** A product whose operands have the result's scalars, and whose sizes must agree. */
function product(kinds: Check, sizesAgree: (result: Type, left: Type, right: Type) => boolean): Check {
  return (typed: Typed) => {
    kinds(typed);
    const { result, types, instruction } = typed;
    if (instruction.operands.some((_, at) => scalarOf(types[at]) !== scalarOf(result)))
      fail('the operands and the result must have the same scalar type');
    if (!sizesAgree(result, types[0], types[1])) fail('the sizes of the operands and the result do not agree');
  };
}

export const arithmeticChecks = [
  ...each([op.FNegate, op.QuantizeToF16, ...range(op.DPdx, op.FwidthCoarse)], signature(floats, same)),
  ...each([op.FAdd, op.FSub, op.FMul, op.FDiv, op.FRem, op.FMod], signature(floats, same, same)),
  ...each([op.SNegate, op.Not], signature(integers, sameIntegers)),
  ...each(
    [op.IAdd, op.ISub, op.IMul, op.SDiv, op.SRem, op.SMod, op.BitwiseOr, op.BitwiseXor, op.BitwiseAnd],
    signature(integers, sameIntegers, sameIntegers),
  ),
  ...each([op.UDiv, op.UMod], signature(integers, same, same)),
  ...each(range(op.ShiftRightLogical, op.ShiftLeftLogical), signature(integers, sameIntegers, someIntegers)),
  ...each([op.BitFieldInsert], signature(integers, same, same, integer, integer)),
  ...each([op.BitFieldSExtract, op.BitFieldUExtract], signature(integers, same, integer, integer)),
  ...each([op.BitReverse], signature(integers, same)),
  ...each([op.BitCount], signature(integers, someIntegers)),
  ...each(range(op.IAddCarry, op.SMulExtended), signature(pair, member, member)),

  ...each([op.Any, op.All], signature(boolean, both(vector, ofResults))),
  ...each(range(op.IsNan, op.SignBitSet), signature(booleans, someFloats)),
  ...each(
    [...range(op.LessOrGreater, op.Unordered), ...range(op.FOrdEqual, op.FUnordGreaterThanEqual)],
    signature(booleans, someFloats, likeFirst),
  ),
  ...each(range(op.IEqual, op.SLessThanEqual), signature(booleans, someIntegers, both(someIntegers, firstWidth))),
  ...each(range(op.LogicalEqual, op.LogicalAnd), signature(booleans, same, same)),
  ...each([op.LogicalNot], signature(booleans, same)),
  ...each([op.Select], signature(anything, condition, same, same)),

  ...each([op.ConvertFToU, op.ConvertFToS], signature(integers, someFloats)),
  ...each([op.ConvertSToF, op.ConvertUToF], signature(floats, someIntegers)),
  ...each([op.UConvert, op.SConvert], signature(integers, both(someIntegers, otherWidth))),
  ...each([op.FConvert], signature(floats, someFloats)),
  ...each([op.Bitcast], signature(bits, both(bits, sameSize))),

  ...each([op.VectorTimesScalar], signature(floatVector, same, component)),
  ...each(
    [op.Dot],
    product(signature(float, vector, vector), (_, a, b) => a.lanes === b.lanes),
  ),
  ...each(
    [op.MatrixTimesScalar],
    product(signature(matrix, same, float), () => true),
  ),
  ...each(
    [op.VectorTimesMatrix],
    product(signature(vector, vector, matrix), (result, a, b) => result.lanes === b.length && a.lanes === rowsOf(b)),
  ),
  ...each(
    [op.MatrixTimesVector],
    product(signature(vector, matrix, vector), (result, a, b) => result.lanes === rowsOf(a) && a.length === b.lanes),
  ),
  ...each(
    [op.MatrixTimesMatrix],
    product(
      signature(matrix, matrix, matrix),
      (result, a, b) => rowsOf(result) === rowsOf(a) && result.length === b.length && a.length === rowsOf(b),
    ),
  ),
  ...each(
    [op.OuterProduct],
    product(
      signature(matrix, vector, vector),
      (result, a, b) => rowsOf(result) === a.lanes && result.length === b.lanes,
    ),
  ),
  ...each(
    [op.Transpose],
    product(signature(matrix, matrix), (result, a) => rowsOf(result) === a.length && result.length === rowsOf(a)),
  ),
];
