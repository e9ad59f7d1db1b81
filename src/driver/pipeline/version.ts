/** Lowers and optimizes one version of a pipeline, and wraps it in the procedures that the runtime calls. */

import { nowhere, remark, type Remark } from '../../core/diagnostics.ts';
import { range, unsignedRange } from '../../core/ranges.ts';
import { f64, index, type Buffer } from '../../core/types.ts';
import type { PassContext } from '../../loops/context.ts';
import { always, apply, applyTo, constant, integer, never, nodesOf, variable } from '../../loops/expressions.ts';
import type { Footprint } from '../../loops/footprints.ts';
import type { Body, Expr, Statement, Variable } from '../../loops/ir.ts';
import { addTimers, slotsOf } from '../../loops/passes/add-timers.ts';
import { threadLimit } from '../../loops/passes/parallelize.ts';
import { freeVariables, statementsIn } from '../../loops/traversal.ts';
import { printSchedule } from '../../pipeline/auto/printing.ts';
import { scheduled, type Schedule } from '../../pipeline/auto/schedule.ts';
import type { BoundImage, Check, Demand } from '../../pipeline/binding.ts';
import type { InputDefinition, Pipeline } from '../../pipeline/definitions.ts';
import { lower } from '../../pipeline/lower/index.ts';
import { Probes } from '../../pipeline/lower/probes.ts';
import type { Engine, Loadable, Runnable } from '../engine.ts';
import { inFrame } from '../frame.ts';
import { profiled, stageNaming } from '../profile/pipeline.ts';
import { tracing } from '../trace/pipeline.ts';
import { samplesOf, type Assumptions } from './assumptions.ts';
import { valuesPerImage } from './launcher.ts';
import { withinStack } from './misuse.ts';
import type { Settings } from './options.ts';
import { passes } from './passes.ts';
import { withSchedule } from './scheduling.ts';
import { elementNameOf } from './storage.ts';

/** What has to hold of the arguments. */
export interface Bounds extends Assumptions {
  readonly demands: ReadonlyMap<InputDefinition, Demand>;
  readonly checks: readonly Check[];
}

export interface Version extends Bounds {
  /**
   * It takes the numbers of a call, and then for each image its array and the start and end of the range that is touched.
   * Its one result is 1 if there was no memory for an intermediate.
   */
  load(): Runnable;
  /** One for a GPU cannot be loaded so. */
  readonly target?: 'webgpu';
  readonly isParallel: boolean;
  readonly loopNest: string;
  /** The automatic schedule as TypeScript, or nothing. */
  readonly schedule: string;
  readonly remarks: readonly Remark[];
}

export interface Job {
  readonly pipeline: Pipeline;
  /** The same as the user wrote it, if each version is to find a schedule for it. */
  readonly open?: Pipeline;
  readonly settings: Settings;
  readonly engine: Engine;
  /** Is given the engine's code, as plain data. */
  readonly keep?: (code: unknown) => void;
}

const results: Buffer = { name: 'failed', element: f64 };

const setFailed = (value: number): Statement => ({
  kind: 'store',
  buffer: results,
  index: integer(0),
  value: constant(f64, value),
  mask: always,
  site: -1,
  location: nowhere,
});

const lengthOf = ({ extents, strides }: BoundImage): Expr =>
  extents.reduce<Expr>(
    (sum, extent, at) => apply('add', sum, apply('mul', applyTo('sub', extent, 1), apply('abs', strides[at]))),
    integer(1),
  );

/** The passes take `numbers` for typical. */
export function compileVersion(job: Job, assumptions: Assumptions, numbers: readonly number[]): Version {
  return compiling(job, () =>
    withSchedule(job, assumptions, numbers, (own, schedule) => versionOf(own, assumptions, numbers, schedule)),
  );
}

function compiling<Result>({ pipeline, settings: { profiler } }: Job, make: () => Result): Result {
  return withinStack(pipeline.outputs, profiler ? () => profiler.compiling(make) : make);
}

