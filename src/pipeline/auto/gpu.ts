/** The autoscheduler's GPU mode: a schedule for whatever has no loops on the GPU. */

import { keepsLastWrite, operatorsOf } from '../funcs/operators.ts';
import { endlessFuncsOf, mayBeUnbounded } from '../lower/index.ts';
import { product } from './coordinates.ts';
import type { Freedom } from './gpu-freedom.ts';
import { placeOnGpu } from './gpu-placement.ts';
import { fewPoints, memberCalls, tileCalls, type Namer } from './gpu-tiles.ts';
import type { Situation } from './index.ts';
import { scheduled, variableNamer, type Schedule, type ScheduleCall } from './schedule.ts';
import { boundTo, storageOrderFor, survey, type StageFacts } from './survey.ts';
import { innerNameFor, namesIn, unused } from './writer.ts';

/** Of a reduction that is cut up. One thread merges them. */
const partialResults = 1024;

/** Gives a long reduction into few elements a partial result for each of many threads, which read side by side. */
function factoringOf(stage: StageFacts, as: string, nameOf: Namer): ScheduleCall[] {
  const { func, position, axes, write } = stage;
  const [terms, points] = [true, false].map((it) => axes.filter(({ isOrdered }) => isOrdered === it));
  const [termCount, pointCount] = [terms, points].map((some) => product(some.map(({ extent }) => extent)));
  const isPointwise = write.indexes.every((it, at) => it === func.variables[at] || it.kind === 'constant');
  if (!isPointwise || termCount < fewPoints || pointCount * 16 > fewPoints) return [];
  const operators = operatorsOf(func, func.stages[position]);
  if (!operators || operators.some(keepsLastWrite)) return [];
  // Where the order decides which of two equal values wins, each thread gets a band of its own.
  const inBands = operators.some((it) => it.kind === 'search' && it.payloads.length > 0);
  const { name, extent } = inBands ? terms[terms.length - 1] : (terms.find((it) => it.extent >= 64) ?? terms[0]);
  const taken = [...axes.map((it) => it.name), ...func.variables].map((it) => it.name);
  const [whole, inner] = [nameOf(name), innerNameFor(name, taken)];
  const at = { on: func.name, stage: position };
  const lanes = Math.min(extent, partialResults, 2 ** Math.ceil(Math.log2(termCount) / 2));
  return [
    { ...at, method: 'split', args: [whole, whole, inner, inBands ? Math.ceil(extent / lanes) : lanes] },
    { ...at, method: 'rfactor', args: [inBands ? whole : inner, unused('lane', taken)], as },
  ];
}

/** For `freedom.pipeline`. Without `mayJoin`, nothing more is put into workgroup memory. */
export function autoscheduleOnGpu(freedom: Freedom, situation: Omit<Situation, 'machine'>, mayJoin: boolean): Schedule {
  const { fastMath } = situation;
  const written = freedom.pipeline;
  const standings = new Map(freedom.standings);
  const binding = boundTo(situation.binding, situation.typical);
  const nameOf = variableNamer(written);
  const atRoot = (name: string): ScheduleCall[] =>
    written.outputs.some((it) => it.name === name) ? [] : [{ on: name, stage: 0, method: 'computeRoot', args: [] }];
  const calls = [...standings].flatMap(([name, standing]) => (standing === 'root' ? atRoot(name) : []));
  let pipeline = scheduled(written, calls, fastMath);
  if (mayBeUnbounded(pipeline))
    for (const { name } of endlessFuncsOf(pipeline, situation.binding)) standings.set(name, 'inlined');

  let facts = survey(pipeline, binding, fastMath);
  const taken = namesIn(pipeline);
  const factoring = [...facts.stages.values()].flat().flatMap((stage) => {
    const { name } = stage.func;
    taken.push(unused(`${name}_intm`, taken));
    return (standings.get(name) ?? 'root') === 'root' ? factoringOf(stage, taken[taken.length - 1], nameOf) : [];
  });
  if (factoring.length > 0) {
    calls.push(...factoring);
    pipeline = scheduled(written, calls, fastMath);
    facts = survey(pipeline, binding, fastMath);
  }

  for (const { stage, tile, members } of placeOnGpu(facts, { ...freedom, standings }, pipeline.outputs, mayJoin)) {
    const { func, position, axes, write } = stage;
    if (position === 0 && !standings.has(func.name) && !pipeline.outputs.includes(func)) {
      const order = storageOrderFor(write.layout.extents).map((it) => nameOf(func.variables[it]));
      calls.push(...atRoot(func.name));
      if (write.layout.order[0] > 0) calls.push({ on: func.name, stage: 0, method: 'reorderStorage', args: order });
    }
    calls.push(...tileCalls(stage, tile, nameOf));
    for (const member of members) {
      const args = [{ func: func.name }, nameOf(axes[tile.sides[0].axis].name)];
      calls.push({ on: member.stage.func.name, stage: 0, method: 'computeAt', args });
      calls.push(...memberCalls(member.stage, member.extents, nameOf));
    }
  }
  return calls;
}
