// The passes that cut loops up for lanes and threads, from text to text.

import { expect, test } from 'vitest';
import { fillGaps } from '../../../src/loops/passes/fill-gaps.ts';
import { parallelize } from '../../../src/loops/passes/parallelize.ts';
import { partitionLoops } from '../../../src/loops/passes/partition-loops.ts';
import { planVectors } from '../../../src/loops/passes/plan-vectors.ts';
import { skipQuiet } from '../../../src/loops/passes/skip-quiet.ts';
import { vectorize } from '../../../src/loops/passes/vectorize.ts';
import { after } from '../run-pass.js';

test('planVectors plans an independent loop, and not a recurrence', () => {
  const text = `
    buffer a: f32
    for i in 0 .. n {
      let x = a[i]
      a[i] = fadd(x, x)
    }
    for j in 0 .. n {
      let y = a[j]
      a[add(j, 1)] = fadd(y, y)
    }`;
  expect(after(planVectors, text).match(/^for .*/gm)).toEqual([
    expect.stringMatching(/^for i in 0 .. n lanes \d+ gain [\d.]+ {$/),
    'for j in 0 .. n {',
  ]);
});

test('fillGaps writes the missing channel back', () => {
  const text = `
    buffer a: i8
    for i in 0 .. n lanes 16 gain 4 {
      a[mul(i, 2)] = 7:i8
    }`;
  expect(after(fillGaps, text)).toMatchInlineSnapshot(`
    "for i in 0 .. n lanes 16 gain 4 {
      a[mul(i, 2)] = 7:i8
      let kept = a[add(mul(i, 2), 1)]
      a[add(mul(i, 2), 1)] = kept
    }"
  `);
});

test('vectorize masks a conditional store, and finishes on one lane', () => {
  const text = `
    buffer a: i32
    for i in 0 .. n lanes 4 gain 3 {
      let x = a[i]
      if slt(x, 0:i32) {
        a[i] = add(x, 1:i32)
      }
    }`;
  expect(after(vectorize, text)).toMatchInlineSnapshot(`
    "for i in 0 .. ashr(add(mul(ashr(n, 2), 4), 3), 2) {
      %0 = ramp:indexx4(mul(i, 4), 1)
      let x = a[%0]
      if any(slt(x, 0:i32x4)) {
        let old = a[%0]
        a[%0] = select(slt(x, 0:i32x4), add(x, 1:i32x4), old)
      }
    }
    if true {
    }
    for i_1 in mul(ashr(n, 2), 4) .. n {
      let x_1 = a[i_1]
      if slt(x_1, 0:i32) {
        a[i_1] = add(x_1, 1:i32)
      }
    }"
  `);
});

test('partitionLoops frees the interior of its clamp', () => {
  const text = `
    buffer a: i32
    buffer out: i32
    for i in 0 .. n {
      let x = a[smax(sub(i, 1), 0)]
      out[i] = x
    }`;
  expect(after(partitionLoops, text)).toMatchInlineSnapshot(`
    "for part in 0 .. 2 {
      var from: index in [0, 200, single]
      from = 0
      if ne(part, 0) {
        for i in smin(n, 1) .. n {
          let x = a[add(i, -1)]
          out[i] = x
        }
        from = smax(n, smin(n, 1))
      }
      let from_1 = read from
      for i_1 in from_1 .. select(eq(part, 0), smin(n, 1), n) {
        let x_1 = a[smax(add(i_1, -1), 0)]
        out[i_1] = x_1
      }
    }"
  `);
});

test('skipQuiet looks for a match on lanes', () => {
  const text = `
    buffer a: i32
    buffer out: i32
    block found {
      for i in 0 .. n {
        let x = a[i]
        if slt(90:i32, x) {
          out[0] = trunc:i32(i)
          exit found
        }
      }
    }`;
  expect(after(skipQuiet, text)).toMatchInlineSnapshot(`
    "block found {
      var i: index in [0, 200, single]
      i = 0
      var stretch: index in [16, 1024]
      stretch = 16
      block done {
        while {
          block found_1 {
            while {
              let i_1 = read i
              if slt(add(n, -16), i_1) {
                exit found_1
              }
              var fired: boolx16
              fired = false:boolx16
              let x = a[ramp:indexx16(i_1, 1)]
              fired = slt(90:i32x16, x)
              let fired_1 = read fired
              if any(fired_1) {
                exit found_1
              }
              i = add(i_1, 16)
              stretch = 16
            }
          }
          let i_2 = read i
          let stretch_1 = read stretch
          %0 = smin(n, add(i_2, stretch_1))
          for i_3 in i_2 .. %0 {
            let x_1 = a[i_3]
            if slt(90:i32, x_1) {
              out[0] = trunc:i32(i_3)
              exit found
            }
          }
          if sle(n, %0) {
            exit done
          }
          i = %0
          stretch = smin(mul(stretch_1, 2), 1024)
        }
      }
    }"
  `);
});

test('parallelize cuts an independent loop into chunks, and not a recurrence', () => {
  const text = `
    buffer a: i32
    for i in 0 .. n {
      a[i] = trunc:i32(i)
    }
    for j in 0 .. n {
      let x = a[j]
      a[add(j, 1)] = mul(x, 3:i32)
    }`;
  expect(after(parallelize, text)).toMatchInlineSnapshot(`
    "%0 = smax(floorDiv(add(n, 2), 3), 1)
    parallel for chunk in 0 .. within(floorDiv(add(n, add(%0, -1)), %0), 0, 256) on thread: index in [0, 63] {
      %1 = within(mul(%0, chunk), 0, 200)
      for i in %1 .. smin(n, add(%0, %1)) {
        a[i] = trunc:i32(i)
      }
    }
    for j in 0 .. n {
      let x = a[j]
      a[add(j, 1)] = mul(x, 3:i32)
    }"
  `);
});
