/** Which instruction does an operation on a type, where a single one does. */

import type { Operation } from '../../core/operations.ts';
import type { Type } from '../../core/types.ts';
import type { Idiom } from '../idioms.ts';

type Table = Readonly<Partial<Record<Operation, number>>>;

const i32Comparisons: Table = { eq: 0x46, ne: 0x47, slt: 0x48, ult: 0x49, sle: 0x4c, ule: 0x4d };
const i32Arithmetic: Table = {
  clz: 0x67,
  add: 0x6a,
  sub: 0x6b,
  mul: 0x6c,
  sdiv: 0x6d,
  udiv: 0x6e,
  srem: 0x6f,
  urem: 0x70,
  and: 0x71,
  or: 0x72,
  xor: 0x73,
  shl: 0x74,
  ashr: 0x75,
  lshr: 0x76,
};
const f32Comparisons: Table = { feq: 0x5b, flt: 0x5d, fle: 0x5f };
const f32Arithmetic: Table = {
  fabs: 0x8b,
  fneg: 0x8c,
  ceil: 0x8d,
  floor: 0x8e,
  ftrunc: 0x8f,
  roundEven: 0x90,
  sqrt: 0x91,
  fadd: 0x92,
  fsub: 0x93,
  fmul: 0x94,
  fdiv: 0x95,
  fmin: 0x96,
  fmax: 0x97,
};

const shifted = (opcode: number | undefined, by: number) => (opcode === undefined ? undefined : opcode + by);

/** `type` is that of the operands. The 64-bit instructions follow the 32-bit ones in the same order. */
export function scalarOpcode(operation: Operation, { kind, bits }: Type): number | undefined {
  const wide = Number(bits === 64);
  if (kind === 'float')
    return shifted(f32Comparisons[operation], 6 * wide) ?? shifted(f32Arithmetic[operation], 14 * wide);
  return shifted(i32Comparisons[operation], 11 * wide) ?? shifted(i32Arithmetic[operation], 18 * wide);
}

export const simd = {
  load: 0,
  loadSplat: 7,
  store: 11,
  constant: 12,
  shuffle: 13,
  swizzle: 14,
  not: 77,
  and: 78,
  andNot: 79,
  or: 80,
  xor: 81,
  bitselect: 82,
  anyTrue: 83,
  loadLane: 84,
  storeLane: 88,
  load32Zero: 92,
  load64Zero: 93,
  demote: 94,
  promote: 95,
  roundedProduct: 130,
  dot: 186,
  truncateF32: 248,
  convertToF32: 250,
  convertToF64: 254,
} as const;

/** Positions within the block of opcodes that each integer lane width has. */
export const family = {
  narrowSigned: 5,
  narrowUnsigned: 6,
  extendLow: 7,
  /** The unsigned form of each of these two is the next opcode. */
  addSaturating: 15,
  subSaturating: 18,
  average: 27,
  extendedMul: 28,
} as const;
export const familyOf = (bits: number): number => 96 + 32 * Math.log2(bits / 8);

const laneArithmetic: Table = {
  abs: 0,
  shl: 11,
  ashr: 12,
  lshr: 13,
  add: 14,
  sub: 17,
  mul: 21,
  smin: 22,
  umin: 23,
  smax: 24,
  umax: 25,
};
const laneComparisons: Table = { eq: 35, ne: 36, slt: 37, ult: 38, sle: 41, ule: 42 };
const i64Comparisons: Table = { eq: 214, ne: 215, slt: 216, sle: 218 };
const laneBits: Table = { and: simd.and, or: simd.or, xor: simd.xor, not: simd.not };
const f32Lanes: Table = {
  fabs: 224,
  fneg: 225,
  sqrt: 227,
  fadd: 228,
  fsub: 229,
  fmul: 230,
  fdiv: 231,
  fmin: 232,
  fmax: 233,
  lesser: 234,
  greater: 235,
};
const f32Irregular: Table = { feq: 65, flt: 67, fle: 69, ceil: 103, floor: 104, ftrunc: 105, roundEven: 106 };
const f64Irregular: Table = { feq: 71, flt: 73, fle: 75, ceil: 116, floor: 117, ftrunc: 122, roundEven: 148 };

export function vectorOpcode(operation: Operation, { kind, bits }: Type): number | undefined {
  if (kind === 'float')
    return (bits === 32 ? f32Irregular : f64Irregular)[operation] ?? shifted(f32Lanes[operation], bits === 32 ? 0 : 12);
  if (laneBits[operation] !== undefined || bits === 1) return laneBits[operation];
  if ((bits === 8 && operation === 'mul') || (bits === 64 && /m(in|ax)/.test(operation))) return undefined;
  const comparison =
    bits === 64 ? i64Comparisons[operation] : shifted(laneComparisons[operation], 10 * Math.log2(bits / 8));
  return comparison ?? shifted(laneArithmetic[operation], familyOf(bits));
}

const shapeOf = ({ kind, bits }: Type) => (kind === 'float' ? 2 : 0) + Math.log2(bits / 8);
export const splatOpcode = (type: Type): number => 15 + shapeOf(type);
/** Narrow lanes come out zero-extended. The instruction that replaces a lane is the next one. */
export const extractOpcode = (type: Type): number => [22, 25, 27, 29, 31, 33][shapeOf(type)];

export const loadOpcode = (type: Type): number => [0x2d, 0x2f, 0x28, 0x29, 0x2a, 0x2b][shapeOf(type)];
export const storeOpcode = (type: Type): number => [0x3a, 0x3b, 0x36, 0x37, 0x38, 0x39][shapeOf(type)];

export function idiomOpcode({ kind, operands: [{ type }], extend }: Idiom): number {
  if (kind === 'roundedProduct') return simd.roundedProduct;
  if (kind === 'average') return familyOf(type.bits) + family.average;
  const signedForm = kind === 'saturatingSum' ? family.addSaturating : family.subSaturating;
  return familyOf(type.bits) + signedForm + Number(extend === 'zext');
}
