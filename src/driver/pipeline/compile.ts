/** `compile`: takes a pipeline as it stands, and checks it. Code is made at the first call, for arguments like its own. */

import { isRecord } from '../../js/properties.ts';
import { CallSite } from '../../pipeline/errors.ts';
import type { AnyFunc, Func } from '../../pipeline/funcs/func.ts';
import type { Value } from '../../pipeline/language/value.ts';
import type { TypeName } from '../../pipeline/scalar-types.ts';
import type { Engine } from '../engine.ts';
import { Profiler, type Profile } from '../profile/profiler.ts';
import { show } from '../show.ts';
import { engineFor } from '../targets.ts';
import { checkArguments, checkFuncs, type Need } from './arguments.ts';
import { explanationOf, type PipelineExplanation } from './explain.ts';
import type { ParamValue } from './external.ts';
import type { GpuImage, KeptImage } from './gpu-image.ts';
import { keptOutputs } from './gpu/kept.ts';
import { Graph } from './graph.ts';
import type { ArrayOf, Image } from './image.ts';
import { Invocation } from './invocation.ts';
import { located, Misuse, withinStack, withSite } from './misuse.ts';
import { checkEstimates, nominalCall } from './nominal.ts';
import { settingsOf, type PipelineOptions } from './options.ts';
import type { Region } from './region.ts';
import { checkTuning } from './scheduling.ts';
import { finishLater, finishNow } from './steps.ts';

/** A region without data: its extents, or those and its mins. */
export type Size = readonly number[] | { readonly extents: readonly number[]; readonly mins?: readonly number[] };

/** What to compute: a size, or an image to fill. A tuple takes a list of images, and several outputs a list of these. */
export type Outputs = Size | Image | GpuImage | readonly Outputs[];

export type Args<Given = Image | GpuImage> = Readonly<Record<string, Given | ParamValue>>;

export interface CompiledPipeline<Result = Image> {
  (args?: Args, outputs?: Outputs): Result;
  /** Leaves the calling thread free. Calls run in order, and their images are not to be touched until they settle. */
  async(args?: Args, outputs?: Outputs): Promise<Result>;
  /** For the target 'webgpu': the images that the call makes stay on the device. */
  async(args: Args | undefined, outputs: Outputs | undefined, options: { readonly keep: true }): Promise<Kept<Result>>;
  /** The loop nest for such a call. Without arguments, for the last call or else for typical sizes. Nothing is run. */
  explain(args?: Args<Image | GpuImage | Size>, outputs?: Outputs): PipelineExplanation;
  /** The region that such a call reads of each input. An input may be left out unless that depends on its size. */
  inputBounds(args?: Args<Image | GpuImage | Size>, outputs?: Outputs): Record<string, Region>;
  /** Where the calls so far have spent their time. It needs the option `profile`. */
  profile(): Profile;
}

type Kept<Result> = Result extends Image<infer Data> ? KeptImage<Data> : { [At in keyof Result]: Kept<Result[At]> };

/** An image for each value, in lists like those of the outputs and their tuples. */
export type ResultOf<Given> = Given extends readonly unknown[]
  ? { -readonly [At in keyof Given]: ResultOf<Given[At]> }
  : Given extends Func<TypeName, number, infer Values>
    ? ResultOf<Values>
    : Given extends Value<infer T>
      ? Image<ArrayOf[T]>
      : never;

export function compile<const Given extends AnyFunc | readonly AnyFunc[]>(
  outputs: Given,
  options?: PipelineOptions,
): CompiledPipeline<ResultOf<Given>> {
  return located(() => compileOn(engineFor, outputs, options));
}

export function compileOn<Result>(
  choice: Engine | typeof engineFor,
  given: unknown,
  options: unknown,
): CompiledPipeline<Result> {
  const checkedOptions = settingsOf(options);
  const funcs = checkFuncs(given, 'compile');
  const profiler = checkedOptions.profile
    ? new Profiler(funcs.map(({ name }) => name).join(', '), 'checks and copies')
    : undefined;
  const settings = { ...checkedOptions, profiler };
  const engine =
    typeof choice === 'function'
      ? choice({ ...settings, target: settings.target === 'native' ? 'native' : 'wasm' })
      : choice;
  const graph = withinStack(funcs, () => new Graph(engine, settings, funcs, Array.isArray(given)));
  const signature = { ...graph.signature, isOnGpu: settings.target === 'webgpu' };
  checkEstimates(signature, settings);
  for (const runner of graph.runners) withinStack(funcs, () => runner.validate(nominalCall(runner.pipeline, settings)));
  withinStack(funcs, () => checkTuning(graph.runners, settings));

  const begin = (args: unknown, outputs: unknown, need: Need) =>
    new Invocation(graph, checkArguments(signature, args, outputs, need));
  const shaped = (results: Image[][]) => {
    const each = results.map((images, at) => (images.length > 1 || funcs[at].draft.isTuple ? images : images[0]));
    return (signature.isList ? each : each[0]) as Result;
  };
  let queue: Promise<unknown> = Promise.resolve();

  const run = (args?: unknown, outputs?: unknown) =>
    located(() => {
      if (signature.isOnGpu) throw new Misuse(funcs[0].name, 'a GPU cannot be waited for', 'call it with .async');
      const start = profiler && performance.now();
      const results = finishNow(begin(args, outputs, 'data').run(false));
      profiler?.close(profiler.root, start as number);
      return shaped(results);
    });

  async function async(args?: unknown, outputs?: unknown, callOptions?: unknown): Promise<Result> {
    const site = new CallSite();
    try {
      const keeps = keepsOnGpu(callOptions, signature.isOnGpu);
      const checked = checkArguments(signature, args, outputs, 'data');
      const results = queue.then(async () => {
        const wanted = keeps ? await keptOutputs(settings.device, signature.outputs, checked.outputs) : checked.outputs;
        const start = performance.now();
        const images = await finishLater(new Invocation(graph, { ...checked, outputs: wanted }).run(true));
        profiler?.close(profiler.root, start);
        return images;
      });
      queue = results.then(ignore, ignore);
      return shaped(await results);
    } catch (error) {
      throw withSite(error, site);
    }
  }

  const explain = (args?: unknown, outputs?: unknown) =>
    located(() =>
      explanationOf(
        settings.target,
        args === undefined && outputs === undefined
          ? graph.runners.map((it) => it.latest ?? it.sketch(nominalCall(it.pipeline, settings)))
          : begin(args, outputs, 'sizes').versions(),
      ),
    );

  const inputBounds = (args?: unknown, outputs?: unknown) =>
    located(() => begin(args, outputs, 'nothing').inputBounds());

  const profile = () =>
    located(() => {
      if (!profiler) throw new Misuse('profile', 'nothing was timed', 'compile with profile: true');
      return profiler.report();
    });

  return Object.assign(run, { async, explain, inputBounds, profile }) as CompiledPipeline<Result>;
}

function keepsOnGpu(options: unknown = {}, isOnGpu: boolean): boolean {
  if (!isRecord(options) || Object.entries(options).some(([name, it]) => name !== 'keep' || typeof it !== 'boolean'))
    throw new Misuse('async', `its third argument must be { keep: true }, not ${show(options)}`);
  if (options.keep && !isOnGpu)
    throw new Misuse('async', 'keep is for results on a GPU', "compile with target: 'webgpu'");
  return options.keep === true;
}

function ignore(): void {}
