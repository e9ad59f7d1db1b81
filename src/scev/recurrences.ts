/** Recurrences as sums of binomial coefficients: their products, and their values in a given iteration. */

import { add, addRec, mul, plus } from './arithmetic.ts';
import { resize } from './casts.ts';
import { udiv } from './division.ts';
import { trailingZerosOf, type AddRec, type Scev } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

const choose = (n: number, k: number): bigint =>
  k < 0 || k > n ? 0n : k === 0 ? 1n : (choose(n - 1, k - 1) * BigInt(n)) / BigInt(k);

/** C(k, i) * C(k, j) is the sum over n of C(n, i) * C(i, n - j) * C(k, n). */
export function multiplyRecurrences(se: ScalarEvolution, a: AddRec, b: Scev, depth: number): Scev {
  const parts = Array.from({ length: a.operands.length + b.operands.length - 1 }, (_, n) => {
    const terms = a.operands.flatMap((x, i) =>
      b.operands.map((y, j) => mul(se, [se.constant(a.type, choose(n, i) * choose(i, n - j)), x, y], 0, depth)),
    );
    return add(se, terms, 0, depth);
  });
  return addRec(se, parts, a.loop);
}

/** C(k, n) modulo 2^bits. The power of two in n! is divided out in a wider type, and the odd part by its inverse. */
function binomial(se: ScalarEvolution, k: Scev, n: number, like: Scev): Scev {
  if (n === 1) return resize(se, k, like.type);
  const factorial = Array.from({ length: n }, (_, at) => BigInt(at + 1)).reduce((a, b) => a * b);
  const twos = trailingZerosOf(factorial, like.bits);
  const factors = Array.from({ length: n }, (_, at) => plus(se, k, BigInt(-at)));
  if (like.type.kind === 'index') return udiv(se, mul(se, factors), se.constant(like.type, factorial));
  const wide = se.integerType(like.bits + twos);
  const falling = factors.map((factor) => resize(se, factor, wide)).reduce((a, b) => mul(se, [a, b]));
  const quotient = resize(se, udiv(se, falling, se.constant(wide, 1n << BigInt(twos))), like.type);
  return mul(se, [se.constant(like.type, modularInverse(factorial >> BigInt(twos), like.bits)), quotient]);
}

/** Of an odd number. Each of Newton's steps doubles the bits that are right. */
export function modularInverse(odd: bigint, bits: number): bigint {
  let inverse = odd;
  for (let right = 3; right < bits; right *= 2) inverse = BigInt.asUintN(bits, inverse * (2n - odd * inverse));
  return inverse;
}

export function atIteration(se: ScalarEvolution, { operands }: AddRec, k: Scev): Scev {
  return operands.reduce((sum, part, n) => add(se, [sum, mul(se, [part, binomial(se, k, n, part)])]));
}
