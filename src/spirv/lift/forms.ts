/** The one table between SPIR-V's instructions and the core operations. Lifting reads it one way, and lowering the other. */
import type { AggregateOperation } from '../../core/aggregates.ts';
import { patterns, ruleSet, x, y, z, type Application, type Rule } from '../../core/rewriting.ts';
import { allRules } from '../../core/rules.ts';
import { isBool, type Type } from '../../core/types.ts';
import { glsl, op } from '../format/grammar.ts';
import { isSigned } from './types.ts';

const { add, sub, mul, sdiv, udiv, srem, urem, floorDiv, and, or, xor, shl, ashr, lshr, not, select } = patterns;
const { smin, smax, umin, umax, abs, eq, ne, slt, sle, ult, ule, feq, flt, fle, zext, sext, trunc } = patterns;
const { fadd, fsub, fmul, fdiv, frem, fneg, fabs, sqrt, floor, ceil, ftrunc, roundEven, lesser, greater } = patterns;
const { fromInteger, toInteger, fconvert, exp, log, log2, pow } = patterns;

/** An opcode, or an instruction of GLSL.std.450 above every opcode. */
export type Code = number;
export const glslBase = 0x10000;
const ext = (name: keyof typeof glsl): Code => glslBase + glsl[name];

export interface Form {
  readonly code: Code;
  /** Its wildcards x, y and z are the instruction's operands in order. */
  readonly pattern: Application;
  /** Tells apart forms that share a code or a pattern, by the types of the first operand and the result. */
  readonly fits: (from: Type, to: Type) => boolean;
}

const formsFor = (fits: Form['fits'], rows: [Code, Application][]): Form[] =>
  rows.map(([code, pattern]) => ({ code, pattern, fits }));
const always = () => true;

const lifted: Form[] = [
  formsFor(isBool, [
    [op.LogicalAnd, and(x, y)],
    [op.LogicalOr, or(x, y)],
    [op.LogicalEqual, eq(x, y)],
    [op.LogicalNotEqual, ne(x, y)],
    [op.LogicalNotEqual, xor(x, y)],
  ]),
  formsFor(
    (from) => !isBool(from),
    [
      [op.SNegate, sub(0, x)],
      [op.Not, xor(x, -1)],
      [op.IAdd, add(x, y)],
      [op.ISub, sub(x, y)],
      [op.IMul, mul(x, y)],
      [op.SDiv, sdiv(x, y)],
      [op.UDiv, udiv(x, y)],
      [op.SRem, srem(x, y)],
      [op.UMod, urem(x, y)],
      [op.BitwiseAnd, and(x, y)],
      [op.BitwiseOr, or(x, y)],
      [op.BitwiseXor, xor(x, y)],
      [op.ShiftLeftLogical, shl(x, y)],
      [op.ShiftRightArithmetic, ashr(x, y)],
      [op.ShiftRightLogical, lshr(x, y)],
      [op.IEqual, eq(x, y)],
      [op.INotEqual, ne(x, y)],
      [op.SLessThan, slt(x, y)],
      [op.SLessThanEqual, sle(x, y)],
      [op.SGreaterThan, slt(y, x)],
      [op.SGreaterThanEqual, sle(y, x)],
      [op.ULessThan, ult(x, y)],
      [op.ULessThanEqual, ule(x, y)],
      [op.UGreaterThan, ult(y, x)],
      [op.UGreaterThanEqual, ule(y, x)],
      [ext('SMin'), smin(x, y)],
      [ext('SMax'), smax(x, y)],
      [ext('UMin'), umin(x, y)],
      [ext('UMax'), umax(x, y)],
      [ext('SAbs'), abs(x)],
    ],
  ),
  formsFor(always, [
    [op.FUnordNotEqual, not(feq(x, y))],
    [op.FUnordLessThan, not(fle(y, x))],
    [op.FUnordLessThanEqual, not(flt(y, x))],
    [op.FUnordGreaterThan, not(fle(x, y))],
    [op.FUnordGreaterThanEqual, not(flt(x, y))],
    [op.LogicalNot, not(x)],
    [op.Select, select(x, y, z)],
    [op.FOrdEqual, feq(x, y)],
    [op.FOrdLessThan, flt(x, y)],
    [op.FOrdLessThanEqual, fle(x, y)],
    [op.FOrdGreaterThan, flt(y, x)],
    [op.FOrdGreaterThanEqual, fle(y, x)],
    [op.FAdd, fadd(x, y)],
    [op.FSub, fsub(x, y)],
    [op.FMul, fmul(x, y)],
    [op.FDiv, fdiv(x, y)],
    [op.FRem, frem(x, y)],
    [op.FNegate, fneg(x)],
    [op.FConvert, fconvert(x)],
    [op.ConvertSToF, fromInteger(x)],
    [ext('FAbs'), fabs(x)],
    [ext('Sqrt'), sqrt(x)],
    [ext('Floor'), floor(x)],
    [ext('Ceil'), ceil(x)],
    [ext('Trunc'), ftrunc(x)],
    [ext('RoundEven'), roundEven(x)],
    [ext('FMin'), lesser(x, y)],
    [ext('FMax'), greater(x, y)],
  ]),
  formsFor((_, to) => isSigned(to), [[op.ConvertFToS, toInteger(x)]]),
  formsFor((_, to) => !isSigned(to), [[op.ConvertFToU, toInteger(x)]]),
  formsFor((from, to) => from.bits < to.bits, [[op.SConvert, sext(x)]]),
  formsFor((from, to) => from.bits < to.bits && !isSigned(to), [[op.UConvert, zext(x)]]),
  formsFor((from, to) => from.bits > to.bits, [[op.SConvert, trunc(x)]]),
  formsFor((from, to) => from.bits > to.bits && !isSigned(to), [[op.UConvert, trunc(x)]]),
].flat();

