/** Makes drafts of a snapshot again, so that more schedule calls can be made on it while the user's funcs stay as they are. */

import { call, rewriter } from '../calls.ts';
import type { FuncDefinition, Level, Pipeline, Source, StageSchedule } from '../definitions.ts';
import type { CallSite } from '../errors.ts';
import { copyOfStage, newDraft, type DraftFunc, type DraftSchedule } from './drafts.ts';

/** In the order of the pipeline's funcs. */
export function thaw({ funcs }: Pipeline): Map<FuncDefinition, DraftFunc> {
  const drafts = new Map<FuncDefinition, DraftFunc>(
    funcs.map((it) => [it, { ...newDraft(it.name, it.variables, it.types, it.stages[0].site), isThawed: true }]),
  );
  const draftFor = (func: FuncDefinition) => drafts.get(func) ?? func;
  const sourceFor = (source: Source) => (source.kind === 'func' ? draftFor(source) : source);
  const redirect = rewriter(new Map(), ({ source, indexes, component }) => call(sourceFor(source), indexes, component));
  const moved = (level: Level): Level => (level.kind === 'loop' ? { ...level, func: draftFor(level.func) } : level);
  const scheduleFor = (schedule: StageSchedule, site: CallSite): DraftSchedule => ({
    ...schedule,
    specializations: schedule.specializations.map((it) => ({ ...it, schedule: scheduleFor(it.schedule, site), site })),
    computeWith: schedule.computeWith && { ...schedule.computeWith, func: draftFor(schedule.computeWith.func) },
    history: [],
    checked: schedule.loops,
  });

  for (const [{ stages, schedule }, draft] of drafts) {
    const { compute, store, hoist } = schedule;
    draft.schedule = {
      ...schedule,
      compute: moved(compute),
      store: store && moved(store),
      hoist: hoist && moved(hoist),
    };
    for (const stage of stages)
      draft.stages.push(copyOfStage({ ...stage, schedule: scheduleFor(stage.schedule, stage.site) }, redirect));
  }
  return drafts;
}
