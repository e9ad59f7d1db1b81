/** Checks what a call was given against the inputs, params and outputs of a pipeline. */

import type { Scalar } from '../../core/types.ts';
import { isRecord } from '../../js/properties.ts';
import type { FuncDefinition, InputDefinition, ParameterDefinition, Source } from '../../pipeline/definitions.ts';
import { Func, type AnyFunc } from '../../pipeline/funcs/func.ts';
import type { ScalarType } from '../../pipeline/scalar-types.ts';
import { classOf, isTypedArray, viewTypes } from '../../runtime/views.ts';
import { show } from '../show.ts';
import { rankOf } from './assumptions.ts';
import { GpuImage, type KeptImage } from './gpu-image.ts';
import { checkImage, checkLayout, checkLength, hasData, Image } from './image.ts';
import { Misuse } from './misuse.ts';
import { areSame, denseLayout, describeRegion, overlapsItself, spanOf, type Layout } from './region.ts';
import { bytesPerElement, elementNameOf } from './storage.ts';

export interface Signature {
  readonly inputs: readonly InputDefinition[];
  readonly parameters: readonly ParameterDefinition[];
  readonly outputs: readonly FuncDefinition[];
  /** The outputs were given as a list, so that the results are one too. */
  readonly isList: boolean;
  /** It may be given images that lie on a GPU. */
  readonly isOnGpu?: boolean;
}

export interface Arguments {
  readonly parameters: ReadonlyMap<ParameterDefinition, Scalar>;
  /** In a call that runs, all are there and are images. */
  readonly inputs: ReadonlyMap<InputDefinition, Layout>;
  /** For each value of each output: an image to fill, or only the layout of one to make. */
  readonly outputs: readonly (readonly Layout[])[];
}

/** A bounds query needs no data, and no inputs whose sizes do not matter. `explain` needs the sizes. */
export type Need = 'data' | 'sizes' | 'nothing';

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

export function checkFuncs(given: unknown, caller: string): AnyFunc[] {
  const list: unknown[] = Array.isArray(given) ? given : [given];
  if (list.length === 0) throw new Misuse(caller, 'the list of outputs is empty');
  return list.map((it) => {
    if (it instanceof Func) return it;
    throw new Misuse(caller, `expected a func, but got ${show(it)}`, 'make one with func(name, vars, value)');
  });
}

export function checkArguments(signature: Signature, args: unknown, outputs: unknown, need: Need): Arguments {
  const { inputs, parameters } = signature;
  const subject = signature.outputs[0].name;
  const given = args ?? {};
  const legal = () => {
    const names = [...inputs, ...parameters].map(({ name }) => name);
    return names.length > 0 ? `the arguments are { ${names.join(', ')} }` : 'it takes none, so pass {}';
  };
  if (!isRecord(given) || given instanceof Image)
    throw new Misuse(subject, 'the first argument must be an object with the inputs and params by name', legal());
  for (const name of Object.keys(given)) {
    if (inputs.some((it) => it.name === name) || parameters.some((it) => it.name === name)) continue;
    throw new Misuse(subject, `it has no input or param named ${show(name)}`, legal());
  }
  // An input may be called `constructor`, which every object inherits.
  const lookUp = (name: string) => (name in Object.prototype && !Object.hasOwn(given, name) ? undefined : given[name]);
  const required = ({ name, kind }: InputDefinition | ParameterDefinition) => {
    const value = lookUp(name);
    if (value !== undefined) return value;
    throw new Misuse(name, `this ${kind === 'input' ? 'input' : 'param'} of ${subject} is missing`, legal());
  };
  const present = need === 'nothing' ? inputs.filter(({ name }) => lookUp(name) !== undefined) : inputs;
  const checked = {
    inputs: new Map(present.map((input) => [input, checkInput(input, required(input), need)])),
    parameters: new Map(parameters.map((parameter) => [parameter, checkParameter(parameter, required(parameter))])),
    outputs: checkOutputs(signature, outputs),
  };
  if (need !== 'data' || signature.isOnGpu) return checked;
  const stray =
    inputs.find((it) => checked.inputs.get(it) instanceof GpuImage) ??
    signature.outputs.find((_, at) => checked.outputs[at].some((it) => it instanceof GpuImage));
  if (!stray) return checked;
  throw new Misuse(
    stray.name,
    'its image lies on a GPU',
    "compile with target: 'webgpu', or read the image back first",
  );
}

export function checkParameter({ name, type }: ParameterDefinition, value: unknown): Scalar {
  const refuse = (legal: string) =>
    new Misuse(name, `this param has the type ${type.name}, which cannot hold ${show(value)}`, `pass ${legal}`);
  if (type.kind === 'bool') {
    if (typeof value === 'boolean' || value === 0 || value === 1) return Number(value);
    throw refuse('true or false');
  }
  if (type.kind === 'float') {
    if (typeof value !== 'number') throw refuse('a number');
    return type.bits === 32 ? Math.fround(value) : value;
  }
  const least = type.kind === 'signed' ? -(2 ** (type.bits - 1)) : 0;
  const past = type.kind === 'signed' ? -least : 2 ** type.bits;
  const isWhole = typeof value === 'bigint' || (typeof value === 'number' && Number.isSafeInteger(value));
  if (isWhole && value >= least && value < past) return type.bits === 64 ? BigInt(value) : Number(value) + 0;
  throw refuse(`an integer from ${BigInt(least)} to ${BigInt(past) - 1n}${type.bits === 64 ? ', as a bigint' : ''}`);
}

