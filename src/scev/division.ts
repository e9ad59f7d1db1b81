/** Unsigned quotients and remainders in canonical form. A division moves inside only where nothing can have wrapped. */

import { add, addRec, minus, mul, plus } from './arithmetic.ts';
import { extend, truncate } from './casts.ts';
import {
  gcd,
  has,
  isAffine,
  isPowerOfTwo,
  isValue,
  noSelfWrap,
  noUnsignedWrap,
  signedValue,
  trailingZerosOf,
} from './expression.ts';
import type { Constant, Scev } from './expression.ts';
import { extremum } from './extrema.ts';
import { rebuild } from './rewriting.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export function udiv(se: ScalarEvolution, dividend: Scev, divisor: Scev): Scev {
  const known = se.find('udiv', dividend.type, [dividend, divisor]);
  if (known || isValue(dividend, 0n) || isValue(divisor, 1n)) return known ?? dividend;
  const simpler = divisor.kind === 'constant' && divisor.value !== 0n ? byConstant(se, dividend, divisor) : undefined;
  if (simpler) return simpler;
  const [offset, larger] = dividend.operands;
  // max(x, c) - c is below x.
  const isExcess =
    dividend.kind === 'add' && dividend.operands.length === 2 && offset.kind === 'constant' && larger.kind === 'smax';
  if (
    isExcess &&
    signedValue(offset) < 0n &&
    larger.operands.length === 2 &&
    isValue(larger.operands[0], -offset.value) &&
    larger.operands[1] === divisor
  ) {
    if (signedValue(se.constant(offset.type, -offset.value)) > 0n) return se.constant(dividend.type, 0n);
  }
  const at = dividend.kind === 'mul' && has(dividend, noUnsignedWrap) ? dividend.operands.indexOf(divisor) : -1;
  if (at >= 0) return mul(se, dividend.operands.toSpliced(at, 1));
  return se.node('udiv', dividend.type, [dividend, divisor]);
}

function byConstant(se: ScalarEvolution, e: Scev, divisor: Constant): Scev | undefined {
  const { type, operands } = e;
  if (e.kind === 'constant') return se.constant(type, e.value / divisor.value);
  if (type.kind === 'index') return undefined;
  const wide = se.integerType(e.bits + (divisor.value - 1n).toString(2).length);
  const neverWraps = () =>
    extend(se, e, wide, false) ===
    rebuild(
      se,
      e,
      operands.map((operand) => extend(se, operand, wide, false)),
      0,
    );
  const exactly = (part: Scev) => {
    const quotient = udiv(se, part, divisor);
    return quotient.kind !== 'udiv' && mul(se, [quotient, divisor]) === part ? quotient : undefined;
  };
  const [first, second] = operands;
  if (isAffine(e) && second.kind === 'constant') {
    if (second.value % divisor.value === 0n && neverWraps())
      return addRec(
        se,
        operands.map((it) => udiv(se, it, divisor)),
        e.loop,
        noSelfWrap,
      );
    const excess = first.kind === 'constant' && divisor.value % second.value === 0n ? first.value % second.value : 0n;
    if (excess !== 0n && neverWraps())
      return udiv(se, addRec(se, [plus(se, first, -excess), second], e.loop, noSelfWrap), divisor);
  }
  if (e.kind === 'mul' && neverWraps()) {
    for (const [at, factor] of operands.entries()) {
      const quotient = exactly(factor);
      if (quotient) return mul(se, operands.with(at, quotient));
    }
  }
  if (e.kind === 'udiv' && second.kind === 'constant') {
    const both = second.value * divisor.value;
    return both >> BigInt(e.bits) === 0n ? udiv(se, first, se.constant(type, both)) : se.constant(type, 0n);
  }
  const quotients = e.kind === 'add' && neverWraps() ? operands.map(exactly) : [undefined];
  return quotients.every((it) => it !== undefined) ? add(se, quotients) : undefined;
}

/** For a dividend that is known to be a multiple of the divisor. */
export function divideExactly(se: ScalarEvolution, dividend: Scev, divisor: Scev): Scev {
  const [factor, ...rest] = dividend.operands;
  const isProduct = dividend.kind === 'mul' && has(dividend, noUnsignedWrap) && factor.kind === 'constant';
  const common = isProduct && divisor.kind === 'constant' ? gcd(factor.value, divisor.value) : 1n;
  if (!isProduct || divisor.kind !== 'constant' || common === 1n) return udiv(se, dividend, divisor);
  const reduced = mul(se, [se.constant(factor.type, factor.value / common), ...rest]);
  return udiv(se, reduced, se.constant(divisor.type, divisor.value / common));
}

export function urem(se: ScalarEvolution, dividend: Scev, divisor: Scev): Scev {
  const { type } = dividend;
  if (isValue(divisor, 1n)) return se.constant(type, 0n);
  if (divisor.kind === 'constant' && isPowerOfTwo(divisor.value)) {
    return extend(
      se,
      truncate(se, dividend, se.integerType(trailingZerosOf(divisor.value, divisor.bits))),
      type,
      false,
    );
  }
  return minus(se, dividend, mul(se, [udiv(se, dividend, divisor), divisor], noUnsignedWrap), noUnsignedWrap);
}

/** The dividend and divisor of what `urem` made. */
export function asRemainder(se: ScalarEvolution, e: Scev): [Scev, Scev] | undefined {
  const [first, second] = e.operands;
  if (e.kind === 'zext' && first.kind === 'trunc' && first.operands[0].bits <= e.bits) {
    return [extend(se, first.operands[0], e.type, false), se.constant(e.type, 1n << BigInt(first.bits))];
  }
  if (e.kind !== 'add' || e.operands.length !== 2 || first.kind !== 'mul' || e.type.kind !== 'int') return undefined;
  const divisor = first.operands.find((it) => it.kind === 'udiv' && it.operands[0] === second)?.operands[1];
  return divisor && urem(se, second, divisor) === e ? [second, divisor] : undefined;
}

/** Rounds up, in a way that cannot overflow. */
export function divideUp(se: ScalarEvolution, dividend: Scev, divisor: Scev): Scev {
  const one = extremum(se, 'umin', [dividend, se.constant(dividend.type, 1n)]);
  return add(se, [one, udiv(se, minus(se, dividend, one), divisor)]);
}
