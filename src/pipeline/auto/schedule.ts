/**
 * A schedule as plain data: the calls that a user would write. The search writes one, `explain` prints it and a tuning
 * file holds it. It is carried out through the public methods, so it is checked like any other.
 */

import type { Variable } from '../../loops/ir.ts';
import type { Pipeline } from '../definitions.ts';
import { PipelineError } from '../errors.ts';
import { Func, funcOf, type AnyFunc } from '../funcs/func.ts';
import { snapshot } from '../funcs/snapshot.ts';
import { thaw } from '../funcs/thaw.ts';
import { wrapperOf } from '../funcs/wrappers.ts';
import { Var, vars } from '../language/value.ts';

export const methods = [
  'atomic',
  'computeAt',
  'computeRoot',
  'computeWith',
  'fuse',
  'gpuBlocks',
  'gpuThreads',
  'in',
  'parallel',
  'reorder',
  'reorderStorage',
  'rfactor',
  'split',
  'storeAt',
  'storeRoot',
  'unroll',
  'vectorize',
] as const;

/** What `vars` gives for a name, or else a loop of a stage as it stood before the schedule, counted from the innermost. */
export type VariableName = string | { readonly of: string; readonly stage: number; readonly loop: number };

export type Argument = number | VariableName | { readonly func: string };

export interface ScheduleCall {
  /** The name of a func, or for `in` also of an input. */
  readonly on: string;
  /** 0 for the func itself, and its updates follow. */
  readonly stage: number;
  readonly method: (typeof methods)[number];
  readonly args: readonly Argument[];
  /** Names the func that `in` or `rfactor` makes. */
  readonly as?: string;
}

export type Schedule = readonly ScheduleCall[];

/** How a schedule refers to each variable of a pipeline. It also knows those that it brings in itself. */
export function variableNamer({ funcs }: Pipeline): (variable: Variable) => VariableName {
  const places = new Map<Variable, VariableName>();
  for (const { name: of, stages } of funcs)
    for (const [stage, { schedule }] of stages.entries())
      for (const [loop, { name }] of schedule.loops.entries())
        if (!places.has(name)) places.set(name, { of, stage, loop });
  return (variable) =>
    (vars(variable.name)[0].variable === variable ? undefined : places.get(variable)) ?? variable.name;
}

/** Throws a `PipelineError` if the schedule does not fit the pipeline. */
export function scheduled(pipeline: Pipeline, schedule: Schedule, fastMath: boolean): Pipeline {
  if (schedule.length === 0) return pipeline;
  const written = new Map(pipeline.funcs.map((it) => [it.name, it]));
  const funcs = new Map(Array.from(thaw(pipeline).values(), (draft) => [draft.name, funcOf(draft)]));
  const missing = (what: string): never => {
    throw new PipelineError('', `the schedule names ${what}, which the pipeline does not have`);
  };
  const funcNamed = (name: string) => funcs.get(name) ?? missing(name);
  const valueOf = (given: Argument) => {
    if (typeof given !== 'object') return typeof given === 'string' ? vars(given)[0] : given;
    if ('func' in given) return funcNamed(given.func);
    const loop = written.get(given.of)?.stages[given.stage]?.schedule.loops[given.loop];
    return new Var(loop?.name ?? missing(`a loop of ${given.of}`));
  };
  const perform = ({ on, stage, method, args }: ScheduleCall): unknown => {
    const values = args.map(valueOf);
    const input = method === 'in' && !funcs.has(on) && pipeline.inputs.find(({ name }) => name === on);
    if (input && values[0] instanceof Func) return funcOf(wrapperOf(input, [(values[0] as AnyFunc).draft]));
    const target = stage === 0 ? funcNamed(on) : funcNamed(on).stage(stage);
    const action: unknown = methods.includes(method) && Reflect.get(target, method);
    return typeof action === 'function' ? Reflect.apply(action, target, values) : missing(`the call ${method}`);
  };

  for (const step of schedule) {
    const made = perform(step);
    if (step.as === undefined || !(made instanceof Func)) continue;
    Object.assign(made.draft, { name: step.as });
    funcs.set(step.as, made as AnyFunc);
  }
  const outputs = pipeline.outputs.map(({ name }) => funcNamed(name));
  const result = snapshot(outputs, { fastMath });
  return { ...pipeline, funcs: result.funcs, outputs: result.outputs };
}
