/** The calls that a command makes of a pipeline: on the planes of a photo, or with what the module's `inputs` gives. */
import { checkLayout, Image as PipelineImage } from '../driver/pipeline/image.ts';
import { newImage } from '../driver/pipeline/storage.ts';
import type { ScalarType } from '../pipeline/scalar-types.ts';
import { blaming, InputError, UsageError } from './failures.ts';
import { readImage } from './images/formats.ts';
import { checkSize, type Image } from './images/image.ts';
import { colours, fillPlanes, imageOfPlanes, type Samples } from './images/planes.ts';
import type { ExportedPipeline } from './user-pipeline.ts';
import type { Callable, ModuleOptions, UserModule } from './user-module.ts';
import { exportedInputs, type Workload } from './workload.ts';

/** The arguments of a pipeline's workload are such calls: one, or one for each colour. */
type PipelineCall = readonly [args: unknown, output: unknown];

const sampleTypes = ['u8', 'u16', 'u32', 'i16', 'i32', 'f32', 'f64'];
const orInputs = 'for explain and bench, a module can export a function inputs() that returns [arguments, extents]';

const blankImage = (name: string, type: ScalarType, extents: readonly number[]) =>
  newImage(name, type, { mins: extents.map(() => 0), extents }, 'zero');

/** Images to fill, in lists like those of the outputs and their tuples. */
function blankOutputs({ signature: { outputs, isList } }: ExportedPipeline, extents: readonly number[]): unknown {
  const each = outputs.map(({ name, types }) => {
    const images = types.map((type) => blankImage(name, type, extents));
    return images.length > 1 ? images : images[0];
  });
  return isList ? each : each[0];
}

/** `makeCalls` gives the same inputs each time, with new images to fill. */
function workloadOf(pipeline: ExportedPipeline, makeCalls: () => PipelineCall[]): Workload {
  const { name, compiled, baseline } = pipeline;
  const each =
    (run: Callable): Callable =>
    (...calls) =>
      (calls as PipelineCall[]).forEach((call) => run(...call));
  const compiledArguments = makeCalls();
  // Only the report on the last call knows whether that fell back.
  let hasRun = false;
  const explain = () => ({ ...compiled.explain(...(hasRun ? [] : compiledArguments[0])), compiled: true });
  async function async(...calls: unknown[]): Promise<void> {
    for (const call of calls as PipelineCall[]) await compiled.async(...call);
    hasRun = true;
  }
  const isOnGpu = pipeline.recipe.options?.target === 'webgpu';
  return {
    kernel: {
      exportName: name,
      name,
      original: each(baseline.run),
      compiled: Object.assign(each(compiled), { explain, async, profile: () => compiled.profile() }),
      isOnGpu,
      captures: {},
    },
    baseline: baseline.label,
    plainArguments: makeCalls(),
    compiledArguments,
  };
}

function requirePhoto(name: string, role: string, types: readonly ScalarType[], rank: number): void {
  if (types.length === 1 && sampleTypes.includes(types[0].name) && (rank === 2 || rank === 3)) return;
  const found = `${types.map((type) => type.name).join(' and ')} of rank ${rank}`;
  const wanted = `rank 2 or 3 and one type of ${sampleTypes.join(', ')}`;
  throw new InputError(`the ${role} of ${name} is ${found}, but a photo needs ${wanted}; ${orInputs}`);
}

function outputSizeOf({ name, exports: { outputSize } }: UserModule, { width, height }: Image): readonly number[] {
  if (outputSize === undefined) return [width, height];
  return blaming(`outputSize() of ${name} failed`, () => {
    const size: unknown = (outputSize as Callable)(width, height);
    if (!Array.isArray(size) || size.length !== 2 || !size.every((it) => Number.isInteger(it) && it >= 0)) {
      throw new Error('it must return [width, height] in whole pixels');
    }
    checkSize(size[0] as number, size[1] as number);
    return size as number[];
  });
}

function planeOf({ data, extents: [width, height] }: PipelineImage, colour: number): PipelineImage {
  const plane = data.subarray(colour * width * height, (colour + 1) * width * height);
  return new PipelineImage(plane, checkLayout('plane', { extents: [width, height] }));
}

/** Dimensions are x, y and colour. An input of rank 2 gets the colours one at a time. */
export function photoWorkload(
  module: UserModule,
  pipeline: ExportedPipeline,
  photo: Image,
): Workload & { result(): Image } {
  const {
    name,
    signature: { inputs, outputs },
  } = pipeline;
  if (inputs.length > 1 || outputs.length > 1) {
    const [role, sources] = inputs.length > 1 ? ['input', inputs] : ['output', outputs];
    const names = sources.map((source) => source.name).join(', ');
    throw new InputError(`${name} has the ${role}s ${names}, but a photo needs just one; ${orInputs}`);
  }
  const [input, output] = [inputs.at(0), outputs[0]];
  if (input) requirePhoto(name, 'input', input.types, input.mins.length);
  requirePhoto(name, 'output', output.types, output.variables.length);
  const isByColour = input?.mins.length === 2;
  if (isByColour && output.variables.length === 3) {
    throw new InputError(`the output of ${name} has rank 3, so its input needs that rank too: x, y and colour`);
  }

  const source = input && blankImage(input.name, input.types[0], [photo.width, photo.height, colours]);
  if (source) fillPlanes(source.data as Samples, photo);
  const argumentsWith = (image: PipelineImage | undefined) => ({
    ...(module.exports.parameters as object),
    ...(input && { [input.name]: image }),
  });
  const [width, height] = outputSizeOf(module, photo);
  const extents = isByColour || output.variables.length === 3 ? [width, height, colours] : [width, height];

  const targets: PipelineImage[] = [];
  const workload = workloadOf(pipeline, () => {
    const target = blankImage(name, output.types[0], extents);
    targets.push(target);
    if (!source || !isByColour) return [[argumentsWith(source), target]];
    return Array.from({ length: colours }, (_, colour) => [
      argumentsWith(planeOf(source, colour)),
      planeOf(target, colour),
    ]);
  });
  return { ...workload, result: () => imageOfPlanes(targets[0].data as Samples, width, height, photo) };
}

/** For `explain` and `bench`. */
export async function pipelineWorkload(
  module: UserModule,
  pipeline: ExportedPipeline,
  options: ModuleOptions,
): Promise<Workload> {
  if (!('inputs' in module.exports)) return photoWorkload(module, pipeline, await readImage(options.input));
  if (options.input !== undefined)
    throw new UsageError(`--input has no use here, since ${module.name} exports its own inputs`);
  const given = await exportedInputs(module);
  if (!Array.isArray(given) || !Array.isArray(given[1])) {
    throw new InputError(`inputs() of ${module.name} must return [arguments, extents], as for a call of the pipeline`);
  }
  const { extents } = blaming(`inputs() of ${module.name} failed`, () =>
    checkLayout(pipeline.name, { extents: given[1] }),
  );
  return workloadOf(pipeline, () => [[given[0], blankOutputs(pipeline, extents)]]);
}
