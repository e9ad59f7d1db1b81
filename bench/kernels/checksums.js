// Checksums, where each step needs the one before. Their C twins are in checksums.c.

import { uniform } from '../inputs.js';

function crc32(bytes, table) {
  let crc = -1;
  for (let i = 0; i < bytes.length; i++) crc = (crc >>> 8) ^ table[(crc ^ bytes[i]) & 0xff];
  return (crc ^ -1) >>> 0;
}

function adler32(buffer) {
  let a = 1;
  let b = 0;
  let position = 0;
  let remaining = buffer.length;
  while (remaining > 0) {
    let n = remaining > 2000 ? 2000 : remaining;
    remaining -= n;
    do {
      a = (a + buffer[position++]) | 0;
      b = (b + a) | 0;
    } while (--n);
    a %= 65521;
    b %= 65521;
  }
  return ((b << 16) | a) >>> 0;
}

function fnv1a(bytes) {
  let hash = 0x811c9dc5;
  for (const byte of bytes) hash = Math.imul(hash ^ byte, 0x01000193);
  return hash >>> 0;
}

const crcTable = Int32Array.from({ length: 256 }, (_, value) => {
  for (let bit = 0; bit < 8; bit++) value = value & 1 ? 0xedb88320 ^ (value >>> 1) : value >>> 1;
  return value;
});
const megabytes = (count) => uniform(Uint8Array, count << 20, 0, 256);

export default [
  { fn: crc32, inputs: () => [megabytes(4), crcTable] },
  { fn: adler32, inputs: () => [megabytes(8)] },
  { fn: fnv1a, inputs: () => [megabytes(3)] },
];
