/** `polyloom run`: filters an image as plain JavaScript and compiled, compares the two and writes the result. */
import { Console } from 'node:console';
import { blaming, InputError, UsageError } from './failures.ts';
import { nameOfInput, writeOutput } from './files.ts';
import { encoderFor, readImage } from './images/formats.ts';
import type { Image } from './images/image.ts';
import { photoWorkload } from './pipeline-workload.ts';
import { reportProfile, withProfiling, type ProfileOptions } from './profile.ts';
import { formatRace, race, whyDifferent } from './race.ts';
import { type ExportedKernel, exportedKernels, loadModule, type UserModule } from './user-module.ts';
import { exportedPipeline } from './user-pipeline.ts';
import { imageWorkload, type Workload } from './workload.ts';

const millisecondsPerSide = 500;

/** A workload on an image, and the image that its compiled side has made. */
type Filtering = Workload & { result(returned: unknown): Image };

const notAFilter = ({ name }: UserModule) =>
  new InputError(`${name} is not an image filter, since it exports its own inputs; try polyloom bench`);

function chooseFilter(module: UserModule, chosen: string | undefined): ExportedKernel {
  if (chosen === undefined && 'inputs' in module.exports && !('default' in module.exports)) throw notAFilter(module);
  const kernels = exportedKernels(module, chosen ?? ('default' in module.exports ? 'default' : undefined));
  if (kernels.length === 1) return kernels[0];
  const names = kernels.map(({ exportName }) => exportName).join(', ');
  throw new InputError(`${module.name} has no default export; choose one of ${names} with --export`);
}

function isPixels(value: unknown): value is Image['data'] {
  return value instanceof Uint8ClampedArray || value instanceof Uint8Array;
}

/** A filter may return its pixels, write them to `dst`, or change `src`. */
function filteredPixels(returned: unknown, [src, dst]: readonly unknown[], length: number): Image['data'] {
  if (isPixels(returned) && returned.length === length) return returned;
  return isPixels(dst) && dst.some((byte) => byte !== 0) ? dst : (src as Image['data']);
}

function warnIfSuspect(name: string, pixels: Image['data'], input: Image): void {
  if (pixels.every((byte, i) => i % 4 !== 3 || byte === 0)) {
    console.warn(`polyloom: every pixel is transparent; does ${name} set alpha, each pixel's fourth byte?`);
  } else if (pixels.every((byte, i) => byte === input.data[i])) {
    console.warn(`polyloom: ${name} left the image as it was; a filter is called as (src, dst, width, height)`);
  }
}

function kernelFiltering(filter: ExportedKernel, image: Image): Filtering {
  const workload = imageWorkload(filter, image);
  return {
    ...workload,
    result(returned) {
      const data = filteredPixels(returned, workload.compiledArguments, image.data.length);
      warnIfSuspect(filter.name, data, image);
      return { width: image.width, height: image.height, data };
    },
  };
}

function chooseFiltering(module: UserModule, chosen: string | undefined): (image: Image) => Filtering {
  const pipeline = exportedPipeline(module, chosen);
  if (pipeline && 'inputs' in module.exports) throw notAFilter(module);
  if (pipeline) return (image) => photoWorkload(module, pipeline, image);
  const filter = chooseFilter(module, chosen);
  return (image) => kernelFiltering(filter, image);
}

export async function run(file: string, given: ProfileOptions & { readonly output?: string }): Promise<void> {
  const options = withProfiling(given);
  const output =
    options.output === undefined ? undefined : { path: options.output, encode: encoderFor(options.output) };
  if (output?.path === '-') {
    if (process.stdout.isTTY) throw new UsageError('--output - writes a PNG; redirect it to a file or a pipe');
    // Neither the report nor the module's own logging may get into the image.
    globalThis.console = new Console(process.stderr);
  }

  const module = await loadModule(file, options);
  const filtering = chooseFiltering(module, options.export);
  const image = await readImage(options.input);
  const workload = filtering(image);
  const source = options.input === undefined ? 'a generated photo' : nameOfInput(options.input);
  console.log(`${workload.kernel.name} on ${source}, ${image.width} x ${image.height}`);

  const result = await race(workload, millisecondsPerSide);
  console.log(formatRace(result));
  reportProfile(workload, options);
  if (!result.agrees) throw new InputError(whyDifferent);

  const filtered = workload.result(result.returned);
  if (output === undefined) return;
  const bytes = blaming(`cannot write ${output.path}`, () => output.encode(filtered));
  writeOutput(output.path, bytes);
  if (output.path !== '-') console.log(`wrote ${output.path}`);
}
