// Runs random small loops on all their inputs, and holds every claim of scalar evolution against what happened.

import { expect, test } from 'vitest';
import { evaluate } from '../../src/core/operations.ts';
import { expand } from '../../src/scev/expander.ts';
import { has, isAffine, noSelfWrap, noWrap } from '../../src/scev/expression.ts';
import { countLoop, tripMultiple } from '../../src/scev/loop-counts.ts';
import { printScev } from '../../src/scev/print.ts';
import { rangeOf } from '../../src/scev/ranges.ts';
import { ScalarEvolution } from '../../src/scev/scalar-evolution.ts';
import { atScope } from '../../src/scev/scopes.ts';
import { ControlFlow } from '../../src/ssa/control-flow.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { randomLoop, runLoop } from './random-loops.js';

const loopCount = Number(process.env.LOOPS ?? 400);
const show = (e) => printScev(e, (thing) => `%${thing.name ?? thing.id}`);
const reading = (e, value, signed) => (signed ? BigInt.asIntN(e.bits, value) : BigInt.asUintN(e.bits, value));
const choose = (n, k) => (k === 0n ? 1n : (choose(n, k - 1n) * (n - k + 1n)) / k);

/** By the definition of each kind of expression, in iteration k. */
function valueOf(e, values, k) {
  if (e.kind === 'constant') return e.value;
  if (e.kind === 'unknown') return values.get(e.value);
  const signed = e.kind[0] === 's';
  const parts = e.operands.map((operand) => reading(operand, valueOf(operand, values, k), signed));
  const folds = {
    add: (a, b) => a + b,
    mul: (a, b) => a * b,
    udiv: (a, b) => (b === 0n ? 0n : a / b),
    addRec: (sum, part, at) => sum + part * choose(BigInt(k), BigInt(at)),
  };
  return BigInt.asUintN(e.bits, parts.reduce(folds[e.kind] ?? ((a, b) => (a < b === e.kind.includes('min') ? a : b))));
}

function expanded(se, e, values, k) {
  const typed = (type, value) => ({ type, value: BigInt.asUintN(type.bits, value) });
  return expand(se, e, {
    constant: typed,
    value: (value) => typed(value.type, values.get(value)),
    operation: (operation, type, ...operands) =>
      typed(
        type,
        evaluate(
          operation,
          operands.map((it) => it.value),
          operands.at(-1).type,
          type,
        ),
      ),
    iteration: (_, type) => typed(type, BigInt(k)),
  }).value;
}

function* brokenFlags(e, values, k) {
  const parts = e.operands.map((operand) => valueOf(operand, values, k));
  for (const signed of [true, false].filter((it) => has(e, noWrap(it)) && (e.kind !== 'addRec' || isAffine(e)))) {
    const read = parts.map((part) => reading(e, part, signed));
    const exact =
      e.kind === 'addRec' ? read[0] + read[1] * BigInt(k) : read.reduce((a, b) => (e.kind === 'add' ? a + b : a * b));
    if (reading(e, exact, signed) !== exact) yield signed ? 'nsw' : 'nuw';
  }
  const travel = isAffine(e) && has(e, noSelfWrap) ? reading(e, parts[1], true) * BigInt(k) : 0n;
  if (travel ** 2n >= 4n ** BigInt(e.bits)) yield 'nw';
}

function holds(assumption, values, count) {
  if (assumption.kind === 'equal') return valueOf(assumption.left, values, 0) === valueOf(assumption.right, values, 0);
  const { recurrence, signed } = assumption;
  const [start, step] = recurrence.operands.map((part) => valueOf(part, values, 0));
  const last = reading(recurrence, start, signed) + reading(recurrence, step, true) * count;
  return reading(recurrence, last, signed) === last;
}

function* faultsIn(program, tally) {
  const flow = new ControlFlow(program.fn);
  const [se, [loop]] = [new ScalarEvolution(flow), flow.loops];
  const claims = flow.order
    .flatMap((block) => [...block.phis, ...block.instructions])
    .map((value) => ({ value, e: se.of(value), last: atScope(se, se.of(value), undefined) }));
  const [counts, predicated, multiple] = [se.countsOf(loop), countLoop(se, loop, true), tripMultiple(se, loop)];
  tally.counted += Number(counts.exact !== undefined && counts.exact.kind !== 'constant');
  tally.predicated += Number(!counts.exact && predicated.exact !== undefined);
  for (let input = 0n; input < 256n; input++) {
    const inputs = program.bits === 8 ? [input] : [input & 15n, input >> 4n];
    const run = runLoop(program, inputs);
    if (!run?.iterations.length) continue;
    const [taken, final] = [BigInt(run.iterations.length - 1), run.iterations.at(-1)];
    const at = (what) => `${what}, for inputs ${inputs.join()} and ${run.leftFrom ? taken : 'endless'} back edges`;
    const count = (e) => valueOf(e, final, 0);
    if (counts.exact && count(counts.exact) !== taken) yield at(`count ${show(counts.exact)}`);
    for (const most of [counts.constantMax, counts.symbolicMax])
      if (most && count(most) < taken) yield at(`maximum ${show(most)}`);
    if (counts.maxOrZero && taken !== 0n && taken !== counts.constantMax.value) yield at('maximum or zero');
    if (run.leftFrom && (taken + 1n) % multiple !== 0n) yield at(`trip multiple ${multiple}`);
    const expected = predicated.exact && count(predicated.exact);
    if (predicated.exact && expected !== taken && predicated.assumptions.every((it) => holds(it, final, expected)))
      yield at(`predicated count ${show(predicated.exact)}`);
    for (const [k, values] of run.iterations.entries()) {
      if (k > 3 && k < run.iterations.length - 3 && (k + Number(input)) % 16 !== 0) continue;
      for (const { value, e, last } of claims.filter((claim) => values.has(claim.value))) {
        const real = values.get(value);
        const about = (what) => at(`${what} of %${value.id} = ${show(e)}, which is ${real} in iteration ${k}`);
        if (valueOf(e, values, k) !== real) yield about('expression');
        if (input % 37n === 0n && expanded(se, e, values, k) !== real) yield about('expansion');
        for (const signed of [true, false])
          if (!rangeOf(se, e, signed).has(real)) yield about(`range ${String(rangeOf(se, e, signed))}`);
        for (const flag of brokenFlags(e, values, k)) yield about(flag);
        if (values === final && run.leftFrom && valueOf(last, values, k) !== real)
          yield about(`exit value ${show(last)}`);
      }
    }
  }
}

test('no count, range, flag or exit value is wrong', { timeout: 3_600_000 }, () => {
  const tally = { counted: 0, predicated: 0 };
  const faults = [];
  for (let seed = 0; seed < loopCount && faults.length < 8; seed++) {
    const program = randomLoop(seed);
    const { value: fault } = faultsIn(program, tally).next();
    if (fault) faults.push(`seed ${seed}: ${fault}\n${printFunction(program.fn)}`);
  }
  expect(faults.join('\n\n')).toBe('');
  // An analysis that claimed nothing would pass too. About one of these loops in thirty has a count that is not a constant.
  expect(tally.counted).toBeGreaterThan(loopCount / 50);
  expect(tally.predicated).toBeGreaterThan(0);
});
