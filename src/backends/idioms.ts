/** Finds the vector expressions that one instruction does on narrower lanes: saturating, averaging and rounding ones. */

import { asSigned, fits, signedRange, unsignedRange, type Range } from '../core/ranges.ts';
import { int } from '../core/types.ts';
import { apply, applyTo, constant, operationOf } from '../loops/expressions.ts';
import type { Expr } from '../loops/ir.ts';
import { resize } from '../loops/reductions.ts';
import { zeroForNaN } from './conversions.ts';

/** The expression is the instruction's result, after `finish` and then extended. */
export interface Idiom {
  readonly kind: 'saturatingSum' | 'saturatingDifference' | 'average' | 'roundedProduct' | 'highProduct';
  readonly operands: readonly Expr[];
  readonly extend: 'sext' | 'zext';
  readonly finish?: (result: Expr) => Expr;
}

const rangeOf = (e: Expr) => asSigned(e.range, e.type);
const valueOf = (e: Expr | undefined) => (e?.kind === 'constant' ? rangeOf(e).min : NaN);
const inLanesOf = (bits: number, operands: readonly Expr[]) => operands.map((e) => resize(e, int(bits)));
const isShiftRight = (e: Expr, by: number) => /^[al]shr$/.test(operationOf(e) ?? '') && valueOf(e.operands[1]) === by;

/** What is left of `e` when a saturation to the limits is taken off it. That is `e` itself if it needs none. */
export function unsaturated(e: Expr, limits: Range): Expr | undefined {
  if (!fits(rangeOf(e), limits)) return undefined;
  let inner = e;
  for (;;) {
    const operation = operationOf(inner);
    const [a, b] = inner.operands;
    const isMinimum = operation === 'smin' || (operation === 'umin' && rangeOf(a).min >= 0);
    if (!(isMinimum && valueOf(b) === limits.max) && !(operation === 'smax' && valueOf(b) === limits.min)) return inner;
    inner = a;
  }
}

/** Whether it lies within the limits, and lanes of `bits` cost nothing to get. */
function wasNarrow(e: Expr, bits: number, limits: Range): boolean {
  const isExtension = (operationOf(e) === 'zext' || operationOf(e) === 'sext') && e.operands[0].type.bits === bits;
  return (isExtension || e.kind === 'constant' || e.kind === 'broadcast') && fits(rangeOf(e), limits);
}

function saturatingSum(e: Expr, bits: number, extend: Idiom['extend']): Idiom | undefined {
  const limits = extend === 'sext' ? signedRange(bits) : unsignedRange(bits);
  const sum = unsaturated(e, limits);
  if (!sum || sum === e || (operationOf(sum) !== 'add' && operationOf(sum) !== 'sub')) return undefined;
  const [a, given] = sum.operands;
  const isNegated = extend === 'zext' && operationOf(sum) === 'add' && valueOf(given) < 0;
  const b = isNegated ? constant(given.type, -valueOf(given)) : given;
  if (!wasNarrow(a, bits, limits) || !wasNarrow(b, bits, limits)) return undefined;
  const kind = isNegated || operationOf(sum) === 'sub' ? 'saturatingDifference' : 'saturatingSum';
  return { kind, operands: inLanesOf(bits, [a, b]), extend };
}

function average(e: Expr, bits: number): Idiom | undefined {
  const [whole] = e.operands;
  if (!isShiftRight(e, 1) || operationOf(whole) !== 'add') return undefined;
  const roundsUp = valueOf(whole.operands[1]) === 1;
  const sum = roundsUp ? whole.operands[0] : whole;
  const terms = operationOf(sum) === 'add' ? sum.operands : [sum, constant(sum.type, 0)];
  if (!terms.every((term) => wasNarrow(term, bits, unsignedRange(bits)))) return undefined;
  const operands = inLanesOf(bits, terms);
  const roundDown = (mean: Expr) => apply('sub', mean, applyTo('and', apply('xor', ...operands), 1));
  return {
    kind: 'average',
    operands,
    extend: 'zext',
    finish: roundsUp ? undefined : roundDown,
  };
}

