// Packed elements, atomic updates, workgroup memory and control flow, in all three languages.

import { describe, expect, test } from 'vitest';
import { printWgsl } from '../../../src/backends/gpu/wgsl.ts';
import { UnsupportedOnGpu } from '../../../src/loops/gpu-kernel.ts';
import { languages, launch, parseKernel } from './devices.js';

const noise = (Type, length) => Type.from({ length }, (_, at) => Math.imul(at + 1, 0x9e3779b1) >> 7);

const packed = parseKernel(
  [16, 1, 1],
  `
parameter first: index in [0, 100]
buffer bytes: i8
buffer halves: i16
buffer someBytes: i8
buffer someHalves: i16
buffer words: i8
%i = add(mul(bx, 16), tx)
let byte = bytes[%i]
let half = halves[add(%i, 1)]
someBytes[add(mul(%i, 3), first)] = add(byte, trunc:i8(half))
someHalves[add(%i, first)] = ashr(add(sext:i16(byte), half), 1:i16) if slt(byte, 64:i8)
for c in 0 .. 4 {
  words[add(mul(%i, 4), c)] = add(byte, trunc:i8(c))
}
`,
);

const updates = parseKernel(
  [32, 2, 1],
  `
buffer values: i32
buffer counts: i32
buffer smallCounts: i8
buffer least: i16
buffer sums: f32
let value = values[add(add(mul(bx, 64), mul(ty, 32)), tx)]
%bin = zext:index(and(value, 7:i32))
atomic sub counts[%bin], value
atomic add smallCounts[%bin], 37:i8
atomic smin least[%bin], trunc:i16(ashr(value, 3:i32))
atomic fadd sums[%bin], fromInteger:f32(and(value, 255:i32))
`,
);

const shared = parseKernel(
  [8, 1, 1],
  `
buffer from: i64
buffer to: i64
allocate tile: i64[8] on workgroup {
  allocate own: i16[3] on frame {
    let given = from[add(mul(bx, 8), tx)]
    tile[tx] = given
    barrier
    let opposite = tile[sub(7, tx)]
    for k in 0 .. 3 {
      own[k] = trunc:i16(lshr(opposite, trunc:i64(mul(k, 16))))
    }
    let chosen = own[srem(tx, 3)]
    to[add(mul(bx, 8), tx)] = add(opposite, sext:i64(chosen))
  }
}
`,
);

const exits = parseKernel(
  [32, 1, 1],
  `
parameter limit: index in [0, 1000]
buffer found: i32
var result: index in [-1, 1000000]
result = -1
block search {
  for a in 1 .. limit {
    block next {
      for b in 1 .. limit {
        if slt(a, b) {
          exit next
        }
        if eq(add(mul(a, a), mul(b, b)), add(tx, 2)) {
          result = add(mul(a, 100), b)
          exit search
        }
      }
    }
  }
  result = -1
}
let last = read result
found[tx] = trunc:i32(last)
`,
);

describe.for(languages)('$name', (language) => {
  const check = test.skipIf(language.skip);

  check('stores narrow elements and leaves their neighbours', async () => {
    const [bytes, halves] = [noise(Int8Array, 49), noise(Int16Array, 51)];
    const outputs = {
      someBytes: noise(Int8Array, 151),
      someHalves: noise(Int16Array, 55),
      words: noise(Int8Array, 197),
    };
    const found = await launch(language, packed, [2, 1, 1], { first: 5, bytes, halves, ...outputs }, [1, 0, 0]);
    for (let i = 16; i < 48; i++) {
      outputs.someBytes[3 * i + 5] = bytes[i] + halves[i + 1];
      if (bytes[i] < 64) outputs.someHalves[i + 5] = ((bytes[i] + halves[i + 1]) << 16) >> 17;
      for (let c = 0; c < 4; c++) outputs.words[4 * i + c] = bytes[i] + c;
    }
    expect(found).toEqual({ bytes, halves, ...outputs });
  });

  check('loses no atomic update, at any width', async () => {
    const values = noise(Int32Array, 64 * 12);
    const outputs = { counts: noise(Int32Array, 8), smallCounts: noise(Int8Array, 9), least: new Int16Array(8) };
    const sums = new Float32Array(8);
    const found = await launch(language, updates, [12, 1, 1], { values, ...outputs, sums });
    for (const value of values) {
      outputs.counts[value & 7] -= value;
      outputs.smallCounts[value & 7] += 37;
      outputs.least[value & 7] = Math.min(outputs.least[value & 7], (value << 13) >> 16);
      sums[value & 7] += value & 255;
    }
    expect(found).toEqual({ values, ...outputs, sums });
  });

  check('passes data through the workgroup and a frame', async () => {
    const from = BigInt64Array.from({ length: 24 }, (_, at) => 0x9e3779b97f4a7c15n * BigInt(at + 1));
    const { to } = await launch(language, shared, [3, 1, 1], { from, to: new BigInt64Array(24) });
    const expected = from.map((_, at) => from[at ^ 7] + BigInt.asIntN(16, from[at ^ 7] >> BigInt(16 * ((at & 7) % 3))));
    expect(to).toEqual(expected);
  });

  check('leaves several loops at once', async () => {
    const { found } = await launch(language, exits, [1, 1, 1], { limit: 20, found: new Int32Array(32) });
    const expected = new Int32Array(32).fill(-1);
    for (let a = 19; a > 0; a--) for (let b = a; b > 0; b--) expected[a * a + b * b - 2] = 100 * a + b;
    expect(found).toEqual(expected);
  });
});

test('stores that fill a word need nothing atomic', () => {
  const code = printWgsl(packed);
  expect(code).toContain('words_: array<u32>');
  expect(code).toContain('someBytes_: array<atomic<u32>>');
});

test.for([
  ['buffer a: f64\na[tx] = 1:f64', /^test cannot run on a GPU: a holds f64, which GPUs lack; use f32$/],
  ['buffer a: i64\natomic add a[0], 1:i64', /no atomic operations on 64 bits/],
  [
    'buffer a: i32\nallocate big: i32[3000] on frame {\nbig[tx] = 1:i32\nlet x = big[bx]\na[tx] = x\n}',
    /12000 bytes of its own for big, and the limit is 8192/,
  ],
])('refuses what GPUs lack: %s', ([text, message]) => {
  const print = () => printWgsl(parseKernel([1, 1, 1], text));
  expect(print).toThrow(UnsupportedOnGpu);
  expect(print).toThrow(message);
});
