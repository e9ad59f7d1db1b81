/** What is left open of a pipeline that is to run on a GPU. A schedule that was written for a CPU is set aside. */

import type { FuncDefinition, Pipeline } from '../definitions.ts';
import { addStage, newDraft, type DraftFunc } from '../funcs/drafts.ts';
import { funcOf } from '../funcs/func.ts';
import { snapshot } from '../funcs/snapshot.ts';
import { thaw } from '../funcs/thaw.ts';
import { hasGpuLoops } from '../lower/grid.ts';
import { calleesOf, Places } from '../lower/places.ts';
import { standingsOf } from './freedom.ts';

export interface Freedom {
  /** Without what was set aside. */
  readonly pipeline: Pipeline;
  /** By name. A func that is not listed is free. One that is 'kept' is stored where its schedule says. */
  readonly standings: ReadonlyMap<string, 'inlined' | 'root' | 'kept'>;
  /** By the name of a kept func, the stages that are to be tiled all the same. */
  readonly untiled: ReadonlyMap<string, readonly number[]>;
}

const partnersOf = ({ stages }: FuncDefinition) => stages.flatMap(({ schedule }) => schedule.computeWith?.func ?? []);

/** The funcs with loops on the GPU, and all that share loops with those, however indirectly. */
function keptFuncsOf({ funcs }: Pipeline): Set<FuncDefinition> {
  const links = funcs.flatMap((func) => {
    const { compute, store, hoist } = func.schedule;
    const hosts = [compute, store, hoist].flatMap((level) => (level?.kind === 'loop' ? level.func : []));
    return [...hosts, ...partnersOf(func)].map((other) => [func, other]);
  });
  const kept = new Set(funcs.filter(hasGpuLoops));
  for (const func of kept) for (const link of links) if (link.includes(func)) for (const it of link) kept.add(it);
  return kept;
}

/** Whether a func that the stage needs is computed in a loop of the stage's own func. */
function isHost(func: FuncDefinition, stage: number): boolean {
  const needed = calleesOf(func, stage);
  for (const it of needed)
    for (const at of it.stages.keys()) for (const callee of calleesOf(it, at)) needed.add(callee);
  return [...needed].some(({ schedule: { compute } }) => compute.kind === 'loop' && compute.func === func);
}

function clearLoops(draft: DraftFunc, isCleared: (stage: number) => boolean): void {
  for (const [at, stage] of draft.stages.splice(0).entries())
    addStage(draft, { ...stage, schedule: isCleared(at) ? undefined : stage.schedule });
}

/** Under 'manual', a func that is inlined or at the root stays so. */
export function freedomOnGpu(written: Pipeline, mode: 'manual' | 'auto', fastMath: boolean): Freedom {
  const [kept, places, drafts] = [keptFuncsOf(written), new Places(written), thaw(written)];
  const partners = new Set(written.funcs.flatMap((func) => partnersOf(func).flatMap((other) => [func, other])));
  const standings = new Map<string, 'inlined' | 'root' | 'kept'>();
  const untiled = new Map<string, number[]>();
  for (const [func, draft] of drafts) {
    const { name, variables, types, stages, schedule } = func;
    const isRoot = places.isComputedAt(func, undefined);
    if (kept.has(func)) {
      const isOpen = (at: number) => !hasGpuLoops({ stages: [stages[at]] }) && !isHost(func, at);
      const open = isRoot && !partners.has(func) ? [...stages.keys()].filter(isOpen) : [];
      standings.set(name, places.isInlined(func) ? 'inlined' : 'kept');
      untiled.set(name, open);
      clearLoops(draft, (at) => open.includes(at));
      continue;
    }
    draft.schedule = { ...newDraft(name, variables, types, stages[0].site).schedule, bounds: schedule.bounds };
    clearLoops(draft, () => true);
    if (mode === 'manual' && (isRoot || places.isInlined(func))) standings.set(name, isRoot ? 'root' : 'inlined');
  }
  const copies = snapshot(
    written.outputs.map((it) => funcOf(drafts.get(it) as DraftFunc)),
    { fastMath },
  );
  const pipeline = { ...written, funcs: copies.funcs, outputs: copies.outputs };
  for (const [{ name }, standing] of standingsOf(pipeline))
    if (standing !== 'free' && !standings.has(name)) standings.set(name, standing === 'inlined' ? standing : 'root');
  return { pipeline, standings, untiled };
}
