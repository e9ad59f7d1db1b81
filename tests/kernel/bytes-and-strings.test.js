// The methods of `DataView` and `Buffer`, and the characters of strings.

import { test } from 'vitest';
import { evaluate } from '../evaluate.js';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';
import { expectWhollyCompiled } from './wholly-compiled.js';

const view = (length = 200) => new DataView(sample(Uint8Array, length + 3).buffer, 3);

test.for(['Int8', 'Uint8', 'Int16', 'Uint16', 'Int32', 'Uint32', 'Float32', 'Float64'])(
  'a DataView gets and sets %s',
  (type) =>
    expectWhollyCompiled(
      evaluate(`(from, to, out) => {
      for (let i = 0; i < out.length; i++) {
        to.set${type}(9 * i, out[i] * 1e6, i & 2);
        out[i] = from.get${type}(i) + from.get${type}(2 * i, true) + to.get${type}(9 * i, i & 1) + from.byteLength;
      }
    }`),
      [view(), view(), sample(Float64Array, 20)],
    ),
);

test.for(['Int8', 'UInt8', 'Int16LE', 'Uint16BE', 'Int32BE', 'UInt32LE', 'FloatLE', 'DoubleBE'])(
  'a Buffer reads and writes %s',
  (type) =>
    expectWhollyCompiled(
      evaluate(`(bytes, out) => {
      for (let i = 0, at = 0; i < out.length; i++) {
        at = bytes.write${type}(i * 5.5, at);
        out[i] = bytes.read${type}(at) + bytes.read${type}();
      }
    }`),
      [Buffer.from(sample(Uint8Array, 200)), new Float64Array(20)],
    ),
);

test('offsets and values that are out of range throw after the writes before them', () => {
  const cases = [
    [0, 1],
    [9, 1],
    [-1, 1],
    [0.5, 1],
    [NaN, 1],
    [0, 30_000],
    [0, NaN],
  ].map((it) => Float64Array.of(...it));
  const fill = (method) =>
    evaluate(`(bytes, given) => { for (let i = 0; i < 6; i++) { const [start, step] = given; bytes.${method}; } }`);
  expectSameAsJsOnEach(
    fill('setFloat32(start + 3 * i, step * i)'),
    cases.map((it) => [view(20), it]),
  );
  expectSameAsJsOnEach(
    fill('writeInt16BE(step * i, start + 3 * i)'),
    cases.map((it) => [Buffer.alloc(20), it]),
  );
});

test('characters are compared, also past the end', () =>
  expectWhollyCompiled(
    (text, other, out) => {
      for (let i = -1, last; i < out.length; i++) {
        const [a, b] = [text[i], other.charAt(i)];
        out[i] =
          (a === b) + 2 * (a === other[i]) + 4 * (b === '') + 8 * (a >= 'a' && a <= 'z') + 16 * (b < 'c') + 32 * !a;
        out[i] += 64 * (a == null) + 128 * (a === last) + 256 * (b !== 'ab') + 512 * 'xyz'.charCodeAt(i & 1);
        switch (a) {
          case ' ':
          case String.fromCharCode(65_536 + 98):
            out[i] += a.charCodeAt(0) << 20;
        }
        last = a;
      }
    },
    ['aab Zé😀', 'abb z', new Int32Array(12)],
  ));

test('a string is built, and an earlier value of it stays as it was', () =>
  expectWhollyCompiled(
    (bytes, digits, text) => {
      let before = null;
      for (let i = 0; i < bytes.length; i++) {
        if (i === 5) before = text;
        text += digits[bytes[i] >> 4] + digits.charAt(bytes[i] & 15);
        if (text.length % 7 === 0) text = text + ', ' + String.fromCharCode(0xd800 + i) + digits;
      }
      return [text, before];
    },
    [sample(Uint8Array, 300), '0123456789abcdef', ''],
    [sample(Uint8Array, 3), '0123456789abcdef', 'begun: '],
  ));

test('words are built and pushed', () =>
  expectWhollyCompiled(
    (text) => {
      const words = [];
      let word = '';
      for (let i = 0; i < text.length; i++) {
        if (text[i] !== ' ') word += text[i];
        else if (word) {
          words.push(word);
          word = '';
        }
      }
      return [words, word];
    },
    ['one  two three f'],
  ));

test('a character that is missing, or a number, is appended as in JavaScript', () =>
  expectSameAsJsOnEach(
    (text, count) => {
      let out = '';
      for (let i = 0; i < count; i++) out += i < 20 ? text[i] : String(i);
      return out;
    },
    [
      ['abc', 12],
      ['abc'.repeat(9), 22],
    ],
  ));