function versionOf(job: Job, assumptions: Assumptions, numbers: readonly number[], schedule: Schedule): Version {
  const { open, settings, engine } = job;
  const pipeline = open ? scheduled(open, schedule, settings.math === 'fast') : job.pipeline;
  const threads = variable('threads', index, range(1, threadLimit));
  const context: PassContext = {
    samples: samplesOf(assumptions, numbers).set(threads, 1n),
    lengths: new Map(assumptions.binding.outputs.flat().map((image) => [image.buffer, lengthOf(image)])),
    threads: settings.threads > 1 ? threads : undefined,
    machine: engine.machine(settings.threads),
    fastMath: settings.math === 'fast',
    eager: engine.eager ?? false,
    remarks: [],
    describe: () => 'an element',
  };
  const optimize = (nest: Body, lengths: PassContext['lengths']): Body => {
    const own = { ...context, lengths: new Map([...context.lengths, ...lengths]) };
    // A histogram's copies are as long as its output, whose length the nest itself may not mention.
    const inLengths = () => [...nodesOf(context.lengths.values())].filter((it) => it.kind === 'variable');
    const parameters = engine.inspect ? [...new Set([...freeVariables(nest), ...inLengths(), threads])] : [];
    engine.inspect?.('lower', { parameters, body: nest });
    for (const s of statementsIn(nest))
      if (s.kind === 'for' && s.plan)
        context.remarks.push(remark('vectorized', s.location, `the schedule puts this loop on ${s.plan.lanes} lanes`));
    return passes.reduce((body, pass) => {
      const result = pass(body, own);
      engine.inspect?.(pass.name, { parameters, body: result });
      return result;
    }, nest);
  };
  const { trace, profiler } = settings;
  const probes = trace && new Probes();
  const { demands, checks, body, loopNest, stageAt } = lower(pipeline, assumptions.binding, {
    machine: context.machine,
    // The interpreter always has room.
    failure: probes ? [] : [setFailed(1)],
    optimize: probes ? (nest) => nest : optimize,
    probes,
  });
  const load = (): Runnable => {
    if (probes) return tracing({ body, probes, ...placesOf(assumptions) }, trace);
    const { body: timed = body, timers } = profiler ? addTimers(body, results, 1, stageNaming(stageAt), context) : {};
    const loaded = engine.load(framed(job, assumptions, threads, [setFailed(0), ...timed], slotsOf(timers)), job.keep);
    return profiler && timers
      ? profiled(loaded, timers, profiler, settings.target !== (engine.target ?? 'wasm'))
      : loaded;
  };
  let runnable: Runnable | undefined;
  return {
    ...assumptions,
    demands,
    checks,
    load: () => (runnable ??= compiling(job, load)),
    isParallel: statementsIn(body).some((s) => s.kind === 'for' && s.thread),
    loopNest,
    schedule: open && schedule.length > 0 ? printSchedule(open, schedule) : '',
    // Loops that the compiler made itself have no line.
    remarks: context.remarks.filter(({ line }) => line > 0),
  };
}

/** Where each number and image stands among the values of a call. */
function placesOf({ binding, terms }: Assumptions) {
  const outputs = binding.outputs.flat();
  const images = [...[...binding.inputs.values()].flat(), ...outputs].map((image, at) => ({
    ...image,
    position: terms.length + at * valuesPerImage,
    isWritten: outputs.includes(image),
  }));
  const scalars = new Map(terms.flatMap((it, position) => (it.kind === 'variable' ? [[it, position] as const] : [])));
  return { images, scalars };
}

function framed(
  { pipeline, engine }: Job,
  assumptions: Assumptions,
  threads: Variable,
  body: Body,
  timerSlots: number,
): Loadable {
  const types = [...pipeline.inputs, ...pipeline.outputs].flatMap((source) => source.types);
  const { images, scalars } = placesOf(assumptions);
  const written = new Set(images.flatMap(({ buffer, isWritten }) => (isWritten ? buffer : [])));
  const title = pipeline.outputs.map(({ name }) => name).join(', ');
  const nothing = { start: integer(0), end: integer(0) };

  const footprints = new Map(
    images.map(({ buffer, extents, position }): [Buffer, Footprint] => {
      const [start, end] = ['start', 'end'].map((name) => variable(name, index, unsignedRange(48)));
      scalars.set(start, position + 1).set(end, position + 2);
      if (!written.has(buffer))
        return [buffer, { needed: { start, end }, written: nothing, dense: never, length: end }];
      const size = extents.reduce<Expr>((product, extent) => apply('mul', product, extent), integer(1));
      return [buffer, { needed: nothing, written: { start, end }, dense: apply('eq', size, end), length: end }];
    }),
  );
  const table = {
    arguments: Array.from(scalars.values(), (position) => ({ position, isLength: false })),
    arrays: images.map(({ buffer, position }, at) => ({
      position,
      array: { name: elementNameOf(types[at]), plain: false },
      buffer,
    })),
  };
  const loadable = inFrame(
    { table, title, results, resultCount: 1 + timerSlots, written },
    { parameters: [...scalars.keys()], threads, body, assumptions: [], footprints, work: constant(f64, 0) },
  );
  engine.inspect?.('narrow', loadable.plan);
  engine.inspect?.('narrow', loadable.run);
  return loadable;
}
