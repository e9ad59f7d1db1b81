// Reading images. The files in images/ were written by ImageMagick and cjpeg: 3 x 2 flat squares, 16 pixels a side.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readImage } from '../../src/cli/images/formats.ts';
import { scratchFolder } from '../scratch.js';

const colours = [
  [200, 40, 40],
  [40, 200, 40],
  [40, 40, 200],
  [220, 220, 40],
  [40, 220, 220],
  [20, 20, 20],
];
const greys = [0, 51, 102, 153, 204, 255].map((level) => [level, level, level]);
const fixture = (name) => readFileSync(new URL(`images/${name}`, import.meta.url));

function read(bytes) {
  const path = join(scratchFolder(), 'no-extension');
  writeFileSync(path, bytes);
  return readImage(path);
}

/** Draws the image as rows of digits: for each square, the place of its colour in the palette. */
function squares({ width, height, data }, palette = colours) {
  const square = (column, row) => {
    const at = ((row * 16 + 8) * width + column * 16 + 8) * 4;
    return palette.findIndex((colour) => [...colour, 255].every((level, c) => Math.abs(level - data[at + c]) <= 4));
  };
  const drawRow = (_, row) => Array.from({ length: width / 16 }, (_, column) => square(column, row)).join('');
  return Array.from({ length: height / 16 }, drawRow).join(' ');
}

const pngs = ['rgb.png', 'palette.png', '16-bit.png', 'interlaced.png', 'grey.png', 'grey-16-bit.png'];
const jpegs = ['baseline.jpg', 'progressive.jpg', 'restarts.jpg', 'rgb.jpg', 'cmyk.jpg', 'grey.jpg'];

test.for([...pngs, ...jpegs])('%s', async (name) => {
  expect(squares(await read(fixture(name)), name.startsWith('grey') ? greys : colours)).toBe('012 345');
});

test.for(['rgb.png', 'baseline.jpg'])('%s with data appended', async (name) => {
  expect(squares(await read(Buffer.concat([fixture(name), Buffer.from('trailer')])))).toBe('012 345');
});

describe('EXIF orientation', () => {
  const bigEndian = (value) => `4d4d002a00000008 0001 0112 0003 00000001 000${value}0000 00000000`;
  const littleEndian = (value) => `49492a0008000000 0100 1201 0300 01000000 0${value}000000 00000000`;
  const hex = (text) => Buffer.from(text.replaceAll(' ', ''), 'hex');
  const insert = (bytes, at, text) => Buffer.concat([bytes.subarray(0, at), hex(text), bytes.subarray(at)]);

  test.for([
    [1, '012 345'],
    [2, '210 543'],
    [3, '543 210'],
    [4, '345 012'],
    [5, '03 14 25'],
    [6, '30 41 52'],
    [7, '52 41 30'],
    [8, '25 14 03'],
    [9, '012 345'],
  ])('%i gives %s', async ([value, expected]) => {
    for (const tiff of [bigEndian(value), littleEndian(value)]) {
      const jpeg = insert(fixture('baseline.jpg'), 2, `ffe1 0022 457869660000 ${tiff}`);
      const png = insert(fixture('rgb.png'), 33, `0000001a 65584966 ${tiff} 00000000`);
      expect([squares(await read(jpeg)), squares(await read(png))]).toEqual([expected, expected]);
    }
  });
});

describe('what cannot be read is named', () => {
  test.for(['rgb.png', 'baseline.jpg', 'progressive.jpg'])('%s cut short anywhere', async (name) => {
    const bytes = fixture(name);
    for (let length = bytes.length - 1; length >= 4; length -= 13) {
      await expect(read(bytes.subarray(0, length))).rejects.toThrow('truncated');
    }
  });

  const withSize = (width, height) => {
    const bytes = fixture('rgb.png');
    bytes.writeUInt32BE(width, 16);
    bytes.writeUInt32BE(height, 20);
    return bytes;
  };
  const hugeJpeg = fixture('baseline.jpg');
  hugeJpeg.writeUInt32BE(0xf000f000, hugeJpeg.indexOf('ffc0', 0, 'hex') + 5);

  test.for([
    ['it is empty', ''],
    ['neither PNG nor JPEG', '<html>'],
    ['it is GIF', 'GIF89a'],
    ['it is WebP', 'RIFF1234WEBPVP8 '],
    ['it is HEIC', '\0\0\0\x18ftypheic'],
    ['only 8-bit baseline and progressive', fixture('arithmetic.jpg')],
    ['100000 x 100000 pixels, and the limit is 64 megapixels', withSize(100_000, 100_000)],
    ['61440 x 61440 pixels, and the limit is 64 megapixels', hugeJpeg],
    ['no pixels', withSize(0, 32)],
    ['pixel data is truncated', withSize(48, 64)],
    ['damaged', fixture('rgb.png').fill(1, 60, 70)],
  ])('%s', async ([message, bytes]) => {
    await expect(read(bytes)).rejects.toThrow(message);
  });
});
