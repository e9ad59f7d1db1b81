/** Which funcs the search may schedule, and what the user's own schedule demands of the others. */

import type { FuncDefinition, Pipeline, StageDefinition } from '../definitions.ts';
import { calleesOf } from '../lower/places.ts';

/** 'host' is unscheduled, but has a loop in which the user computes another func. It keeps its loops, at the root. */
export type Standing = 'free' | 'host' | 'inlined' | 'stored';

const hasOwnLoops = ({ schedule }: StageDefinition, { variables }: FuncDefinition, domain: readonly unknown[]) => {
  const axes = [...domain, ...variables].filter((it) => schedule.loops.some(({ axis }) => axis === it));
  return (
    schedule.transformations.length + schedule.specializations.length > 0 ||
    Boolean(schedule.failure ?? schedule.computeWith) ||
    schedule.loops.some(({ axis, name, kind }, at) => kind !== 'serial' || axis !== axes[at] || name !== axis)
  );
};

/** `bound` and `memoize` say nothing about where and how a func is computed. */
function isLeftOpen(func: FuncDefinition): boolean {
  const { compute, store, hoist, storageOrder, folds, alignments } = func.schedule;
  return (
    !compute.site &&
    !store &&
    !hoist &&
    folds.size + alignments.size === 0 &&
    storageOrder.every((it, at) => it === at) &&
    !func.stages.some((it) => hasOwnLoops(it, func, it.domain?.variables.map(({ variable }) => variable) ?? []))
  );
}

/** One point of it can be computed alone. */
export const isPointwise = ({ stages, variables }: FuncDefinition): boolean =>
  stages.every(({ indexes }) => indexes.every((it, at) => it === variables[at]));

export function standingsOf({ funcs, outputs }: Pipeline): Map<FuncDefinition, Standing> {
  const levels = funcs.flatMap(({ schedule }) => [schedule.compute, schedule.store, schedule.hoist]);
  const hosts = new Set(levels.flatMap((level) => (level?.kind === 'loop' ? level.func : [])));
  for (const { stages } of funcs)
    for (const { schedule } of stages) if (schedule.computeWith) hosts.add(schedule.computeWith.func);
  const placed = new Set<FuncDefinition>();
  const standings = new Map<FuncDefinition, Standing>();
  for (const func of funcs) {
    // A func that is computed in a loop needs its consumers to stay in that loop.
    const callsPlaced = func.stages.some((_, at) => [...calleesOf(func, at)].some((it) => placed.has(it)));
    const isOutput = outputs.includes(func);
    if (func.schedule.compute.kind === 'loop' || (callsPlaced && !hosts.has(func))) placed.add(func);
    const isInline = func.schedule.compute.kind === 'inline' && isPointwise(func) && !isOutput;
    if (!isLeftOpen(func))
      standings.set(func, isInline && !(hosts.has(func) && func.stages.length > 1) ? 'inlined' : 'stored');
    else if (hosts.has(func)) standings.set(func, 'host');
    else standings.set(func, !placed.has(func) ? 'free' : isInline ? 'inlined' : 'stored');
  }
  return standings;
}
