/** Truncation, extension and pointer-to-integer. An extension moves inside an expression once that is proved not to wrap. */

import type { Type } from '../core/types.ts';
import { add, addRec, mul } from './arithmetic.ts';
import { asRemainder, udiv, urem } from './division.ts';
import {
  has,
  isAffine,
  isExtremum,
  isPowerOfTwo,
  noSignedWrap,
  noUnsignedWrap,
  noWrap,
  signedValue,
  trailingZerosOf,
  widthOf,
} from './expression.ts';
import type { Scev } from './expression.ts';
import { extremum, sequentialMin } from './extrema.ts';
import { extendRecurrence } from './no-wrap.ts';
import { isNonNegative, rangeOf, trailingZeros } from './ranges.ts';
import { rebuild } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

const depthLimit = 8;

const isCast = ({ kind }: Scev) => kind === 'trunc' || kind === 'zext' || kind === 'sext';

/** Truncates or extends, as the widths require. */
export function resize(se: ScalarEvolution, e: Scev, type: Type, signed = false, depth = 0): Scev {
  return e.bits > widthOf(type) ? truncate(se, e, type, depth) : extend(se, e, type, signed, depth);
}

export function truncate(se: ScalarEvolution, e: Scev, type: Type, depth = 0): Scev {
  const known = e.bits === widthOf(type) ? e : se.find('trunc', type, [e]);
  if (known) return known;
  if (e.kind === 'constant') return se.constant(type, e.value);
  if (isCast(e)) return resize(se, e.operands[0], type, e.kind === 'sext', depth + 1);
  if (depth > depthLimit) return se.node('trunc', type, [e]);
  if (e.kind === 'add' || e.kind === 'mul' || e.kind === 'addRec') {
    const parts = e.operands.map((operand) => truncate(se, operand, type, depth + 1));
    const added = parts.filter((part, at) => part.kind === 'trunc' && !isCast(e.operands[at])).length;
    if (e.kind === 'addRec') return addRec(se, parts, e.loop);
    if (added < 2) return e.kind === 'add' ? add(se, parts) : mul(se, parts);
  }
  return trailingZeros(se, e) >= widthOf(type) ? se.constant(type, 0n) : se.node('trunc', type, [e]);
}

export function extend(se: ScalarEvolution, e: Scev, type: Type, signed: boolean, depth = 0): Scev {
  const kind = signed ? 'sext' : 'zext';
  if (e.bits === widthOf(type)) return e;
  if (e.kind === 'constant') return se.constant(type, signed ? signedValue(e) : e.value);
  if (e.kind === kind || e.kind === 'zext') return extend(se, e.operands[0], type, e.kind === 'sext', depth + 1);
  if (depth > depthLimit) return se.node(kind, type, [e]);
  return se.memoized(
    e,
    `${kind} ${type.name}`,
    () => se.find(kind, type, [e]) ?? pushExtension(se, e, type, signed, depth + 1) ?? se.node(kind, type, [e]),
  );
}

/** The low bits of a constant that cannot carry into multiples of 2^zeros. */
export const lowPart = (e: Scev, zeros: number): bigint =>
  e.kind === 'constant' ? BigInt.asUintN(Math.min(zeros, e.bits), e.value) : 0n;

function pushExtension(se: ScalarEvolution, e: Scev, type: Type, signed: boolean, depth: number): Scev | undefined {
  const wide = (part: Scev) => extend(se, part, type, signed, depth);
  const [first, ...rest] = e.operands;
  const bits = widthOf(type);
  if (e.kind === 'trunc') {
    const range = rangeOf(se, first, signed);
    if (range.resize(e.bits).resize(bits, signed).contains(range.resize(bits, signed)))
      return resize(se, first, type, signed, depth);
  }
  const recurrence = isAffine(e) ? extendRecurrence(se, e, type, signed, depth) : undefined;
  if (recurrence) return recurrence;
  const remainder = signed ? undefined : asRemainder(se, e);
  if (remainder) return urem(se, wide(remainder[0]), wide(remainder[1]));
  if (e.kind === 'udiv' && !signed) return udiv(se, wide(first), wide(rest[0]));
  if (e.kind === 'add') {
    if (has(e, noWrap(signed))) return add(se, e.operands.map(wide), noWrap(signed), depth);
    const low = lowPart(first, Math.min(...rest.map((it) => trailingZeros(se, it))));
    const high = low === 0n ? undefined : add(se, [se.constant(e.type, -low), e], 0, depth);
    if (high) return add(se, [wide(se.constant(e.type, low)), wide(high)], noSignedWrap | noUnsignedWrap, depth);
  }
  if (signed && isNonNegative(se, e)) return extend(se, e, type, false, depth);
  if (e.kind === 'mul' && !signed) {
    if (has(e, noUnsignedWrap)) return mul(se, e.operands.map(wide), noUnsignedWrap, depth);
    // The bits that a shift pushes out may as well be truncated first.
    if (rest.length === 1 && first.kind === 'constant' && isPowerOfTwo(first.value) && rest[0].kind === 'trunc') {
      const kept = truncate(se, rest[0].operands[0], se.integerType(e.bits - trailingZerosOf(first.value, e.bits)));
      return mul(se, [wide(first), wide(kept)], noUnsignedWrap, depth);
    }
  }
  if (isExtremum(e.kind) && (e.kind[0] === 's') === signed) return extremum(se, e.kind, e.operands.map(wide));
  return e.kind === 'umin_seq' && !signed ? sequentialMin(se, e.operands.map(wide)) : undefined;
}

/** The cast sinks to the pointer at the bottom of the expression. */
export function asInteger(se: ScalarEvolution, e: Scev): Scev {
  if (e.type.kind !== 'pointer') return e;
  if (e.kind !== 'unknown')
    return rebuild(
      se,
      e,
      e.operands.map((operand) => asInteger(se, operand)),
    );
  return e.value.kind === 'constant'
    ? se.constant(e.type, BigInt(e.value.value))
    : se.node('ptrtoint', se.integerType(e.bits), [e]);
}
