/**
 * Integers of up to 32 bits, in operations that mean the same on every GPU. A narrow integer is a word of which only the
 * low bits count. No divisor is 0, no shift reaches 32, and nothing signed is divided: Vulkan leaves all of those open.
 */

import { InternalError } from '../../core/diagnostics.ts';
import type { Operation } from '../../core/operations.ts';
import { fitsSigned } from '../../core/ranges.ts';
import { i32 } from '../../core/types.ts';
import { apply, applyTo, constant } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';

export const word = (value: number | bigint): Expr => constant(i32, value);
export const choose = (condition: Expr, yes: Expr, no: Expr): Expr => apply('select', condition, yes, no);
export const wordOfBool = (e: Expr): Expr => choose(e, word(1), word(0));
export const boolOfWord = (e: Expr): Expr => applyTo('ne', applyTo('and', e, 1), 0);
export const isNegative = (e: Expr): Expr => applyTo('slt', e, 0);
export const negatedIf = (condition: Expr, e: Expr): Expr => choose(condition, apply('sub', word(0), e), e);

export const zeroExtended = (e: Expr, bits: number): Expr => (bits >= 32 ? e : applyTo('and', e, 2 ** bits - 1));

export const signExtended = (e: Expr, bits: number): Expr =>
  bits >= 32 || fitsSigned(e.range, bits) ? e : applyTo('ashr', applyTo('shl', e, 32 - bits), 32 - bits);

export function divideWords(operation: 'udiv' | 'urem', a: Expr, b: Expr): Expr {
  if (b.kind === 'constant' && b.value !== 0n && (BigInt(b.value) & (BigInt(b.value) - 1n)) === 0n) {
    const divisor = Number(b.value);
    return operation === 'udiv' ? applyTo('lshr', a, 31 - Math.clz32(divisor)) : applyTo('and', a, divisor - 1);
  }
  const isZero = applyTo('eq', b, 0);
  return choose(isZero, word(0), apply(operation, a, choose(isZero, word(1), b)));
}

function divideSigned(operation: 'sdiv' | 'srem' | 'floorDiv', a: Expr, b: Expr): Expr {
  const [x, y] = [apply('abs', a), apply('abs', b)];
  if (operation === 'srem') return negatedIf(isNegative(a), divideWords('urem', x, y));
  const differ = apply('xor', isNegative(a), isNegative(b));
  const quotient = negatedIf(differ, divideWords('udiv', x, y));
  if (operation === 'sdiv') return quotient;
  return apply('sub', quotient, wordOfBool(apply('and', differ, applyTo('ne', divideWords('urem', x, y), 0))));
}

/** An operation on integers of the given width, or a comparison of them. */
export function onWords(operation: Operation, operands: readonly Expr[], bits: number): Expr {
  const unsigned = () => operands.map((it) => zeroExtended(it, bits));
  const signed = () => operands.map((it) => signExtended(it, bits));
  const amount = () => divideWords('urem', zeroExtended(operands[1], bits), word(bits));
  switch (operation) {
    case 'add':
    case 'sub':
    case 'mul':
    case 'and':
    case 'or':
    case 'xor':
      return apply(operation, ...operands);
    case 'eq':
    case 'ne':
    case 'ult':
    case 'ule':
    case 'umin':
    case 'umax':
      return apply(operation, ...unsigned());
    case 'slt':
    case 'sle':
    case 'smin':
    case 'smax':
    case 'abs':
      return apply(operation, ...signed());
    case 'udiv':
    case 'urem':
      return divideWords(operation, unsigned()[0], unsigned()[1]);
    case 'sdiv':
    case 'srem':
    case 'floorDiv':
      return divideSigned(operation, signed()[0], signed()[1]);
    case 'shl':
      return apply('shl', operands[0], amount());
    case 'lshr':
      return apply('lshr', unsigned()[0], amount());
    case 'ashr':
      return apply('ashr', signed()[0], amount());
    case 'clz':
      return applyTo('sub', apply('clz', ...unsigned()), 32 - bits);
    default:
      throw new InternalError(`${operation} is no operation on integers`);
  }
}