/** `(a * b + 2^14) >> 15`, saturated to 16 bits. */
function roundedProduct(e: Expr): Idiom | undefined {
  const limits = signedRange(16);
  const shifted = e.type.bits === 32 ? unsaturated(e, limits) : undefined;
  if (!shifted || !isShiftRight(shifted, 15)) return undefined;
  const [sum] = shifted.operands;
  const [product, half] = sum.operands;
  if (operationOf(sum) !== 'add' || valueOf(half) !== 2 ** 14 || operationOf(product) !== 'mul') return undefined;
  if (operationOf(shifted) === 'lshr' && rangeOf(sum).min < 0) return undefined;
  if (!product.operands.every((factor) => wasNarrow(factor, 16, limits))) return undefined;
  return { kind: 'roundedProduct', operands: inLanesOf(16, product.operands), extend: 'sext' };
}

/** A product of 16-bit lanes, shifted right by 16 or more. WebAssembly has no instruction for it, so `idiomOf` leaves it out. */
export function highProduct(e: Expr): Idiom | undefined {
  const [product, by] = e.operands;
  const shift = valueOf(by) - 16;
  if (e.type.bits !== 32 || !(shift >= 0 && shift < 16) || !isShiftRight(e, shift + 16)) return undefined;
  const extend = operationOf(e) === 'lshr' ? 'zext' : 'sext';
  const limits = extend === 'sext' ? signedRange(16) : unsignedRange(16);
  if (operationOf(product) !== 'mul' || !product.operands.every((it) => wasNarrow(it, 16, limits))) return undefined;
  const finish = (high: Expr) => applyTo(extend === 'sext' ? 'ashr' : 'lshr', high, shift);
  return { kind: 'highProduct', operands: inLanesOf(16, product.operands), extend, finish };
}

export function idiomOf(e: Expr): Idiom | undefined {
  if (e.type.kind !== 'int' || !/^([su]min|smax|[al]shr)$/.test(operationOf(e) ?? '')) return undefined;
  for (const bits of [8, 16].filter((narrow) => narrow < e.type.bits)) {
    const found = saturatingSum(e, bits, 'zext') ?? saturatingSum(e, bits, 'sext') ?? average(e, bits);
    if (found) return found;
  }
  return roundedProduct(e);
}

/** The f32 that a select turns into an i32 with saturation and 0 for NaN, as one instruction does. */
export function saturatedFloat({ type, operands: [condition, top, rest] }: Expr): Expr | undefined {
  if (type.kind !== 'int' || type.bits !== 32 || valueOf(top) !== 2 ** 31 - 1) return undefined;
  const isConstant = (e: Expr, value: number) => e.kind === 'constant' && Object.is(e.value, value);
  const [limit, x] = condition.operands;
  if (operationOf(condition) !== 'fle' || !isConstant(limit, 2 ** 31) || x.type.bits !== 32) return undefined;
  const clamped = applyTo('greater', applyTo('lesser', x, 2 ** 31 - 128), -(2 ** 31));
  if (operationOf(rest) !== 'toInteger' || rest.operands[0] !== clamped) return undefined;
  const [, given] = x.operands;
  return operationOf(x) === 'select' && x === zeroForNaN(given) ? given : x;
}

/** The u16 and the factor f for which a product and a shift are `((x + 1) * f) >> 16`: a division by a divisor of 65535. */
export function shortQuotient(e: Expr): { dividend: Expr; factor: number } | undefined {
  const [product, shift] = e.operands;
  if (operationOf(e) !== 'lshr' || e.type.bits !== 32 || operationOf(product) !== 'mul') return undefined;
  const [wide, scale] = product.operands;
  const [unit, factor] = [2 ** valueOf(shift), valueOf(scale)];
  const divisor = Math.round(unit / factor);
  const excess = factor * divisor - unit;
  const isDivision = excess >= 0 && excess * 0xffff < unit && factor < 2 ** 16 && divisor > 1 && 0xffff % divisor === 0;
  const isShort = operationOf(wide) === 'zext' && wide.operands[0].type.bits === 16;
  return isDivision && isShort ? { dividend: wide.operands[0], factor: 0xffff / divisor } : undefined;
}
