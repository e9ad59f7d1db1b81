/** `image`: a typed array seen as a box of elements. */

import type { TypeName } from '../../pipeline/scalar-types.ts';
import { isGpuBuffer, storageUsage } from '../../runtime/gpu/handles.ts';
import { isTypedArray, lengthOf, type NumericArray } from '../../runtime/views.ts';
import { show } from '../show.ts';
import { GpuImage } from './gpu-image.ts';
import { Misuse, located } from './misuse.ts';
import { covers, denseLayout, describeRegion, forEachIndex, indexOf, spanOf } from './region.ts';
import type { Layout, Region } from './region.ts';

export type TypedArray = NumericArray;

/** The array in which a pipeline returns each type. */
export interface ArrayOf extends Record<TypeName, TypedArray> {
  bool: Uint8Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  f32: Float32Array;
  f64: Float64Array;
}

export interface ImageOptions {
  /** The first coordinate in each dimension. By default 0. */
  readonly mins?: readonly number[];
  /**
   * In elements. By default the first dimension is innermost, and there are no gaps. A dimension with a negative stride
   * runs backwards, so that its last coordinate comes first in the array.
   */
  readonly strides?: readonly number[];
}

/** Coordinates are of type i32. */
const coordinateLimit = 2 ** 31;

export class Image<Data extends TypedArray = TypedArray> implements Layout {
  readonly data: Data;
  readonly extents: readonly number[];
  readonly mins: readonly number[];
  readonly strides: readonly number[];
  /** Where in `data` the element at `mins` lies. It is 0 unless a stride is negative. */
  readonly offset: number;

  /** The layout must have been checked, and its lists are not copied. */
  constructor(data: Data, { extents, mins, strides, offset }: Layout) {
    this.data = data;
    this.extents = Object.freeze(extents);
    this.mins = Object.freeze(mins);
    this.strides = Object.freeze(strides);
    this.offset = offset;
    Object.freeze(this);
  }

  get(...coordinates: number[]): Data[number] {
    return this.data[this.checkedIndex(coordinates)];
  }

  /** The same as `get`. */
  at(...coordinates: number[]): Data[number] {
    return this.data[this.checkedIndex(coordinates)];
  }

  /** Takes the coordinates and then the value. */
  set(...coordinatesAndValue: [...number[], Data[number]]): void {
    const value = coordinatesAndValue.pop() as Data[number];
    this.data[this.checkedIndex(coordinatesAndValue as number[])] = value;
  }

  /** A view of a part, in which each element keeps its coordinates. */
  crop(mins: readonly number[], extents: readonly number[]): Image<Data> {
    return located(() => {
      const part = checkRegion('crop', extents, mins);
      if (part.extents.length !== this.extents.length || !covers(this, part))
        throw new Misuse('crop', `an image with ${describeRegion(this)} has no part with ${describeRegion(part)}`);
      const { start, end } = spanOf(this, part);
      return new Image(this.data.subarray(start, end) as Data, layoutOf(part, this.strides));
    });
  }

  /** A view of the same elements, whose coordinates start at `mins`. */
  withMins(mins: readonly number[]): Image<Data> {
    return located(() => new Image(this.data, layoutOf(checkRegion('withMins', this.extents, mins), this.strides)));
  }

  /** The elements, with the first dimension changing fastest. */
  toArray(): Data[number][] {
    const values: Data[number][] = [];
    forEachIndex(this, (index) => values.push(this.data[index]));
    return values;
  }

  private checkedIndex(coordinates: readonly number[]): number {
    const { mins, extents } = this;
    const isInside = (it: number, at: number) => Number.isInteger(it) && it >= mins[at] && it < mins[at] + extents[at];
    if (coordinates.length === extents.length && coordinates.every(isInside)) return indexOf(this, coordinates);
    throw new RangeError(`an image with ${describeRegion(this)} has no element (${coordinates.map(show).join(', ')})`);
  }
}

