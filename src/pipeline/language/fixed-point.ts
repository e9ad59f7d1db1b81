/**
 * Arithmetic that does not wrap on the way: saturating, widening, halving and rounding operations, and interpolation.
 * Those that vectors have an instruction for are written as in mathematics, which the back end knows. The others stay
 * within their operands' width.
 */

import { apply, applyTo, constant } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { PipelineError } from '../errors.ts';
import { scalarTypes, wrapped, type ScalarType, type TypeName } from '../scalar-types.ts';
import {
  add,
  choose,
  greatest,
  least,
  multiply,
  shiftAmount,
  shiftLeft,
  shiftRight,
  subtract,
  type Binary,
} from './arithmetic.ts';
import { alike, type Shared } from './choices.ts';
import { saturated } from './conversions.ts';
import { integerType, limitsOf, type FloatName, type Shifted, type Signed, type Widened } from './matching.ts';
import type { Matched } from './math.ts';
import {
  castTo,
  combine,
  requireKind,
  shift,
  typeOfAll,
  Value,
  valueOf,
  type Kind,
  type NameOf,
  type Operand,
} from './value.ts';

const { f32, f64, i32 } = scalarTypes;

const isNarrow = (type: ScalarType) => type.bits <= 16;
/** Vectors have an average only of these. */
const isNarrowUnsigned = (type: ScalarType) => isNarrow(type) && type.kind === 'unsigned';
const halved = ({ name }: ScalarType, x: Expr) => applyTo(name === 'u64' ? 'lshr' : 'ashr', x, 1);

const onIntegers =
  (subject: string, build: Binary) =>
  <A extends Operand, B extends Operand>(a: A, b: B): Value<Matched<A, B>> =>
    combine(subject, 'integers', build, a, b);

/** `a + b` or `a - b`, after a is clamped to where that does not wrap. */
const saturating =
  (operation: 'add' | 'sub'): Binary =>
  (type, a, b) => {
    if (isNarrow(type)) return saturated(i32, type, apply(operation, a, b));
    const [low, high] = limitsOf(type).map((end) => constant(a.type, end));
    const zero = constant(a.type, 0);
    const [upward, downward] = [greatest(type, b, zero), type.kind === 'signed' ? least(type, b, zero) : zero];
    if (operation === 'add') {
      return add(type, greatest(type, least(type, a, apply('sub', high, upward)), apply('sub', low, downward)), b);
    }
    return subtract(type, greatest(type, least(type, a, apply('add', high, downward)), apply('add', low, upward)), b);
  };

export const saturatingAdd = onIntegers('saturatingAdd', saturating('add'));
export const saturatingSub = onIntegers('saturatingSub', saturating('sub'));

const meanRoundedUp: Binary = (type, a, b) =>
  isNarrowUnsigned(type)
    ? halved(type, applyTo('add', apply('add', a, b), 1))
    : subtract(type, apply('or', a, b), halved(type, apply('xor', a, b)));

/** `(a + b + 1) / 2`. */
export const roundingHalvingAdd = onIntegers('roundingHalvingAdd', meanRoundedUp);

/** `(a + b) / 2`, rounded down. */
export const halvingAdd = onIntegers('halvingAdd', (type, a, b) =>
  isNarrowUnsigned(type)
    ? halved(type, apply('add', a, b))
    : add(type, apply('and', a, b), halved(type, apply('xor', a, b))),
);

/** `(a - b) / 2`, rounded down. A negative result wraps in an unsigned type. */
export const halvingSub = onIntegers('halvingSub', (type, a, b) => {
  if (isNarrow(type)) return wrapped(type, halved(type, apply('sub', a, b)));
  const differing = apply('xor', a, b);
  return subtract(type, halved(type, differing), apply('and', differing, b));
});

const roundedRight: Binary = (type, a, amount) => {
  const half = amount.kind === 'constant' ? 2 ** (amount.range.min - 1) : 0;
  if (half >= 1 && type.bits < 64 && a.range.max + half <= type.range.max) {
    return apply('ashr', applyTo('add', a, half), amount);
  }
  const allButOne = shiftRight(type, a, applyTo('smax', applyTo('sub', amount, 1), 0));
  const left = shiftLeft(type, a, applyTo('smax', applyTo('mul', amount, -1), 0));
  return choose(applyTo('sle', amount, 0), left, meanRoundedUp(type, allButOne, constant(a.type, 0)));
};

type ShiftedBy<A, B> = Shifted[NameOf<B>][Shared<A>];

/** A right shift that rounds to the nearest, and up from a tie. A negative amount shifts left. */
export const roundingShiftRight = <A extends Operand, B extends Operand>(a: A, amount: B): Value<ShiftedBy<A, B>> =>
  shift('roundingShiftRight', roundedRight, a, amount);

/** A left shift. A negative amount shifts right and rounds. */
export const roundingShiftLeft = <A extends Operand, B extends Operand>(a: A, amount: B): Value<ShiftedBy<A, B>> =>
  shift('roundingShiftLeft', (type, x, by) => roundedRight(type, x, applyTo('mul', by, -1)), a, amount);

/** The operands in twice the width of their common type. Each goes there directly, so a u8 beside an i8 keeps its value. */
function widened(subject: string, kind: Kind, operands: readonly Operand[], sign?: 'signed'): Value[] {
  const narrow = typeOfAll(operands);
  requireKind(subject, kind, narrow);
  if (narrow.bits === 64) {
    throw new PipelineError(subject, `no type is twice as wide as ${narrow.name}`, 'use operands of up to 32 bits');
  }
  const wide = narrow === f32 ? f64 : integerType(sign ?? narrow.kind, narrow.bits * 2);
  return operands.map((operand) => castTo(wide, valueOf(operand, narrow, subject), subject));
}

