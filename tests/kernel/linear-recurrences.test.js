// Checksums and shift registers, which take many steps at once where they are linear over bits.

import { describe, expect, test } from 'vitest';
import { eagerKernel, interpretedKernel } from '../../src/driver/testing.ts';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

function tableOf(Type, entry) {
  return Type.from({ length: 256 }, (_, byte) => entry(byte));
}
const eightTimes = (step, start) => Array.from({ length: 8 }).reduce(step, start);
const reflected = (byte) => eightTimes((c) => (c & 1 ? 0xedb88320 ^ (c >>> 1) : c >>> 1), byte);
const forward = (byte) => eightTimes((c) => (c & 0x80000000 ? (c << 1) ^ 0x04c11db7 : c << 1), byte << 24);
const short = (byte) => eightTimes((c) => (c & 0x8000 ? (c << 1) ^ 0x1021 : c << 1) & 0xffff, byte << 8);

function signed(data, table, crc) {
  crc ^= -1;
  for (let i = 0; i < data.length; i++) crc = table[(crc ^ data[i]) & 255] ^ (crc >>> 8);
  return crc;
}
function unsigned(data, table, crc) {
  for (let i = 3; i < data.length; i++) crc = (table[(crc ^ data[i]) & 255] ^ (crc >>> 8)) >>> 0;
  return crc;
}
function mixed(data, table) {
  let crc = 0xffffffff;
  for (const byte of data) crc = (crc >>> 8) ^ table[(crc ^ byte) & 0xff];
  return crc;
}
function leftward(data, table, crc) {
  for (let i = data.length - 1; i >= 0; i--) crc = (crc << 8) ^ table[((crc >>> 24) ^ data[i]) & 255];
  return crc;
}
function sixteen(data, table, crc) {
  for (let i = 0; i < data.length; i++) crc = (table[((crc >> 8) ^ data[i]) & 255] ^ (crc << 8)) & 0xffff;
  return crc;
}
function bitwise(data, _, crc) {
  for (let i = 0; i < data.length; i++) {
    crc ^= data[i];
    for (let k = 0; k < 8; k++) crc = crc & 1 ? (crc >>> 1) ^ 0xedb88320 : crc >>> 1;
  }
  return crc;
}
function masked(data, _, crc) {
  for (let i = 0; i < data.length; i++) {
    crc ^= data[i];
    for (let k = 0; k < 8; k++) crc = (crc >>> 1) ^ (0x82f63b78 & -(crc & 1));
  }
  return crc;
}

const jumps = (compiled) => compiled.explain().remarks.some(({ message }) => message.includes('linear over bits'));

describe.for([
  [signed, tableOf(Int32Array, reflected)],
  [unsigned, tableOf(Uint32Array, reflected)],
  [mixed, tableOf(Array, (byte) => reflected(byte) >>> 0)],
  [leftward, tableOf(Int32Array, forward)],
  [sixteen, tableOf(Uint16Array, short)],
  [bitwise, undefined],
  [masked, undefined],
])('%o', ([fn, table]) => {
  test('gives what JavaScript gives, at any length', () => {
    const calls = [9001, 4096, 4111, 17, 0].map((length) => [sample(Uint8Array, length), table, 12345]);
    expectSameAsJsOnEach(fn, calls);
    expect(jumps(expectSameAsJsOnEach(fn, [calls[0]]))).toBe(true);
  });

  test('stays within its ranges and arrays', () => {
    const args = [sample(Int8Array, 53), table, 777];
    for (const make of [eagerKernel, interpretedKernel]) expect(make(fn)(...args)).toBe(fn(...args));
  });
});

test.for([0, 1, 3, 128, 255])('a table whose entry %i is off is not taken to be linear', (at) => {
  const table = tableOf(Int32Array, reflected);
  const [data, compiled] = [sample(Uint8Array, 9000), kernel(signed, { fallback: 'throw' })];
  expect(compiled(data, table, 0)).toBe(signed(data, table, 0));
  table[at] ^= 64;
  expect(compiled(data, table, 0)).toBe(signed(data, table, 0));
});

test('a published value of CRC-32', () => {
  const text = new TextEncoder().encode('The quick brown fox jumps over the lazy dog');
  expect(~eagerKernel(signed)(text, tableOf(Int32Array, reflected), 0) >>> 0).toBe(0x414fa339);
});

test('a sum, a constant or a product in the recurrence keeps it step by step', () => {
  const steps = ['crc + data[i]', '(crc >>> 1) ^ data[i] ^ 5', 'Math.imul(crc ^ data[i], 3)', '(crc << 1) | data[i]'];
  for (const step of steps) {
    const fn = evaluate(
      `(data) => { let crc = 1; for (let i = 0; i < data.length; i++) crc = (${step}) | 0; return crc; }`,
    );
    expect(jumps(expectSameAsJsOnEach(fn, [[sample(Uint8Array, 9000)]]))).toBe(false);
  }
});
