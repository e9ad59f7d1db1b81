/** Copies a pipeline as it stands when it is compiled, and checks what can only be checked then. */

import { never } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import { call, callOf, callsUnder, nodesUnder, rewriter } from '../calls.ts';
import { expressionsOfStage, stageName } from '../definitions.ts';
import type { FuncDefinition, InputDefinition, Level, ParameterDefinition, Pipeline } from '../definitions.ts';
import type { Source, StageDefinition, StageSchedule } from '../definitions.ts';
import { PipelineError, type CallSite } from '../errors.ts';
import { argumentOf } from '../language/arguments.ts';
import { describe } from '../language/literals.ts';
import { callGraphOf, type CallGraph, type Replace } from './call-graph.ts';
import { draftOf, type DraftFunc, type DraftSchedule } from './drafts.ts';
import { Func, type AnyFunc } from './func.ts';
import { checkedLoops } from './legality.ts';
import { placeOf } from './loop-nest.ts';
import { inlined, mayFail, piecesOf } from './specializations.ts';

export interface SnapshotOptions {
  readonly fastMath: boolean;
  /** An input to read in place of a func that is computed apart. It is asked once for each func but the outputs. */
  readonly replace?: Replace;
}

type Copy = { -readonly [Key in keyof FuncDefinition]: FuncDefinition[Key] };

const frozen = <Item>(items: readonly Item[]): readonly Item[] => Object.freeze(items.map((it) => Object.freeze(it)));
const frozenList = <Item>(items: readonly Item[]): readonly Item[] => Object.freeze([...items]);

export function draftsOfOutputs(outputs: readonly AnyFunc[]): DraftFunc[] {
  if (outputs.length === 0) throw new PipelineError('', 'a pipeline needs an output', 'pass a func, or a list of them');
  return outputs.map((output, at) => {
    if (!(output instanceof Func)) throw new PipelineError('', `an output must be a func, but got ${describe(output)}`);
    if (outputs.indexOf(output) === at) return output.draft;
    throw new PipelineError(output.name, 'it is listed twice as an output', 'list each output once');
  });
}

/** The first func with a name keeps it, and the others get a number that makes theirs unlike any. */
export function distinctNames(funcs: readonly DraftFunc[]): Map<DraftFunc, string> {
  const taken = new Set(funcs.map(({ name }) => name));
  const counts = new Map<string, number>();
  const names = new Map<DraftFunc, string>();
  for (const func of new Set(funcs)) {
    let count = (counts.get(func.name) ?? 0) + 1;
    while (count > 1 && taken.has(`${func.name}_${count}`)) count++;
    counts.set(func.name, count);
    names.set(func, count === 1 ? func.name : `${func.name}_${count}`);
  }
  return names;
}

function dependsOn(graph: CallGraph, consumer: DraftFunc, producer: DraftFunc): boolean {
  const reached = new Set<Source>([consumer]);
  for (const func of reached) for (const target of graph.get(func as DraftFunc)?.values() ?? []) reached.add(target);
  return reached.has(producer);
}

class Copier {
  private readonly graph: CallGraph;
  private readonly fastMath: boolean;
  /** Of all specializations. */
  readonly conditions: Expr[] = [];
  readonly copies = new Map<Source, Copy>();

  constructor(graph: CallGraph, outputs: readonly DraftFunc[], fastMath: boolean) {
    this.graph = graph;
    this.fastMath = fastMath;
    // Levels point at consumers, so every copy has to exist before any is filled in.
    for (const [func, name] of distinctNames([...outputs, ...graph.keys()])) {
      const [variables, types] = [frozenList(func.variables), frozenList(func.types)];
      this.copies.set(func, { kind: 'func', name, variables, types, stages: [], schedule: func.schedule });
    }
  }

  copy(func: DraftFunc): FuncDefinition {
    const targets = this.graph.get(func);
    const redirect = rewriter(new Map(), ({ source, indexes, component }) => {
      const target = targets?.get(source) ?? source;
      return call(this.copies.get(target) ?? target, indexes, component);
    });
    const stages = piecesOf(func).map(({ indexes, values, domain, schedule, site, position }): StageDefinition => ({
      indexes: frozenList(indexes.map(redirect)),
      values: frozenList(values.map(redirect)),
      domain: domain && Object.freeze({ variables: frozen(domain.variables), predicate: redirect(domain.predicate) }),
      schedule: this.stageSchedule(func, position, schedule),
      site,
    }));
    const { compute, store, hoist, storageOrder, alignments, folds, bounds } = func.schedule;
    const schedule = Object.freeze({
      ...func.schedule,
      compute: this.level(func, compute, 'computeAt'),
      store: store && this.level(func, store, 'storeAt'),
      hoist: hoist && this.level(func, hoist, 'hoistStorage'),
      storageOrder: frozenList(storageOrder),
      alignments: new Map(alignments),
      folds: new Map(folds),
      bounds: new Map(bounds),
    });
    return Object.freeze(Object.assign(this.copies.get(func) as Copy, { stages: frozen(stages), schedule }));
  }

