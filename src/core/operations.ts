/**
 * The table of pure operations: the types, meaning and algebra of each. Folding, the interpreter, the verifiers and the
 * tests of rules and back ends all read it. Every operation works lane by lane, and none traps. `aggregates.ts` has the others.
 */

import { halfFromBits, halfToBits } from './half.ts';
import { isBool, normalize, signed, type Scalar, type Type } from './types.ts';

type Signature =
  | 'integer'
  | 'float'
  | 'logical'
  | 'compareIntegers'
  | 'compareFloats'
  | 'select'
  | 'widen'
  | 'shorten'
  | 'integerToFloat'
  | 'floatToInteger'
  | 'floatToFloat'
  | 'sameBits';

export interface Definition {
  readonly signature: Signature;
  /** -1 for any number of operands. */
  readonly arity: number;
  /** Undefined where the operation leaves its result open. `from` is the type of the last operand. */
  readonly evaluate: (operands: readonly Scalar[], from: Type, to: Type) => Scalar | undefined;
  readonly commutative?: boolean;
  /** Meaningless on `index`, which has no width. */
  readonly needsWidth?: boolean;
  /** The `Math` function that computes it. Engines differ in the last bit, so it is never folded. */
  readonly host?: boolean;
}

const commutative = { commutative: true };
const needsWidth = { needsWidth: true };
type Traits = Partial<Definition>;

const onSigned = (arity: number, f: (a: bigint, b: bigint, type: Type) => bigint, traits?: Traits): Definition => ({
  signature: 'integer',
  arity,
  evaluate: ([a, b], type) => f(signed(type, a), signed(type, b ?? 0n), type),
  ...traits,
});
const onUnsigned = (arity: number, f: (a: bigint, b: bigint, type: Type) => bigint, traits?: Traits): Definition => ({
  signature: 'integer',
  arity,
  evaluate: ([a, b], type) => f(BigInt(a), BigInt(b ?? 0n), type),
  ...traits,
});
const onFloats = (arity: number, f: (a: number, b: number) => number, traits?: Traits): Definition => ({
  signature: 'float',
  arity,
  evaluate: ([a, b]) => f(Number(a), Number(b)),
  ...traits,
});
const comparison = (signature: Signature, f: (a: Scalar, b: Scalar, type: Type) => boolean, traits?: Traits) =>
  ({ signature, arity: 2, evaluate: ([a, b], type) => BigInt(f(a, b, type)), ...traits }) satisfies Definition;
const conversion = (signature: Signature, f: (a: Scalar, from: Type, to: Type) => Scalar | undefined): Definition => ({
  signature,
  arity: 1,
  evaluate: ([a], from, to) => f(a, from, to),
});
const fromHost = (f: (...operands: number[]) => number, arity = 1): Definition => ({
  signature: 'float',
  arity,
  evaluate: (operands) => f(...operands.map(Number)),
  host: true,
});

/** Shift amounts are taken modulo the width, and modulo 64 on `index`. */
const amount = (count: bigint, type: Type): bigint =>
  type.kind === 'index' ? count & 63n : BigInt.asUintN(type.bits, count) % BigInt(type.bits);

export function floorDivide(a: bigint, b: bigint): bigint {
  if (b === 0n) return 0n;
  return a % b !== 0n && a < 0n !== b < 0n ? a / b - 1n : a / b;
}

export function roundEven(x: number): number {
  const nearest = Math.round(x);
  if (Math.abs(x % 1) !== 0.5 || nearest % 2 === 0) return nearest;
  return nearest - 1;
}

/** Between an integer and a float of one width. */
export function reinterpret(value: Scalar, from: Type, to: Type): Scalar {
  if (from.bits === 16) return from.kind === 'float' ? BigInt(halfToBits(Number(value))) : halfFromBits(Number(value));
  const view = new DataView(new ArrayBuffer(8));
  if (from.kind !== 'float') view.setBigUint64(0, BigInt(value), true);
  else if (from.bits === 32) view.setFloat32(0, Number(value), true);
  else view.setFloat64(0, Number(value), true);
  if (to.kind !== 'float') return view.getBigUint64(0, true);
  return to.bits === 32 ? view.getFloat32(0, true) : view.getFloat64(0, true);
}