export const hasData = (layout: Layout): layout is Image | GpuImage =>
  layout instanceof Image || layout instanceof GpuImage;

/** A view of a typed array. Nothing is copied. */
export function image<Data extends TypedArray>(
  data: Data,
  extents: readonly number[],
  options?: ImageOptions,
): Image<Data>;
/** A view of a buffer on the device of a pipeline with the target 'webgpu'. */
export function image(data: GPUBuffer, extents: readonly number[], options?: ImageOptions): GpuImage;
export function image(data: unknown, extents: readonly number[], options: ImageOptions = {}): Image | GpuImage {
  return located(() => {
    if (typeof options !== 'object' || options === null || Array.isArray(options))
      throw new Misuse('image', `the options must be an object such as { mins, strides }, not ${show(options)}`);
    const unknown = Object.keys(options).find((name) => name !== 'mins' && name !== 'strides');
    if (unknown) throw new Misuse('image', `there is no option ${show(unknown)}`, 'the options are mins and strides');
    return checkImage('image', data, checkLayout('image', { ...options, extents }));
  });
}

export function checkImage(subject: string, data: unknown, layout: Layout): Image | GpuImage {
  if (isGpuBuffer(data)) {
    if (data.usage & storageUsage) return new GpuImage(data, layout);
    throw new Misuse(subject, 'no shader can use this GPUBuffer', 'create it with the usage STORAGE');
  }
  if (!isTypedArray(data))
    throw new Misuse(subject, `the data must be a typed array, not ${show(data)}`, 'make one with `Float32Array.from`');
  checkLength(subject, data, layout);
  return new Image(data as TypedArray, layout);
}

export function checkLength(subject: string, data: unknown, layout: Layout): void {
  const { end } = spanOf(layout);
  if (lengthOf(data) >= end) return;
  const shape = `extents [${layout.extents.join(', ')}] with strides [${layout.strides.join(', ')}]`;
  throw new Misuse(subject, `${shape} need ${end} elements, and the array has ${lengthOf(data)}`);
}

export function checkLayout(subject: string, given: { extents?: unknown; mins?: unknown; strides?: unknown }): Layout {
  const region = checkRegion(subject, given.extents, given.mins);
  if (given.strides === undefined) return denseLayout(region);
  return layoutOf(region, checkIntegers(subject, 'strides', given.strides, 1 - coordinateLimit, region.extents.length));
}

function layoutOf({ mins, extents }: Region, strides: readonly number[]): Layout {
  const offset = strides.reduce((sum, stride, at) => sum + Math.max(0, -stride) * Math.max(0, extents[at] - 1), 0);
  return { mins, extents, strides, offset };
}

function checkRegion(subject: string, givenExtents: unknown, givenMins: unknown): Region {
  const extents = checkIntegers(subject, 'extents', givenExtents, 0);
  if (givenMins === undefined) return { mins: extents.map(() => 0), extents };
  const region = { mins: checkIntegers(subject, 'mins', givenMins, -coordinateLimit, extents.length), extents };
  if (region.mins.some((min, at) => min + extents[at] > coordinateLimit))
    throw new Misuse(subject, `${describeRegion(region)} reach past the largest i32`);
  return region;
}

function checkIntegers(subject: string, name: string, list: unknown, least: number, rank?: number): number[] {
  if (!Array.isArray(list)) throw new Misuse(subject, `${name} must be an array of integers, not ${show(list)}`);
  if (rank !== undefined && list.length !== rank)
    throw new Misuse(subject, `there are ${rank} extents but ${list.length} ${name}`, 'give one for each dimension');
  return Array.from(list, (value: unknown, at) => {
    if (typeof value === 'number' && Number.isInteger(value) && value >= least && value < coordinateLimit)
      return value + 0;
    const legal = `an integer from ${least} to ${coordinateLimit - 1}`;
    throw new Misuse(subject, `${name}[${at}] must be ${legal}, not ${show(value)}`);
  });
}
