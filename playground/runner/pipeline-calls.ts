/** The calls that are made of a pipeline. They follow the command line's conventions, so a module works in both. */
import { colours, fillPlanes, imageOfPlanes, type Samples } from '../../src/cli/images/planes.ts';
import type { Signature } from '../../src/driver/pipeline/arguments.ts';
import type { Args, Outputs } from '../../src/driver/pipeline/compile.ts';
import { checkLayout, image, type Image } from '../../src/driver/pipeline/image.ts';
import { newImage } from '../../src/driver/pipeline/storage.ts';
import type { ScalarType } from '../../src/pipeline/scalar-types.ts';
import type { Picture } from '../protocol.ts';
import type { Exports } from './module.ts';

export interface Calls {
  /** One, or one for each colour. */
  readonly list: readonly (readonly [args: Args<Image>, output: Outputs])[];
  readonly extents: readonly number[];
  /** The arrays that they fill. */
  readonly results: readonly unknown[];
  picture?(): Picture;
}

const blank = (name: string, type: ScalarType, extents: readonly number[]) =>
  newImage(name, type, { mins: extents.map(() => 0), extents }, 'zero');

function planeOf({ data, extents: [width, height] }: Image, colour: number): Image {
  return image(data.subarray(colour * width * height, (colour + 1) * width * height), [width, height]);
}

const holdsPhoto = (types: readonly ScalarType[], rank: number) =>
  types.length === 1 && /^(u8|[ui]16|[ui]32|f32|f64)$/.test(types[0].name) && (rank === 2 || rank === 3);

/** Dimensions are x, y and colour. An input of rank 2 gets the colours one at a time. */
export function callsOnPhoto({ inputs, outputs }: Signature, exports: Exports, photo: Picture): Calls {
  const [input, output] = [inputs.at(0), outputs[0]];
  const [inputRank, outputRank] = [input?.mins.length, output.variables.length];
  const fits = holdsPhoto(output.types, outputRank) && (!input || holdsPhoto(input.types, input.mins.length));
  if (inputs.length > 1 || outputs.length > 1 || !fits || (inputRank === 2 && outputRank === 3)) {
    throw new Error(
      'a photo needs one output and at most one input, over x and y or over x, y and colour, with up to 32 bits or f64\n' +
        '  help: for any other pipeline, export a function inputs() that returns [arguments, extents]',
    );
  }
  const source = input && blank(input.name, input.types[0], [photo.width, photo.height, colours]);
  if (source) fillPlanes(source.data as Samples, photo);
  const outputSize = exports.outputSize as ((width: number, height: number) => number[]) | undefined;
  const [width, height] = outputSize?.(photo.width, photo.height) ?? [photo.width, photo.height];
  const size = inputRank === 2 || outputRank === 3 ? [width, height, colours] : [width, height];
  const { extents } = checkLayout('outputSize', { extents: size });
  const target = blank(output.name, output.types[0], extents);
  const argsWith = (given?: Image) => ({ ...(exports.parameters as object), ...(input && { [input.name]: given! }) });
  return {
    list:
      source && inputRank === 2
        ? Array.from({ length: colours }, (_, at) => [argsWith(planeOf(source, at)), planeOf(target, at)] as const)
        : [[argsWith(source), target]],
    extents: extents.slice(0, outputRank),
    results: [target.data],
    picture: () => imageOfPlanes(target.data as Samples, width, height, photo),
  };
}

export function callsOnInputs({ outputs, isList }: Signature, [args, size]: readonly unknown[]): Calls {
  if (!Array.isArray(size)) throw new Error('inputs() must return [arguments, extents], as for a call of the pipeline');
  const { extents } = checkLayout('inputs', { extents: size });
  const images = outputs.map(({ name, types }) => types.map((type) => blank(name, type, extents)));
  const each = images.map((tuple) => (tuple.length > 1 ? tuple : tuple[0]));
  return {
    list: [[args as Args<Image>, isList ? each : each[0]]],
    extents,
    results: images.flat().map(({ data }) => data),
  };
}
