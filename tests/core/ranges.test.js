// Ranges are sound: whatever values the operands take, the result lies in the range that was computed for it.

import { expect, test } from 'vitest';
import { evaluate, operations } from '../../src/core/operations.ts';
import { rangeOfOperation } from '../../src/core/range-transfer.ts';
import {
  contains,
  intersection,
  onlyValue,
  rangeOfConstant,
  rangeOfType,
  refine,
  union,
} from '../../src/core/ranges.ts';
import { bool, f16, f32, f64, i32, i64, i8, index, int } from '../../src/core/types.ts';
import { Random } from '../fuzz/random.js';
import { combinations, edgeValues, holds, show, signaturesOf, someOperand } from './values.js';

const types = [bool, int(3), i8, i32, i64, index, f16, f32, f64];
const text = ({ min, max, step, nan, negativeZero, single }) =>
  `[${min}, ${max}] step ${step}${nan ? ' nan' : ''}${negativeZero ? ' -0' : ''}${single ? ' single' : ''}`;

function operand(random, type) {
  const drawn = someOperand(random, type);
  return random.chance(0.1) ? { ...drawn, range: rangeOfType(type) } : drawn;
}

function faultOf(operation, signature, to, random) {
  const from = signature.at(-1);
  for (let trial = 0; trial < (from.kind === 'float' && !operations[operation].host ? 400 : 120); trial++) {
    const operands = signature.map((type) => operand(random, type));
    const same = signature[0] === signature[1] && random.chance(0.1);
    if (same) operands[1] = operands[0];
    const ranges = operands.map((it) => it.range);
    const found = rangeOfOperation(operation, ranges, from, to, same);
    for (const values of combinations(operands.map((it) => it.values))) {
      const result = same && !Object.is(values[0], values[1]) ? undefined : evaluate(operation, values, from, to);
      if (result === undefined || holds(found, to, result)) continue;
      const call = `${operation}:${to.name}(${values.map(show).join(', ')}) on ${from.name} ${ranges.map(text).join(' and ')}`;
      return `${call} is ${show(result)}, outside ${text(found)}`;
    }
  }
  return undefined;
}

test('the range of every operation holds its results', () => {
  const random = new Random(2);
  const faults = Object.entries(operations)
    .filter(([operation]) => operation !== 'f16round' || 'f16round' in Math)
    .flatMap(([operation, { arity }]) =>
      types.flatMap((to) =>
        signaturesOf(operation, arity, to, types).flatMap(
          (signature) => faultOf(operation, signature, to, random) ?? [],
        ),
      ),
    );
  expect(faults).toEqual([]);
});

test('the ranges of a constant and of its type hold it', () => {
  for (const type of types) {
    const isHeld = (value) => [rangeOfConstant(type, value), rangeOfType(type)].every((it) => holds(it, type, value));
    expect(edgeValues(type).filter((value) => !isHeld(value))).toEqual([]);
  }
});

const relations = {
  less: (a, b) => a < b,
  lessOrEqual: (a, b) => a <= b,
  equal: (a, b) => a === b,
  notEqual: (a, b) => a !== b,
  greaterOrEqual: (a, b) => a >= b,
  greater: (a, b) => a > b,
};

test.each([f64, f32, index])('refine, union and intersection lose no value of $name', (type) => {
  const random = new Random(3);
  const faults = new Map();
  for (let trial = 0; trial < 2000; trial++) {
    const [a, b] = [operand(random, type), operand(random, type)];
    const check = (name, found, value) => {
      if (!holds(found, type, value)) faults.set(name, `${text(a.range)} and ${text(b.range)} lose ${show(value)}`);
    };
    for (const value of [...a.values, ...b.values]) {
      check('union', union(a.range, b.range), value);
      const isInBoth = holds(a.range, type, value) && holds(b.range, type, value);
      if (isInBoth) check('intersection', intersection(a.range, b.range), value);
    }
    for (const [p, q] of combinations([a.values, b.values])) {
      for (const [relation, compare] of Object.entries(relations)) {
        // Only integers are tested with `notEqual`. Floats use a failed `equal`.
        if (relation === 'notEqual' && type.kind === 'float') continue;
        check(relation, refine(a.range, relation, b.range, compare(p, q)), p);
      }
    }
  }
  expect(faults).toEqual(new Map());
});

test('contains and onlyValue agree with the meaning of a range', () => {
  const random = new Random(4);
  for (let trial = 0; trial < 300; trial++) {
    const { values, range } = someOperand(random, f64);
    const wrong = edgeValues(f64).filter((value) => contains(range, value) !== holds(range, f64, value));
    expect(wrong, text(range)).toEqual([]);
    const only = onlyValue(range);
    if (only !== undefined) expect(values).toEqual(values.map(() => only));
  }
});
