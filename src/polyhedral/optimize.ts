/** The polyhedral optimizer as a pass: finds the parts of a body, and replaces each that gains from a new schedule. */

import { remark } from '../core/diagnostics.ts';
import { rangeOfType } from '../core/ranges.ts';
import { bool, normalize, type Buffer } from '../core/types.ts';
import { sampler, type PassContext } from '../loops/context.ts';
import { allOf, always, apply, isTrue, never } from '../loops/expressions.ts';
import type { Body, Expr, For, Local, Statement, Variable } from '../loops/ir.ts';
import { simplify } from '../loops/passes/simplify.ts';
import {
  boundIn,
  declare,
  duplicate,
  freeVariables,
  isLoop,
  mapBodies,
  mapStatements,
  readInto,
  statementsIn,
  when,
} from '../loops/traversal.ts';
import { Budget, OverBudget, withBudget } from '../presburger/budget.ts';
import { buildModel } from './build-model.ts';
import { dependencesOf } from './dependences.ts';
import { scheduleText } from './describe.ts';
import { mayGain, partAt } from './detect.ts';
import { CostModel } from './estimate.ts';
import { Generator, serial } from './generate.ts';
import { Invariants } from './invariants.ts';
import { NotTaken, type Model } from './model.ts';
import { Orders } from './orders.ts';
import { profileOf, type Sampler } from './profile.ts';
import { mapScalars, reductionsOf } from './scalars.ts';
import { Scheduler } from './schedule.ts';
import { splitDomains } from './split-domains.ts';
import { separate } from './statements.ts';

/** For all parts of a region together. */
const stepBudget = 3_000_000;
/** A new schedule has to promise this much. */
const leastGain = 1.2;
/** A part with fewer instances in the sample call is not worth the time to schedule it. */
const leastInstances = 4000;
/** What a size is taken to be when the sample call does not tell, since it is data. */
const unknownSize = 256;

function samplerFor(part: Body, outer: readonly For[], context: PassContext): Sampler {
  const samples = new Map(context.samples);
  for (const it of [...freeVariables([...outer, ...part]), ...boundIn([...outer, ...part])]) {
    if (samples.has(it) || it.type.kind === 'float') continue;
    samples.set(it, normalize(it.type, Math.max(it.range.min, Math.min(unknownSize, it.range.max))));
  }
  return (counters) =>
    sampler(
      {
        ...context,
        samples: new Map([
          ...samples,
          ...Array.from(counters, ([it, value]): [Variable, bigint] => [it, BigInt(value)]),
        ]),
      },
      outer,
    );
}

/** A generator of choices that differs from one model and sample call to the next, and is the same for the same. */
function diceFor({ parameters, computations }: Model): (options: number) => number {
  const seeds = [...parameters.map(({ sample }) => sample), ...computations.map(({ references }) => references.length)];
  let state = seeds.reduce((hash, it) => Math.imul(hash ^ it, 0x01000193), 0x811c9dc5);
  return (options) => ((state = (Math.imul(state, 0x2c9277b5) + 0x9e3779b9) | 0) >>> 16) % options;
}

/** The new code where the assumptions hold and its arrays can be allocated, and otherwise the part as it was. */
function versioned(part: Body, code: Body, check: Expr, arrays: readonly { buffer: Buffer; length: Expr }[]): Body {
  if (isTrue(check) && arrays.length === 0) return code;
  const { location } = part[0];
  const done: Local = { name: 'scheduled', type: bool, range: rangeOfType(bool) };
  const attempt = arrays.reduce<Body>(
    (body, { buffer, length }) => [{ kind: 'allocate', storage: 'heap', buffer, length, body, location }],
    [...code, { kind: 'assign', local: done, value: always, location }],
  );
  const result = [...declare(done, never, location), when(check, attempt, location)];
  const original = mapStatements(duplicate(part), (s) => (s.kind === 'for' ? { ...s, schedule: serial } : s));
  result.push(when(apply('not', readInto(result, done, location)), original, location));
  return result;
}

