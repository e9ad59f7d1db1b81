/**
 * `polyloom/glue/pipeline`: calls a pipeline that was compiled ahead of time. It becomes part of the built module, so its data
 * is no format that later releases have to read.
 */

import type { Scalar } from '../../../core/types.ts';
import type { Pipeline } from '../../../pipeline/definitions.ts';
import { PipelineError } from '../../../pipeline/errors.ts';
import type { ScalarType } from '../../../pipeline/scalar-types.ts';
import type { BuiltProgram } from '../../../runtime/built.ts';
import { builtProgram } from '../../../runtime/built-programs.ts';
import type { Executable } from '../../../runtime/executable.ts';
import { checkArguments, type Arguments } from '../../pipeline/arguments.ts';
import { numbersOf, type Call } from '../../pipeline/assumptions.ts';
import type { Outputs, Size } from '../../pipeline/compile.ts';
import { tooSmall } from '../../pipeline/demands.ts';
import { hasData, type Image } from '../../pipeline/image.ts';
import { Launcher, type Demanded, type Launch } from '../../pipeline/launcher.ts';
import { located, Misuse, withSite } from '../../pipeline/misuse.ts';
import { areSame, covers, denseLayout, emptyRegion, isEmpty, type Region } from '../../pipeline/region.ts';
import { finishLater, finishNow, type Steps } from '../../pipeline/steps.ts';
import { newImage } from '../../pipeline/storage.ts';
import type { Verdicts } from './versions.ts';

export interface BuiltPipeline<Args, Result> {
  (args: Args, outputs?: Outputs): Result;
  /** Leaves the calling thread free. Calls run in order, and their images are not to be touched until they settle. */
  async(args: Args, outputs?: Outputs): Promise<Result>;
  /** The region that such a call reads of each input. An input may be left out unless that depends on its size. */
  inputBounds(args?: { readonly [Name in keyof Args]?: Args[Name] | Size }, outputs?: Outputs): Record<string, Region>;
}

export type TypeData = Pick<ScalarType, 'name' | 'kind' | 'bits'> & { readonly element: { readonly bits: number } };

export interface SourceData {
  readonly name: string;
  readonly rank: number;
  readonly types: readonly TypeData[];
}

interface VersionData extends Verdicts {
  /** The least and the most of each number of a call, or neither. */
  readonly ranges: readonly (readonly number[])[];
  readonly bounds: BuiltProgram;
  readonly code: BuiltProgram;
}

export interface PipelineData {
  /** `hasSay` is set if what is read of any input depends on the mins or extents of this one. */
  readonly inputs: readonly (SourceData & { readonly readers: readonly string[]; readonly hasSay: boolean })[];
  readonly parameters: readonly { readonly name: string; readonly type: TypeData }[];
  readonly outputs: readonly (SourceData & { readonly isTuple: boolean })[];
  readonly isList: boolean;
  readonly threads: number;
  readonly versions: readonly VersionData[];
}

type Loaded = VersionData & Launch['version'] & { readonly loadBounds: () => Executable };

/** As much of a pipeline as the checks of the arguments need. */
const outlineOf = ({ inputs, parameters, outputs }: PipelineData) =>
  ({
    inputs: inputs.map((it) => ({ ...it, kind: 'input', mins: emptyRegion(it.rank).mins })),
    parameters,
    outputs: outputs.map((it) => ({ ...it, kind: 'func', variables: emptyRegion(it.rank).mins })),
  }) as unknown as Pipeline;

const strayIn = ({ ranges }: VersionData, numbers: readonly number[]) =>
  ranges.findIndex(([least, most], at) => numbers[at] < least || numbers[at] > most);

function resultsOf({ loadBounds }: Loaded, numbers: readonly number[]): Float64Array {
  const program = loadBounds();
  program.plan(numbers);
  return program.run(numbers, 1) as Float64Array;
}

const demandedBy = ({ demands }: Verdicts, results: Float64Array): Demanded =>
  demands.map(({ holds, box }) => {
    const mins = box.map(([min]) => results[min]);
    const region = { mins, extents: box.map(([, max], at) => Math.max(0, results[max] - mins[at] + 1)) };
    return results[holds] && !isEmpty(region) ? region : undefined;
  });

class BuiltRunner extends Launcher {
  private readonly data: PipelineData;
  private readonly versions: readonly Loaded[];
  private last: Launch | undefined;

  constructor(format: number, data: PipelineData) {
    super(outlineOf(data), { threads: data.threads, target: 'wasm' });
    this.data = data;
    this.versions = data.versions.map((it) => ({
      ...it,
      isParallel: it.code.parallel,
      load: builtProgram(format, it.code),
      loadBounds: builtProgram(format, it.bounds),
    }));
  }

  prepare(call: Call): Launch {
    const numbers = numbersOf(call);
    if (this.last && areSame(this.last.numbers, numbers)) return this.last;
    let refusal: Error | undefined;
    for (const version of this.versionsFor(numbers)) {
      const demanded = this.judge(version, call, numbers);
      if (!(demanded instanceof Error)) return (this.last = { numbers, version, demanded });
      refusal ??= demanded;
    }
    throw refusal as Error;
  }

