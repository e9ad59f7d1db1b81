// The passes that simplify statements, from text to text.

import { expect, test } from 'vitest';
import { narrow } from '../../../src/loops/passes/narrow.ts';
import { removeDeadCode } from '../../../src/loops/passes/remove-dead-code.ts';
import { simplify } from '../../../src/loops/passes/simplify.ts';
import { tidyExits } from '../../../src/loops/passes/tidy-exits.ts';
import { unroll } from '../../../src/loops/passes/unroll.ts';
import { after } from '../run-pass.js';

test('simplify forwards locals and stores to where they are read', () => {
  const text = `
    buffer a: i32
    var sum: i32
    sum = 5:i32
    let first = read sum
    a[n] = first
    let again = a[n]
    a[add(n, 1)] = add(again, 1:i32)`;
  expect(after(simplify, text)).toMatchInlineSnapshot(`
    "a[n] = 5:i32
    a[add(n, 1)] = 6:i32"
  `);
});

test('simplify turns a choice between values into a select', () => {
  const text = `
    buffer a: f64
    let x = a[0]
    var y: f64
    if slt(n, 5) {
      y = x
    } else {
      y = 2:f64
    }
    let chosen = read y
    a[1] = chosen`;
  expect(after(simplify, text)).toMatchInlineSnapshot(`
    "let x = a[0]
    a[1] = select(slt(n, 5), x, 2:f64)"
  `);
});

test('removeDeadCode drops a loop that only feeds an unread local', () => {
  const text = `
    buffer a: i32
    var last: i32
    for i in 0 .. n {
      let x = a[i]
      last = x
    }
    a[0] = 1:i32`;
  expect(after(removeDeadCode, text)).toMatchInlineSnapshot(`"a[0] = 1:i32"`);
});

test('tidyExits turns skipping the rest of a block into a branch', () => {
  const text = `
    buffer a: i32
    block rest {
      if slt(n, 5) {
        a[0] = 1:i32
        exit rest
      }
      a[1] = 2:i32
    }`;
  expect(after(tidyExits, text)).toMatchInlineSnapshot(`
    "if slt(n, 5) {
      a[0] = 1:i32
    } else {
      a[1] = 2:i32
    }"
  `);
});

test('unroll copies a short loop, and leaves a long one', () => {
  const text = `
    buffer a: i8
    for i in 0 .. n {
      for c in 0 .. 3 {
        a[add(mul(i, 4), c)] = trunc:i8(c)
      }
    }`;
  expect(after(unroll, text)).toMatchInlineSnapshot(`
    "for i in 0 .. n {
      a[mul(i, 4)] = 0:i8
      a[add(mul(i, 4), 1)] = 1:i8
      a[add(mul(i, 4), 2)] = 2:i8
    }"
  `);
});

test('narrow gives each index the width that its range needs', () => {
  const text = `
    buffer a: i8
    let x = a[ramp:indexx16(n, 1)]
    a[ramp:indexx16(0, 1)] = trunc:i8x16(ashr(mul(zext:indexx16(x), 3:indexx16), 2:indexx16))`;
  expect(after((body, _, procedure) => narrow(procedure), text)).toMatchInlineSnapshot(`
    "let x = a[ramp:i32x16(n, 1:i32)]
    a[ramp:i32x16(0:i32, 1:i32)] = trunc:i8x16(lshr(mul(zext:i16x16(x), 3:i16x16), 2:i16x16))"
  `);
});
