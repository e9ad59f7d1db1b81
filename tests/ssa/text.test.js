// The text form of SSA, and the verifier.

import { expect, test } from 'vitest';
import { parseFunction } from '../../src/ssa/parse.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';
import { forEachStage } from '../stages.js';

const everything = `parameter %n: index in [0, 100]
parameter %x: f64 in [-0.5, Infinity, step 0.25, NaN, -0]
buffer a: f32
b0:
  jump b1
b1:
  %i: index in [0, 100] = phi b0 0, b2 %5
  %0 = slt %i, %n
  branch %0, b2, b3
b2:
  assert %0
  %1 = load a[%i] if %0
  %2 in [0, 1, step 0] = random
  %3 = hypot %2, %x, -0:f64
  %4 = fconvert:f32 %3
  store a[%i], %4
  %5 in [1, 100] = add %i, 1
  jump b1
b3:
  return %i, NaN:f32, -1:i8, 1e-7:f64`;

test('every construct prints as it was read', () => expect(printFunction(parseFunction(everything))).toBe(everything));

test('what each pass leaves of real kernels reads back', () => {
  const texts = [];
  forEachStage((_, code) => 'blocks' in code && texts.push(printFunction(code)));
  expect(texts.length).toBeGreaterThan(10);
  for (const text of texts) {
    const fn = parseFunction(text);
    verify(fn, 'parsing');
    expect(printFunction(fn)).toBe(text);
  }
});

test.each([
  ['b0:\n  %0 = plus 1, 2\n  return', '2:8: expected an operation, found "plus"'],
  ['b0:\n  %0 = add 1\n  return', 'expected 2 operands of add'],
  ['b0:\n  return %x', '2:10: expected a known value'],
  ['b0:\n  return 1.5', 'expected a constant of type index'],
  ['b0:\n  jump b1', 'expected the block b1, found the end'],
  ['b0:\n  %0 = add 1, 2', 'expected an instruction, found the end'],
  ['b0:\n  jump b1\nb1:\n  %x: index = phi b1 1\n  return', '3: %x needs one operand for each predecessor'],
])('the parser refuses %j', (text, message) => expect(() => parseFunction(text)).toThrow(message));

const diamond = 'parameter %c: bool\nb0:\n  branch %c, b1, b2\nb1:\n  %0 = not %c\n  jump b2\nb2:\n';

test.each([
  [`${diamond}  return %0`, 'does not dominate a use'],
  [`${diamond}  %x: bool = phi b0 %0, b1 %0\n  return`, 'does not dominate a use'],
  [`${diamond}  %x: index = phi b0 1, b1 %0\n  return`, /the types of .* disagree/],
  ['b0:\n  %0 = add 1, 2:i32\n  return', /the types of .* disagree/],
  ['buffer a: i8\nb0:\n  store a[0], 1:i32\n  return', /the types of .* disagree/],
  ['b0:\n  branch 1, b1, b1\nb1:\n  return', 'has no condition'],
  [`${diamond}  return`, /the edges of .* disagree/, (fn) => fn.blocks[2].predecessors.pop()],
  ['b0:\n  %0 = random\n  return %0', 'is in no block', (fn) => fn.blocks[0].instructions.pop()],
])('the verifier refuses %j', (text, message, damage = () => {}) => {
  const fn = parseFunction(text);
  damage(fn);
  expect(() => verify(fn, 'the test')).toThrow(message);
});
