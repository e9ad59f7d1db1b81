// In a serial loop, an index that the data decide is taken to be in range. The first one that is not brings its check back.

import { expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { expectSameAsJsOnEach, sample } from '../same-as-js.js';

function chase(links, marks, steps) {
  let at = 0;
  for (let i = 0; i < steps; i++) {
    marks[at] += i;
    at = links[at];
  }
  return at;
}

const ring = (length) => Int32Array.from({ length }, (_, at) => (at + 7) % length);

test.each([40, -1, 1000])('a link to %i, after calls that stayed in range', (stray) => {
  const calls = [ring(40), ring(40).with(21, stray), ring(40)].map((links) => [links, new Int32Array(40), 100]);
  expectSameAsJsOnEach(chase, calls);
});

test('the effects before a stray index happen once', () => {
  const marks = new Int32Array(40);
  expect(kernel(chase, { fallback: 'throw' })(ring(40).with(14, 99), marks, 100)).toBe(undefined);
  expect([marks[0], marks[7], marks[14]]).toEqual([0, 1, 2]);
});

test('a store that one bit of the data decides', () => {
  function flip(words, flags, state) {
    for (let i = 0; i < words.length; i++) {
      const before = flags[i >> 5];
      state = (Math.imul(state, 31) ^ words[i] ^ before) | 0;
      if ((state >>> 31) ^ ((before >>> i) & 1)) flags[i >> 5] ^= 1 << i;
    }
    return state;
  }
  expectSameAsJsOnEach(flip, [[sample(Int32Array, 300, 1e9), new Int32Array(10), 5]]);
});

test('each way through a condition of several tests', () => {
  function count(a, b) {
    let state = 0;
    for (let i = 0; i < a.length; i++) {
      if ((a[i] > 0 && b[i] > 0) || !(state & 1 || a[i] < b[i])) b[state & 7] = state++;
      else if (a[i] < -250 && (state & 2 || b[i] > 9)) continue;
      else a[state & 7] = i;
      if (state > 150 || (i > 280 && a[i] > 0)) break;
    }
    return state;
  }
  expectSameAsJsOnEach(count, [[sample(Int16Array, 300), sample(Int16Array, 300).reverse()]]);
});

test.each([36, 37, 38, 39, 40])('a word at %i of 40 bytes', (last) => {
  function words(bytes, places) {
    let state = 0;
    for (let i = 0; i < places.length; i++) {
      const p = places[i];
      state = Math.imul(state, 31) ^ bytes[p] ^ (bytes[p + 1] << 8) ^ (bytes[p + 3] << 24);
      if (state & 1) continue;
      state ^= bytes[p + 4] + bytes[p + 2];
    }
    return state;
  }
  expectSameAsJsOnEach(words, [[sample(Uint8Array, 40), Uint8Array.of(0, 9, 35, last)]]);
});
