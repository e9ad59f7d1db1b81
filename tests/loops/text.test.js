// The text form of the loop IR, and the verifier.

import { expect, test } from 'vitest';
import { parseProcedure } from '../../src/loops/parse.ts';
import { printProcedure } from '../../src/loops/text.ts';
import { statementsIn } from '../../src/loops/traversal.ts';
import { verify } from '../../src/loops/verify.ts';
import { forEachStage } from '../stages.js';

const everything = `parameter n: index in [0, 100]
parameter x: f64 in [-0.5, Infinity, step 0.25, NaN, -0]
buffer a: f32
var total: f64
total = -0:f64
let pinned twice = fmul(x, 2:f64)
allocate table: i8[n] on heap {
  parallel for chunk in 0 .. 4 on thread: index in [0, 63] {
    table[thread] = -1:i8 if trunc:bool(chunk)
  }
}
for i in [1, 50] in 1 .. n lanes 4 gain 2.5 of 0 .. n if slt(n, 51) {
  assert slt(i, 40)
  %0 = slt(ramp:indexx4(i, 2), broadcast:indexx4(n))
  let v in [0, 1, step 0, single] = a[ramp:indexx4(i, 2)] if %0
  if any(%0) {
    total = fconvert:f64(extract(v, 3))
  } else {
    a[i] = NaN:f32
  }
}
block done {
  while {
    let r = random
    let t = read total
    if flt(r, t) {
      exit done
    }
  }
}`;

test('every construct prints as it was read', () =>
  expect(printProcedure(parseProcedure(everything))).toBe(everything));

test('what each pass leaves of real kernels reads back', () => {
  const procedures = [];
  forEachStage((_, code) => 'body' in code && procedures.push(code));
  expect(procedures.length).toBeGreaterThan(10);
  // Reading may put the operands of a commutative operation in the other order, so the words are compared as a set.
  const summary = (procedure) => ({
    statements: statementsIn(procedure.body).map((s) => [s.kind, s.variable?.type, s.variable?.range]),
    words: new Set(printProcedure(procedure).match(/(?<![%\w])[\w.]+/g)),
  });
  for (const procedure of procedures) {
    const read = parseProcedure(printProcedure(procedure));
    verify(read, 'parsing');
    expect(summary(read)).toEqual(summary(procedure));
  }
});

test.each([
  ['let x = plus(1, 2)', '1:9: expected an operation, found "plus"'],
  ['let x = add(1)', 'expected 2 operands of add'],
  ['\nlet x = y', '2:9: expected a known variable, found "y"'],
  ['a[0] = 1', 'expected a known buffer'],
  ['var x: int', 'expected a type'],
  ['while {', 'expected a statement, found the end'],
])('the parser refuses %j', (text, message) => expect(() => parseProcedure(text)).toThrow(message));

test.each([
  ['for i in 0 .. 9 {\n}\nlet x = i', 'i is not in scope'],
  ['while {\nvar x: index\n}\nx = 1', 'x is not in scope'],
  ['block over {\n}\nexit over', 'over is not in scope'],
  ['parameter n: index\nparameter x: i32\nlet y = add(n, x)', 'add(index, i32) cannot give i32'],
  ['buffer a: i8\na[0] = 1:i32', 'the types of a store disagree'],
  ['if 1 {\n}', /the types of .* disagree/],
  ['let x = random', 'x is bound twice', 2],
])('the verifier refuses %j', (text, message, copies = 1) => {
  const { parameters, body } = parseProcedure(text);
  expect(() => verify({ parameters, body: Array(copies).fill(body).flat() }, 'the test')).toThrow(message);
});
