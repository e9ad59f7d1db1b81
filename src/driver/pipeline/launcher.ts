/** Passes the images of a call to the code of a version, whether that was compiled just now or ahead of time. */

import type { Pipeline } from '../../pipeline/definitions.ts';
import type { Refusal } from '../../runtime/executable.ts';
import { availableThreads } from '../../runtime/pool.ts';
import type { Call } from './assumptions.ts';
import type { Image } from './image.ts';
import { Misuse } from './misuse.ts';
import type { Settings } from './options.ts';
import { spanOf, type Region } from './region.ts';
import { waitFor, type Steps } from './steps.ts';
import { copyOf, newImage, scatter, shareBytes } from './storage.ts';
import type { Version } from './version.ts';

export const valuesPerImage = 3;

/** For each input. Undefined where nothing is read. */
export type Demanded = readonly (Region | undefined)[];

export interface Launch {
  readonly numbers: readonly number[];
  readonly version: Pick<Version, 'load' | 'isParallel'>;
  readonly demanded: Demanded;
}

export abstract class Launcher {
  readonly pipeline: Pipeline;
  private readonly limits: Pick<Settings, 'threads' | 'target'>;

  constructor(pipeline: Pipeline, limits: Pick<Settings, 'threads' | 'target'>) {
    this.pipeline = pipeline;
    this.limits = limits;
  }

  /** Throws unless the call may run. */
  abstract prepare(call: Call): Launch;

  /** No output is empty. */
  *run(call: Call<Image>, isAsync: boolean): Steps<void> {
    const { numbers, version, demanded } = this.prepare(call);
    const values: unknown[] = [...numbers];
    const pass = (image: Image, region: Region | undefined) => {
      const { start, end } = region ? spanOf(image, region) : { start: 0, end: 0 };
      values.push(image.data, start, end);
    };
    call.inputs.forEach((images, at) => images.forEach((image) => pass(image, demanded[at])));
    for (const images of call.outputs) for (const image of images) pass(image, image);

    const runnable = version.load();
    const threads = version.isParallel ? Math.min(this.limits.threads, availableThreads(!isAsync)) : 1;
    runnable.plan(values);
    const result = isAsync ? yield* waitFor(runnable.runAsync(values, threads)) : runnable.run(values, threads);
    if ('reason' in result) return yield* this.recover(result, call, demanded, numbers.length, isAsync);
    if (result[0] === 0) return;
    const room = runnable.target ? 'there is no memory' : 'the heap (at most 4 GiB) has no room';
    throw new Misuse(
      this.name,
      `${room} for an intermediate func, and the outputs may be partly written`,
      'compute large funcs at a loop of their consumer, or ask for the output in parts',
    );
  }

  protected get name(): string {
    return this.pipeline.outputs.map(({ name }) => name).join(', ');
  }

  /** Runs again without the overlap: on a copy of an input, or into an image that stands in for an output. */
  private *recover(
    refusal: Refusal,
    call: Call<Image>,
    demanded: Demanded,
    first: number,
    isAsync: boolean,
  ): Steps<void> {
    if (refusal.reason === 'heapFull') {
      const problem = 'the heap (at most 4 GiB) has no room for copies of the images';
      throw new Misuse(this.name, problem, 'make them with alloc, or ask for the output in parts');
    }
    const sources = [...this.pipeline.inputs, ...this.pipeline.outputs];
    const groups = [...call.inputs, ...call.outputs].map((images) => [...images]);
    const places = groups.flatMap((images, at) => images.map((image, component) => ({ image, at, component })));
    const [{ image, at, component }, other] = [Math.min, Math.max].map(
      (pick) => places[(pick(refusal.first, refusal.second) - first) / valuesPerImage],
    );
    const { name, types } = sources[at];
    const count = call.inputs.length;
    if (at >= count && shareBytes(image, other.image)) {
      const rival = other.at === at ? 'another value of its tuple' : sources[other.at].name;
      throw new Misuse(name, `its image overlaps that of ${rival}`, 'give each output elements of its own');
    }
    const standIn =
      at < count
        ? copyOf(image, types[component], demanded[at])
        : newImage(name, types[component], image, 'any', this.limits.target);
    groups[at][component] = standIn;
    yield* this.run({ ...call, inputs: groups.slice(0, count), outputs: groups.slice(count) }, isAsync);
    if (at >= count) scatter(standIn, image);
  }
}
