// The unseen cases for strings and checksums.

import { asMethod, bytes, prose } from '../inputs.js';

/** Short lines, like the titles in a list. */
const titles = (count) => prose(32 * count).match(/.{32}/g);

export const strings = [
  {
    name: 'diff-match-patch diff_bisect_',
    input: '8,000 characters, every tenth word replaced',
    file: 'diff-match-patch/index.js',
    setUp({ exports: DiffMatchPatch }) {
      const before = prose(8000);
      const others = prose(20_000, 2).split(' ');
      const after = before
        .split(' ')
        .map((word, at) => (at % 10 === 0 ? others[at] : word))
        .join(' ');
      // With no deadline, the clock has no effect on the result.
      const args = () => [new DiffMatchPatch(), before, after, Number.MAX_VALUE];
      return { hot: DiffMatchPatch.prototype.diff_bisect_, args, call: asMethod };
    },
  },
  {
    name: 'fuzzysort go',
    input: '8 searches in 10,000 prepared titles',
    file: 'fuzzysort/fuzzysort.js',
    setUp({ scope }) {
      const lines = titles(10_000);
      const targets = lines.map((line) => scope.prepare(line));
      const searches = lines.slice(0, 8).map((line) => line.replaceAll(' ', '').slice(0, 4));
      return {
        hot: scope.go,
        args: () => [searches, targets],
        call: (fn) => searches.map((search) => fn(search, targets, { limit: 20 })),
      };
    },
  },
  {
    name: 'string-similarity findBestMatch',
    input: '3,000 titles',
    file: 'string-similarity/src/index.js',
    setUp({ exports }) {
      const given = [prose(32, 2), titles(3000)];
      return { hot: exports.findBestMatch, args: () => given };
    },
  },
  {
    name: 'utf8 encode',
    input: '200,000 characters, some beyond ASCII',
    file: 'utf8/utf8.js',
    beside: 'utf8encode',
    setUp({ exports }) {
      const text = Buffer.from(prose(2e5).replaceAll('e', 'é').replaceAll('q', '語')).toString();
      return { hot: exports.encode, args: () => [text] };
    },
  },
];

export const checksums = [
  {
    name: 'buffer-crc32 _crc32',
    input: '4 MB',
    file: 'buffer-crc32/dist/index.cjs',
    setUp({ scope }) {
      const data = Buffer.from(bytes(4e6));
      return { hot: scope._crc32, args: () => [data] };
    },
  },
  {
    name: 'js-sha3 update',
    input: '250 kB, SHA3-256',
    file: 'js-sha3/src/sha3.js',
    beside: 'Keccak',
    setUp({ exports, scope: { Keccak } }) {
      const data = bytes(25e4);
      return { hot: Keccak.prototype.update, args: () => [exports.sha3_256.create(), data], call: asMethod };
    },
  },
  {
    name: 'sha.js sha512 update',
    input: '250 kB',
    file: 'sha.js/sha512.js',
    setUp({ exports: Sha512, scope }) {
      const data = Buffer.from(bytes(25e4));
      // `update` is inherited from another file, where this is its one free variable.
      scope.toBuffer = scope.require('to-buffer');
      return { hot: Sha512.prototype.update, args: () => [new Sha512(), data], call: asMethod };
    },
  },
  {
    name: 'aes-js CBC encrypt',
    input: '256 kB, AES-256',
    file: 'aes-js/index.js',
    beside: 'ModeOfOperationCBC',
    setUp({ scope: { ModeOfOperationCBC: Cbc } }) {
      const [message, key, vector] = [bytes(256_000), bytes(32, 2), bytes(16, 3)];
      return { hot: Cbc.prototype.encrypt, args: () => [new Cbc(key, vector), message], call: asMethod };
    },
  },
];
