// The passes that move work out of loops or along a body, from text to text.

import { expect, test } from 'vitest';
import { carryStores } from '../../../src/loops/passes/carry-stores.ts';
import { hoistAccesses } from '../../../src/loops/passes/hoist-accesses.ts';
import { hoistInvariants } from '../../../src/loops/passes/hoist-invariants.ts';
import { sinkStores } from '../../../src/loops/passes/sink-stores.ts';
import { tabulate } from '../../../src/loops/passes/tabulate.ts';
import { after } from '../run-pass.js';

test('hoistInvariants computes the largest invariant expression first', () => {
  const text = `
    buffer a: i32
    for i in 0 .. 20 {
      a[add(mul(n, 3), i)] = trunc:i32(mul(n, n))
    }`;
  expect(after(hoistInvariants, text)).toMatchInlineSnapshot(`
    "let invariant = mul(n, 3)
    let invariant_1 = trunc:i32(mul(n, n))
    for i in 0 .. 20 {
      a[add(i, invariant)] = invariant_1
    }"
  `);
});

test('hoistAccesses keeps an updated element in a local', () => {
  const text = `
    buffer a: f64
    buffer total: f64
    for i in 0 .. n {
      let x = a[i]
      let sum = total[0]
      total[0] = fadd(sum, x)
    }`;
  expect(after(hoistAccesses, text)).toMatchInlineSnapshot(`
    "if slt(0, n) {
      let sum = total[0]
      var total_1: f64
      total_1 = sum
      for i in 0 .. n {
        let x = a[i]
        let sum_1 = read total_1
        total_1 = fadd(x, sum_1)
      }
      let total_2 = read total_1
      total[0] = total_2
    }"
  `);
});

test('hoistAccesses leaves a load that the loop may overwrite', () => {
  const text = `
    buffer a: f64
    for i in 0 .. n {
      let x = a[3]
      a[i] = fadd(x, 1:f64)
    }`;
  expect(after(hoistAccesses, text)).toMatchInlineSnapshot(`
    "for i in 0 .. n {
      let x = a[3]
      a[i] = fadd(x, 1:f64)
    }"
  `);
});

test('carryStores hands a stored value to the next iteration', () => {
  const text = `
    buffer a: i32
    for i in 1 .. n {
      let before = a[sub(i, 1)]
      a[i] = mul(before, 3:i32)
    }`;
  expect(after(carryStores, text)).toMatchInlineSnapshot(`
    "if slt(1, n) {
      let a = a_1[0]
      var a_2: i32
      a_2 = a
      for i in 1 .. n {
        let before = read a_2
        a_1[i] = mul(before, 3:i32)
        a_2 = mul(before, 3:i32)
      }
    }"
  `);
});

test('sinkStores moves a store past another channel, and not past its own', () => {
  const text = `
    buffer a: i32
    a[ramp:indexx4(0, 2)] = 1:i32x4
    let odd = a[ramp:indexx4(1, 2)]
    let even = a[ramp:indexx4(2, 2)]
    a[ramp:indexx4(1, 2)] = add(odd, even)`;
  expect(after(sinkStores, text)).toMatchInlineSnapshot(`
    "let odd = a[ramp:indexx4(1, 2)]
    a[ramp:indexx4(0, 2)] = 1:i32x4
    let even = a[ramp:indexx4(2, 2)]
    a[ramp:indexx4(1, 2)] = add(odd, even)"
  `);
});

test('tabulate computes a costly function of a byte once for each byte', () => {
  const text = `
    buffer a: i8
    buffer out: f64
    for row in 0 .. 4 {
      for i in 0 .. 1000 {
        let x = a[i]
        out[i] = pow(fromInteger:f64(zext:index(x)), 2.2:f64)
      }
    }`;
  expect(after(tabulate, text)).toMatchInlineSnapshot(`
    "allocate table: f64[256] on frame {
      for entry in 0 .. 256 {
        table[entry] = pow(fromInteger:f64(entry), 2.2:f64)
      }
      for row in 0 .. 4 {
        for i in 0 .. 1000 {
          let x = a[i]
          let tabulated in [0, 393929.39822799794, step 0] = table[zext:index(x)]
          out[i] = tabulated
        }
      }
    }"
  `);
});
