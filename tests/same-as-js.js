// The oracle of the black-box tests: a kernel must do what the function that it was made from does.

import { expect, vi } from 'vitest';
import { alloc, kernel } from '../src/entries/index.ts';
import { firstDifference, ordinaryBytes, outcome } from './outcome.js';

const memories = { ordinary: ordinaryBytes, alloc: (length) => alloc(Uint8Array, length) };

/**
 * Compares the result or exception, the arguments and `this`, on ordinary arrays and on `alloc` arrays. Each call gets a
 * copy of `args`. `options` are the kernel's, with `fallback: 'throw'` by default, and `self` for the call's `this`.
 */
export function expectSameAsJs(fn, args, options) {
  return expectSameAsJsOnEach(fn, [args], options);
}

/** The same for several calls of one kernel, which it returns. */
export function expectSameAsJsOnEach(fn, calls, { self, ...options } = {}) {
  const compiled = kernel(fn, { fallback: 'throw', ...options });
  for (const [index, args] of calls.entries()) {
    const expected = outcome(fn, args, { self });
    for (const [memory, newBytes] of Object.entries(memories)) {
      const actual = outcome(compiled, args, { self, newBytes });
      if ('error' in actual && !('error' in expected)) throw actual.error;
      const difference = firstDifference(expected, actual);
      if (difference) expect.fail(`call ${index}, on ${memory} arrays: ${difference}\n${String(fn)}`);
    }
  }
  return compiled;
}

/** Varied values of both signs, the same on every run. */
export function sample(Type, length, scale = 300) {
  return Type.from({ length }, (_, i) => Math.sin(i * i + 1) * scale);
}

/** Collects what the current test writes with `console.warn`. */
export function captureWarnings() {
  const warnings = [];
  vi.spyOn(console, 'warn').mockImplementation((message) => warnings.push(message));
  return warnings;
}
