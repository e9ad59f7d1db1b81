// Every operation at every machine type, through each back end against the interpreter.

import { expect, test } from 'vitest';
import { evaluate, operations } from '../../src/core/operations.ts';
import { bool, f32, f64, i16, i32, i64, i8, withLanes } from '../../src/core/types.ts';
import { anyLane, applyTo, broadcast, constant, convert, extract, ramp } from '../../src/loops/expressions.ts';
import { combinations, edgeFloats, edgeValues, rangeAround, signaturesOf, someValue } from '../core/values.js';
import { Random } from '../fuzz/random.js';
import { backEnds, configurations, Loop, loopOf } from './harness.js';

const integers = [i8, i16, i32, i64];
const types = [bool, ...integers, f32, f64];
const onMasks = new Set(['and', 'or', 'xor', 'not', 'select', 'eq', 'ne', 'zext', 'sext']);
const rows = 64;

function reachesBackEnd(operation, from, to) {
  if (operation === 'floorDiv' || operation === 'roundHalfUp') return false;
  if (operation === 'f16round') return from === f64 && operation in Math;
  if (operations[operation].host || operation === 'frem') return from === f64;
  if (operation === 'clz') return from === i32;
  if (operation === 'toInteger') return to.bits >= 32;
  return from !== bool || onMasks.has(operation);
}

const signedValue = (type, value) => (type.kind === 'int' ? BigInt.asIntN(type.bits, value) : value);

/** Values of one operand, within limits on either side of those at which the back end picks other instructions. */
function valueSource(random, type, limit) {
  const isAllowed = (value) => {
    const read = signedValue(type, value);
    return Number.isNaN(value) ? limit.nan : read > -limit.size && read < limit.size && (limit.negative || read >= 0);
  };
  const pool = type === bool || !limit ? edgeValues(type) : edgeValues(type).filter(isAllowed);
  return () => (limit ? random.pick(pool) : someValue(random, type));
}

/** A mask comes from a comparison, whose lanes may have any width. */
function loadOperand(loop, random, type, values, lanes, withRange) {
  if (type === bool) {
    const source = random.pick(integers);
    return applyTo('ne', loop.load(loop.buffer(source, values), loop.dense(lanes)), 0);
  }
  const range = withRange ? rangeAround(values.map((value) => signedValue(type, value))) : undefined;
  return loop.load(loop.buffer(type, values), loop.dense(lanes), { range });
}

function addCase(loop, random, { operation, signature, to, lanes, limit, last }) {
  const sources = signature.map((type) => valueSource(random, type, limit));
  const fixed = sources.at(-1)();
  if (last !== 'varying') sources[sources.length - 1] = () => fixed;
  // The bits of a NaN are open too.
  const isDefined = (row) =>
    evaluate(operation, row, signature.at(-1), to) !== undefined && !(operation === 'bitcast' && Number.isNaN(row[0]));
  const table = [];
  for (let tries = 0; table.length < rows; tries++) {
    if (tries > rows * 50) return;
    const row = sources.map((source) => source());
    if (isDefined(row)) table.push(row);
  }
  const operands = signature.map((type, at) => {
    const form = at === signature.length - 1 ? last : 'varying';
    if (form === 'constant') return constant(withLanes(type, lanes), fixed);
    const column = table.map((row) => row[at]);
    return broadcast(loadOperand(loop, random, type, column, form === 'uniform' ? 1 : lanes, limit), lanes);
  });
  const result = convert(operation, withLanes(to, lanes), ...operands);
  loop.output(to === bool ? convert('sext', withLanes(random.pick(integers), lanes), result) : result);
}

test.for(configurations)(
  'every operation on $lanes lanes, by $name',
  { timeout: 600_000 },
  ({ name, lanes, faultsOf, skip }, context) => {
    context.skip(skip === true);
    const random = new Random(lanes);
    const limit = (bits) => ({ size: 2 ** bits, negative: random.chance(0.6), nan: random.chance(0.3) });
    // Compiled C gets the host's functions from the addon.
    const own = Object.entries(operations).filter(([, { host }]) => !host || name === 'WebAssembly');
    const loops = own.flatMap(([operation, { arity, host, signature: kind }]) =>
      types.flatMap((to) =>
        signaturesOf(operation, arity, to, types)
          .filter((signature) => reachesBackEnd(operation, signature.at(-1), to))
          .flatMap((signature) => {
            const variants = [{ last: 'varying' }];
            if (!host && arity > 1) variants.push({ last: 'constant' }, { last: 'uniform' });
            const dependsOnRanges = operation === 'mul' || operation === 'sext' || /To/.test(kind);
            if (dependsOnRanges)
              for (const bits of [7, 15, 22, 31, 32, 51]) variants.push({ last: 'varying', limit: limit(bits) });
            return loopOf(`${operation}:${to.name} of ${signature.at(-1).name}`, rows / lanes, (loop) => {
              for (const variant of variants) addCase(loop, random, { operation, signature, to, lanes, ...variant });
            });
          }),
      ),
    );
    expect(faultsOf(loops)).toEqual([]);
  },
);

test.for(configurations.filter(({ lanes }) => lanes > 1))(
  'ramps, extracts and any on $lanes lanes, by $name',
  ({ lanes, faultsOf, skip }, context) => {
    context.skip(skip === true);
    const random = new Random(lanes);
    const loops = integers.map((type) =>
      loopOf(type.name, 8, (loop) => {
        const cells = random.list(8 * lanes, 8 * lanes, () => someValue(random, type));
        const vector = loop.load(loop.buffer(type, cells), loop.dense(lanes));
        const isSeven = applyTo('eq', vector, 7);
        for (let lane = 0; lane < lanes; lane++) {
          loop.output(extract(vector, lane));
          loop.output(convert('zext', i32, extract(applyTo('slt', vector, 2), lane)));
        }
        loop.output(convert('zext', i32, anyLane(isSeven)));
        for (const stride of [constant(type, -3), extract(vector, 1)])
          loop.output(ramp(extract(vector, 0), stride, lanes));
      }),
    );
    expect(faultsOf(loops)).toEqual([]);
  },
);

test("the remainder helper is JavaScript's %", () => {
  const random = new Random(6);
  const anyFloat = () => (random.fraction() + random.fraction() * 2 ** -32) * 2 ** random.integer(-1074, 1023);
  const whole = () => Math.floor(anyFloat() % 2 ** 53) + random.integer(1, 9);
  const pairs = [
    ...combinations([edgeFloats, edgeFloats]),
    ...random.list(2000, 2000, () => [anyFloat() * random.pick([1, -1]), anyFloat()]),
    ...random.list(2000, 2000, () => [2 ** 53 - random.integer(1, 1e6), whole()]),
  ];
  const loop = new Loop(pairs.length);
  const [a, b] = [0, 1].map((at) =>
    loop.load(
      loop.buffer(
        f64,
        pairs.map((pair) => pair[at]),
      ),
      loop.dense(1),
    ),
  );
  loop.output(convert('frem', f64, a, b));
  expect(backEnds[0].faultsOf([loop])).toEqual([]);
});
