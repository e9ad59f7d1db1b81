// Assertions become conditions on the parameters.

import { expect, test } from 'vitest';
import { evaluator } from '../../../src/loops/interpreter.ts';
import { parseProcedure } from '../../../src/loops/parse.ts';
import { dischargeAssertions } from '../../../src/loops/passes/discharge-assertions.ts';
import { printBody } from '../../../src/loops/text.ts';
import { contextOf } from '../run-pass.js';

function discharged(lines) {
  const procedure = parseProcedure(`parameter n: index in [0, 1000]\nbuffer a: i32\nfor i in 0 .. n {\n${lines}\n}`);
  return dischargeAssertions(procedure.body, contextOf(procedure));
}

test('an assertion on the counter is checked for the last iteration', () => {
  const { body, assumptions, failed } = discharged('assert slt(mul(i, 2), 300)');
  const holdsFor = (n) => assumptions.every((it) => evaluator(() => [n])(it)[0] === 1n);
  expect([0n, 150n, 151n].map(holdsFor)).toEqual([true, true, false]);
  expect([printBody(body), failed.size]).toEqual(['for i in 0 .. n {\n}', 0]);
});

test('an assertion on data is reported by its site', () => {
  expect(discharged('let x = a[i]\nassert slt(zext:index(x), 300)').failed).toEqual(new Set([1]));
});
