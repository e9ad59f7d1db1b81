/**
 * Factors a reduction into partial results and their merge, after Suriana, Adams and Kamil, "Parallel associative
 * reductions in Halide" (2017).
 */

import { allOf, always, apply, applyTo, constant, integer } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { call, rewriter } from '../calls.ts';
import type { Domain, Transformation } from '../definitions.ts';
import { CallSite, PipelineError } from '../errors.ts';
import { expressionText } from '../language/printing.ts';
import { freshVar } from '../language/value.ts';
import { pureVariableOf } from './define.ts';
import { addStage, definitionOf, listed, newDraft, newLoop, newSchedule, variablesOfDomain } from './drafts.ts';
import type { DraftFunc, DraftLoop, DraftSchedule } from './drafts.ts';
import { associativeOperations } from './legality.ts';
import { placeOf, variableOf, type LoopNest } from './loop-nest.ts';
import { keepsLastWrite, operatorsOf } from './operators.ts';
import { keepsOrder, madeFrom } from './order.ts';
import { PartialResults } from './partial-results.ts';
import { racyVariables } from './races.ts';

type Dimension = Domain['variables'][number];

const resultOf = (step: Transformation): Variable => (step.kind === 'split' ? step.inner : step.fused);

/** The domain as the box of its loops: their bounds, what its variables are there, and which points are its own. */
function unfolded(domain: Domain, steps: readonly Transformation[]) {
  const dimensions = new Map<Variable, Dimension>(domain.variables.map((it) => [it.variable, it]));
  const dimensionOf = (axis: Variable) => dimensions.get(axis) as Dimension;
  const countOf = (axis: Variable) => applyTo('smax', dimensionOf(axis).extent, 0);
  const add = (variable: Variable, extent: Expr) => dimensions.set(variable, { variable, min: integer(0), extent });
  for (const step of steps) {
    if (step.kind === 'fuse') {
      add(step.fused, apply('mul', countOf(step.inner), countOf(step.outer)));
      continue;
    }
    const factor = applyTo('smax', step.factor, 1);
    add(step.outer, apply('floorDiv', apply('add', countOf(step.whole), applyTo('sub', factor, 1)), factor));
    add(step.inner, factor);
  }

  const values = new Map<Variable, Expr>();
  const valueOf = (axis: Variable) => values.get(axis) ?? axis;
  const place = (axis: Variable, offset: Expr) => values.set(axis, apply('add', dimensionOf(axis).min, offset));
  const guards: Expr[] = [];
  for (const step of steps.toReversed()) {
    if (step.kind === 'fuse') {
      const count = applyTo('smax', countOf(step.inner), 1);
      const turns = apply('floorDiv', valueOf(step.fused), count);
      const rest = apply('sub', valueOf(step.fused), apply('mul', turns, count));
      place(step.inner, apply('within', rest, integer(0), applyTo('sub', count, 1)));
      place(step.outer, turns);
      continue;
    }
    const count = countOf(step.whole);
    const offset = apply('add', apply('mul', valueOf(step.outer), step.factor), valueOf(step.inner));
    const divides = apply('mul', dimensionOf(step.outer).extent, step.factor) === count;
    if (!divides) guards.push(apply('slt', offset, count));
    // The clamp lets bounds inference see what the guard ensures.
    place(step.whole, divides ? offset : apply('smin', offset, applyTo('sub', count, 1)));
  }
  return { dimensionOf, values, guard: allOf(guards) };
}

/** Each preserved loop, with the pure variable that takes its place. */
function preservedLoops(nest: LoopNest, pairs: readonly unknown[], reductions: ReadonlySet<Variable>) {
  const { name: subject, schedule, draft } = nest;
  const preserved = new Map<DraftLoop, Variable>();
  for (const pair of pairs) {
    if (!Array.isArray(pair) || pair.length !== 2) {
      throw new PipelineError(subject, 'rfactor takes pairs', 'write rfactor(r.x, u) or rfactor([[r.x, u], [r.y, v]])');
    }
    const loop = schedule.loops[placeOf(schedule.loops, variableOf(pair[0], subject), subject)];
    const variable = pureVariableOf(pair[1], subject);
    if (!reductions.has(loop.axis) || preserved.has(loop)) {
      const names = schedule.loops.filter(({ axis }) => reductions.has(axis)).map(({ name }) => name);
      const problem = `${loop.name.name} is ${preserved.has(loop) ? 'listed twice' : 'not a reduction variable'}`;
      throw new PipelineError(subject, problem, `rfactor takes each of ${listed(names)} at most once`);
    }
    const others = schedule.loops.filter((other) => other !== loop).map(({ name }) => name);
    const taken = new Set([...draft.variables, ...others, ...preserved.values()]);
    if (taken.has(variable)) {
      throw new PipelineError(subject, `${variable.name} is in use`, `pick a variable other than ${listed(taken)}`);
    }
    preserved.set(loop, variable);
  }
  if (preserved.size > 0) return preserved;
  throw new PipelineError(subject, 'rfactor has no variable to preserve', 'write rfactor(r.x, u)');
}

function checkFactorable({ name, draft, schedule }: LoopNest, reductions: ReadonlySet<Variable>): void {
  const pure = madeFrom(draft.variables, schedule.transformations);
  const mixed = schedule.loops.find(({ axis }) => reductions.has(axis) && pure.has(axis));
  if (mixed) {
    const problem = `${mixed.name.name} is made from both pure and reduction variables`;
    throw new PipelineError(name, problem, 'call rfactor before that fusion');
  }
}

