// The rules together, on random chains over vectors: rewriting ends, and no lane changes.

import { expect, test } from 'vitest';
import { nowhere } from '../../src/core/diagnostics.ts';
import { floatLicences } from '../../src/core/licences.ts';
import { evaluate } from '../../src/core/operations.ts';
import { float, int, scalarOf } from '../../src/core/types.ts';
import { Builder } from '../../src/ssa/builder.ts';
import { SsaFunction } from '../../src/ssa/ir.ts';
import { verify } from '../../src/ssa/verify.ts';
import { Random } from '../fuzz/random.js';
import { show, someValue } from './values.js';

const onIntegers = 'add add sub sub mul mul sdiv udiv srem urem and or xor shl ashr lshr smin umax'.split(' ');
const onFloats = 'fadd fsub fmul fdiv fneg fneg fabs fmin greater'.split(' ');

function lanesOf(value, inputs) {
  if (value.kind === 'parameter') return inputs.get(value);
  if (value.kind === 'constant') return [value.value, value.value];
  if (value.kind === 'composite') return value.members.map((member) => member.value);
  const [operands, scalar] = [value.operands.map((operand) => lanesOf(operand, inputs)), scalarOf(value.type)];
  return [0, 1].map((at) =>
    evaluate(
      value.operation,
      operands.map((lanes) => lanes[at]),
      scalar,
      scalar,
    ),
  );
}

/** The steps whose folded form has another value. */
function changedSteps(type, licences) {
  const [random, scalar] = [new Random(type.bits), scalarOf(type)];
  const changed = [];
  for (let trial = 0; trial < 1500; trial++) {
    const fn = new SsaFunction();
    const builder = new Builder(fn, fn.addBlock(nowhere));
    const values = [fn.addParameter('a', type), fn.addParameter('b', type)];
    const draw = () => [someValue(random, scalar), someValue(random, scalar)];
    const inputs = new Map(values.map((value) => [value, draw()]));
    const constant = () =>
      random.chance(0.5)
        ? fn.constant(type, draw()[0])
        : fn.composite(
            type,
            draw().map((lane) => fn.constant(scalar, lane)),
          );
    const operand = () => (random.chance(0.4) ? constant() : random.pick(values.slice(-2)));
    for (let step = 0; step < 6; step++) {
      const operation = random.pick(type.kind === 'float' ? onFloats : onIntegers);
      const operands = operation === 'fneg' || operation === 'fabs' ? [operand()] : [operand(), operand()];
      const built = builder.operation(operation, type, operands, licences);
      const [expected, actual] = [{ operation, type, operands }, built].map((it) =>
        lanesOf(it, inputs).map(show).join(),
      );
      if (expected !== actual) changed.push(`${operation} in trial ${trial}: ${expected} became ${actual}`);
      values.push(built);
    }
    verify(fn, 'folding');
  }
  return changed;
}

test.each([int(4, 2), int(32, 2), int(64, 2), float(16, 2), float(32, 2)])('chains on $name keep their value', (type) =>
  expect(changedSteps(type, 0)).toEqual([]),
);

test('rewriting ends with every float licence too', () =>
  expect(() => changedSteps(float(32, 2), floatLicences)).not.toThrow());
