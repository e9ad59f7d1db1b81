// The operation table against plain JavaScript.

import { expect, test } from 'vitest';
import { evaluate, isComparison, isWellTyped, operations } from '../../src/core/operations.ts';
import { bool, f32, f64, formatScalar, i32, i64, i8, index, parseScalar, parseType } from '../../src/core/types.ts';
import { combinations, edgeValues, signaturesOf } from './values.js';

const onInt32 = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: Math.imul,
  sdiv: (a, b) => a / b,
  srem: (a, b) => a % b,
  udiv: (a, b) => (a >>> 0) / (b >>> 0),
  urem: (a, b) => (a >>> 0) % (b >>> 0),
  floorDiv: (a, b) => Math.floor(a / b),
  and: (a, b) => a & b,
  or: (a, b) => a | b,
  xor: (a, b) => a ^ b,
  shl: (a, b) => a << b,
  ashr: (a, b) => a >> b,
  lshr: (a, b) => a >>> b,
  smin: Math.min,
  smax: Math.max,
  umin: (a, b) => Math.min(a >>> 0, b >>> 0),
  umax: (a, b) => Math.max(a >>> 0, b >>> 0),
  abs: Math.abs,
  clz: Math.clz32,
  eq: (a, b) => a === b,
  ne: (a, b) => a !== b,
  slt: (a, b) => a < b,
  sle: (a, b) => a <= b,
  ult: (a, b) => a >>> 0 < b >>> 0,
  ule: (a, b) => a >>> 0 <= b >>> 0,
};

const isNegative = (a) => a < 0 || Object.is(a, -0);
const sizeRounded = (size) => (size < 2 ** 52 ? size + 2 ** 52 - 2 ** 52 : size);
const onFloats = {
  fadd: (a, b) => a + b,
  fsub: (a, b) => a - b,
  fmul: (a, b) => a * b,
  fdiv: (a, b) => a / b,
  frem: (a, b) => a % b,
  fneg: (a) => -a,
  fabs: Math.abs,
  ftrunc: Math.trunc,
  roundHalfUp: Math.round,
  roundEven: (a) => (isNegative(a) ? -sizeRounded(-a) : sizeRounded(a)),
  fmin: Math.min,
  fmax: Math.max,
  lesser: (a, b) => (b < a ? b : a),
  greater: (a, b) => (b > a ? b : a),
  feq: (a, b) => a === b,
  flt: (a, b) => a < b,
  fle: (a, b) => a <= b,
};
for (const [name, { signature }] of Object.entries(operations)) {
  if (signature === 'float' && name in Math) onFloats[name] = Math[name];
}

function disagreements(operation, type, expected) {
  const lists = Array(Math.max(operations[operation].arity, 0) || 2).fill(edgeValues(type));
  const to = isComparison(operation) ? bool : type;
  return combinations(lists).filter((values) => !Object.is(evaluate(operation, values, type, to), expected(values)));
}

test.each(Object.keys(onInt32))('%s on i32', (operation) => {
  const expected = (values) => BigInt(onInt32[operation](...values.map((it) => Number(it) | 0)) >>> 0);
  expect(disagreements(operation, i32, expected)).toEqual([]);
});

test.each(Object.keys(onFloats))('%s on f64 and f32', (operation) => {
  for (const type of [f64, f32]) {
    const finish = isComparison(operation) ? BigInt : type === f32 ? Math.fround : Number;
    expect(disagreements(operation, type, (values) => finish(onFloats[operation](...values)))).toEqual([]);
  }
});

test('conversions do what typed arrays do', () => {
  for (const value of edgeValues(f64)) {
    const bitsOf = new BigUint64Array(Float64Array.of(value).buffer)[0];
    expect(evaluate('toInt32', [value], f64, i32)).toBe(BigInt(Uint32Array.of(value)[0]));
    expect(evaluate('fconvert', [value], f64, f32)).toBe(Float32Array.of(value)[0]);
    expect(evaluate('bitcast', [bitsOf], i64, f64)).toBe(value);
    const whole = Math.abs(value) < 2 ** 32 ? BigInt(Uint32Array.of(value)[0]) : undefined;
    expect(evaluate('toInteger', [value], f64, i32)).toBe(whole);
  }
  for (const value of edgeValues(i32)) {
    const byte = evaluate('trunc', [value], i32, i8);
    expect(evaluate('zext', [byte], i8, index)).toBe(BigInt(Uint8Array.of(Number(value))[0]));
    expect(evaluate('sext', [byte], i8, index)).toBe(BigInt(Int8Array.of(Number(value))[0]));
    expect(evaluate('fromInteger', [value], i32, f32)).toBe(Math.fround(Number(value) | 0));
  }
});

test('an index never wraps, and has no unsigned reading', () => {
  expect(evaluate('mul', [2n ** 62n, -(2n ** 62n)], index, index)).toBe(-(2n ** 124n));
  expect(isWellTyped('lshr', [index, index], index)).toBe(false);
});

test('what is marked commutative is', () => {
  for (const [operation] of Object.entries(operations).filter(([, { commutative }]) => commutative)) {
    for (const to of [bool, i8, f32]) {
      for (const [type] of signaturesOf(operation, 2, to, [i8, f32])) {
        expect(disagreements(operation, type, ([a, b]) => evaluate(operation, [b, a], type, to))).toEqual([]);
      }
    }
  }
});

test('types and constants read back as they are printed', () => {
  for (const type of [bool, i8, i64, index, f32, f64]) {
    expect(parseType(type.name)).toBe(type);
    expect(edgeValues(type).map((value) => parseScalar(type, formatScalar(type, value)))).toEqual(edgeValues(type));
  }
});
