// Random webs of aggregate operations, built with folding, against their meaning without it.

import { expect, test } from 'vitest';
import { evaluateAggregate } from '../../src/core/aggregate-evaluation.ts';
import { aggregateRules, applyAggregateRule } from '../../src/core/aggregate-rules.ts';
import { aggregateOperations, isWellTypedAggregate } from '../../src/core/aggregates.ts';
import { nowhere } from '../../src/core/diagnostics.ts';
import { licenceBits } from '../../src/core/licences.ts';
import { evaluate } from '../../src/core/operations.ts';
import {
  array,
  distinct,
  f32,
  float,
  i32,
  int,
  matrix,
  memberAt,
  memberCount,
  membersOf,
  struct,
} from '../../src/core/types.ts';
import { Builder } from '../../src/ssa/builder.ts';
import { SsaFunction } from '../../src/ssa/ir.ts';
import { verify } from '../../src/ssa/verify.ts';
import { Random } from '../fuzz/random.js';
import { inType } from './values.js';

const [vec2, vec3] = [float(32, 2), float(32, 3)];
const pair = struct([f32, vec2]);
const types = [
  f32,
  i32,
  int(16, 2),
  vec2,
  vec3,
  matrix(vec2, 2),
  matrix(vec3, 2),
  matrix(vec2, 3),
  pair,
  distinct(pair, 'b'),
  array(pair, 2),
];
const ignoringZeros = licenceBits(['noNaN', 'noSignedZero']);

const fill = (type, leaf) => (memberCount(type) ? membersOf(type).map((member) => fill(member, leaf)) : leaf(type));

function datumOf(value, inputs) {
  if (value.kind === 'parameter') return inputs.get(value);
  if (value.kind === 'composite') return value.members.map((member) => datumOf(member, inputs));
  if (value.kind === 'undef') return fill(value.type, () => undefined);
  if (!value.operands) return fill(value.type, (type) => inType(type, value.value ?? 0));
  const operands = value.operands.map((operand) => datumOf(operand, inputs));
  if (value.kind === 'aggregate') {
    const from = value.operands.map((operand) => operand.type);
    return (
      evaluateAggregate(value.operation, operands, from, value.type, value.indexes) ?? fill(value.type, () => undefined)
    );
  }
  return operands[0].map((_, at) => {
    const lanes = operands.map((operand) => operand[at]);
    return lanes.includes(undefined) ? undefined : evaluate(value.operation, lanes, f32, f32);
  });
}

/** Where the expected value is open, any will do. */
function refines(expected, actual, licences) {
  if (Array.isArray(expected)) return expected.every((member, at) => refines(member, actual?.[at], licences));
  if (expected === undefined || Object.is(expected, actual)) return true;
  return licences !== 0 && (expected === actual || Number.isNaN(expected));
}

function someLiteral(fn, random, type) {
  if (random.chance(0.1)) return random.chance(0.5) ? fn.undef(type) : fn.null(type);
  if (!memberCount(type)) return fn.constant(type, random.pick([0, 0, 1, 1, 2]));
  const unit = (column, at) =>
    fn.composite(
      column,
      membersOf(column).map((_, lane) => fn.constant(f32, Number(lane === at))),
    );
  const isIdentity = type.kind === 'matrix' && random.chance(0.5);
  return fn.composite(
    type,
    membersOf(type).map((member, at) => (isIdentity ? unit(member, at) : someLiteral(fn, random, member))),
  );
}

function someIndexes(random, operation, operands, result) {
  if (operation === 'shuffle') return membersOf(result).map(() => random.integer(-1, 4));
  if (operation !== 'extract' && operation !== 'insert') return [];
  const first = random.integer(0, 2);
  return random.chance(0.3) && memberAt(operands[0], first) ? [first, random.integer(0, 1)] : [first];
}

/** Well-typed instructions, found by trial. */
function someShapes(random) {
  return Object.entries(aggregateOperations).map(([operation, { arity }]) => {
    const found = [];
    while (found.length < 40) {
      const type = random.pick(types);
      const drawn = Array.from({ length: arity < 0 ? 2 : arity }, () =>
        random.chance(0.2) ? type : random.pick(types),
      );
      const from = arity < 0 && random.chance(0.1) ? membersOf(type) : drawn;
      const indexes = someIndexes(random, operation, from, type);
      if (isWellTypedAggregate(operation, from, type, indexes)) found.push({ operation, type, from, indexes });
    }
    return found;
  });
}

test('every rule fires, and keeps the value', () => {
  const random = new Random(3);
  const shapes = someShapes(random);
  const weighted = [...shapes, ...Array(5).fill(shapes.slice(0, 4)).flat()];
  const silent = new Set(aggregateRules.map((rule) => rule.name));
  for (let trial = 0; trial < 400; trial++) {
    const fn = new SsaFunction();
    const builder = new Builder(fn, fn.addBlock(nowhere));
    const values = [...types, int(16)].map((type, at) => fn.addParameter(`p${at}`, type));
    const draw = (type) => inType(type, type.kind === 'float' ? random.integer(-99, 99) / 4 : random.integer(0, 1));
    const inputs = new Map(values.map((value) => [value, fill(value.type, draw)]));
    const operand = (type) =>
      random.chance(0.25)
        ? someLiteral(fn, random, type)
        : random.pick(values.filter((it) => it.type === type).slice(-3));
    for (let step = 0; step < 60; step++) {
      const { operation, type, from, indexes } = random.pick(random.pick(weighted));
      const isSplit = operation === 'construct' && random.chance(0.2);
      const whole = operand(type);
      const operands = isSplit ? membersOf(type).map((_, at) => builder.extract(whole, [at])) : from.map(operand);
      const licences = random.chance(0.5) ? ignoringZeros : 0;
      const it = { kind: 'aggregate', operation, type, operands, indexes, licences };
      const expected = datumOf(it, inputs);
      const check = (name, result) => {
        if (result.type !== type || !refines(expected, datumOf(result, inputs), licences))
          expect.fail(`${name} changes ${operation}:${type.name} in trial ${trial}, step ${step}`);
      };
      for (const rule of aggregateRules) {
        const result = applyAggregateRule(builder.adapter, rule, it);
        if (!result) continue;
        silent.delete(rule.name);
        check(rule.name, result);
      }
      const built = builder.aggregate(operation, type, operands, indexes, licences);
      check('the builder', built);
      values.push(built);
    }
    verify(fn, 'folding');
  }
  expect([...silent]).toEqual([]);
});