function checkInput(input: InputDefinition, value: unknown, need: Need): Layout {
  const layout = isTypedArray(value) ? undefined : layoutOf(input, input.types[0], value);
  if (layout && (need !== 'data' || hasData(layout))) return layout;
  const what = isTypedArray(value) ? `a bare ${classOf(value)}` : Array.isArray(value) ? 'an array' : show(value);
  throw new Misuse(input.name, `this input must be an image, not ${what}`, 'pass image(data, extents)');
}

/** Of an image, of an object like one with or without data, or of a list of extents. */
function layoutOf(source: Source, type: ScalarType, value: unknown): Layout | undefined {
  const { name } = source;
  let layout: Layout;
  if (value instanceof Image) {
    // Its buffer may have been detached or shrunk since.
    checkLength(name, value.data, (layout = value));
  } else if (value instanceof GpuImage) {
    layout = value;
  } else if (Array.isArray(value)) {
    layout = checkLayout(name, { extents: value });
  } else if (isRecord(value) && 'extents' in value) {
    layout = checkLayout(name, value);
    if (value.data !== undefined) layout = checkImage(name, value.data, layout);
  } else return undefined;

  const rank = rankOf(source);
  if (layout.extents.length !== rank) {
    const problem = `it has ${counted(rank, 'dimension')}, but was given the extents [${layout.extents.join(', ')}]`;
    throw new Misuse(name, problem, `give it ${counted(rank, 'extent')}`);
  }
  if (layout instanceof Image) checkElements(name, type, classOf(layout.data));
  if (layout instanceof GpuImage) checkBuffer(name, type, layout);
  return layout;
}

/** Shaders read and write whole words. */
function checkBuffer(name: string, type: ScalarType, image: GpuImage & Partial<KeptImage>): void {
  if (image.arrayType) checkElements(name, type, image.arrayType);
  const bytes = Math.ceil((spanOf(image).end * bytesPerElement(type)) / 4) * 4;
  if (image.data.size < bytes)
    throw new Misuse(name, `its image of ${type.name} needs ${bytes} bytes, and the GPUBuffer has ${image.data.size}`);
}

function checkElements(name: string, type: ScalarType, found: string | undefined): void {
  const expected = viewTypes[elementNameOf(type)].name;
  if (found === expected || (expected === 'Uint8Array' && found === 'Uint8ClampedArray')) return;
  const others = expected === 'Uint8Array' ? ', Uint8ClampedArray or Buffer' : '';
  throw new Misuse(name, `its type is ${type.name}, but its image is a ${found}`, `pass a ${expected}${others}`);
}

const isExtents = (value: unknown) => Array.isArray(value) && value.every((it) => typeof it !== 'object');

function checkOutputs({ outputs, isList }: Signature, given: unknown): Layout[][] {
  const isShared = given === undefined || isExtents(given) || (isRecord(given) && given.data === undefined);
  if (!isList || isShared) return outputs.map((func) => checkOutput(func, given));
  if (Array.isArray(given) && given.length === outputs.length)
    return outputs.map((func, at) => checkOutput(func, given[at]));
  throw new Misuse(
    outputs.map(({ name }) => name).join(', '),
    `this pipeline has ${counted(outputs.length, 'output')}`,
    'pass a list with extents or an image for each, or one list of extents for all',
  );
}

function checkOutput(func: FuncDefinition, given: unknown): Layout[] {
  const { name, types } = func;
  const value = given ?? (rankOf(func) === 0 ? [] : given);
  const parts: unknown[] = Array.isArray(value) && !isExtents(value) ? value : [value];
  const images = types.length > 1 ? `a list of ${types.length} images` : 'an image';
  const refuse = (problem: string) => new Misuse(name, problem, `pass the extents of the output, or ${images} to fill`);
  const isShared = parts.length === 1 && !(isRecord(parts[0]) && parts[0].data !== undefined);
  if (parts.length !== types.length && !isShared)
    throw refuse(`it has ${counted(types.length, 'value')}, but was given ${counted(parts.length, 'image')}`);
  const layouts = types.map((type, at) => {
    const part = parts[isShared ? 0 : at];
    const layout = layoutOf(func, type, part);
    if (!layout) throw refuse(`the output cannot be ${isTypedArray(part) ? `a bare ${classOf(part)}` : show(part)}`);
    if (!hasData(layout)) return denseLayout(layout);
    if (overlapsItself(layout)) {
      const shape = `extents [${layout.extents.join(', ')}] and strides [${layout.strides.join(', ')}]`;
      throw new Misuse(name, `its image overlaps itself, with ${shape}`, 'give each coordinate an element of its own');
    }
    return layout;
  });
  const [first] = layouts;
  const odd = layouts.find((it) => !areSame(it.mins, first.mins) || !areSame(it.extents, first.extents));
  if (!odd) return layouts;
  throw new Misuse(
    name,
    `one of its images has ${describeRegion(first)}, and another ${describeRegion(odd)}`,
    'the images of a tuple cover the same region',
  );
}
