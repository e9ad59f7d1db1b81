// Hash-consing of types and constants, their text, and half precision.

import { expect, test } from 'vitest';
import { halfFromBits, halfToBits, roundToHalf } from '../../src/core/half.ts';
import { Tokens } from '../../src/core/text.ts';
import { array, distinct, f16, f32, float, i32, matrix, memberCount, membersOf, opaque } from '../../src/core/types.ts';
import { pointer, pointerTo, runtimeArray, scalarOf, struct, typeAt, withLanes } from '../../src/core/types.ts';
import { SsaFunction } from '../../src/ssa/ir.ts';

const unsigned = distinct(i32, 'u');
const samples = () => [
  f16,
  float(16, 4),
  i32,
  unsigned,
  withLanes(i32, 2),
  withLanes(unsigned, 2),
  distinct(withLanes(i32, 2), 'u'),
  matrix(float(32, 3), 2),
  matrix(float(32, 2), 3),
  array(f32, 4),
  array(f32, 5),
  runtimeArray(f32),
  struct([]),
  struct([i32, f32]),
  distinct(struct([i32, f32]), 'a'),
  distinct(struct([i32, f32]), 'b'),
  pointer(64),
  pointer(64, 3),
  pointerTo(f32),
  pointerTo(f32, 'Private'),
  pointerTo(array(struct([f32]), 2)),
  opaque('%image'),
];

test('a type is made once, and differs from every other', () => {
  expect(new Set([...samples(), ...samples()]).size).toBe(samples().length);
});

test('types read back as they are named', () => {
  for (const type of samples()) expect(new Tokens(type.name).type()).toBe(type);
});

test('members', () => {
  expect(membersOf(matrix(float(32, 3), 2))).toEqual([float(32, 3), float(32, 3)]);
  expect(scalarOf(withLanes(unsigned, 3))).toBe(unsigned);
  expect(typeAt(struct([i32, runtimeArray(float(16, 2))]), [1, 1000, 1])).toBe(f16);
  expect(typeAt(array(f32, 4), [4])).toBeUndefined();
  expect(memberCount(array(f32, 2 ** 31))).toBe(2 ** 31);
});

test('a deep nest of structs costs no more than its declarations', () => {
  let type = f32;
  for (let depth = 0; depth < 100; depth++) type = struct([type, type]);
  expect(new SsaFunction().null(type).kind).toBe('null');
});

test('a constant has one form, and look-alike types have their own constants', () => {
  const fn = new SsaFunction();
  const [zero, one, pair] = [fn.constant(f32, 0), fn.constant(f32, 1), struct([f32, f32])];
  expect(fn.composite(float(32, 2), [one, one])).toBe(fn.constant(float(32, 2), 1));
  expect(fn.composite(pair, [zero, zero])).toBe(fn.null(pair));
  expect(fn.composite(pair, [zero, fn.constant(f32, -0)]).kind).toBe('composite');
  expect(fn.composite(pair, [fn.undef(f32), fn.undef(f32)])).toBe(fn.undef(pair));
  expect(fn.composite(pair, [zero, one])).toBe(fn.composite(pair, [zero, one]));
  expect(fn.composite(distinct(pair, 'a'), [zero, one])).not.toBe(fn.composite(pair, [zero, one]));
  expect(fn.constant(unsigned, 1)).not.toBe(fn.constant(i32, 1));
});

test('every f16 keeps its bits, and a tie goes to the even one', () => {
  expect([1, 0x3c00, 0x7bff, 0xc000, 0x8000].map(halfFromBits)).toEqual([2 ** -24, 1, 65504, -2, -0]);
  const wrong = Array.from({ length: 0x7bff }, (_, bits) => bits).filter((bits) => {
    const [low, high] = [halfFromBits(bits), halfFromBits(bits + 1)];
    const tie = (low + high) / 2;
    const rounded = [tie * (1 - 2 ** -50), tie, tie * (1 + 2 ** -50)].map(roundToHalf);
    return halfToBits(-low) !== (bits | 0x8000) || rounded.join() !== [low, bits % 2 ? high : low, high].join();
  });
  expect(wrong).toEqual([]);
  expect([65519.9, 65520, -1e9, -1e-9, NaN].map(roundToHalf)).toEqual([65504, Infinity, -Infinity, -0, NaN]);
});
