// Each SSA pass, from text to text.

import { expect, test } from 'vitest';
import { convertIfs } from '../../src/ssa/passes/convert-ifs.ts';
import { hoistFromHeaders } from '../../src/ssa/passes/hoist-invariants.ts';
import { removeDeadCode } from '../../src/ssa/passes/remove-dead-code.ts';
import { simplify } from '../../src/ssa/passes/simplify.ts';
import { simplifyControlFlow } from '../../src/ssa/passes/simplify-control-flow.ts';
import { after } from './run-pass.js';

test('simplify applies the rules, and computes a value once', () => {
  const text = `
    parameter %a: i32
    parameter %b: i32
    b0:
      %0 = mul %a, 1:i32
      %1 = add %0, %b
      %2 = add %b, %a
      %3 = mul %1, %2
      return %3`;
  expect(after(simplify, text)).toMatchInlineSnapshot(`
    "b0:
      %0 = add %a, %b
      %1 = mul %0, %0
      return %1"
  `);
});

test('simplify forwards a store, until another may have overwritten it', () => {
  const text = `
    parameter %i: index
    parameter %j: index
    buffer a: f64
    b0:
      store a[%i], 1:f64
      %0 = load a[%i]
      store a[%j], 2:f64
      %1 = load a[%i]
      return %0, %1`;
  expect(after(simplify, text)).toMatchInlineSnapshot(`
    "b0:
      store a[%i], 1:f64
      store a[%j], 2:f64
      %0 = load a[%i]
      return 1:f64, %0"
  `);
});

test('simplifyControlFlow follows a constant branch, and joins the blocks', () => {
  const text = `
    b0:
      branch false, b1, b2
    b1:
      jump b3
    b2:
      jump b3
    b3:
      %x: index = phi b1 1, b2 2
      return %x`;
  expect(after(simplifyControlFlow, text)).toMatchInlineSnapshot(`
    "b0:
      return 2"
  `);
});

test('removeDeadCode drops a cycle that only feeds itself', () => {
  const text = `
    buffer a: bool
    b0:
      jump b1
    b1:
      %i: index = phi b0 0, b1 %0
      %0 = add %i, 1
      %1 = load a[0]
      branch %1, b1, b2
    b2:
      return`;
  expect(after(removeDeadCode, text)).toMatchInlineSnapshot(`
    "b0:
      jump b1
    b1:
      %0 = load a[0]
      branch %0, b1, b2
    b2:
      return"
  `);
});

test('convertIfs makes a select of pure work', () => {
  const text = `
    parameter %c: bool
    parameter %x: f64
    b0:
      branch %c, b1, b2
    b1:
      %0 = fadd %x, 1:f64
      jump b2
    b2:
      %y: f64 = phi b0 %x, b1 %0
      return %y`;
  expect(after(convertIfs, text)).toMatchInlineSnapshot(`
    "b0:
      %0 = fadd %x, 1:f64
      %1 = select %c, %0, %x
      return %1"
  `);
});

test('convertIfs joins two tests, and does not speculate the store behind them', () => {
  const text = `
    parameter %c: bool
    parameter %d: bool
    buffer a: i8
    b0:
      branch %c, b1, b3
    b1:
      branch %d, b2, b3
    b2:
      store a[0], 1:i8
      jump b3
    b3:
      return`;
  expect(after(convertIfs, text)).toMatchInlineSnapshot(`
    "b0:
      %0 = and %c, %d
      branch %0, b1, b2
    b1:
      store a[0], 1:i8
      jump b2
    b2:
      return"
  `);
});

test('hoistFromHeaders reads a bound once, but not an element that the loop writes', () => {
  const text = `
    buffer ends: index
    buffer a: index
    b0:
      jump b1
    b1:
      %i: index = phi b0 0, b2 %3
      %0 = load ends[1]
      %1 = load a[0]
      %2 = slt %i, %0
      branch %2, b2, b3
    b2:
      store a[%i], %1
      %3 = add %i, 1
      jump b1
    b3:
      return`;
  expect(after(hoistFromHeaders, text)).toMatchInlineSnapshot(`
    "b0:
      %0 = load ends[1]
      jump b1
    b1:
      %i: index = phi b0 0, b2 %3
      %1 = load a[0]
      %2 = slt %i, %0
      branch %2, b2, b3
    b2:
      store a[%i], %1
      %3 = add %i, 1
      jump b1
    b3:
      return"
  `);
});