const table = {
  add: onSigned(2, (a, b) => a + b, commutative),
  sub: onSigned(2, (a, b) => a - b),
  mul: onSigned(2, (a, b) => a * b, commutative),
  /** The divisions and the remainder give 0 for a divisor of 0. */
  sdiv: onSigned(2, (a, b) => (b === 0n ? 0n : a / b)),
  srem: onSigned(2, (a, b) => (b === 0n ? 0n : a % b)),
  udiv: onUnsigned(2, (a, b) => (b === 0n ? 0n : a / b), needsWidth),
  urem: onUnsigned(2, (a, b) => (b === 0n ? 0n : a % b), needsWidth),
  floorDiv: onSigned(2, floorDivide),
  and: onSigned(2, (a, b) => a & b, commutative),
  or: onSigned(2, (a, b) => a | b, commutative),
  xor: onSigned(2, (a, b) => a ^ b, commutative),
  shl: onSigned(2, (a, b, type) => a << amount(b, type)),
  ashr: onSigned(2, (a, b, type) => a >> amount(b, type)),
  lshr: onUnsigned(2, (a, b, type) => a >> amount(b, type), needsWidth),
  smin: onSigned(2, (a, b) => (a < b ? a : b), commutative),
  smax: onSigned(2, (a, b) => (a > b ? a : b), commutative),
  umin: onUnsigned(2, (a, b) => (a < b ? a : b), { ...commutative, ...needsWidth }),
  umax: onUnsigned(2, (a, b) => (a > b ? a : b), { ...commutative, ...needsWidth }),
  abs: onSigned(1, (a) => (a < 0n ? -a : a)),
  clz: onUnsigned(1, (a, _, type) => BigInt(type.bits - (a === 0n ? 0 : a.toString(2).length)), needsWidth),
  /** `within(x, low, high)` is x, and open unless low <= x <= high. It carries what a branch taught about x. */
  within: {
    signature: 'integer',
    arity: 3,
    evaluate: ([x, low, high], type) =>
      signed(type, low) <= signed(type, x) && signed(type, x) <= signed(type, high) ? x : undefined,
  },

  not: { signature: 'logical', arity: 1, evaluate: ([a]) => BigInt(a) ^ 1n },
  select: { signature: 'select', arity: 3, evaluate: ([condition, a, b]) => (condition ? a : b) },
  eq: comparison('compareIntegers', (a, b) => a === b, commutative),
  ne: comparison('compareIntegers', (a, b) => a !== b, commutative),
  slt: comparison('compareIntegers', (a, b, type) => signed(type, a) < signed(type, b)),
  sle: comparison('compareIntegers', (a, b, type) => signed(type, a) <= signed(type, b)),
  ult: comparison('compareIntegers', (a, b) => a < b, needsWidth),
  ule: comparison('compareIntegers', (a, b) => a <= b, needsWidth),
  feq: comparison('compareFloats', (a, b) => a === b, commutative),
  flt: comparison('compareFloats', (a, b) => a < b),
  fle: comparison('compareFloats', (a, b) => a <= b),

  fadd: onFloats(2, (a, b) => a + b, commutative),
  fsub: onFloats(2, (a, b) => a - b),
  fmul: onFloats(2, (a, b) => a * b, commutative),
  fdiv: onFloats(2, (a, b) => a / b),
  /** JavaScript's `%`. */
  frem: onFloats(2, (a, b) => a % b),
  fneg: onFloats(1, (a) => -a),
  fabs: onFloats(1, Math.abs),
  sqrt: onFloats(1, Math.sqrt),
  floor: onFloats(1, Math.floor),
  ceil: onFloats(1, Math.ceil),
  ftrunc: onFloats(1, Math.trunc),
  roundEven: onFloats(1, roundEven),
  roundHalfUp: onFloats(1, Math.round),
  /** `Math.min` and `Math.max`: NaN wins, and -0 is below 0. */
  fmin: onFloats(2, Math.min, commutative),
  fmax: onFloats(2, Math.max, commutative),
  /** What an `if` computes: the first operand, unless the second is strictly less, or strictly greater. */
  lesser: onFloats(2, (a, b) => (b < a ? b : a)),
  greater: onFloats(2, (a, b) => (a < b ? b : a)),

  zext: conversion('widen', (a) => a),
  sext: conversion('widen', (a, from) => signed(from, a)),
  trunc: conversion('shorten', (a) => a),
  fromInteger: conversion('integerToFloat', (a, from) => Number(signed(from, a))),
  /** Rounds toward zero and wraps. Open for NaN, and from a magnitude of 2^bits or 2^63 on. */
  toInteger: conversion('floatToInteger', (a, _, to) =>
    Math.abs(Number(a)) < 2 ** Math.min(to.bits, 63) ? BigInt(Math.trunc(Number(a))) : undefined,
  ),
  /** JavaScript's `x | 0`. */
  toInt32: conversion('floatToInteger', (a) => BigInt(Number(a) | 0)),
  fconvert: conversion('floatToFloat', (a) => a),
  bitcast: conversion('sameBits', reinterpret),

  acos: fromHost(Math.acos),
  acosh: fromHost(Math.acosh),
  asin: fromHost(Math.asin),
  asinh: fromHost(Math.asinh),
  atan: fromHost(Math.atan),
  atan2: fromHost(Math.atan2, 2),
  atanh: fromHost(Math.atanh),
  cbrt: fromHost(Math.cbrt),
  cos: fromHost(Math.cos),
  cosh: fromHost(Math.cosh),
  exp: fromHost(Math.exp),
  expm1: fromHost(Math.expm1),
  f16round: fromHost((x) => (Math as unknown as { f16round(x: number): number }).f16round(x)),
  hypot: fromHost(Math.hypot, -1),
  log: fromHost(Math.log),
  log10: fromHost(Math.log10),
  log1p: fromHost(Math.log1p),
  log2: fromHost(Math.log2),
  pow: fromHost(Math.pow, 2),
  sin: fromHost(Math.sin),
  sinh: fromHost(Math.sinh),
  tan: fromHost(Math.tan),
  tanh: fromHost(Math.tanh),
} satisfies Record<string, Definition>;

