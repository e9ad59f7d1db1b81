/** The arrays behind images: which hold each type, making new ones, and copying between them. */

import type { ScalarType } from '../../pipeline/scalar-types.ts';
import { isHeapArray, placeResult } from '../../runtime/alloc.ts';
import type { ElementName } from '../../runtime/program.ts';
import { bufferOf, byteOffsetOf, lengthOf, setElements, viewTypes } from '../../runtime/views.ts';
import { Image, type TypedArray } from './image.ts';
import { Misuse } from './misuse.ts';
import type { Settings } from './options.ts';
import { denseLayout, describeRegion, forEachIndex, sizeOf, spanOf, type Region } from './region.ts';

/** Below this, copying a result out of the heap is quicker than giving it a place there. */
const heapResultBytes = 1 << 16;

export const elementNameOf = ({ name }: ScalarType): ElementName => (name === 'bool' ? 'u8' : name);

export const bytesPerElement = (type: ScalarType): number => type.element.bits / 8;

/** A dense image. Unless it is asked to be zero, it may hold anything. Only WebAssembly gains from a place in the heap. */
export function newImage(
  subject: string,
  type: ScalarType,
  region: Region,
  contents: 'zero' | 'any',
  target: Settings['target'] = 'wasm',
): Image {
  const length = sizeOf(region);
  const bytes = length * bytesPerElement(type);
  const View = viewTypes[elementNameOf(type)];
  try {
    const place = target === 'wasm' && bytes >= heapResultBytes ? placeResult(bytes, contents) : undefined;
    const data = place ? new View(place.buffer, place.address, length) : new View(length);
    return new Image(data, denseLayout({ mins: [...region.mins], extents: [...region.extents] }));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw new Misuse(subject, `there is no memory for an image with ${describeRegion(region)}`);
  }
}

/** An image with the same layout, in an array of its own that holds only what lies in `region`. */
export function copyOf(original: Image, type: ScalarType, region: Region = original): Image {
  const { start, end } = spanOf(original, region);
  const data = new viewTypes[elementNameOf(type)](spanOf(original).end);
  setElements(data, original.data.subarray(start, end), start);
  return new Image(data, original);
}

/** `source` is dense, and has the region of `target`. */
export function scatter(source: Image, target: Image): void {
  let next = 0;
  forEachIndex(target, (index) => (target.data[index] = source.data[next++]));
}

export const bytesOf = (data: TypedArray, start = 0, end = lengthOf(data)): Uint8Array =>
  new Uint8Array(
    bufferOf(data),
    byteOffsetOf(data) + start * data.BYTES_PER_ELEMENT,
    (end - start) * data.BYTES_PER_ELEMENT,
  );

/** Whether two images are known to have a byte in common, which of two shared buffers cannot be. */
export function shareBytes(a: Image, b: Image): boolean {
  if (bufferOf(a.data) !== bufferOf(b.data) && !(isHeapArray(a.data) && isHeapArray(b.data))) return false;
  const taken = new Uint8Array(spanOf(a).end);
  forEachIndex(a, (index) => (taken[index] = 1));
  const distance = byteOffsetOf(b.data) - byteOffsetOf(a.data);
  const [width, step] = [a.data.BYTES_PER_ELEMENT, b.data.BYTES_PER_ELEMENT];
  let isShared = false;
  forEachIndex(b, (index) => {
    const first = distance + index * step;
    for (let byte = first; byte < first + step; byte += width) isShared ||= taken[Math.floor(byte / width)] === 1;
  });
  return isShared;
}
