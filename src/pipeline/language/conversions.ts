/** Conversions between the types of a pipeline, as expressions of the loop IR. */

import { index, int } from '../../core/types.ts';
import { apply, applyTo, bitsOf, constant, convert, toWidth } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { fromElement, scalarTypes, toElement, wrapped, type ScalarType } from '../scalar-types.ts';
import { choose, greatest, least, notEqual } from './arithmetic.ts';
import { isInteger, limitsOf } from './matching.ts';

const { f64 } = scalarTypes;
const largestF32 = 2 ** 128 - 2 ** 104;

const significandBits = ({ type }: Expr) => (type.bits === 32 ? 24 : 53);
const isAtLeast = (x: Expr, limit: number) => apply('fle', constant(x.type, limit), x);
const between = (x: Expr, low: number, high: number) => applyTo('greater', applyTo('lesser', x, high), low);

/** The greatest float of x's type below a power of two. */
const justBelow = (x: Expr, power: number) => power * (1 - 2 ** -significandBits(x));

function floatToInteger(to: ScalarType, given: Expr): Expr {
  const x = choose(apply('feq', given, given), given, constant(given.type, 0));
  const [min, max] = limitsOf(to);
  if (to.bits <= significandBits(x)) return convert('toInteger', index, between(x, Number(min), Number(max)));
  // The greatest integer is no float, so no clamp can give it.
  const end = Number(max + 1n);
  const inside =
    to.bits === 64 ? floatToWide(to, x) : convert('toInteger', index, between(x, Number(min), justBelow(x, end)));
  return choose(isAtLeast(x, end), constant(to.value, max), inside);
}

/** `toInteger` is open from a magnitude of 2^63 on. */
function floatToWide({ kind, value }: ScalarType, x: Expr): Expr {
  const most = justBelow(x, 2 ** 63);
  const topBit = constant(value, 1n << 63n);
  const truncated = (e: Expr, low: number) => convert('toInteger', value, between(e, low, most));
  if (kind === 'signed') return choose(applyTo('fle', x, -(2 ** 63)), topBit, truncated(x, -most));
  const isHigh = isAtLeast(x, 2 ** 63);
  const low = truncated(choose(isHigh, applyTo('fsub', x, 2 ** 63), x), 0);
  return choose(isHigh, apply('xor', low, topBit), low);
}

function wideToDouble(from: ScalarType, x: Expr): Expr {
  const toDouble = (e: Expr) => convert('fromInteger', f64.value, e);
  if (from.kind === 'signed') return toDouble(x);
  const high = applyTo('fmul', toDouble(applyTo('lshr', x, 32)), 2 ** 32);
  return apply('fadd', high, toDouble(applyTo('and', x, 2 ** 32 - 1)));
}

/** Gathers the bits that an f64 has no room for into one, so that rounding by way of f64 to f32 rounds only once. */
function roundedToOdd(from: ScalarType, x: Expr): Expr {
  const lost = 2 ** 11 - 1;
  const odd = applyTo('and', apply('or', x, applyTo('add', applyTo('and', x, lost), lost)), ~lost);
  return choose(applyTo('ult', from.kind === 'signed' ? apply('abs', x) : x, 2 ** 53), x, odd);
}

function integerToFloat(from: ScalarType, to: ScalarType, x: Expr): Expr {
  if (from.bits < 64) return convert('fromInteger', to.value, x);
  return toWidth(wideToDouble(from, to.bits === 32 ? roundedToOdd(from, x) : x), to.bits);
}

/** Integers wrap. A float becomes an integer by rounding toward zero and saturating, and NaN becomes 0. */
export function converted(from: ScalarType, to: ScalarType, x: Expr): Expr {
  if (from === to) return x;
  if (to.kind === 'bool') return notEqual(from, x, constant(from.value, 0));
  if (from.kind === 'bool') return choose(x, constant(to.value, 1), constant(to.value, 0));
  if (from.kind === 'float') return to.kind === 'float' ? toWidth(x, to.bits) : floatToInteger(to, x);
  if (to.kind === 'float') return integerToFloat(from, to, x);
  if (from.bits < 64) return to.bits < 64 ? wrapped(to, x) : convert('trunc', to.value, x);
  return to.bits < 64 ? fromElement(to, convert('trunc', int(to.bits), x)) : x;
}

/** A value that the type cannot hold becomes the nearest that it can. */
export function saturated(from: ScalarType, to: ScalarType, x: Expr): Expr {
  if (from.kind === 'float' && to.kind === 'float' && to.bits < from.bits) {
    return toWidth(between(x, -largestF32, largestF32), to.bits);
  }
  if (!isInteger(from) || !isInteger(to)) return converted(from, to, x);
  const [[ownMin, ownMax], [min, max]] = [limitsOf(from), limitsOf(to)];
  const below = max < ownMax ? least(from, x, constant(x.type, max)) : x;
  return converted(from, to, min > ownMin ? greatest(from, below, constant(x.type, min)) : below);
}

/** Both types have the same width. */
export function reinterpreted(from: ScalarType, to: ScalarType, x: Expr): Expr {
  if ((from.kind === 'float') === (to.kind === 'float')) return converted(from, to, x);
  return from.kind === 'float' ? fromElement(to, bitsOf(x)) : convert('bitcast', to.value, toElement(from, x));
}
