/** JPEG files, through jpeg-js, with checks first for the kinds that it would misread. */
import { decode, encode } from 'jpeg-js';
import { messageOf } from '../failures.ts';
import { checkSize, type Image, maximumMegapixels } from './image.ts';
import { upright } from './orientation.ts';

const markers = { startOfScan: 0xda, exif: 0xe1, adobe: 0xee, fill: 0xff };
/** Baseline, extended and progressive, all with Huffman coding. */
const readableFrames = [0xc0, 0xc1, 0xc2];
const endOfImage = Buffer.from([0xff, 0xd9]);
const exifPrefix = 'Exif\0\0';
const quality = 92;

interface Segment {
  readonly marker: number;
  readonly data: Buffer;
}

/** The segments before the first scan. */
function readHeader(bytes: Buffer): Segment[] {
  const segments: Segment[] = [];
  for (let at = bytes.indexOf(0xff, 2); at >= 0 && at + 4 <= bytes.length; at = bytes.indexOf(0xff, at)) {
    const marker = bytes[at + 1];
    if (marker === markers.startOfScan) {
      if (bytes.includes(endOfImage, at)) return segments;
      break;
    }
    if (marker === markers.fill || marker === 0) {
      at++;
    } else {
      const end = at + 2 + bytes.readUInt16BE(at + 2);
      segments.push({ marker, data: bytes.subarray(at + 4, end) });
      at = end;
    }
  }
  throw new Error('the JPEG is truncated');
}

export function decodeJpeg(bytes: Buffer): Image {
  const segments = readHeader(bytes);
  const find = (wanted: number, prefix: string) =>
    segments.find(({ marker, data }) => marker === wanted && data.toString('latin1', 0, prefix.length) === prefix)
      ?.data;
  const frame = segments.find(({ marker, data }) => readableFrames.includes(marker) && data.length >= 6)?.data;
  if (frame?.[0] !== 8) throw new Error('only 8-bit baseline and progressive JPEGs can be read; save it again as PNG');
  checkSize(frame.readUInt16BE(3), frame.readUInt16BE(1));

  // jpeg-js takes three components for YCbCr even when Adobe's segment says that they are RGB.
  const isRgb = find(markers.adobe, 'Adobe')?.[11] === 0;
  const limits = { maxResolutionInMP: maximumMegapixels, maxMemoryUsageInMB: 40 * maximumMegapixels };
  let image: Image;
  try {
    image = decode(bytes, { ...limits, useTArray: true, colorTransform: isRgb ? false : undefined });
  } catch (error) {
    throw new Error(`the JPEG is damaged (${messageOf(error)})`, { cause: error });
  }
  return upright(image, find(markers.exif, exifPrefix)?.subarray(exifPrefix.length));
}

export function encodeJpeg(image: Image): Buffer {
  if (Math.max(image.width, image.height) > 65535) throw new Error('a JPEG has at most 65535 pixels a side; use PNG');
  return encode(image, quality).data;
}
