/** Mathematical functions on expressions. Those of floats work in f64 on an f64, and in f32 on anything else. */

import type { Operation } from '../../core/operations.ts';
import { int } from '../../core/types.ts';
import { apply, applyTo, constant, convert, integer, toWidth } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { fromElement, scalarTypes, type ScalarType, type TypeName } from '../scalar-types.ts';
import { divideTowardZero, greatest, least, remainder } from './arithmetic.ts';
import type { Shared } from './choices.ts';
import { integerType, type Common, type Floating, type Unsigned } from './matching.ts';
import { castTo, combine, matched, requireKind, Value, type NameOf, type Operand } from './value.ts';

const { bool, f32, f64 } = scalarTypes;

/** The type of an operation on two operands. */
export type Matched<A, B> = Common[NameOf<A>][NameOf<B>];

function onFloats<T extends TypeName>(
  subject: string,
  operands: readonly Operand[],
  build: (...nodes: Expr[]) => Expr,
): Value<T> {
  const type = operands.some((operand) => operand instanceof Value && operand.scalarType === f64) ? f64 : f32;
  return new Value(build(...operands.map((operand) => castTo(type, operand, subject).node)), type);
}

const unary =
  (subject: string, build: (x: Expr) => Expr) =>
  <O extends Operand>(x: O): Value<Floating[NameOf<O>]> =>
    onFloats(subject, [x], build);

const binary =
  (subject: string, build: (a: Expr, b: Expr) => Expr) =>
  <A extends Operand, B extends Operand>(a: A, b: B): Value<Floating[Matched<A, B>]> =>
    onFloats(subject, [a, b], build);

/** The host's functions exist only on f64. */
const inDouble =
  (operation: Operation) =>
  (...nodes: Expr[]) =>
    toWidth(apply(operation, ...nodes.map((node) => toWidth(node, 64))), nodes[0].type.bits);

const fromHost = (operation: Operation) => unary(operation, inDouble(operation));

export const exp = fromHost('exp');
export const log = fromHost('log');
export const sin = fromHost('sin');
export const cos = fromHost('cos');
export const tan = fromHost('tan');
export const asin = fromHost('asin');
export const acos = fromHost('acos');
export const atan = fromHost('atan');
export const sinh = fromHost('sinh');
export const cosh = fromHost('cosh');
export const tanh = fromHost('tanh');
export const asinh = fromHost('asinh');
export const acosh = fromHost('acosh');
export const atanh = fromHost('atanh');
export const pow = binary('pow', inDouble('pow'));
export const atan2 = binary('atan2', inDouble('atan2'));

export const sqrt = unary('sqrt', (x) => apply('sqrt', x));
/** `sqrt(a * a + b * b)`, which may overflow on the way. */
export const hypot = binary('hypot', (a, b) => apply('sqrt', apply('fadd', apply('fmul', a, a), apply('fmul', b, b))));
export const floor = unary('floor', (x) => apply('floor', x));
export const ceil = unary('ceil', (x) => apply('ceil', x));
/** Ties go to the even neighbour. */
export const round = unary('round', (x) => apply('roundEven', x));
export const trunc = unary('trunc', (x) => apply('ftrunc', x));
/** `x - trunc(x)`, which has the sign of x. */
export const fract = unary('fract', (x) => apply('fsub', x, apply('ftrunc', x)));

const floatTest =
  (subject: string, test: (x: Expr) => Expr) =>
  (x: Operand): Value<'bool'> => {
    if (x instanceof Value) requireKind(subject, 'floats', x.scalarType);
    return new Value(onFloats(subject, [x], test).node, bool);
  };

export const isNaN = floatTest('isNaN', (x) => apply('not', apply('feq', x, x)));
export const isInf = floatTest('isInf', (x) => applyTo('feq', apply('fabs', x), Infinity));
export const isFinite = floatTest('isFinite', (x) => applyTo('flt', apply('fabs', x), Infinity));

const unsignedOf = (type: ScalarType) => (type.kind === 'signed' ? integerType('unsigned', type.bits) : type);

/** Of a signed integer it is unsigned, so that the least one has an answer too. */
export function abs<O extends Operand>(x: O): Value<Unsigned[Shared<O>]> {
  const [type, node] = matched('abs', 'numbers', [x]);
  return new Value(
    type.kind === 'unsigned' ? node : apply(type.kind === 'float' ? 'fabs' : 'abs', node),
    unsignedOf(type),
  );
}

/** The distance between two numbers. Of integers it is unsigned, and never wraps. */
export function absd<A extends Operand, B extends Operand>(a: A, b: B): Value<Unsigned[Matched<A, B>]> {
  const [type, x, y] = matched('absd', 'numbers', [a, b]);
  if (type.kind === 'float') return new Value(apply('fabs', apply('fsub', x, y)), type);
  const distance = apply('sub', greatest(type, x, y), least(type, x, y));
  const result = unsignedOf(type);
  return new Value(
    type.bits === 64 ? distance : apply('within', distance, integer(0), integer(result.range.max)),
    result,
  );
}

/** Division as in C, and 0 for a divisor of 0. */
export const divRoundToZero = <A extends Operand, B extends Operand>(a: A, b: B): Value<Matched<A, B>> =>
  combine('divRoundToZero', 'integers', divideTowardZero, a, b);

/** The remainder with the sign of a, and 0 for a divisor of 0. */
export const modRoundToZero = <A extends Operand, B extends Operand>(a: A, b: B): Value<Matched<A, B>> =>
  combine('modRoundToZero', 'integers', remainder, a, b);

/** `count` gets the bits as an unsigned value, and gives a value of that type. */
const bitCount =
  (subject: string, count: (x: Value) => Value) =>
  <O extends Operand>(x: O): Value<Shared<O>> => {
    const [type, node] = matched(subject, 'integers', [x]);
    const found = count(castTo(unsignedOf(type), new Value(node, type), subject)).node;
    return new Value(apply('within', found, constant(found.type, 0), constant(found.type, type.bits)), type);
  };

/** Sums neighbouring fields of 1, 2 and 4 bits, and then all bytes by one product. */
function onesIn(x: Value): Value {
  const { bits } = x.scalarType;
  const inEachByte = (byte: bigint) => (((1n << BigInt(bits)) - 1n) / 255n) * byte;
  const pairs = x.sub(x.shr(1).and(inEachByte(0x55n)));
  const nibbles = pairs.and(inEachByte(0x33n)).add(pairs.shr(2).and(inEachByte(0x33n)));
  const bytes = nibbles.add(nibbles.shr(4)).and(inEachByte(0x0fn));
  return bytes.mul(inEachByte(1n)).shr(bits - 8);
}

export const popcount = bitCount('popcount', onesIn);

/** The type's width for 0. */
export const countTrailingZeros = bitCount('countTrailingZeros', (x) => onesIn(x.not().and(x.sub(1))));

/** The type's width for 0. */
export const countLeadingZeros = bitCount('countLeadingZeros', ({ node, scalarType: type }) => {
  if (type.bits === 64) return new Value(apply('clz', node), type);
  const inWord = fromElement(scalarTypes.u32, apply('clz', convert('trunc', int(32), node)));
  return new Value(applyTo('sub', inWord, 32 - type.bits), type);
});