  private member(func: FuncDefinition, subject: string, callName: string, site: CallSite | undefined): FuncDefinition {
    const copy = this.copies.get(func);
    if (copy) return copy;
    const help = 'name a func that an output depends on, or that is one';
    throw new PipelineError(subject, `${callName} names ${func.name}, which is not part of this pipeline`, help, site);
  }

  private level(func: DraftFunc, level: Level, callName: string): Level {
    if (level.kind !== 'loop') return Object.freeze({ ...level });
    return Object.freeze({ ...level, func: this.member(level.func, func.name, callName, level.site) });
  }

  private stageSchedule(func: DraftFunc, position: number, schedule: DraftSchedule): StageSchedule {
    const loops = checkedLoops(func, position, schedule, this.fastMath);
    const specializations = schedule.specializations.map(({ condition: given, schedule: branch, site }) => {
      const condition = inlined(given);
      this.conditions.push(condition);
      const [found] = callsUnder([condition]);
      if (found && mayFail(schedule)) {
        const problem = `specializeFail depends on a condition that reads ${found.source.name}`;
        throw new PipelineError(stageName(func, position), problem, 'pass that value as a param', site);
      }
      // Schedules are chosen before any data is read, and each gives the same result.
      return { condition: found ? never : condition, schedule: this.stageSchedule(func, position, branch) };
    });
    return Object.freeze({
      loops: frozenList(loops),
      transformations: frozen(schedule.transformations),
      isAtomic: loops.some(({ isRacy }) => isRacy),
      specializations: frozen(specializations),
      failure: schedule.failure && Object.freeze(schedule.failure),
      computeWith: this.partner(func, position, schedule),
    });
  }

  private partner(func: DraftFunc, position: number, schedule: DraftSchedule): StageSchedule['computeWith'] {
    if (!schedule.computeWith) return undefined;
    const { stage, name, site } = schedule.computeWith;
    const subject = stageName(func, position);
    const other = draftOf(schedule.computeWith.func);
    const copy = this.member(other, subject, 'computeWith', site);
    placeOf(schedule.loops, name, subject, site);
    placeOf(other.stages[stage].schedule.loops, name, stageName(other, stage), site);
    for (const [consumer, producer] of [
      [func, other],
      [other, func],
    ]) {
      if (!dependsOn(this.graph, consumer, producer)) continue;
      const problem = `computeWith needs independent funcs, but ${consumer.name} depends on ${producer.name}`;
      throw new PipelineError(subject, problem, `use ${producer.name}.computeAt(${consumer.name}, …)`, site);
    }
    return Object.freeze({
      func: copy,
      stage: piecesOf(other).findLastIndex(({ position }) => position === stage),
      name,
      site,
    });
  }
}

const expressionsOfSchedule = ({ transformations, specializations }: StageSchedule): Expr[] => [
  ...transformations.flatMap((step) => (step.kind === 'split' ? step.factor : [])),
  ...specializations.flatMap(({ schedule }) => expressionsOfSchedule(schedule)),
];

const expressionsOfFunc = ({ stages, schedule }: FuncDefinition): Expr[] => [
  ...stages.flatMap((stage) => [...expressionsOfStage(stage), ...expressionsOfSchedule(stage.schedule)]),
  ...[...stages.flatMap(({ domain }) => domain?.variables ?? []), ...schedule.bounds.values()].flatMap(
    ({ min, extent }) => [min, extent],
  ),
];

function argumentsUnder(roots: readonly Expr[]): (InputDefinition | ParameterDefinition)[] {
  const byName = new Map<string, InputDefinition | ParameterDefinition>();
  for (const node of nodesUnder(roots)) {
    const found = callOf(node)?.source ?? argumentOf(node);
    if (!found || found.kind === 'func') continue;
    const other = byName.get(found.name) ?? found;
    if (other !== found) {
      const help = `arguments are passed by name, so rename this one or the one made at ${String(other.site)}`;
      throw new PipelineError(found.name, 'two arguments of the pipeline have this name', help, found.site);
    }
    byName.set(found.name, found);
  }
  return [...byName.values()];
}

/** A frozen copy of the funcs that the outputs depend on, of which there may be `mostFuncs`. */
export function snapshot(outputs: readonly AnyFunc[], { fastMath, replace }: SnapshotOptions): Pipeline {
  const roots = draftsOfOutputs(outputs);
  const graph = callGraphOf(roots, replace);
  const copier = new Copier(graph, roots, fastMath);
  const drafts = [...graph.keys()];
  const funcs = drafts.map((func) => copier.copy(func));
  const requirements = [...new Set(drafts.flatMap((func) => func.requirements))];
  const all = argumentsUnder([
    ...funcs.flatMap(expressionsOfFunc),
    ...copier.conditions,
    ...requirements.flatMap(({ condition, message }) => [condition, ...message.filter((it) => typeof it !== 'string')]),
  ]);
  return Object.freeze({
    outputs: frozenList(roots.map((root) => copier.copies.get(root) as Copy)),
    funcs: frozenList(funcs),
    inputs: frozenList(all.filter((found) => found.kind === 'input')),
    parameters: frozenList(all.filter((found) => found.kind === 'parameter')),
    requirements: frozen(requirements),
  });
}
