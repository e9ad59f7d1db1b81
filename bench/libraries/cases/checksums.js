// Checksums, hashes and a stream cipher.

import { asMethod, bytes, prose } from '../inputs.js';

function oneBuffer(length) {
  const data = Buffer.from(bytes(length));
  return () => [data];
}

export const checksums = [
  {
    name: 'crc-32 buf',
    input: '4 MB',
    file: 'crc-32/crc32.js',
    beside: 'crc32_buf',
    setUp: ({ exports }) => ({ hot: exports.buf, args: oneBuffer(4e6) }),
  },
  {
    name: 'adler-32 buf',
    input: '4 MB',
    file: 'adler-32/adler32.js',
    beside: 'adler32_buf',
    setUp: ({ exports }) => ({ hot: exports.buf, args: oneBuffer(4e6) }),
  },
  {
    name: 'imurmurhash hash',
    input: '1 MB of text',
    file: 'imurmurhash/imurmurhash.js',
    beside: 'cache',
    setUp({ exports: MurmurHash3 }) {
      const text = prose(1e6);
      return { hot: MurmurHash3.prototype.hash, args: () => [new MurmurHash3(), text], call: asMethod };
    },
  },
  {
    name: 'blakejs blake2sUpdate',
    input: '500 kB',
    file: 'blakejs/blake2s.js',
    setUp({ scope }) {
      const data = bytes(5e5);
      return { hot: scope.blake2sUpdate, args: () => [scope.blake2sInit(32), data] };
    },
  },
  {
    name: 'tweetnacl crypto_stream_salsa20_xor',
    input: '1 MB',
    file: 'tweetnacl/nacl-fast.js',
    beside: 'crypto_stream_salsa20_xor',
    setUp({ scope }) {
      const [message, nonce, key] = [bytes(1e6), bytes(8, 2), bytes(32, 3)];
      return {
        hot: scope.crypto_stream_salsa20_xor,
        args: () => [new Uint8Array(message.length), 0, message, 0, message.length, nonce, key],
      };
    },
  },
];
