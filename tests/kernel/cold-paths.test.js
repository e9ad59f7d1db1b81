// Code that a loop seldom or never reaches does not keep it from being compiled.

import { describe, expect, test, vi } from 'vitest';
import { alloc, kernel } from '../../src/entries/index.ts';
import { captureWarnings, expectSameAsJsOnEach, sample } from '../same-as-js.js';

const good = sample(Int16Array, 48).map(Math.abs);
const bad = good.with(30, -5);

function roots(a, out) {
  let sum = 0;
  for (let i = 0; i < a.length; i++) {
    if (a[i] < 0) throw new RangeError(`${a[i]} at ${i} after ${sum}`);
    sum += out[i] += Math.sqrt(a[i]--);
  }
  return sum;
}

describe('`throw`', () => {
  test('leaves exactly the effects so far', () => {
    expectSameAsJsOnEach(
      roots,
      [good, bad, good].map((a) => [a, new Float64Array(48)]),
    );
  });

  test('in a helper, and caught around the loop', () => {
    function fail(message) {
      throw new Error(message);
    }
    function checked(x) {
      x < 0 && fail('negative: ' + x);
      return x;
    }
    function run(a) {
      let i = 0;
      try {
        for (; i < a.length; i++) a[i] = checked(a[i]) + 1;
      } catch (error) {
        return [i, error.message];
      }
      return [i];
    }
    expectSameAsJsOnEach(run, [[good], [bad], [good]], { captures: { checked, fail } });
  });

  test('under .async', async () => {
    const [a, out] = [alloc(Int16Array, 48), new Float64Array(48)];
    a.set(bad);
    await expect(kernel(roots, { fallback: 'throw' }).async(a, out)).rejects.toThrow('-5 at 30');
    expect([...a]).toEqual([...bad].map((x, i) => (i < 30 ? x - 1 : x)));
  });
});

describe('a call that cannot be compiled', () => {
  function repair(a, log) {
    for (let i = 0; i < a.length; i++) {
      if (a[i] < 0) log.push(`${i}: ${a[i - 1]}`);
      a[i] += 1;
    }
  }

  test('happens once, and sees the effects so far', () => {
    const compiled = expectSameAsJsOnEach(
      repair,
      [good, bad, good].map((a) => [a, []]),
    );
    expect(compiled.explain().remarks).toContainEqual(expect.objectContaining({ kind: 'cold', line: 3 }));
  });

  test('in a case of a switch', () => {
    function decode(a, log) {
      for (let i = 0; i < a.length; i++) {
        switch (Math.sign(a[i])) {
          case -1:
            log.push(String(i));
          // falls through
          case 0:
            a[i] = 9;
            break;
          default:
            a[i] *= 2;
        }
      }
    }
    expectSameAsJsOnEach(
      decode,
      [good, bad].map((a) => [a, []]),
    );
  });

  test('that turns out to be common sends the loop back to JavaScript, with a warning', () => {
    // With the clock stopped, only the entries cost time, whatever else the machine is doing.
    vi.spyOn(performance, 'now').mockReturnValue(0);
    const warnings = captureWarnings();
    const compiled = kernel(repair);
    const a = new Int32Array(1 << 21);
    a.fill(-100, 0, 50);
    const log = [];
    for (let call = 0; call < 12; call++) compiled(a, log);
    expect([log.length, a[0], a[9], a.at(-1)]).toEqual([600, -88, -88, 12]);
    expect(warnings).toEqual([expect.stringContaining('often reaches this branch')]);
  });
});

test('types and string tags rule branches out', () => {
  function mix(a, mode, gain) {
    for (let i = 0; i < a.length; i++) {
      const k = typeof gain === 'number' ? gain : Number.parseFloat(`${gain}`);
      if (mode === 'text') a[i] = [a[i], k].join('').length;
      else a[i] *= k;
    }
  }
  const { remarks } = expectSameAsJsOnEach(mix, [[good, 'scale', 2]]).explain();
  expect(remarks.map(({ kind }) => kind)).not.toContain('cold');
  expect(() => kernel(mix, { fallback: 'throw' })(good.slice(), 'text', 2)).toThrow('join');
});

test('what a helper falls back on after an early return is cold', () => {
  function rounded(x) {
    if (x < 1000) return x | 0;
    return Number(x.toPrecision(2));
  }
  function run(a) {
    for (let i = 0; i < a.length; i++) a[i] += rounded(a[i]);
  }
  const calls = [[Float64Array.of(1.5, 2.5)], [Float64Array.of(1.5, 1234.5, 2.5)]];
  const { remarks } = expectSameAsJsOnEach(run, calls, { captures: { rounded } }).explain();
  expect(remarks.map(({ kind }) => kind)).toContain('cold');
});
