// Every pass on random structured functions: against the interpreter, the verifier's structured rules and a run without
// debug records. `SSA_SEEDS` sets the number of functions.

import { expect, test } from 'vitest';
import { stripRecords } from '../../src/ssa/debug-records.ts';
import { interpret } from '../../src/ssa/interpreter.ts';
import { optimizeStructured, optimizingPasses } from '../../src/ssa/optimize.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { constructSsa } from '../../src/ssa/passes/construct-ssa.ts';
import { inlineCalls } from '../../src/ssa/passes/inline-calls.ts';
import { mergeArms } from '../../src/ssa/passes/merge-arms.ts';
import { mergeReturns } from '../../src/ssa/passes/merge-returns.ts';
import { removeDeadBranches } from '../../src/ssa/passes/remove-dead-branches.ts';
import { unrollLoops } from '../../src/ssa/passes/unroll-loops.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';
import { seeded } from './random-function.js';
import { randomStructuredFunction } from './structured-writer.js';

const seeds = Array.from({ length: Number(process.env.SSA_SEEDS ?? 30) }, (_, seed) => seed);
const timeout = seeds.length * 500;
const inlineAll = (fn) => inlineCalls(fn, { sizeLimit: Infinity });
const unrollByThree = (fn) => unrollLoops(fn, { factor: 3 });
const removeDeadLoops = (fn) => removeDeadBranches(fn, { loopsEnd: true });
const passes = [...new Set(optimizingPasses), inlineAll, mergeArms, mergeReturns, unrollByThree, removeDeadLoops];

function behaviour(fn, seed) {
  const draw = seeded(seed);
  return Array.from({ length: 6 }, () => {
    const trace = [];
    const foreign = (_, operands) => void trace.push(operands.join());
    return { ...interpret(fn, [BigInt(draw(256)), BigInt(draw(256))], { foreign }), trace };
  });
}

function check(seed, sequence) {
  const [fn, bare] = [randomStructuredFunction(seed), randomStructuredFunction(seed)];
  const what = `seed ${seed}: ${sequence.map((pass) => pass.name).join()}`;
  verify(fn, 'writing');
  const expected = behaviour(fn, seed);
  stripRecords(bare);
  for (const pass of sequence) {
    pass(fn);
    pass(bare);
    verify(fn, `${pass.name}, ${what}`);
  }
  expect(behaviour(fn, seed), what).toEqual(expected);
  for (const each of [fn, bare]) stripRecords(each);
  expect(printFunction(fn), what).toBe(printFunction(bare));
}

test.each(['speed', 'size', 'legalize'])(
  'optimizing for %s keeps the meaning and the structure',
  (goal) => seeds.forEach((seed) => check(seed * 5 + goal.length, [(fn) => optimizeStructured(fn, goal)])),
  timeout,
);

test(
  'passes in any order keep the meaning and the structure',
  () => {
    for (const seed of seeds) {
      const draw = seeded(seed);
      const some = (length) => Array.from({ length }, () => passes[draw(passes.length)]);
      check(seed, [...some(2), constructSsa, ...some(12)]);
    }
  },
  timeout,
);

test('structured functions read back from their text', () => {
  for (const seed of seeds) {
    const text = printFunction(randomStructuredFunction(seed, 0));
    expect(printFunction(parseFunction(text))).toBe(text);
  }
});
