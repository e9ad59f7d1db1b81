/** Moves pixels between a canvas's `ImageData` and images, whose dimensions are x, y and channel. */

import { classOf, isTypedArray, viewTypes } from '../../runtime/views.ts';
import { show } from '../show.ts';
import { checkImage, checkLayout, type Image, type TypedArray } from './image.ts';
import { located, Misuse } from './misuse.ts';

/** As much of `ImageData` as is needed, so that Node has it too. */
export interface Pixels {
  readonly data: Uint8ClampedArray;
  readonly width: number;
  readonly height: number;
}

/** `ImageData` where the program has the DOM's types. */
type HostPixels = typeof globalThis extends { ImageData: { prototype: infer Made } } ? Made : Pixels;

export interface FromImageDataOptions<Data> {
  /** 1 is luma, in an image of rank 2. 3 leaves out alpha. By default 4. */
  readonly channels?: 1 | 3 | 4;
  /** The class of the image's array. By default it holds bytes. */
  readonly type?: new (length: number) => Data;
  /** The value of white. By default 1 for floats, and 255 for integers. */
  readonly white?: number;
}

const whiteOf = (subject: string, data: TypedArray, white: unknown): number => {
  const name = String(classOf(data));
  if (name.startsWith('Big')) throw new Misuse(subject, `pixels cannot be held in a ${name}`, 'use 32 bits or fewer');
  if (white === undefined) return name.startsWith('Float') ? 1 : 255;
  if (typeof white === 'number' && white > 0 && white < Infinity) return white;
  throw new Misuse(subject, `white must be a number above 0, not ${show(white)}`);
};

function checkOptions(subject: string, options: unknown, names: readonly string[]): void {
  const help = `the options are ${names.join(', ')}`;
  if (typeof options !== 'object' || options === null)
    throw new Misuse(subject, `the options must be an object, not ${show(options)}`, help);
  const unknown = Object.keys(options).find((it) => !names.includes(it));
  if (unknown) throw new Misuse(subject, `there is no option ${show(unknown)}`, help);
}

function viewOf(subject: string, pixels: Pixels): Image<Uint8ClampedArray> {
  const { data, width, height } = Object(pixels) as Pixels;
  if (!/^Uint8(Clamped)?Array$/.test(String(classOf(data))))
    throw new Misuse(subject, `expected an ImageData of bytes, but got ${show(pixels)}`, 'get one with getImageData');
  const layout = checkLayout(subject, { extents: [width, height, 4], strides: [4, 4 * width, 1] });
  return checkImage(subject, data, layout) as Image<Uint8ClampedArray>;
}

/** Without options it is a view, with the channels interleaved. With any, it is a copy with a plane for each channel. */
export function fromImageData<Data extends TypedArray = Uint8ClampedArray>(
  pixels: Pixels,
  options: FromImageDataOptions<Data> = {},
): Image<Data> {
  const subject = 'fromImageData';
  return located(() => {
    const view = viewOf(subject, pixels);
    checkOptions(subject, options, ['channels', 'type', 'white']);
    if (Object.values(options).every((it) => it === undefined)) return view as Image as Image<Data>;
    const { channels = 4, type = Uint8ClampedArray } = options;
    if (![1, 3, 4].includes(channels)) throw new Misuse(subject, `channels must be 1, 3 or 4, not ${show(channels)}`);
    if (!Object.values<unknown>(viewTypes).includes(type))
      throw new Misuse(subject, `type must be a class of typed array, not ${show(type)}`, 'such as Float32Array');
    const [width, height] = view.extents;
    const [area, source] = [width * height, view.data];
    const data = new type(area * channels) as Float64Array;
    const white = whiteOf(subject, data, options.white);
    const isFloat = type.name.startsWith('Float');
    if (!isFloat && Object.assign(new type(1), [Math.round(white)])[0] !== Math.round(white))
      throw new Misuse(subject, `a ${type.name} cannot hold ${white}`, 'choose a smaller `white`');
    const scaled = (value: number) => (isFloat ? (value * white) / 255 : Math.round((value * white) / 255));
    if (channels === 1) {
      for (let at = 0; at < area; at++)
        data[at] = scaled((299 * source[4 * at] + 587 * source[4 * at + 1] + 114 * source[4 * at + 2]) / 1000);
    } else {
      const table = Float64Array.from({ length: 256 }, (_, value) => scaled(value));
      for (let c = 0; c < channels; c++)
        for (let at = 0; at < area; at++) data[c * area + at] = table[source[4 * at + c]];
    }
    const extents = channels === 1 ? [width, height] : [width, height, channels];
    return checkImage(subject, data, checkLayout(subject, { extents })) as Image<Data>;
  });
}

function newPixels(width: number, height: number): Pixels {
  const { ImageData } = globalThis as { ImageData?: new (width: number, height: number) => Pixels };
  return ImageData ? new ImageData(width, height) : { data: new Uint8ClampedArray(4 * width * height), width, height };
}

/** Copies an image of rank 2, or one with 1, 3 or 4 channels, to `into` or to a new `ImageData`. */
export function toImageData(
  given: Image,
  options: { readonly into?: Pixels; readonly white?: number } = {},
): HostPixels {
  const subject = 'toImageData';
  return located(() => {
    if (!isTypedArray((Object(given) as Image).data))
      throw new Misuse(subject, `expected an image, but got ${show(given)}`, 'pass image(data, extents)');
    checkOptions(subject, options, ['into', 'white']);
    const { data, extents, strides, offset } = checkImage(subject, given.data, checkLayout(subject, given)) as Image;
    const [width = 0, height = 0, channels = 1] = extents;
    if (extents.length > 3 || width * height === 0 || ![1, 3, 4].includes(channels)) {
      const help = 'they must be [width, height], or [width, height, channels] with 1, 3 or 4 channels';
      throw new Misuse(subject, `the extents [${extents.join(', ')}] are not those of a picture`, help);
    }
    const scale = 255 / whiteOf(subject, data, options.white);
    const pixels = options.into ?? newPixels(width, height);
    const view = viewOf(subject, pixels);
    if (pixels.width !== width || pixels.height !== height)
      throw new Misuse(
        subject,
        `the image is ${width} × ${height}, and \`into\` is ${pixels.width} × ${pixels.height}`,
      );
    const target = new Uint8ClampedArray(view.data.buffer, view.data.byteOffset, 4 * width * height);
    const source = (data.buffer === target.buffer ? data.slice() : data) as Float64Array;
    const [across, down, apart] = strides;
    if (scale === 1 && channels === 4 && across === 4 && down === 4 * width && apart === 1) {
      target.set(source.subarray(0, target.length));
      return pixels as HostPixels;
    }
    const step = channels === 1 ? 0 : apart;
    for (let y = 0, to = 0; y < height; y++) {
      for (let x = 0, from = offset + y * down; x < width; x++, from += across, to += 4) {
        target[to] = source[from] * scale;
        target[to + 1] = source[from + step] * scale;
        target[to + 2] = source[from + 2 * step] * scale;
        target[to + 3] = channels === 4 ? source[from + 3 * step] * scale : 255;
      }
    }
    return pixels as HostPixels;
  });
}