function reschedule(part: Body, outer: readonly For[], context: PassContext): Body {
  const sample = samplerFor(part, outer, context);
  const invariants = new Invariants(part);
  const written = buildModel(separate(part, invariants), invariants, sample(new Map()));
  const depth = Math.max(0, ...written.computations.map(({ loops }) => loops.length));
  if (depth === 0)
    throw new NotTaken(
      'its bounds are not affine',
      'compute them from counters and constants with +, -, Math.min and Math.max',
    );

  const prepare = (model: Model, dice?: Orders['dice']) => {
    const profiles = new Map(model.computations.map((s) => [s, profileOf(s, model, sample)]));
    if (!context.eager && [...profiles.values()].reduce((sum, { count }) => sum + count, 0) < leastInstances)
      throw new NotTaken('it has too little work');
    const reductions = new Map(model.computations.map((s) => [s, reductionsOf(s, context.fastMath)]));
    const dependences = dependencesOf(model, (s, { storage }) => reductions.get(s)?.has(storage) ?? false);
    const orders = new Orders(model, new CostModel(profiles, context.machine, context.eager), dice);
    return { orders, problem: { computations: model.computations, dependences, fixed: [] } };
  };
  const model = splitDomains(mapScalars(written));
  if (model.computations.length === 0) throw new NotTaken('it changes nothing');
  const isSame =
    model.computations.length === written.computations.length &&
    model.computations.every((s, at) => s === written.computations[at]);
  const { orders, problem } = prepare(model, context.eager ? diceFor(model) : undefined);
  const { cost, tree } = new Scheduler(orders).schedule(problem)(orders.costs.outermost);
  const before = isSame ? { orders, problem } : prepare(written);
  const gain = before.orders.asWritten(before.problem, true)(before.orders.costs.outermost).cost / cost;
  if (process.env.POLY)
    console.log(
      scheduleText(tree, model).join('\n'),
      `\ngain ${gain.toFixed(2)} estimate ${(cost / 3e6).toFixed(1)} ms`,
    );
  if (!context.eager && !(gain >= leastGain)) throw new NotTaken('no other order promises to be faster');

  const generator = new Generator(model, tree);
  const code = generator.generate();
  const [first, ...rest] = statementsIn(part).filter(isLoop);
  context.remarks.push(
    remark('scheduled', first.location, scheduleText(tree, model).join('\n')),
    ...rest.map((loop) =>
      remark('scheduled', loop.location, `this loop is scheduled with the nest on line ${first.location.line}`),
    ),
  );
  return [
    ...invariants.prologue,
    ...versioned(part, code, allOf(model.assumptions), [...generator.storage.arrays.values()]),
  ];
}

export function optimizeNests(root: Body, context: PassContext): Body {
  const budget = new Budget(stepBudget);
  let changed = false;

  function attempt(part: Body, outer: readonly For[]): Body | undefined {
    if (!context.eager && !mayGain(part)) return undefined;
    try {
      return withBudget(budget, () => reschedule(part, outer, context));
    } catch (error) {
      if (!(error instanceof NotTaken) && !(error instanceof OverBudget)) throw error;
      const { message, help } =
        error instanceof NotTaken
          ? error
          : new NotTaken('scheduling it takes too many steps', 'move some loops to another function');
      context.remarks.push(remark('unscheduled', part[0].location, `this nest keeps its order: ${message}`, help));
      return undefined;
    }
  }

  function visit(body: Body, outer: readonly For[]): Body {
    const result: Statement[] = [];
    for (let at = 0; at < body.length;) {
      const part = partAt(body, at);
      const replacement = part.length > 0 ? attempt(part, outer) : undefined;
      changed ||= replacement !== undefined;
      result.push(
        ...(replacement ??
          (part.length > 0
            ? part
            : [
                mapBodies(body[at], (inner) =>
                  visit(inner, body[at].kind === 'for' ? [...outer, body[at] as For] : outer),
                ),
              ])),
      );
      at += Math.max(1, part.length);
    }
    return result;
  }

  const result = visit(root, []);
  if (globalThis.process?.env.POLY) console.log('steps', budget.used);
  return changed ? simplify(result) : root;
}
