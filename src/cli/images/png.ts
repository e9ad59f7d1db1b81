/** PNG files, through pngjs, with checks first for the faults that it misses or names obscurely. */
import { inflateSync } from 'node:zlib';
import { PNG } from 'pngjs';
import { checkSize, type Image } from './image.ts';
import { upright } from './orientation.ts';

const signatureBytes = 8;
const headerBytes = 13;
/** The length, the type and the checksum around a chunk's data. */
const framingBytes = 12;
const channelsByColourType: Record<number, number> = { 0: 1, 2: 3, 3: 1, 4: 2, 6: 4 };

interface Chunk {
  readonly type: string;
  readonly data: Buffer;
}

/** Also returns where the image ends, since some programs append their own data. */
function readChunks(bytes: Buffer): { chunks: Chunk[]; end: number } {
  const chunks: Chunk[] = [];
  let start = signatureBytes;
  while (start + framingBytes <= bytes.length) {
    const end = start + framingBytes + bytes.readUInt32BE(start);
    const type = bytes.toString('latin1', start + 4, start + 8);
    if (type === 'IEND') return { chunks, end };
    chunks.push({ type, data: bytes.subarray(start + 8, end - 4) });
    start = end;
  }
  throw new Error('the PNG is truncated');
}

/** pngjs pads pixel data that is too short, and puts no limit on how far interlaced data may inflate. */
function checkPixelData(header: Buffer, chunks: readonly Chunk[]): void {
  const [width, height] = [header.readUInt32BE(0), header.readUInt32BE(4)];
  checkSize(width, height);
  const bitsPerPixel = header[8] * (channelsByColourType[header[9]] ?? 0);
  const leastBytes = height * (1 + Math.ceil((width * bitsPerPixel) / 8));
  const compressed = Buffer.concat(chunks.filter(({ type }) => type === 'IDAT').map(({ data }) => data));
  let length: number;
  try {
    length = inflateSync(compressed, { maxOutputLength: 4 * leastBytes }).length;
  } catch {
    throw new Error("the PNG's pixel data is damaged");
  }
  if (length < leastBytes) throw new Error("the PNG's pixel data is truncated");
}

export function decodePng(bytes: Buffer): Image {
  const { chunks, end } = readChunks(bytes);
  const dataOf = (wanted: string) => chunks.find(({ type }) => type === wanted)?.data;
  const header = dataOf('IHDR');
  if (header?.length !== headerBytes) throw new Error('the PNG has no header');
  checkPixelData(header, chunks);
  let image: Image;
  try {
    image = PNG.sync.read(bytes.subarray(0, end));
  } catch {
    throw new Error('the PNG is damaged');
  }
  return upright(image, dataOf('eXIf'));
}

export function encodePng({ width, height, data }: Image): Buffer {
  const png = new PNG({ width, height });
  png.data.set(data);
  // Paeth suits photographs, and by default pngjs tries all five filters on each row.
  return PNG.sync.write(png, { filterType: 4 });
}
