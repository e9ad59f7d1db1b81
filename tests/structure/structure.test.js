// Structuring, from SSA text to loop IR text.

import { expect, test } from 'vitest';
import { simplify } from '../../src/loops/passes/simplify.ts';
import { printBody } from '../../src/loops/text.ts';
import { verify } from '../../src/loops/verify.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { structure } from '../../src/structure/structure.ts';

function structured(text) {
  const procedure = structure(parseFunction(text));
  verify(procedure, 'structure');
  return printBody(simplify(procedure.body));
}

test('a pointer bump becomes a counted loop, and its last value a closed form', () => {
  const text = `
    parameter %n: index in [0, 1000]
    buffer a: i8
    b0:
      jump b1
    b1:
      %i: index in [0, 1000] = phi b0 0, b2 %1
      %p: index in [0, 4000] = phi b0 0, b2 %2
      %0 = slt %i, %n
      branch %0, b2, b3
    b2:
      store a[%p], 1:i8
      %1 = add %i, 1
      %2 = add %p, 4
      jump b1
    b3:
      store a[%p], 2:i8
      return`;
  expect(structured(text)).toMatchInlineSnapshot(`
    "for i in 0 .. n {
      a[mul(i, 4)] = 1:i8
    }
    a[mul(n, 4)] = 2:i8"
  `);
});

test('a loop that cannot be counted keeps its phi in a local', () => {
  const text = `
    parameter %n: index in [0, 1000]
    buffer a: i8
    b0:
      jump b1
    b1:
      %i: index in [0, 1000] = phi b0 %n, b2 %1
      %0 = slt 0, %i
      branch %0, b2, b3
    b2:
      store a[%i], 1:i8
      %1 = ashr %i, 1
      jump b1
    b3:
      return`;
  expect(structured(text)).toMatchInlineSnapshot(`
    "block skip {
      var i: index in [0, 1000]
      i = n
      while {
        let i_1 = read i
        if sle(i_1, 0) {
          exit skip
        }
        a[i_1] = 1:i8
        i = ashr(i_1, 1)
      }
    }"
  `);
});
