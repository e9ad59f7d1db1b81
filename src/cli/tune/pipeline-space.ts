/** The candidates for a pipeline: what the autoscheduler gives when seeds bias its cost model. */
import { compile } from '../../driver/pipeline/compile.ts';
import { Scout } from '../../driver/pipeline/scheduling.ts';
import { areAlike } from '../../driver/tuning/pipelines.ts';
import { Tuning } from '../../driver/tuning/tuning.ts';
import { blaming } from '../failures.ts';
import type { Callable } from '../user-module.ts';
import type { ExportedPipeline } from '../user-pipeline.ts';
import type { Workload } from '../workload.ts';
import { fileOf, pick, type Candidate, type Space, type Untunable } from './space.ts';

/** A candidate that is ignored would be timed as the automatic schedule. */
class Strict extends Tuning {
  override ignore(reason: string): never {
    throw new Error(reason);
  }
}

/** Most seeds change nothing alone, so now and then several are added, and an old one is dropped. */
function mutated(variations: readonly number[]): number[] {
  const dropped = Math.random() < 0.25 ? pick(variations) : undefined;
  const added = Array.from({ length: pick([1, 1, 2, 3, 5]) }, () => Math.floor(Math.random() * 1e6));
  return [...variations.filter((it) => it !== dropped), ...added];
}

const keyOf = (candidate: Candidate) => JSON.stringify(candidate.map(({ schedule }) => schedule));

export function pipelineSpace({ name, recipe }: ExportedPipeline, { compiledArguments }: Workload): Space | Untunable {
  const programWith = (tuning: Tuning) => {
    const compiled = compile(recipe.outputs, { ...recipe.options, fallback: 'throw', tuning }) as Callable;
    return { run: () => (compiledArguments as unknown[][]).forEach((call) => compiled(...call)) };
  };
  const scout = new Scout();
  blaming(`${name} threw`, () => programWith(scout).run());
  const openings = [...scout.openings.values()];
  const untuned = openings.map(({ name: part, program, target, math, images, ...opening }) => ({
    name: part,
    program,
    target,
    math,
    speedUp: 1,
    images,
    variations: [],
    schedule: opening.scheduleWith([]),
  }));
  if (untuned.every(({ schedule }) => schedule.length === 0)) {
    const help = "remove its schedule, or export compile(f, { schedule: 'auto' }) to tune the funcs that have none";
    return `${name} leaves nothing to the autoscheduler, and a schedule written by hand is kept as it is\n  help: ${help}`;
  }

  const seen = new Set([keyOf(untuned)]);
  return {
    name,
    math: recipe.options?.math ?? 'exact',
    state: compiledArguments.map((call) => (call as unknown[])[1]),
    readsOwnOutput: false,
    untuned,
    suits: (stored, { images = [] }) => !!stored.schedule && areAlike(stored.images ?? [], images),
    propose(best) {
      seen.add(keyOf(best));
      const at = pick([...openings.keys()]);
      const variations = mutated(best[at].variations ?? []);
      const candidate = best.with(at, { ...untuned[at], variations, schedule: openings[at].scheduleWith(variations) });
      if (seen.has(keyOf(candidate))) return undefined;
      seen.add(keyOf(candidate));
      return candidate;
    },
    build: (candidate) => programWith(new Strict(fileOf(candidate))),
  };
}
