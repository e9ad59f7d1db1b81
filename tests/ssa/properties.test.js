// Every pass, alone and in sequence, on random functions: against the interpreter, the verifier and a run without debug
// records. `SSA_SEEDS` sets the number of functions.

import { expect, test } from 'vitest';
import { ControlFlow } from '../../src/ssa/control-flow.ts';
import { stripRecords } from '../../src/ssa/debug-records.ts';
import { pruneEdges } from '../../src/ssa/edges.ts';
import { interpret } from '../../src/ssa/interpreter.ts';
import { optimizingPasses } from '../../src/ssa/optimize.ts';
import { parseFunction } from '../../src/ssa/parse.ts';
import { combineAccesses } from '../../src/ssa/passes/combine-accesses.ts';
import { constructSsa } from '../../src/ssa/passes/construct-ssa.ts';
import { convertAccessChains } from '../../src/ssa/passes/convert-access-chains.ts';
import { foldIntoPhis } from '../../src/ssa/passes/fold-into-phis.ts';
import { hoistFromHeaders } from '../../src/ssa/passes/hoist-invariants.ts';
import { mergeArms } from '../../src/ssa/passes/merge-arms.ts';
import { mergeReturns } from '../../src/ssa/passes/merge-returns.ts';
import { propagateCopies } from '../../src/ssa/passes/propagate-copies.ts';
import { removeDeadBranches } from '../../src/ssa/passes/remove-dead-branches.ts';
import { removeDeadCode } from '../../src/ssa/passes/remove-dead-code.ts';
import { removeDeadLanes } from '../../src/ssa/passes/remove-dead-lanes.ts';
import { narrowReads, narrowWrites, widenAccesses } from '../../src/ssa/passes/resize-reads.ts';
import { simplifyAndShare } from '../../src/ssa/passes/simplify.ts';
import { splitAggregates } from '../../src/ssa/passes/split-aggregates.ts';
import { unrollLoops } from '../../src/ssa/passes/unroll-loops.ts';
import { vectorizeLanes } from '../../src/ssa/passes/vectorize-lanes.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';
import { MixedWriter } from './mixed-writer.js';
import { buffers, randomFunction, seeded, Writer } from './random-function.js';

const seeds = Array.from({ length: Number(process.env.SSA_SEEDS ?? 12) }, (_, seed) => seed);
const timeout = seeds.length * 1000;
const unrollByThree = (fn) => unrollLoops(fn, { factor: 3 });
const removeDeadLoops = (fn) => removeDeadBranches(fn, { loopsEnd: true });
const passes = [
  ...new Set(optimizingPasses),
  hoistFromHeaders,
  removeDeadCode,
  unrollByThree,
  removeDeadLoops,
  combineAccesses,
  convertAccessChains,
  foldIntoPhis,
  mergeArms,
  mergeReturns,
  narrowReads,
  narrowWrites,
  propagateCopies,
  removeDeadLanes,
  simplifyAndShare,
  vectorizeLanes,
  widenAccesses,
];

function behaviour(fn, seed) {
  const draw = seeded(seed);
  return [0n, 1n, 0n, 1n].map((flag) => {
    const byte = () => BigInt(draw(256));
    const memory = buffers.map(() => [byte(), byte(), byte(), byte()]);
    const trace = [];
    const foreign = ({ effects }, [operand]) => {
      if (effects === 'writes') trace.push(memory.join(), (memory[0][0] = operand));
      return effects === 'reads' ? memory[1][0] : operand;
    };
    const contents = (buffer) => memory[buffers.indexOf(buffer)];
    const { status, results } = interpret(fn, [byte(), byte(), flag], { contents, foreign });
    return { status, results, memory, trace };
  });
}

function check(seed, sequence) {
  const Kind = seeded(seed)(2) ? MixedWriter : Writer;
  const [fn, bare] = [randomFunction(seed, 2, Kind), randomFunction(seed, 2, Kind)];
  const expected = behaviour(fn, seed);
  stripRecords(bare);
  for (const pass of sequence) {
    pass(fn);
    pass(bare);
    verify(fn, `${pass.name}, seed ${seed}`);
  }
  const what = `seed ${seed}: ${sequence.map((pass) => pass.name).join()}`;
  expect(behaviour(fn, seed), what).toEqual(expected);
  for (const each of [fn, bare]) stripRecords(each);
  expect(printFunction(fn), what).toBe(printFunction(bare));
}

test.each(passes.map((pass, at) => [pass.name, pass, at]))(
  '%s keeps the meaning, before and after SSA construction',
  (_, pass, at) => {
    for (const seed of seeds) check(seed * 32 + at, seed % 4 ? [splitAggregates, constructSsa, pass] : [pass]);
  },
  timeout,
);

test('the whole list keeps the meaning', () => seeds.forEach((seed) => check(seed, optimizingPasses)), timeout);

test(
  'passes in any order keep the meaning',
  () => {
    for (const seed of seeds) {
      const draw = seeded(seed);
      const some = (length) => Array.from({ length }, () => passes[draw(passes.length)]);
      check(seed + 5000, [...some(2), constructSsa, ...some(10)]);
    }
  },
  timeout,
);

test('random functions read back from their text', () => {
  for (const seed of seeds) {
    const fn = randomFunction(seed, 0, seed % 2 ? MixedWriter : Writer);
    pruneEdges(fn);
    expect(printFunction(parseFunction(printFunction(fn)))).toBe(printFunction(fn));
  }
});

test(
  'dominators and loops are what their definitions say',
  () => {
    const reached = (starts, barrier, edges) => {
      const found = new Set(starts.filter((block) => block !== barrier));
      for (const block of found) for (const next of block[edges]) if (next !== barrier) found.add(next);
      return found;
    };
    const ids = (blocks) => [...blocks].map((block) => block.id).toSorted((a, b) => a - b);
    for (const seed of seeds) {
      const fn = randomFunction(seed);
      pruneEdges(fn);
      const flow = new ControlFlow(fn);
      for (const block of fn.blocks) {
        const without = reached([fn.blocks[0]], block, 'successors');
        expect(fn.blocks.every((other) => flow.dominates(block, other) !== without.has(other))).toBe(true);
      }
      for (const { header, latches, blocks } of flow.loops) {
        expect(ids(blocks)).toEqual(ids([header, ...reached(latches, header, 'predecessors')]));
      }
    }
  },
  timeout,
);
