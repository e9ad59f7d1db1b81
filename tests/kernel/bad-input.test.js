// Wrong options, and code that cannot be compiled.

import { compileFunction } from 'node:vm';
import { describe, expect, test } from 'vitest';
import { kernel } from '../../src/entries/index.ts';
import { evaluate } from '../evaluate.js';
import { captureWarnings, expectSameAsJs, expectSameAsJsOnEach, sample } from '../same-as-js.js';

// Large enough that the default options try to compile.
const large = sample(Float64Array, 1_000_000);

function double(a) {
  for (let i = 0; i < a.length; i++) a[i] *= 2;
}

describe('a wrong option is a TypeError that lists the right ones', () => {
  test.for([
    [{ thread: 2 }, ['thread', 'target', 'threads', 'math', 'fallback', 'captures']],
    [{ math: 'quick' }, ['quick', 'exact', 'fast']],
    [{ fallback: true }, ['warn', 'silent', 'throw']],
    [{ target: 'gpu' }, ['wasm']],
    [{ threads: 0 }, ['threads']],
    [{ threads: 1.5 }, ['threads']],
    [{ threads: '2' }, ['threads']],
    [{ captures: 3 }, ['captures']],
    ['fast', ['options']],
  ])('%j', ([options, words]) => {
    expect(() => kernel(double, options)).toThrow(TypeError);
    for (const word of words) expect(() => kernel(double, options)).toThrow(word);
  });

  test('an option that is undefined takes its default', () => {
    expectSameAsJs(double, [sample(Int8Array, 9)], { math: undefined, threads: undefined });
  });
});

test.for([undefined, null, 'a => a', {}])('kernel(%j) is a TypeError', (value) => {
  expect(() => kernel(value)).toThrow(TypeError);
});

describe('a loop that cannot be compiled', () => {
  const parse = evaluate(`function (a) {
    for (let i = 0; i < a.length; i++) {
      a[i] = parseFloat(i % 1000 ? 0 : a[i].toFixed(1));
    }
  }`);

  test('runs as it was, with one warning that names the construct, its line and the way out', () => {
    const warnings = captureWarnings();
    expectSameAsJsOnEach(parse, [[large], [large]], { fallback: 'warn', target: 'wasm' });
    expect(warnings).toHaveLength(1);
    expect(warnings[0]).toMatch(/parseFloat|toFixed/);
    expect(warnings[0]).toMatch(/:3:|line 3/);
    expect(warnings[0]).toContain('help:');
  });

  test("runs quietly under 'silent'", () => {
    const warnings = captureWarnings();
    expectSameAsJs(parse, [large], { fallback: 'silent' });
    expect(warnings).toEqual([]);
  });

  test("throws under 'throw', before any effect", () => {
    const a = Float64Array.of(1.25, 2.25);
    expect(() => kernel(parse, { fallback: 'throw' })(a)).toThrow(/parseFloat|toFixed/);
    expect([...a]).toEqual([1.25, 2.25]);
  });
});

test('a run-time check that fails again and again warns at most once', () => {
  function shift(src, dst, n) {
    for (let i = 0; i < n; i++) dst[i] = src[i] + 1;
  }
  const warnings = captureWarnings();
  const overlapping = [large, large.subarray(1), large.length - 1];
  expectSameAsJsOnEach(shift, [overlapping, overlapping, overlapping], { fallback: 'warn' });
  expect(warnings.length).toBeLessThanOrEqual(1);
});

describe('a missing capture', () => {
  const loudness = 3;
  function amplify(a, log) {
    log.push('started');
    for (let i = 0; i < a.length; i++) a[i] *= loudness;
  }

  test('is named in the warning, and the original runs once', () => {
    const warnings = captureWarnings();
    expectSameAsJs(amplify, [large, []], { fallback: 'warn' });
    expect(warnings).toEqual([expect.stringMatching(/loudness[^]*captures|captures[^]*loudness/)]);
  });

  test("is named in the error under 'throw', before any statement runs", () => {
    const log = [];
    expect(() => kernel(amplify, { fallback: 'throw' })(new Float32Array(4), log)).toThrow('loudness');
    expect(log).toEqual([]);
  });
});

describe('a function that cannot be rebuilt from its text', () => {
  class Amplifier {
    #gain = 3;
    gain = 2;
    arrow = (a) => {
      for (let i = 0; i < a.length; i++) a[i] *= this.gain;
    };
    method(a) {
      for (let i = 0; i < a.length; i++) a[i] *= this.#gain;
    }
  }
  const owner = new Amplifier();
  const functions = {
    bound: double.bind(null),
    native: Array.isArray,
    'an arrow that uses this': owner.arrow,
    'a method with a private name': owner.method,
    'one that uses eval': evaluate("function (a) { for (let i = 0; i < 9; i++) a[i] *= 2; return eval('a[0]'); }"),
    'one that uses with': compileFunction(
      'return function (a) { with (Math) for (var i = 0; i < 9; i++) a[i] = PI; }',
    )(),
    'one without loops': (a) => a.length,
  };

  test.for(Object.entries(functions))("%s: runs as it was, or throws under 'throw'", ([, fn]) => {
    const [expected, actual] = [large.slice(0, 20), large.slice(0, 20)];
    expect(kernel(fn, { fallback: 'silent' }).call(owner, actual)).toBe(fn.call(owner, expected));
    expect(actual).toEqual(expected);
    expect(() => kernel(fn, { fallback: 'throw' }).call(owner, actual)).toThrow();
  });

  test('a generator still yields', () => {
    function* count(n) {
      for (let i = 0; i < n; i++) yield i;
    }
    expect([...kernel(count, { fallback: 'silent' })(3)]).toEqual([0, 1, 2]);
  });
});

describe('source past the limits is declined', () => {
  const bodies = {
    long: 'a[i] += 1;\n'.repeat(200_000),
    'deeply nested': `${'if (a[i] < 9) {'.repeat(600)} a[i]++; ${'}'.repeat(600)}`,
    'one long chain of operators': `a[i] = i${' + a[i]'.repeat(20_000)};`,
  };

  test.for(Object.entries(bodies))('%s', ([, body]) => {
    const fn = evaluate(`function (a) { for (let i = 0; i < a.length; i++) { ${body} } }`);
    expectSameAsJs(fn, [new Float64Array(2)], { fallback: 'silent' });
    expect(() => kernel(fn, { fallback: 'throw' })(new Float64Array(2))).toThrow(/limit|too |more than/);
  });
});