/** A partial result may be anywhere in the func, so the merge is pure in every dimension. */
function mergeLoops(func: DraftFunc, indexes: readonly Expr[], kept: readonly DraftLoop[]): DraftLoop[] {
  const added = func.variables
    .filter((variable, at) => indexes[at] !== variable)
    .map((axis) => newLoop(axis, kept.some(({ name }) => name === axis) ? freshVar(axis.name).variable : axis));
  return [...kept, ...added];
}

/** Returns the func of partial results, and leaves their merge as the stage. */
export function factorReduction(nest: LoopNest, pairs: readonly unknown[]): DraftFunc {
  const { name: subject, draft: func, stageIndex, schedule } = nest;
  const stage = definitionOf(func, stageIndex, schedule);
  const site = new CallSite();
  if (!stage.domain) throw new PipelineError(subject, 'there is no reduction', 'rfactor an update that uses an rdom');
  const reductions = madeFrom(variablesOfDomain(stage.domain), schedule.transformations);
  checkFactorable(nest, reductions);
  const preserved = preservedLoops(nest, pairs, reductions);
  const operators = operatorsOf(func, stage);
  if (!operators) {
    throw new PipelineError(
      subject,
      'rfactor needs an associative update',
      `${associativeOperations}, and of argmin and complex products`,
    );
  }

  const racy = racyVariables(func, stage);
  const outer = schedule.loops.filter((loop) => preserved.has(loop));
  const inner = schedule.loops.filter((loop) => reductions.has(loop.axis) && !preserved.has(loop));
  const reorders = !keepsOrder(racy, { ...schedule, loops: [...inner, ...outer] });
  if (reorders && operators.some(keepsLastWrite)) {
    const problem = 'the last write to an element decides its value, and this rfactor changes their order';
    throw new PipelineError(subject, problem, 'preserve only the outermost loops of the reduction');
  }
  const partials = new PartialResults(func, stage, operators, reorders ? [...racy] : undefined);
  if (partials.breaksTies && !keepsOrder(racy, schedule)) {
    const problem = 'the loops are out of order, and the order decides which of two equal values wins';
    throw new PipelineError(subject, problem, 'call rfactor before reorder: it can preserve inner loops too');
  }

  const steps = schedule.transformations.filter((step) => reductions.has(resultOf(step)));
  const pureSteps = schedule.transformations.filter((step) => !steps.includes(step));
  const { dimensionOf, values, guard } = unfolded(stage.domain, steps);
  const domainOver = (loops: readonly DraftLoop[], predicate: Expr): Domain => ({
    variables: loops.map(({ axis }) => dimensionOf(axis)),
    predicate,
  });
  const added = [...preserved.values()];
  const variables = [...func.variables, ...added];
  const intermediate = newDraft(`${func.name}_intm`, variables, partials.types, site, true);
  intermediate.isTuple = func.isTuple;
  const identities = partials.identities.map((value, at) => value ?? constant(partials.types[at].value, 0));
  addStage(intermediate, { indexes: variables, values: identities, domain: undefined, site });

  const renamed = rewriter(new Map([...preserved].map(([{ axis }, variable]) => [axis, variable])));
  const substitutions = new Map(variablesOfDomain(stage.domain).map((it) => [it, renamed(values.get(it) ?? it)]));
  const moved = rewriter(substitutions, ({ source, indexes, component }) =>
    source === func ? call(intermediate, [...indexes, ...added], component) : call(source, indexes, component),
  );
  const indexes = [...stage.indexes.map(moved), ...added];
  const loops = schedule.loops.map((loop) => {
    const variable = preserved.get(loop);
    return variable ? { ...loop, axis: variable, name: variable } : loop;
  });
  addStage(intermediate, {
    indexes,
    values: partials.updated(moved, (component) => call(intermediate, indexes, component)),
    domain: domainOver(inner, apply('and', renamed(guard), moved(stage.domain.predicate))),
    schedule: { ...newSchedule(loops, pureSteps), isAtomic: schedule.isAtomic },
    site: stage.site,
  });
  intermediate.calledBy = func.name;

  const domain = domainOver(outer, always);
  const at = [...func.variables, ...[...preserved.keys()].map(({ axis }) => axis)];
  const merged = partials.merged((component) => call(intermediate, at, component), domain, site);
  const isInexact = operators.some(({ inexact }) => inexact === 'regrouped' || (inexact === 'reordered' && reorders));
  const needsFastMath = isInexact ? { problem: 'rfactor changes the result on floats', site } : stage.needsFastMath;
  const merge = { indexes: func.variables, values: merged, domain, schedule, site, needsFastMath };
  const isOnlySchedule = schedule === func.stages[stageIndex].schedule && schedule.specializations.length === 0;
  if (isOnlySchedule) func.stages[stageIndex] = merge;
  else schedule.factored = merge;

  const kept = schedule.loops
    .filter((loop) => !inner.includes(loop))
    .map((loop) => (preserved.has(loop) && loop.kind !== 'unrolled' ? newLoop(loop.axis, loop.name) : loop));
  const rest: Partial<DraftSchedule> = { loops: mergeLoops(func, stage.indexes, kept), transformations: pureSteps };
  Object.assign(schedule, rest, { history: [] });
  func.schedule = { ...func.schedule, isScheduled: true };
  for (const step of steps) {
    if (step.kind !== 'split' || step.factor.range.min >= 1) continue;
    const message = [`the factor of a split, ${expressionText(step.factor)}, must be at least 1, and is`, step.factor];
    func.requirements.push({ subject, condition: apply('slt', integer(0), step.factor), message, site });
  }
  return intermediate;
}
