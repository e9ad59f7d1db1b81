// Repeatable data in the forms that the packages take.

import { picture, uniform } from '../inputs.js';

/** A `call` for a method: the first argument is `this`. */
export const asMethod = (fn, [self, ...args]) => fn.apply(self, args);

/** A `call` for a function that is too quick to time alone. */
export const repeated = (count) => (fn, args) => Array.from({ length: count }, () => fn(...args));

export const numbers = (length, low, high, seed) => Array.from(uniform(Float64Array, length, low, high, seed));
export const bytes = (length, seed) => uniform(Uint8Array, length, 0, 256, seed);
export const rows = (size, seed) => Array.from({ length: size }, (_, row) => numbers(size, -1, 1, seed + 7919 * row));

/** Opaque RGBA pixels. */
export function photo(Type, width, height) {
  return picture(Type, width, height, 4).map((value, at) => (at % 4 === 3 ? 255 : value));
}

/** A note of 220 Hz with an overtone and some noise, sampled at 44.1 kHz. */
export function sound(Type, length) {
  const step = (2 * Math.PI * 220) / 44_100;
  const noise = uniform(Type, length, -0.02, 0.02);
  return noise.map((value, at) => value + 0.6 * Math.sin(at * step) + 0.3 * Math.sin(2 * at * step));
}

/** `[x, y]` pairs on a closed, ragged line around the origin. */
export function coast(length) {
  return numbers(length, -0.05, 0.05).map((noise, at) => {
    const angle = (2 * Math.PI * at) / length;
    const radius = 100 + 20 * Math.sin(7 * angle) + 5 * Math.sin(61 * angle) + Math.sin(997 * angle) + noise;
    return [radius * Math.cos(angle), radius * Math.sin(angle)];
  });
}

/** Words from a vocabulary of 4,000, a few of which are far more common than the rest. */
export function prose(length, seed = 1) {
  const letters = Buffer.from(uniform(Uint8Array, 40_000, 97, 123)).toString('latin1');
  const word = (rank) => letters.slice(10 * rank, 10 * rank + 2 + (rank % 8));
  const words = numbers(Math.ceil(length / 3), 0, 1, seed).map((value) => word(Math.floor(4000 ** value) - 1));
  // Through a buffer, the string is flat, like one read from a file.
  return Buffer.from(words.join(' ')).toString('latin1', 0, length);
}
