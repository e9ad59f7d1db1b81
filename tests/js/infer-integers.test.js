// Integer inference, from text to text.

import { expect, test } from 'vitest';
import { inferIntegers } from '../../src/js/infer-integers.ts';
import { removeDeadCode } from '../../src/ssa/passes/remove-dead-code.ts';
import { simplify } from '../../src/ssa/passes/simplify.ts';
import { after } from '../ssa/run-pass.js';

const inferred = (text) => after((fn) => [inferIntegers, simplify, removeDeadCode].forEach((pass) => pass(fn)), text);

test('a square that stays below 2^53 becomes an index, and its square does not', () => {
  const text = `
    parameter %n: index in [0, 1000000]
    b0:
      %0 = fromInteger:f64 %n
      %1 = fmul %0, %0
      %2 = fmul %1, %1
      return %2`;
  expect(inferred(text)).toMatchInlineSnapshot(`
    "b0:
      %0 = mul %n, %n
      %1 = fromInteger:f64 %0
      %2 = fmul %1, %1
      return %2"
  `);
});
