/** The autoscheduler: from a pipeline, a typical call and a machine to a schedule for the funcs that have none. */

import type { Expr } from '../../loops/ir.ts';
import type { Machine } from '../../loops/machine.ts';
import type { Binding } from '../binding.ts';
import type { FuncDefinition, Pipeline } from '../definitions.ts';
import { endlessFuncsOf, mayBeUnbounded } from '../lower/index.ts';
import { factorReductions } from './factoring.ts';
import { standingsOf, type Standing } from './freedom.ts';
import { nest } from './nesting.ts';
import { scheduled, variableNamer, type Schedule, type ScheduleCall } from './schedule.ts';
import { Search } from './search.ts';
import { boundTo, survey } from './survey.ts';
import { Writer } from './writer.ts';

export interface Situation {
  /** Holds for every call that the schedule will serve. */
  readonly binding: Binding;
  /** The constant that a term of the binding is in a typical call. */
  readonly typical: (e: Expr) => Expr;
  readonly machine: Machine;
  readonly fastMath: boolean;
  readonly variations?: readonly number[];
}

const hostsAtRoot = (pipeline: Pipeline): ScheduleCall[] =>
  [...standingsOf(pipeline)].flatMap(([func, standing]) =>
    standing === 'host' && !pipeline.outputs.includes(func)
      ? { on: func.name, stage: 0, method: 'computeRoot', args: [] }
      : [],
  );

/** With the least that makes the user's part of the schedule legal. Any automatic schedule needs the same of its arguments. */
export const barelyScheduled = (pipeline: Pipeline, fastMath: boolean): Pipeline =>
  scheduled(pipeline, hostsAtRoot(pipeline), fastMath);

export function autoschedule(written: Pipeline, situation: Situation): Schedule {
  const { machine, fastMath, variations = [] } = situation;
  const binding = boundTo(situation.binding, situation.typical);
  const byName = new Map(Array.from(standingsOf(written), ([{ name }, standing]) => [name, standing]));
  const nameOf = variableNamer(written);
  const calls = hostsAtRoot(written);
  let pipeline = scheduled(written, calls, fastMath);
  if (mayBeUnbounded(pipeline))
    for (const { name } of endlessFuncsOf(pipeline, situation.binding)) byName.set(name, 'inlined');
  const standingOf = ({ name }: FuncDefinition): Standing => byName.get(name) ?? 'free';

  let facts = survey(pipeline, binding, fastMath);
  const open = [...facts.stages.values()].flat().filter(({ func }) => standingOf(func) === 'free');
  const factoring = factorReductions(open, { pipeline, machine, fastMath, nameOf });
  if (factoring.length > 0) {
    calls.push(...factoring);
    pipeline = scheduled(written, calls, fastMath);
    facts = survey(pipeline, binding, fastMath);
  }

  const standings = new Map(pipeline.funcs.map((it) => [it, standingOf(it)]));
  const { plans } = new Search({ survey: facts, standings, outputs: pipeline.outputs, machine, variations }).run();
  const writer = new Writer(pipeline, machine, nameOf);
  const isFree = (func: FuncDefinition) => standingOf(func) === 'free';
  for (const plan of nest(plans, isFree, pipeline.outputs)) if (isFree(plan.host.stage.func)) writer.group(plan);
  return [...calls, ...writer.calls];
}