const hostFunctions = ['Sin', 'Cos', 'Tan', 'Asin', 'Acos', 'Atan', 'Sinh', 'Cosh', 'Tanh'] as const;
const differ = or(flt(x, y), flt(y, x));

/** These stay foreign, since rules could take them apart, or a GPU is less exact than their ranges say. Constants fold by them. */
const folded: Form[] = formsFor(always, [
  [op.SMod, sub(x, mul(floorDiv(x, y), y))],
  [op.FMod, fsub(x, fmul(floor(fdiv(x, y)), y))],
  [op.FOrdNotEqual, differ],
  [op.FUnordEqual, not(differ)],
  [op.IsNan, not(feq(x, x))],
  [op.IsInf, feq(fabs(x), Infinity)],
  [op.ConvertUToF, fromInteger(x)],
  [op.ConvertFToS, toInteger(x)],
  [op.UConvert, zext(x)],
  [ext('FClamp'), lesser(greater(x, y), z)],
  [ext('NClamp'), lesser(greater(x, y), z)],
  [ext('NMin'), lesser(x, y)],
  [ext('NMax'), greater(x, y)],
  [ext('SClamp'), smin(smax(x, y), z)],
  [ext('UClamp'), umin(umax(x, y), z)],
  [ext('FMix'), fadd(fmul(x, fsub(1, z)), fmul(y, z))],
  [ext('Fma'), fadd(fmul(x, y), z)],
  [ext('Fract'), fsub(x, floor(x))],
  [ext('Step'), select(flt(y, x), 0, 1)],
  [ext('FSign'), select(flt(0, x), 1, select(flt(x, 0), -1, 0))],
  [ext('SSign'), smin(smax(x, -1), 1)],
  [ext('Radians'), fmul(x, Math.PI / 180)],
  [ext('Degrees'), fmul(x, 180 / Math.PI)],
  [ext('InverseSqrt'), fdiv(1, sqrt(x))],
  [ext('Pow'), pow(x, y)],
  [ext('Exp'), exp(x)],
  [ext('Exp2'), pow(2, x)],
  [ext('Log'), log(x)],
  [ext('Log2'), log2(x)],
  [ext('Atan2'), patterns.atan2(x, y)],
  ...hostFunctions.map((name): [Code, Application] => [
    ext(name),
    patterns[name.toLowerCase() as Lowercase<typeof name>](x),
  ]),
]);

function indexed<Key>(forms: readonly Form[], keyOf: (form: Form) => Key): ReadonlyMap<Key, readonly Form[]> {
  const lists = new Map<Key, Form[]>();
  for (const form of forms) lists.set(keyOf(form), [...(lists.get(keyOf(form)) ?? []), form]);
  return lists;
}

export const formsByCode = indexed(lifted, (form) => form.code);
export const foldingFormsByCode = indexed([...lifted, ...folded], (form) => form.code);
/** A larger pattern comes before a smaller one with the same root. */
export const formsByOperation = indexed(lifted, (form) => form.pattern.operation);

export const opcodeOfAggregate: Readonly<Record<AggregateOperation, op>> = {
  extract: op.CompositeExtract,
  insert: op.CompositeInsert,
  construct: op.CompositeConstruct,
  shuffle: op.VectorShuffle,
  extractDynamic: op.VectorExtractDynamic,
  insertDynamic: op.VectorInsertDynamic,
  repack: op.Bitcast,
  dot: op.Dot,
  vectorTimesScalar: op.VectorTimesScalar,
  matrixTimesScalar: op.MatrixTimesScalar,
  matrixTimesVector: op.MatrixTimesVector,
  vectorTimesMatrix: op.VectorTimesMatrix,
  matrixTimesMatrix: op.MatrixTimesMatrix,
  transpose: op.Transpose,
};

/** From SPIR-V's order of operands to the core's, or back. Only an insert differs: SPIR-V names the part first. */
export const inOtherOrder = <Operand>(operation: AggregateOperation, operands: Operand[]): Operand[] =>
  operation === 'insert' ? operands.toReversed() : operands;

export const aggregateOfOpcode: ReadonlyMap<number, AggregateOperation> = new Map(
  Object.entries(opcodeOfAggregate).map(([name, opcode]) => [opcode, name as AggregateOperation]),
);

/** FMin may give either operand if one is NaN, which a select does not. OpUConvert cannot give a signed type. */
const keepsMeaning = ({ pattern, result }: Rule) =>
  !(pattern.operation === 'select' && ['lesser', 'greater'].includes(rootOf(result))) && rootOf(result) !== 'zext';
const rootOf = (result: Rule['result']) =>
  typeof result === 'object' && result.kind === 'apply' ? result.operation : '';
const needsGlsl = ({ result }: Rule) => ['smin', 'smax', 'abs'].includes(rootOf(result));

export const shaderRules = ruleSet(allRules.filter(keepsMeaning));
export const kernelRules = ruleSet(allRules.filter((it) => keepsMeaning(it) && !needsGlsl(it)));