export type Operation = keyof typeof table;
export const operations: Readonly<Record<Operation, Definition>> = table;
export const isOperation = (name: string): name is Operation => Object.hasOwn(table, name);

export function evaluate(operation: Operation, operands: readonly Scalar[], from: Type, to: Type): Scalar | undefined {
  const value = operations[operation].evaluate(operands, from, to);
  return value === undefined ? undefined : normalize(to, value);
}

export function isComparison(operation: Operation): boolean {
  const { signature } = operations[operation];
  return signature === 'compareIntegers' || signature === 'compareFloats';
}

export function isWellTyped(operation: Operation, operands: readonly Type[], result: Type): boolean {
  const definition = operations[operation];
  if (definition.arity >= 0 && operands.length !== definition.arity) return false;
  if (operands.some((type) => type.lanes !== result.lanes)) return false;
  const [first = result] = operands;
  if (operation !== 'select' && (first.bits === 0 || result.bits === 0)) return false;
  if (definition.needsWidth && first.kind === 'index') return false;
  const alike = operands.every((type) => type === first);
  const [fromFloat, toFloat] = [first.kind === 'float', result.kind === 'float'];
  switch (definition.signature) {
    case 'integer':
      return alike && first === result && !fromFloat;
    case 'float':
      return alike && first === result && fromFloat;
    case 'logical':
      return first === result && isBool(first);
    case 'compareIntegers':
      return alike && !fromFloat && isBool(result);
    case 'compareFloats':
      return alike && fromFloat && isBool(result);
    case 'select':
      return isBool(first) && operands[1] === result && operands[2] === result;
    case 'widen':
      return !fromFloat && !toFloat && first.bits < result.bits;
    case 'shorten':
      return !fromFloat && !toFloat && first.bits > result.bits;
    case 'integerToFloat':
      return !fromFloat && toFloat;
    case 'floatToInteger':
      return fromFloat && !toFloat && (operation !== 'toInt32' || result.bits === 32);
    case 'floatToFloat':
      return fromFloat && toFloat && first !== result;
    case 'sameBits':
      return fromFloat !== toFloat && first.bits === result.bits;
  }
}
