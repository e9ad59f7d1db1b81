/** Finds and keeps the versions of a pipeline on disk. A version's guard is its ranges, so they are part of its key. */

import type { Assumptions } from '../pipeline/assumptions.ts';
import { valuation } from '../pipeline/demands.ts';
import { tunedSchedule } from '../pipeline/scheduling.ts';
import { compileVersion, type Job, type Version } from '../pipeline/version.ts';
import { describePipeline } from './pipeline-key.ts';
import { toText } from './plain-data.ts';
import { shelfFor } from './shelf.ts';
import { fromStored, toStored, type StoredPipeline } from './stored-pipeline.ts';

/** The ranges are wide and the code is tuned for one call, so each eightfold in an image's size gets its own. */
function sizesOf(assumptions: Assumptions, numbers: readonly number[]): string {
  const { inputs, outputs } = assumptions.binding;
  const valueOf = valuation(assumptions, numbers);
  const counts = [...inputs.values(), ...outputs].map(([{ extents }]) => extents.reduce((n, it) => n * valueOf(it), 1));
  return counts.map((count) => Math.floor(Math.log2(count + 1) / 3)).join();
}

/** What an automatic schedule follows from, apart from the pipeline, the machine and the sizes. */
const guidanceOf = ({ open, settings }: Job): string =>
  open
    ? `auto ${Object.entries(settings.estimates)
        .map(([name, value]) => `${JSON.stringify(name)}=${String(value)}`)
        .join(' ')}`
    : '';

/** A pipeline that cannot be described or stored, as when its bounds are nested too deeply, still has to run. */
function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Like `compileVersion`, unless an earlier process has done that. A new version is kept once it has been loaded. */
export function cachedVersion(job: Job, assumptions: Assumptions, numbers: readonly number[]): Version {
  const { pipeline, engine, settings } = job;
  const shelf = attempt(() => shelfFor(engine, settings, () => [...describePipeline(pipeline), guidanceOf(job)]));
  if (!shelf) return compileVersion(job, assumptions, numbers);
  const names = [shelf.platform(), toText(assumptions.ranges.map(Object.values)), sizesOf(assumptions, numbers)];
  const tuned = tunedSchedule(job, assumptions, numbers);
  if (tuned) names.push(toText(tuned));
  const stored = shelf.read(...names) as StoredPipeline | undefined;
  const runnable = stored && shelf.restore(stored.code);
  if (runnable) return fromStored(pipeline, assumptions, stored, runnable);
  const keep = (code: unknown) => attempt(() => shelf.write(toStored(pipeline, version, code), ...names));
  const version: Version = compileVersion({ ...job, keep }, assumptions, numbers);
  return version;
}
