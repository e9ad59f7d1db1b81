/** Models one part, chooses its schedule, and generates the code that stands in its place. */

import { rangeOfType } from '../core/ranges.ts';
import { bool, normalize } from '../core/types.ts';
import { sampler, type PassContext } from '../loops/context.ts';
import { allOf, always, apply, isTrue, never } from '../loops/expressions.ts';
import type { Body, Expr, For, Local, Variable } from '../loops/ir.ts';
import { boundIn, declare, duplicate, freeVariables, isLoop, mapStatements } from '../loops/traversal.ts';
import { readInto, statementsIn, when } from '../loops/traversal.ts';
import { buildModel } from './build-model.ts';
import { withoutCopies } from './copies.ts';
import { dependencesOf, type Dependence } from './dependences.ts';
import { CostModel } from './estimate.ts';
import { expandArrays } from './expand-arrays.ts';
import { Generator, serial } from './generate.ts';
import { Invariants } from './invariants.ts';
import { isScalar, NotTaken, type Model, type NewArray } from './model.ts';
import { Orders, type Problem } from './orders.ts';
import { profileOf, type Sampler } from './profile.ts';
import { mapScalars, reductionsOf } from './scalars.ts';
import { Scheduler } from './schedule.ts';
import { splitDomains } from './split-domains.ts';
import { separate } from './statements.ts';
import { ScalarStorage } from './storage.ts';
import type { Tree } from './tree.ts';

interface Rescheduled {
  readonly code: Body;
  /** The expected speed-up. */
  readonly gain: number;
  readonly plan: Plan;
}

/** A new schedule has to promise this much. */
const leastGain = 1.3;
const noGain = 'no other order promises to be faster';
/** A part with fewer instances in the sample call is not worth the time to schedule it. */
const leastInstances = 4000;
/** What a size is taken to be when the sample call does not tell, since it is data. */
const unknownSize = 256;
/** New arrays may have this many bytes in the sample call. Making them costs some cycles, and some for each byte. */
const [byteLimit, allocationCycles, clearingCycles] = [128 << 20, 3000, 0.2];

export function samplerFor(part: Body, outer: readonly For[], context: PassContext): Sampler {
  const samples = new Map(context.samples);
  for (const it of [...freeVariables([...outer, ...part]), ...boundIn([...outer, ...part])]) {
    if (samples.has(it) || it.type.kind === 'float') continue;
    samples.set(it, normalize(it.type, Math.max(it.range.min, Math.min(unknownSize, it.range.max))));
  }
  return (counters) => {
    const values = Array.from(counters, ([it, value]): [Variable, bigint] => [it, BigInt(value)]);
    return sampler({ ...context, samples: new Map([...samples, ...values]) }, outer);
  };
}

/** A source of choices that differs from one model and sample call to the next, and is the same for the same. */
function diceFor({ parameters, computations }: Model): (options: number) => number {
  const seeds = [...parameters.map(({ sample }) => sample), ...computations.map(({ references }) => references.length)];
  let state = seeds.reduce((hash, it) => Math.imul(hash ^ it, 0x01000193), 0x811c9dc5);
  return (options) => ((state = (Math.imul(state, 0x2c9277b5) + 0x9e3779b9) | 0) >>> 16) % options;
}

/** The new code where the assumptions hold and its arrays can be allocated, and otherwise the part as it was. */
function versioned(part: Body, code: Body, check: Expr, arrays: readonly NewArray[]): Body {
  if (isTrue(check) && arrays.length === 0) return code;
  const { location } = part[0];
  const done: Local = { name: 'scheduled', type: bool, range: rangeOfType(bool) };
  const attempt = arrays.reduce<Body>(
    (body, { buffer, length }) => [{ kind: 'allocate', storage: 'heap', buffer, length, body, location }],
    [...code, { kind: 'assign', local: done, value: always, location }],
  );
  const result = [...declare(done, never, location), when(check, attempt, location)];
  // This side is rare, so no time is spent on compiling it well.
  const original = mapStatements(duplicate(part), (s) => (s.kind === 'for' ? { ...s, schedule: serial } : s));
  result.push(when(apply('not', readInto(result, done, location)), original, location));
  return result;
}

