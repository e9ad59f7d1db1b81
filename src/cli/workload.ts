/** The arguments that a command calls a kernel with: an image, or what the module's `inputs` export gives. */
import { alloc } from '../runtime/alloc.ts';
import { InputError, messageOf, UsageError } from './failures.ts';
import { readImage } from './images/formats.ts';
import type { Image } from './images/image.ts';
import type { ExportedKernel, ModuleOptions, UserModule } from './user-module.ts';

export interface Workload {
  readonly kernel: ExportedKernel;
  /** What `kernel.original` is, if not plain JavaScript. */
  readonly baseline?: string;
  readonly plainArguments: readonly unknown[];
  readonly compiledArguments: readonly unknown[];
}

/** A filter takes `(src, dst, width, height)`. With one or three parameters it has no `dst`, and works in place. */
export function imageWorkload(kernel: ExportedKernel, { data, width, height }: Image): Workload {
  const parameterCount = kernel.original.length;
  if (parameterCount > 4) {
    throw new InputError(
      `${kernel.name} has ${parameterCount} parameters, but an image filter gets (src, dst, width, height). ` +
        'Give the others default values, or for explain and bench, export a function inputs() that returns the arguments',
    );
  }
  const inPlace = parameterCount === 1 || parameterCount === 3;
  const argumentsIn = (newArray: () => Uint8ClampedArray) => {
    const src = newArray();
    src.set(data);
    return inPlace ? [src, width, height] : [src, newArray(), width, height];
  };
  return {
    kernel,
    plainArguments: argumentsIn(() => new Uint8ClampedArray(data.length)),
    compiledArguments: argumentsIn(() => alloc(Uint8ClampedArray, data.length)),
  };
}

export async function exportedInputs({ name, exports: { inputs } }: UserModule): Promise<unknown> {
  try {
    return await (typeof inputs === 'function' ? (inputs as () => unknown)() : inputs);
  } catch (error) {
    throw new InputError(`inputs() of ${name} failed: ${messageOf(error)}`);
  }
}

/** `inputs` gives one list of arguments for all kernels, or an object with a list under each one's name. */
export async function workloadsFor(
  module: UserModule,
  kernels: readonly ExportedKernel[],
  options: ModuleOptions,
): Promise<Workload[]> {
  const inputs = await exportedInputs(module);
  const byName = Object(inputs) as Record<string, unknown>;
  const lists = kernels.map(({ name, exportName }) =>
    Array.isArray(inputs) ? inputs : (byName[exportName] ?? byName[name]),
  );
  const isList = (list: unknown): list is unknown[] => Array.isArray(list);
  if ('inputs' in module.exports && !lists.some(isList) && options.export === undefined) {
    throw new InputError(`inputs() of ${module.name} must return an array of arguments, or such arrays by kernel name`);
  }
  if (options.input !== undefined && lists.every(isList)) {
    throw new UsageError(`--input has no use here, since ${module.name} exports its own inputs`);
  }

  const workloads: Workload[] = [];
  let image: Image | undefined;
  for (const [i, kernel] of kernels.entries()) {
    const list: unknown = lists[i];
    if (isList(list)) workloads.push({ kernel, plainArguments: list, compiledArguments: list });
    else workloads.push(imageWorkload(kernel, (image ??= await readImage(options.input))));
  }
  return workloads;
}
