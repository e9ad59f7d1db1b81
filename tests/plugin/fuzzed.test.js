// Programs of the fuzzer, built for the types of their arguments, give what JavaScript gives. BUILT_SEEDS=from,to runs more.

import { expect, test } from 'vitest';
import * as checks from '../../src/driver/built/checks.ts';
import * as general from '../../src/driver/built/glue.ts';
import * as runtime from '../../src/entries/runtime.ts';
import { builder } from '../../src/plugin/builder.ts';
import { transform } from '../../src/plugin/transform.ts';
import { compare, families, generate } from '../fuzz/compare.js';

const [from, to] = (process.env.BUILT_SEEDS ?? '0,1').split(',').map(Number);
const packages = {
  polyloom: {},
  'polyloom/runtime': runtime,
  'polyloom/glue/checks': checks,
  'polyloom/glue/kernel': general,
};

function typeOf(value) {
  if (value === null) return 'null';
  if (Array.isArray(value)) return `Array<${typeOf(value[0] ?? 0)}>`;
  if (ArrayBuffer.isView(value)) return value.constructor.name;
  if (typeof value !== 'object') return typeof value === 'function' ? 'unknown' : typeof value;
  return `{ ${Object.entries(value)
    .map(([key, it]) => `${key}: ${typeOf(it)}`)
    .join('; ')} }`;
}

/** `counts.runs` goes up whenever built code runs. */
async function builtFrom({ source, calls }, counts) {
  const options = { fallback: 'silent', signatures: [calls[0].args.map(typeOf)] };
  const text = `'use strict'; const { kernel } = require('polyloom');\nreturn kernel(${source}, ${JSON.stringify(options)});`;
  const { code, problems } = await transform(text, '/fuzzed.cjs', {
    root: '/',
    resolve() {},
    builder,
    isCompilerBarred: true,
  });
  expect(problems.filter((it) => it.text.includes('internal error'))).toEqual([]);
  const counting = (version) => ({
    ...version,
    wrap(executable) {
      const inner = version.wrap?.(executable) ?? executable;
      // Small calls would be left to JavaScript.
      const plan = (values) => (inner.plan(values) < 0 ? -1 : 1e6);
      return { plan, run: (...args) => (counts.runs++, inner.run(...args)) };
    },
  });
  const built = (format, it) => runtime.built(format, { ...it, regions: it.regions.map((list) => list.map(counting)) });
  // oxlint-disable-next-line no-implied-eval -- the text is the test's own
  return new Function('require', code)((name) => ({ ...packages[name], built }));
}

test.for(Object.keys(families))('%s programs', { timeout: 600_000 }, async (family) => {
  const counts = { runs: 0 };
  for (let seed = from; seed < to; seed++) {
    const program = generate(family, seed);
    const built = await builtFrom(program, counts);
    expect.soft(compare(program, { built: () => built }).failure, `seed ${seed}`).toBeUndefined();
  }
  expect(counts.runs).toBeGreaterThan(0);
});
