/** Chooses an image's format: by content when reading, and by extension when writing. */
import { extname } from 'node:path';
import { blaming, UsageError } from '../failures.ts';
import { nameOfInput, readInput } from '../files.ts';
import type { Image } from './image.ts';
import { decodeJpeg, encodeJpeg } from './jpeg.ts';
import { landscape } from './landscape.ts';
import { decodePng, encodePng } from './png.ts';

const otherFormats = {
  GIF: /^GIF8/,
  WebP: /^RIFF.{4}WEBP/s,
  'HEIC or AVIF': /^.{4}ftyp(hei|mif|avi)/s,
  TIFF: /^(II\*|MM.\*)/s,
  BMP: /^BM/,
};

function decode(bytes: Buffer): Image {
  const start = bytes.toString('latin1', 0, 16);
  if (start.startsWith('\x89PNG')) return decodePng(bytes);
  if (start.startsWith('\xff\xd8')) return decodeJpeg(bytes);
  if (bytes.length === 0) throw new Error('it is empty');
  const format = Object.entries(otherFormats).find(([, signature]) => signature.test(start))?.[0];
  throw new Error(format ? `it is ${format}; convert it to PNG or JPEG` : 'it is neither PNG nor JPEG');
}

/** Without a path, the image is a generated one. */
export async function readImage(path: string | undefined): Promise<Image> {
  if (path === undefined) return landscape();
  const bytes = await readInput(path);
  return blaming(`cannot read ${nameOfInput(path)}`, () => decode(bytes));
}

export function encoderFor(path: string): (image: Image) => Buffer {
  const extension = extname(path).toLowerCase();
  if (extension === '.jpg' || extension === '.jpeg') return encodeJpeg;
  if (extension === '.png' || extension === '') return encodePng;
  throw new UsageError(`cannot write a ${extension} file; end the output's name in .png or .jpg`);
}