  *invoke(given: Arguments, isAsync: boolean): Steps<Image[][]> {
    const call = this.callOf(given);
    // A call that is at fault must not first make its results, which may be huge.
    if (call) this.prepare(call);
    const outputs = given.outputs.map((layouts, at) => {
      const { name, types } = this.pipeline.outputs[at];
      return layouts.map((it, value) => (hasData(it) ? (it as Image) : newImage(name, types[value], it, 'any')));
    });
    if (call) yield* this.run({ ...(call as Call<Image>), outputs }, isAsync);
    return outputs;
  }

  inputBounds(given: Arguments): Record<string, Region> {
    const call = this.callOf(given);
    const { inputs } = this.data;
    let demanded: Demanded = [];
    if (call) {
      const unknown = inputs.find(({ hasSay }, at) => hasSay && !given.inputs.has(this.pipeline.inputs[at]));
      if (unknown)
        throw new Misuse(
          unknown.name,
          'what the pipeline reads depends on the mins or extents of this, which are not known',
          'give an input as { extents, mins }, and give a boundary condition on a stage its bounds',
        );
      const numbers = numbersOf(call);
      const [version] = this.versionsFor(numbers);
      demanded = demandedBy(version, resultsOf(version, numbers));
    }
    return Object.fromEntries(inputs.map(({ name, rank }, at) => [name, demanded[at] ?? emptyRegion(rank)]));
  }

  /** Undefined if every output is empty. */
  private callOf({ parameters, inputs, outputs }: Arguments): Call | undefined {
    const empty = outputs.filter(([it]) => isEmpty(it)).length;
    if (empty === outputs.length) return undefined;
    if (empty > 0)
      throw new Misuse(this.name, 'a built pipeline computes all of its outputs or none', 'leave none of them empty');
    return {
      parameters: this.pipeline.parameters.map((it) => parameters.get(it) as Scalar),
      inputs: this.pipeline.inputs.map((it) => [inputs.get(it) ?? denseLayout(emptyRegion(it.mins.length))]),
      outputs,
    };
  }

  /** There is at least one. */
  private versionsFor(numbers: readonly number[]): Loaded[] {
    const found = this.versions.filter((it) => strayIn(it, numbers) < 0);
    if (found.length > 0) return found;
    const general = this.versions[this.versions.length - 1];
    const at = strayIn(general, numbers);
    throw new Misuse(
      this.name,
      `a min, extent or param is ${numbers[at]}, and was built to lie from ${general.ranges[at].join(' to ')}`,
      'beyond that an index might wrap, so only a pipeline that is compiled at run time takes it',
    );
  }

  private judge(version: Loaded, call: Call, numbers: readonly number[]): Demanded | Error {
    const results = resultsOf(version, numbers);
    const words = version.checks.find(({ holds }) => !results[holds])?.message;
    if (words) return new PipelineError('', words.map((it) => (typeof it === 'string' ? it : results[it])).join(''));
    const demanded = demandedBy(version, results);
    for (const [at, region] of demanded.entries()) {
      const [given] = call.inputs[at];
      if (region && !covers(given, region))
        return tooSmall(this.pipeline.inputs[at], given, region, this.data.inputs[at].readers);
    }
    return demanded;
  }
}

/** The caller's images are of another copy of the class, and a call returns the very ones that it was to fill. */
function ownOr(result: Image, outputs: unknown): Image {
  const isIt = (it: Partial<Image> | undefined) =>
    it?.data === result.data && 'crop' in it && areSame(it.strides ?? [], result.strides);
  return ([outputs].flat(2) as Image[]).find(isIt) ?? result;
}

export function builtPipeline(format: number, data: PipelineData): BuiltPipeline<unknown, unknown> {
  const runner = new BuiltRunner(format, data);
  const signature = { ...runner.pipeline, isList: data.isList };
  const shaped = (results: Image[][], outputs: unknown) => {
    const own = results.map((images) => images.map((it) => ownOr(it, outputs)));
    const each = own.map((images, at) => (data.outputs[at].isTuple ? images : images[0]));
    return data.isList ? each : each[0];
  };
  let queue: Promise<unknown> = Promise.resolve();

  const run = (args?: unknown, outputs?: unknown) =>
    located(() => shaped(finishNow(runner.invoke(checkArguments(signature, args, outputs, 'data'), false)), outputs));

  async function async(args?: unknown, outputs?: unknown): Promise<unknown> {
    try {
      const checked = checkArguments(signature, args, outputs, 'data');
      const results = queue.then(() => finishLater(runner.invoke(checked, true)));
      queue = results.catch(() => {});
      return shaped(await results, outputs);
    } catch (error) {
      throw withSite(error);
    }
  }

  const inputBounds = (args?: unknown, outputs?: unknown) =>
    located(() => runner.inputBounds(checkArguments(signature, args, outputs, 'nothing')));
  const explain = () => ({ compiled: true, target: 'wasm', remarks: [], loopNest: '', schedule: '' });
  return Object.assign(run, { async, inputBounds, explain });
}

/** Takes the place of an export that defines pipelines, or is a part of one. */
export const needsCompiler = (name: string) => (): never => {
  throw new PipelineError(name, 'this needs the compiler, which a built module does not have', 'import the source');
};