export function wideningAdd<A extends Operand, B extends Operand>(a: A, b: B): Value<Widened[Matched<A, B>]> {
  const [x, y] = widened('wideningAdd', 'numbers', [a, b]);
  return combine('wideningAdd', 'numbers', add, x, y);
}

/** Of integers it is signed. */
export function wideningSub<A extends Operand, B extends Operand>(a: A, b: B): Value<Signed[Widened[Matched<A, B>]]> {
  const [x, y] = widened('wideningSub', 'numbers', [a, b], 'signed');
  return combine('wideningSub', 'numbers', subtract, x, y);
}

export function wideningMul<A extends Operand, B extends Operand>(a: A, b: B): Value<Widened[Matched<A, B>]> {
  const [x, y] = widened('wideningMul', 'numbers', [a, b]);
  return combine('wideningMul', 'numbers', multiply, x, y);
}

/** A shift that keeps the type of x, whatever the type of the amount. */
function shiftedInPlace<T extends TypeName>(subject: string, build: Binary, x: Value, amount: Operand): Value<T> {
  const { node, scalarType } = valueOf(amount, i32, subject);
  requireKind(subject, 'integers', scalarType);
  return new Value(build(x.scalarType, x.node, shiftAmount(scalarType, node)), x.scalarType);
}

export const wideningShiftLeft = <A extends Operand>(a: A, amount: Operand): Value<Widened[Shared<A>]> =>
  shiftedInPlace('wideningShiftLeft', shiftLeft, widened('wideningShiftLeft', 'integers', [a])[0], amount);

const scaledProduct =
  (subject: string, build: Binary) =>
  <A extends Operand, B extends Operand>(a: A, b: B, amount: Operand): Value<Matched<A, B>> => {
    const [x, y] = widened(subject, 'integers', [a, b]);
    const { node, scalarType } = shiftedInPlace(subject, build, x.mul(y), amount);
    const narrow = typeOfAll([a, b]);
    return new Value(saturated(scalarType, narrow, node), narrow);
  };

/** The whole product, shifted right and saturated to the operands' type. */
export const mulShiftRight = scaledProduct('mulShiftRight', shiftRight);
export const roundingMulShiftRight = scaledProduct('roundingMulShiftRight', roundedRight);

const greatestOf = (type: ScalarType) => limitsOf(type)[1];

/** A weight as a fraction of the greatest value of an unsigned type. */
function scaledWeight(weight: Value, type: ScalarType): Value {
  const own = weight.scalarType;
  const inType = (x: Value) => castTo(type, x, 'lerp');
  if (own.kind === 'float') return inType(castTo(type.bits === 32 ? f64 : own, weight, 'lerp').mul(greatestOf(type)));
  // 2^n - 1 divides 2^2n - 1.
  if (own.bits > type.bits) return inType(weight.div(greatestOf(own) / greatestOf(type)));
  return inType(weight).mul(greatestOf(type) / greatestOf(own));
}

function lerpIntegers(zero: Value, one: Value, weight: Value): Value {
  const type = zero.scalarType;
  const { bits } = type;
  if (bits === 64)
    throw new PipelineError('lerp', `works on integers of up to 32 bits, but got ${type.name}`, 'use f64');
  const unsigned = integerType('unsigned', bits);
  const bias = -limitsOf(type)[0];
  const [from, to] = [zero, one].map((end) => castTo(unsigned, end, 'lerp').xor(bias));
  const share = scaledWeight(weight, unsigned);
  const sum = wideningMul(from, share.not())
    .add(wideningMul(to, share))
    .add(2 ** (bits - 1));
  // This divides by 2^bits - 1 (Blinn, "Three Wrongs Make a Right").
  return castTo(type, sum.add(sum.shr(bits)).shr(bits).xor(bias), 'lerp');
}

/**
 * Goes from `zero` to `one` as a float weight goes from 0 to 1, or an unsigned one from 0 to its greatest value. Integers
 * round to the nearest. Two JavaScript numbers with a float weight are floats.
 */
export function lerp<A extends Operand, B extends Operand>(
  zero: A,
  one: B,
  weight: Operand,
): Value<[A | B] extends [number] ? FloatName | 'i32' : Shared<A | B>>;
export function lerp(zero: Operand, one: Operand, weight: Operand): Value {
  const share = valueOf(weight, typeOfAll([zero, one]) === f64 ? f64 : f32, 'lerp');
  const own = share.scalarType;
  if (own.kind !== 'float' && own.kind !== 'unsigned') {
    throw new PipelineError('lerp', `the weight must be a float or unsigned, but is ${own.name}`, 'cast it');
  }
  const areFloats = own.kind === 'float' && typeof zero === 'number' && typeof one === 'number';
  const [type, ...ends] = alike('lerp', [areFloats ? valueOf(zero, own, 'lerp') : zero, one]);
  const [from, to] = ends.map((node) => new Value(node, type));
  if (type.kind === 'bool') {
    return new Value(
      choose(share.gt(own.kind === 'float' ? 0.5 : greatestOf(own) / 2n).node, to.node, from.node),
      type,
    );
  }
  if (type.kind !== 'float') return lerpIntegers(from, to, share);
  const inType = castTo(type, share, 'lerp');
  const fraction = own.kind === 'float' ? inType : inType.div(greatestOf(own));
  return from.mul(valueOf(1, type).sub(fraction)).add(to.mul(fraction));
}
