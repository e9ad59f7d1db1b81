// The vector instructions that typical image arithmetic becomes.

import loadWabt from 'wabt';
import { expect, test } from 'vitest';
import * as language from '../../../src/pipeline/language/index.ts';
import { faultsOf, moduleOf } from './harness.js';

const { u8, u16, i16, i32, f32, clamp, param, roundingMulShiftRight, saturatingCast } = language;
const wabt = await loadWabt();

function instructionsOf(type, lanes, build) {
  const operands = [param('a', type), param('b', type)];
  const text = wabt.readWasm(moduleOf(build(...operands), operands, lanes, 64), {}).toText({});
  const all = text.match(/(?<=^\s*(?:v128|[if]\d+x\d+)\.)\w+/gm);
  return [...new Set(all)].filter((name) => !/^(const|load|store)/.test(name)).join(' ');
}

test.each([
  ['a saturating sum', u8, 16, language.saturatingAdd, 'add_sat_u'],
  ['a saturating difference', i16, 8, language.saturatingSub, 'sub_sat_s'],
  ['a clamped sum in a wider type', u8, 16, (a, b) => u8(language.min(u16(a).add(b), 255)), 'add_sat_u'],
  ['a rounded mean', u16, 8, language.roundingHalvingAdd, 'avgr_u'],
  ['a mean', u8, 16, language.halvingAdd, 'avgr_u xor and sub'],
  ['a distance', u8, 16, language.absd, 'max_u min_u sub'],
  ['a product of fractions', i16, 8, (a, b) => roundingMulShiftRight(a, b, 15), 'q15mulr_sat_s'],
  ['a third of a sum of bytes', u8, 8, (a, b) => u16(a).add(b).add(a).div(3), 'extend_low_i8x16_u add q15mulr_sat_s'],
  ['a third of a short', u16, 8, (a) => a.div(3), 'xor dot_i16x8_s add shr_u shuffle'],
  ['a saturating cast', i32, 16, (a) => saturatingCast(u8, a), 'narrow_i32x4_s narrow_i16x8_u'],
  ['a float as a word', f32, 4, (a) => i32(a), 'trunc_sat_f32x4_s'],
  ['a clamped float as a byte', f32, 4, (a) => u8(clamp(a, 0, 255)), 'pmin pmax trunc add swizzle'],
])('%s', (_, type, lanes, build, expected) => expect(instructionsOf(type, lanes, build)).toBe(expected));

test.each([3, 5, 7, 15, 17, 255, 257, 21845])('every u16 is divided by %i', (divisor) => {
  const rows = Array.from({ length: 2 ** 16 }, (_, value) => [BigInt(value)]);
  const build = (a) => a.div(divisor);
  expect(faultsOf('div', [u16], build, (a) => a / BigInt(divisor), { rows })).toEqual([]);
});

test('bytes are divided in f32', () => expect(instructionsOf(u8, 4, (a, b) => a.div(b))).not.toMatch(/promote/));
