// Arithmetic from integers to integers keeps its value when it is redone without floats.

import { expect, test } from 'vitest';
import { nowhere } from '../../../src/core/diagnostics.ts';
import { range } from '../../../src/core/ranges.ts';
import { f64, i32, index } from '../../../src/core/types.ts';
import { apply, constant, convert, nodesOf, variable } from '../../../src/loops/expressions.ts';
import { withFractions } from '../../../src/loops/gpu/fractions.ts';
import { evaluator } from '../../../src/loops/interpreter.ts';
import { narrow } from '../../../src/loops/passes/narrow.ts';
import { Random } from '../../fuzz/random.js';

const inputs = [range(0, 255), range(-9, 9), range(1, 1000), range(-(2 ** 31), 2 ** 31 - 1)].map((it) =>
  variable('x', index, it),
);
const roundings = {
  floor: Math.floor,
  ceil: Math.ceil,
  ftrunc: Math.trunc,
  roundHalfUp: Math.round,
  roundEven: (x) => (Math.abs(x % 1) === 0.5 ? 2 * Math.round(x / 2) : Math.round(x)),
  fneg: (x) => -x,
  fabs: Math.abs,
};
const binary = {
  fadd: (a, b) => a + b,
  fsub: (a, b) => a - b,
  fmul: (a, b) => a * b,
  fdiv: (a, b) => a / b,
  frem: (a, b) => a % b,
  fmin: Math.min,
  fmax: Math.max,
  lesser: (a, b) => (b < a ? b : a),
  greater: (a, b) => (a < b ? b : a),
};
const comparisons = { flt: (a, b) => a < b, fle: (a, b) => a <= b, feq: (a, b) => a === b };

/** An expression, and a function that computes it in JavaScript. */
function formula(random, depth) {
  const applied = (table, count) => {
    const [name, operands] = [
      random.pick(Object.keys(table)),
      random.list(count, count, () => formula(random, depth - 1)),
    ];
    return [apply(name, ...operands.map(([e]) => e)), (row) => table[name](...operands.map(([, value]) => value(row)))];
  };
  const input = (at = random.integer(0, 3)) => [convert('fromInteger', f64, inputs[at]), (row) => row[at]];
  const number = (value = random.pick([0, 2, 3, -7, 255, 0.5, -0.375, 1103515245, Infinity, NaN])) => [
    constant(f64, value),
    () => value,
  ];
  const choice = () => {
    const [test, yes, no] = [applied(comparisons, 2), formula(random, depth - 1), formula(random, depth - 1)];
    return [apply('select', test[0], yes[0], no[0]), (row) => (test[1](row) ? yes : no)[1](row)];
  };
  if (depth <= 0) return random.oneOf(input, input, number);
  return random.weighted([
    [6, () => applied(binary, 2)],
    [3, () => applied(roundings, 1)],
    [1, choice],
    [1, input],
  ]);
}

test('random formulas, with zero divisors, ties and products past 2^53', () => {
  const count = Number(process.env.FRACTION_SAMPLES ?? 1000);
  let redone = 0;
  for (let seed = 0; seed < count; seed++) {
    const random = new Random(seed);
    const [e, value] = formula(random, random.integer(1, 3));
    const given = { kind: 'let', variable: variable('y', i32), value: convert('toInt32', i32, e), location: nowhere };
    const body = withFractions([given]);
    if (![...nodesOf([body[0].value])].some(({ type }) => type === f64)) redone++;
    const narrowed = narrow({ parameters: inputs, body });
    for (let round = 0; round < 12; round++) {
      const row = inputs.map(({ range: { min, max } }) =>
        random.oneOf(
          () => random.integer(min, max),
          () => random.pick([min, max]),
          () => random.integer(Math.max(min, -2), 4),
        ),
      );
      const found = evaluator((it) => [BigInt.asUintN(32, BigInt(row[narrowed.parameters.indexOf(it)]))])(
        narrowed.body[0].value,
      );
      if ((Number(found[0]) | 0) !== (value(row) | 0))
        expect.fail(`seed ${seed} gives ${found[0]} for ${row.join()}, not ${value(row) | 0}`);
    }
  }
  expect(redone).toBeGreaterThan(0.7 * count);
});
