/** Shrinks a picture, for the sample photo and for tracing. */
import type { Picture } from '../protocol.ts';

export function resized(from: Picture, width: number, height: number): Picture {
  const source = new OffscreenCanvas(from.width, from.height);
  source.getContext('2d')!.putImageData(new ImageData(new Uint8ClampedArray(from.data), from.width), 0, 0);
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true })!;
  context.drawImage(source, 0, 0, width, height);
  return { width, height, data: context.getImageData(0, 0, width, height).data };
}
