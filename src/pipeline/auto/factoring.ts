/** Cuts into bands each large reduction that has too few pure points for the threads, such as a histogram or a sum. */

import type { Variable } from '../../loops/ir.ts';
import type { Machine } from '../../loops/machine.ts';
import type { Pipeline } from '../definitions.ts';
import { operatorsOf } from '../funcs/operators.ts';
import { channelLimit } from '../lower/loop-plan.ts';
import { product } from './coordinates.ts';
import type { ScheduleCall, VariableName } from './schedule.ts';
import type { StageFacts } from './survey.ts';
import { innerNameFor, namesIn, unused } from './writer.ts';

const bandsForThread = 8;
/** A band has at least this many points for each element that it has to clear and merge. */
const leastPointsForElement = 16;
/** With this many points of a pure axis for each thread, there is enough to share already. */
const enoughPoints = 64;

export interface Factoring {
  readonly pipeline: Pipeline;
  readonly machine: Machine;
  readonly fastMath: boolean;
  readonly nameOf: (variable: Variable) => VariableName;
}

function callsFor(stage: StageFacts, as: string, { machine, fastMath, nameOf }: Factoring): ScheduleCall[] {
  const { func, position, axes, write } = stage;
  const reduced = axes.filter(({ dimension }) => dimension < 0);
  const outer = reduced.at(-1);
  const isShared = axes.some(({ isOrdered, extent }) => !isOrdered && extent >= enoughPoints * machine.threads);
  const points = product(axes.map(({ extent }) => extent));
  if (!outer?.isOrdered || isShared || machine.threads === 1 || points < 4 * machine.forkCost) return [];
  const operators = operatorsOf(func, func.stages[position]);
  // Bands keep the order of the points, so only the grouping changes.
  if (!operators || (!fastMath && operators.some(({ inexact }) => inexact === 'regrouped'))) return [];

  const most = Math.floor(points / product(write.layout.extents) / leastPointsForElement);
  const bands = Math.min(bandsForThread * machine.threads, most, outer.extent);
  if (bands <= channelLimit) return [];
  const taken = [...axes.map(({ name }) => name), ...func.variables].map(({ name }) => name);
  const [whole, inner] = [nameOf(outer.name), innerNameFor(outer.name, taken)];
  const at = { on: func.name, stage: position };
  return [
    { ...at, method: 'split', args: [whole, whole, inner, Math.ceil(outer.extent / bands)] },
    { ...at, method: 'rfactor', args: [whole, unused('band', taken)], as },
  ];
}

export function factorReductions(stages: readonly StageFacts[], context: Factoring): ScheduleCall[] {
  const taken = namesIn(context.pipeline);
  return stages.flatMap((stage) => {
    const calls = callsFor(stage, unused(`${stage.func.name}_intm`, taken), context);
    taken.push(...calls.flatMap((it) => it.as ?? []));
    return calls;
  });
}
