/** Converts between an image's pixels and the planes of red, green and blue that a pipeline works on. */
import type { Image } from './image.ts';

export type Samples = Uint8Array | Uint16Array | Uint32Array | Int16Array | Int32Array | Float32Array | Float64Array;

export const colours = 3;

/** White is 1 in a float, and 255 in an integer of any width, which leaves room for sums. */
const stepsPerUnit = (samples: Samples) =>
  samples instanceof Float32Array || samples instanceof Float64Array ? 255 : 1;

export function fillPlanes(samples: Samples, { data, width, height }: Image): void {
  const [area, steps] = [width * height, stepsPerUnit(samples)];
  for (let colour = 0; colour < colours; colour++) {
    for (let i = 0; i < area; i++) samples[colour * area + i] = data[4 * i + colour] / steps;
  }
}

/** One plane makes a grey image. Alpha is that of the nearest pixel of `original`. */
export function imageOfPlanes(samples: Samples, width: number, height: number, original: Image): Image {
  const [area, steps] = [width * height, stepsPerUnit(samples)];
  const planeStride = samples.length === area ? 0 : area;
  const data = new Uint8ClampedArray(4 * area);
  for (let y = 0, i = 0; y < height; y++) {
    const row = Math.floor(((y + 0.5) * original.height) / height) * original.width;
    for (let x = 0; x < width; x++, i++) {
      for (let colour = 0; colour < colours; colour++) data[4 * i + colour] = samples[colour * planeStride + i] * steps;
      data[4 * i + 3] = original.data[4 * (row + Math.floor(((x + 0.5) * original.width) / width)) + 3];
    }
  }
  return { width, height, data };
}
