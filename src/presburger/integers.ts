// Exact integers: numbers while they are safe, and BigInts beyond.

import { spend } from './budget.ts';

/** A number whenever it is a safe integer, and never -0, so that `===` compares two of them. */
export type Int = number | bigint;

const safe = Number.MAX_SAFE_INTEGER;
const long = 1n << 256n;

/** The canonical form of a BigInt. Every slow path ends here, so this is where long numbers are paid for. */
export function fromBigInt(value: bigint): Int {
  if (value < long && value > -long) {
    spend(1);
    return value <= safe && value >= -safe ? Number(value) : value;
  }
  const words = value.toString(16).length >> 4;
  spend(words + Math.floor((words * words) / 64));
  return value;
}

export function add(a: Int, b: Int): Int {
  if (typeof a === 'number' && typeof b === 'number') {
    const sum = a + b;
    if (sum <= safe && sum >= -safe) return sum;
  }
  return fromBigInt(BigInt(a) + BigInt(b));
}

export function negate(a: Int): Int {
  return a === 0 ? 0 : -a;
}

export function subtract(a: Int, b: Int): Int {
  return add(a, negate(b));
}

export function multiply(a: Int, b: Int): Int {
  if (a === 0 || b === 0) return 0;
  if (typeof a === 'number' && typeof b === 'number') {
    const product = a * b;
    if (product <= safe && product >= -safe) return product;
  }
  return fromBigInt(BigInt(a) * BigInt(b));
}

export function absolute(a: Int): Int {
  return a < 0 ? -a : a;
}

export function sign(a: Int): number {
  return a > 0 ? 1 : a < 0 ? -1 : 0;
}

/** Rounds toward minus infinity. `b` is not zero. */
export function floorDivide(a: Int, b: Int): Int {
  if (a === 0) return 0;
  // The quotient of two safe integers is never close enough to an integer to be rounded onto it.
  if (typeof a === 'number' && typeof b === 'number') return Math.floor(a / b);
  const dividend = BigInt(a);
  const divisor = BigInt(b);
  const quotient = dividend / divisor;
  return fromBigInt(a < 0 !== b < 0 && quotient * divisor !== dividend ? quotient - 1n : quotient);
}

export function ceilDivide(a: Int, b: Int): Int {
  return negate(floorDivide(negate(a), b));
}

/** The remainder in `[0, b)`. `b` is positive. */
export function modulo(a: Int, b: Int): Int {
  const remainder = typeof a === 'number' && typeof b === 'number' ? a % b : fromBigInt(BigInt(a) % BigInt(b));
  return remainder === 0 ? 0 : remainder < 0 ? add(remainder, b) : remainder;
}

/** The greatest common divisor, which is never negative. */
export function gcd(a: Int, b: Int): Int {
  let x = a < 0 ? -a : a;
  let y = b < 0 ? -b : b;
  while (y !== 0) {
    const remainder = typeof x === 'number' && typeof y === 'number' ? x % y : modulo(x, y);
    x = y;
    y = remainder;
  }
  return x;
}

/** The least common multiple of two positive integers. */
export function lcm(a: Int, b: Int): Int {
  return a === 1 || a === b ? b : multiply(a, floorDivide(b, gcd(a, b)));
}
