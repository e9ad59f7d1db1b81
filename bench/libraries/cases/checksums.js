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
  {
    name: 'js-sha256 update',
    input: '1 MB',
    file: 'js-sha256/src/core.mjs',
    setUp({ scope: { Sha256 } }) {
      const data = bytes(1e6);
      return { hot: Sha256.prototype.update, args: () => [new Sha256(), data], call: asMethod };
    },
  },
  {
    name: '@noble/hashes sha256 update',
    input: '1 MB',
    file: '@noble/hashes/sha2.js',
    setUp({ scope: { sha256, HashMD } }) {
      const data = bytes(1e6);
      return { hot: HashMD.prototype.update, args: () => [sha256.create(), data], call: asMethod };
    },
  },
  {
    name: 'spark-md5 md51_array',
    input: '1 MB',
    file: 'spark-md5/spark-md5.js',
    beside: 'md5cycle',
    setUp({ scope }) {
      const data = bytes(1e6);
      return { hot: scope.md51_array, args: () => [data] };
    },
  },
  {
    name: 'crypto-js SHA1 _process',
    input: '1 MB',
    file: 'crypto-js/sha1.js',
    beside: 'W',
    setUp({ scope: { SHA1, WordArray } }) {
      const { words } = WordArray.create(Array.from(new Int32Array(bytes(1e6).buffer)));
      const args = () => [Object.assign(SHA1.create(), { _data: WordArray.create(words.slice()) })];
      return { hot: SHA1._process, args, call: asMethod };
    },
  },
  {
    name: 'murmurhash-js murmur3',
    input: '2 MB of text',
    file: 'murmurhash-js/murmurhash3_gc.js',
    setUp({ exports }) {
      const text = prose(2e6);
      return { hot: exports, args: () => [text, 7] };
    },
  },
];
