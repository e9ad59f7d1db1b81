/**
 * Gives a version of a pipeline its schedule: that of the tuning file, or an automatic one for the sizes of the estimates
 * or else of the call at hand.
 */

import { nowhere, remark } from '../../core/diagnostics.ts';
import { constant, substituter } from '../../loops/expressions.ts';
import type { Expr, Variable } from '../../loops/ir.ts';
import { autoschedule } from '../../pipeline/auto/index.ts';
import type { Schedule } from '../../pipeline/auto/schedule.ts';
import type { Pipeline } from '../../pipeline/definitions.ts';
import type { Entry, ImageShape, Subject } from '../tuning/format.ts';
import { areAlike, imageShapesOf, pipelineFingerprint } from '../tuning/pipelines.ts';
import { Tuning } from '../tuning/tuning.ts';
import { samplesOf, type Assumptions } from './assumptions.ts';
import { valuation } from './demands.ts';
import { nominalCall } from './nominal.ts';
import type { Settings } from './options.ts';
import type { Job, Version } from './version.ts';

/** An estimate counts as far as the version's ranges allow, so one that is far off does little harm. */
export function typicalValues(
  { pipeline, settings }: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
): Map<Variable, Expr> {
  const values = new Map<Variable, Expr>(
    Array.from(samplesOf(assumptions, numbers), ([it, value]) => [it, constant(it.type, value)]),
  );
  const { binding } = assumptions;
  const nominal = nominalCall(pipeline, settings);
  const estimate = ({ name }: { name: string }, term: Expr | undefined, value: number) => {
    if (term?.kind === 'variable' && Object.hasOwn(settings.estimates, name) && !Number.isNaN(value))
      values.set(term, constant(term.type, Math.min(Math.max(value, term.range.min), term.range.max)));
  };
  pipeline.parameters.forEach((it, at) =>
    estimate(it, binding.values.get(it.variable), Number(nominal.parameters[at])),
  );
  const [images, layouts] = [
    [...binding.inputs.values(), ...binding.outputs],
    [...nominal.inputs, ...nominal.outputs],
  ];
  [...pipeline.inputs, ...pipeline.outputs].forEach((it, at) =>
    images[at][0].extents.forEach((term, dimension) => estimate(it, term, layouts[at][0].extents[dimension])),
  );
  return values;
}

export function scheduleFor(
  job: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
  variations?: readonly number[],
): Schedule {
  const { settings, engine, open } = job;
  if (!open) return [];
  return autoschedule(open, {
    binding: assumptions.binding,
    typical: substituter(typicalValues(job, assumptions, numbers)),
    machine: engine.machine(settings.threads),
    fastMath: settings.math === 'fast',
    variations,
  });
}

const nameOf = ({ outputs }: Pipeline) => outputs.map(({ name }) => name).join(', ');

const subjectOf = (open: Pipeline, { target, math }: Settings): Subject => ({
  program: pipelineFingerprint(open),
  target,
  math,
});

/** A part of a pipeline whose schedule is open, as one call met it. */
export interface Opening extends Subject {
  readonly name: string;
  readonly images: readonly ImageShape[];
  scheduleWith(variations: readonly number[]): Schedule;
}

/** Given as the option `tuning`, it changes nothing, and learns what there is to tune. */
export class Scout extends Tuning {
  /** By fingerprint. */
  readonly openings = new Map<string, Opening>();

  constructor() {
    super({});
  }

  override entryFor = (): undefined => undefined;
  override ignore(): void {}
}

/** Warns if the tuning is of no use to any part of a pipeline. The last part has the outputs. */
export function checkTuning(parts: readonly Pick<Job, 'pipeline' | 'open'>[], settings: Settings): void {
  const { tuning } = settings;
  if (!tuning) return;
  const name = nameOf(parts[parts.length - 1].pipeline);
  const programs = parts.flatMap(({ open }) => (open ? pipelineFingerprint(open) : []));
  if (settings.target === 'webgpu') tuning.ignore(`${name} runs on the GPU`, 'only code for the CPU can be tuned');
  else if (programs.length > 0) tuning.expect(name, programs, settings);
  else tuning.ignore(`${name} is scheduled by hand`, "only what is left to schedule: 'auto' can be tuned");
}

/** After a retreat to WebAssembly, what was measured natively is of no use. */
const entryFor = ({ open, settings, engine }: Job): Entry | undefined =>
  open && settings.tuning?.entryFor({ ...subjectOf(open, settings), target: engine.target ?? 'wasm' });

/** The tuning's whole part in a version, and so its part of the key in the disk cache. */
export function tunedSchedule(
  job: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
): Schedule | 'unlike' | undefined {
  const { images, schedule } = entryFor(job) ?? {};
  return images && schedule && (areAlike(images, imageShapesOf(assumptions, numbers)) ? schedule : 'unlike');
}

/** A schedule from a file goes through the same checks as one that the user wrote, and gives way if it fails any. */
export function withSchedule(
  job: Job,
  assumptions: Assumptions,
  numbers: readonly number[],
  make: (job: Job, schedule: Schedule) => Version,
): Version {
  const { open, settings } = job;
  const scheduleWith = (variations?: readonly number[]) => scheduleFor(job, assumptions, numbers, variations);
  if (open && settings.tuning instanceof Scout) {
    const subject = subjectOf(open, settings);
    const images = imageShapesOf(assumptions, numbers);
    settings.tuning.openings.set(subject.program, { name: nameOf(open), ...subject, images, scheduleWith });
  }
  const tuned = tunedSchedule(job, assumptions, numbers);
  if (tuned === undefined) return make(job, scheduleWith());
  const noting = (version: Version, kind: 'tuned' | 'untuned', message: string) => ({
    ...version,
    remarks: [remark(kind, nowhere, message), ...version.remarks],
  });
  if (tuned === 'unlike')
    return noting(make(job, scheduleWith()), 'untuned', 'the tuning file is for images of another size or layout');

  let problem: string | undefined;
  try {
    const version = make(job, tuned);
    const valueOf = valuation(version, numbers);
    if (version.checks.every(({ condition }) => valueOf(condition)))
      return noting(version, 'tuned', `the schedule of ${nameOf(job.pipeline)} comes from the tuning file`);
  } catch (error) {
    problem = (error as Error).message.split('\n')[0];
  }
  // If this throws too, the file is not at fault. It is not stored, so that the next process warns as well.
  const version = make({ ...job, keep: undefined }, scheduleWith());
  if (problem !== undefined) settings.tuning?.ignore(`its schedule does not fit ${nameOf(job.pipeline)}: ${problem}`);
  return version;
}
