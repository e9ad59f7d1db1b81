/** The typing rules of the instructions of GLSL.std.450. */
import { glsl, op } from '../format/grammar.ts';
import {
  both,
  type Check,
  type Demand,
  demand,
  each,
  float,
  floats,
  integer,
  integers,
  matrix,
  ofResults,
  pointer,
  range,
  same,
  sameIntegers,
  sameLanes,
  signatureFrom,
  struct,
} from './signatures.ts';

/** The set and the instruction's number come before the operands. */
const signature = (result: Demand, ...operands: Demand[]) => signatureFrom(2, result, operands);

const lanes = (count: number) => demand(`with ${count} components`, (type) => type.lanes === count);
const square = both(
  matrix,
  demand('that is square', ({ length, element }) => length === element!.lanes),
);
const ofScalars = demand("of the result's type", ({ element }, result) => element!.element === result);
const twoMembers = both(
  struct,
  demand('of two members', ({ members }) => members.length === 2),
);
const firstMember = demand("of the type of the result's first member", (type, { members }) => type === members[0]);
const toResult = demand(
  "to the result's type",
  ({ opcode, element }, result) => opcode !== op.TypePointer || element === result,
);
const toIntegers = demand(
  "to integers with the result's number of components",
  ({ element }, result) => !element || (element.scalar === op.TypeInt && element.lanes === result.lanes),
);
const asFirst = demand("and the first operand's size", (type, _, first) => type.lanes === first.lanes);

export const glslChecks = new Map<number, Check>([
  ...each(
    [
      ...range(glsl.Round, glsl.FAbs),
      glsl.FSign,
      glsl.Normalize,
      ...range(glsl.Floor, glsl.Atanh),
      ...range(glsl.Exp, glsl.InverseSqrt),
    ],
    signature(floats, same),
  ),
  ...each(
    [glsl.Atan2, glsl.Pow, glsl.FMin, glsl.FMax, glsl.NMin, glsl.NMax, glsl.Step, glsl.Reflect],
    signature(floats, same, same),
  ),
  ...each(
    [glsl.FClamp, glsl.NClamp, glsl.FMix, glsl.SmoothStep, glsl.Fma, glsl.FaceForward],
    signature(floats, same, same, same),
  ),
  ...each([glsl.SAbs, glsl.SSign, glsl.FindILsb, glsl.FindSMsb, glsl.FindUMsb], signature(integers, sameIntegers)),
  ...each([glsl.UMin, glsl.SMin, glsl.UMax, glsl.SMax], signature(integers, sameIntegers, sameIntegers)),
  ...each([glsl.UClamp, glsl.SClamp], signature(integers, sameIntegers, sameIntegers, sameIntegers)),
  [glsl.Determinant, signature(float, both(square, ofScalars))],
  [glsl.MatrixInverse, signature(square, same)],
  [glsl.Modf, signature(floats, same, both(pointer, toResult))],
  [glsl.Frexp, signature(floats, same, both(pointer, toIntegers))],
  ...each([glsl.ModfStruct, glsl.FrexpStruct], signature(twoMembers, both(floats, firstMember))),
  [glsl.Ldexp, signature(floats, same, both(integers, sameLanes))],
  [glsl.Length, signature(float, both(floats, ofResults))],
  [glsl.Distance, signature(float, both(floats, ofResults), both(both(floats, ofResults), asFirst))],
  [glsl.Cross, signature(both(floats, lanes(3)), same, same)],
  [glsl.Refract, signature(floats, same, same, float)],
  ...each([glsl.PackSnorm4x8, glsl.PackUnorm4x8], signature(integer, both(floats, lanes(4)))),
  ...each(range(glsl.PackSnorm2x16, glsl.PackHalf2x16), signature(integer, both(floats, lanes(2)))),
  [glsl.PackDouble2x32, signature(float, both(integers, lanes(2)))],
  ...each(range(glsl.UnpackSnorm2x16, glsl.UnpackHalf2x16), signature(both(floats, lanes(2)), integer)),
  ...each([glsl.UnpackSnorm4x8, glsl.UnpackUnorm4x8], signature(both(floats, lanes(4)), integer)),
  [glsl.UnpackDouble2x32, signature(both(integers, lanes(2)), float)],
]);