/** The work may lie in a loop that stays whole inside a statement. */
function tooFewInstances({ computations }: Model): NotTaken {
  const whole = statementsIn(computations.flatMap(({ body }) => body)).find(isLoop);
  if (!whole) return new NotTaken('it has too little work');
  return new NotTaken(
    `the loop on line ${whole.location.line} can be left early, or its bounds or a test around it are not affine`,
    'compute them from counters and sizes with +, -, `Math.min` and `Math.max`',
  );
}

interface Analysis {
  readonly orders: Orders;
  readonly problem: Problem;
}

function analyze(model: Model, sample: Sampler, { machine, eager, fastMath }: PassContext): Analysis {
  const { computations } = model;
  const profiles = new Map(computations.map((s) => [s, profileOf(s, model, sample)]));
  if (!eager && [...profiles.values()].reduce((sum, { count }) => sum + count, 0) < leastInstances)
    throw tooFewInstances(model);
  const reductions = new Map(computations.map((s) => [s, reductionsOf(s, fastMath)]));
  const dependences = dependencesOf(model, (s, { storage }) => reductions.get(s)?.has(storage) ?? false);
  const orders = new Orders(model, new CostModel(profiles, machine, eager), eager ? diceFor(model) : undefined);
  return { orders, problem: { computations, dependences, fixed: [] } };
}

/** As the source has it, scalars stay in registers. */
function costAsWritten({ orders: { model, costs }, problem }: Analysis): number {
  const profiles = new Map(
    model.computations.map((s) => {
      const profile = costs.profile(s);
      return [s, { ...profile, streams: profile.streams.filter(({ first }) => !isScalar(first.reference.storage)) }];
    }),
  );
  const own = new CostModel(profiles, costs.machine, false);
  return new Orders(model, own, undefined).asWritten(problem, true)(own.outermost).cost;
}

export interface Plan {
  readonly model: Model;
  readonly dependences: readonly Dependence[];
  readonly tree: Tree;
  readonly storage: ScalarStorage;
  readonly arrays: readonly NewArray[];
  readonly cost: number;
}

function planOf({ orders, problem }: Analysis, sample: (e: Expr) => number): Plan {
  const { model, costs } = orders;
  const { cost, tree } = new Scheduler(orders).schedule(problem)(costs.outermost);
  const storage = new ScalarStorage(model, tree);
  const arrays = [...model.arrays, ...storage.arrays.values()];
  const bytes = arrays.reduce((sum, { buffer, length }) => sum + (sample(length) * buffer.element.bits) / 8, 0);
  const allocation = bytes > byteLimit ? Infinity : arrays.length * allocationCycles + bytes * clearingCycles;
  return { model, dependences: problem.dependences, tree, storage, arrays, cost: cost + allocation };
}

/** `outer` are the counted loops around the part. It throws `NotTaken` or `OverBudget` if the part should stay as it is. */
export function reschedule(part: Body, outer: readonly For[], context: PassContext): Rescheduled {
  const sampleAt = samplerFor(part, outer, context);
  const sample = sampleAt(new Map());
  const plain = withoutCopies(part);
  const invariants = new Invariants(plain);
  const written = buildModel(separate(plain, invariants), invariants, sample);
  const model = splitDomains(mapScalars(written));
  if (model.computations.every(({ loops }) => loops.length === 0)) throw tooFewInstances(model);

  const analysis = analyze(model, sampleAt, context);
  const isSame =
    model.computations.length === written.computations.length &&
    model.computations.every((s, at) => s === written.computations[at]);
  const current = costAsWritten(isSame ? analysis : analyze(written, sampleAt, context));
  if (!context.eager && current < leastGain * analysis.orders.costs.floor) throw new NotTaken(noGain);
  const expanded = expandArrays(model, analysis.problem.dependences);
  const analyses = expanded ? [analyze(expanded, sampleAt, context), analysis] : [analysis];
  const plan = analyses.map((it) => planOf(it, sample)).reduce((a, b) => (b.cost < a.cost && !context.eager ? b : a));
  const gain = current / plan.cost;
  if (!context.eager && !(gain >= leastGain)) throw new NotTaken(noGain);

  const code = new Generator(plan.model, plan.tree, plan.storage).generate();
  const check = allOf(plan.model.assumptions.map(({ condition }) => condition));
  return { code: [...invariants.prologue, ...versioned(part, code, check, plan.arrays)], gain, plan };
}
