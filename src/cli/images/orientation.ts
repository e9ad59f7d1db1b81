/** Cameras store pixels as the sensor lay, and say in EXIF data how to turn them. */
import type { Image } from './image.ts';

const orientationTag = 0x0112;
const entryBytes = 12;

/** From 1 to 8. Damaged data counts as 1, upright, as it does in image viewers. */
function readOrientation(tiff: Buffer): number {
  if (tiff.length < 8) return 1;
  const view = new DataView(tiff.buffer, tiff.byteOffset, tiff.length);
  const littleEndian = tiff.toString('latin1', 0, 2) === 'II';
  const directory = view.getUint32(4, littleEndian);
  if (directory + 2 > tiff.length) return 1;
  const end = Math.min(tiff.length, directory + 2 + view.getUint16(directory, littleEndian) * entryBytes);
  for (let entry = directory + 2; entry + entryBytes <= end; entry += entryBytes) {
    if (view.getUint16(entry, littleEndian) !== orientationTag) continue;
    const orientation = view.getUint16(entry + 8, littleEndian);
    return orientation >= 1 && orientation <= 8 ? orientation : 1;
  }
  return 1;
}

export function upright(stored: Image, exif: Buffer | undefined): Image {
  const orientation = exif ? readOrientation(exif) : 1;
  if (orientation === 1) return stored;
  const transposed = orientation >= 5;
  const fromRight = [2, 3, 7, 8].includes(orientation);
  const fromBottom = [3, 4, 6, 7].includes(orientation);
  const [width, height] = transposed ? [stored.height, stored.width] : [stored.width, stored.height];
  const data = new Uint8Array(stored.data.length);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const across = transposed ? y : x;
      const down = transposed ? x : y;
      const column = fromRight ? stored.width - 1 - across : across;
      const row = fromBottom ? stored.height - 1 - down : down;
      const from = (row * stored.width + column) * 4;
      for (let channel = 0; channel < 4; channel++) data[to++] = stored.data[from + channel];
    }
  }
  return { width, height, data };
}
