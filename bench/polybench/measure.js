// Measures one row of a table, and prints it as JSON: `node measure.js <case> [--quick]`. Each row has a process of its
// own, so that it starts with a compiler that has not run and an empty heap.

import { existsSync, readFileSync } from 'node:fs';
import { alloc, kernel } from 'polyloom';
import { bytesOf, Contender, isArray } from '../contender.js';
import '../no-disk-cache.js';
import { digest, recall, remember } from './cache.js';
import { cases, fastMatmulCases, matmulCases, otherCases } from './cases.js';
import { openBlas, peers, recipe, withTwins } from './native.js';
import { bestTimes } from './race.js';

/** Plain JavaScript that takes longer than this runs only once. */
const slowMilliseconds = 250;

const hashOf = (args) => digest(args.map((arg) => (isArray(arg) ? bytesOf(arg) : String(arg))));
const plainContender = (fn, inputs) => new Contender(inputs, (args) => fn(...args));

function polyloomContender(fn, inputs, options) {
  const compiled = kernel(fn, { fallback: 'throw', ...options });
  const inHeap = (array) => alloc(array.constructor, array.length);
  return new Contender(inputs, (args) => compiled(...args), options?.target === 'native' ? undefined : inHeap);
}

const polyloomContenders = (fn, inputs) => ({
  on: polyloomContender(fn, inputs),
  off: polyloomContender(fn, inputs, { polyhedral: false }),
  native: polyloomContender(fn, inputs, { target: 'native' }),
});

/**
 * Makes a kernel's first call, and returns the time from its start until its last module was instantiated. Subtracting a
 * later call's time would not do: the first also starts the workers, and runs the code of V8's baseline compiler.
 */
function compileTime(contender) {
  const { Instance } = WebAssembly;
  let instantiated = NaN;
  WebAssembly.Instance = new Proxy(Instance, {
    construct(target, args) {
      const instance = new target(...args);
      instantiated = performance.now();
      return instance;
    },
  });
  const call = contender.run();
  const start = performance.now() - call;
  WebAssembly.Instance = Instance;
  return instantiated - start;
}

/** The hash of what plain JavaScript leaves in the arguments. */
function expectedHash({ name, fn }, inputs) {
  const key = [String(fn), hashOf(inputs)];
  const known = recall(`${name}-result`, key);
  if (known) return known;
  const plain = plainContender(fn, inputs);
  plain.run();
  return remember(`${name}-result`, key, hashOf(plain.args));
}

async function errorsOf(twins, reference) {
  const errors = {};
  // JSON has no NaN.
  for (const [name, twin] of Object.entries(twins)) errors[name] = String(await twin.errorAgainst(reference));
  return errors;
}

const wrongOnes = (contenders, hash) =>
  Object.keys(contenders).filter((name) => hashOf(contenders[name].args) !== hash);

async function polybenchRow(benchmark, quick) {
  const { name, fn } = benchmark;
  const inputs = benchmark.inputs();
  const own = polyloomContenders(fn, inputs);
  const compile = compileTime(own.on);

  const peersKey = Object.values(peers).flatMap((way) => recipe(benchmark, inputs, way).key);

  if (quick) {
    const times = { ...recall(`${name}-times`, peersKey), ...(await bestTimes(own)) };
    return { times, compile, wrong: wrongOnes(own, expectedHash(benchmark, inputs)), errors: {} };
  }
  const plain = plainContender(fn, inputs);
  const once = plain.run();
  const hash = remember(`${name}-result`, [String(fn), hashOf(inputs)], hashOf(plain.args));
  return withTwins(benchmark, inputs, peers, async (twins) => {
    const times = {
      plain: once,
      ...(await bestTimes({ ...own, ...twins, ...(once < slowMilliseconds && { plain }) })),
    };
    remember(`${name}-times`, peersKey, times);
    return { times, compile, wrong: wrongOnes(own, hash), errors: await errorsOf(twins, plain) };
  });
}

/** OpenBLAS may take a virtual machine for an older processor, so it is also told which kernels to use. */
function openBlasWays(options) {
  const features = existsSync('/proc/cpuinfo') ? readFileSync('/proc/cpuinfo', 'utf8') : '';
  return {
    detected: openBlas(undefined, options),
    ...(/\bavx512vl\b/.test(features) && { avx512: openBlas('SkylakeX', options) }),
    ...(/\bavx2\b/.test(features) && { avx2: openBlas('Haswell', options) }),
  };
}

function matmulRow(benchmark) {
  const inputs = benchmark.inputs();
  const on = polyloomContender(benchmark.fn, inputs, { threads: 2 });
  const compile = compileTime(on);
  return withTwins(benchmark, inputs, openBlasWays(), async (twins) => ({
    times: await bestTimes({ on, ...twins }),
    compile,
    wrong: wrongOnes({ on }, expectedHash(benchmark, inputs)),
    errors: await errorsOf(twins, on),
    coreType: await twins.detected.describe(),
  }));
}

/** Sums are reordered, so a result is right if it is close to OpenBLAS's. */
async function fastMatmulRow(benchmark) {
  const { fn, isSingle } = benchmark;
  const inputs = benchmark.inputs();
  const row = { times: {}, wrong: [], errors: {} };
  for (const threads of [1, 2]) {
    const native = polyloomContender(fn, inputs, { target: 'native', math: 'fast', threads });
    await withTwins(benchmark, inputs, openBlasWays({ threads, isSingle }), async (twins) => {
      const { native: own, ...others } = await bestTimes({ native, ...twins });
      Object.assign(row.times, { [`native${threads}`]: own, [`blas${threads}`]: Math.min(...Object.values(others)) });
      if (!((await twins.detected.errorAgainst(native)) < (isSingle ? 1e-5 : 1e-13)))
        row.wrong.push(`native${threads}`);
    });
  }
  return row;
}

async function otherRow({ fn, inputs: makeInputs }) {
  const inputs = makeInputs();
  const own = polyloomContenders(fn, inputs);
  const compile = compileTime(own.on);
  const plain = plainContender(fn, inputs);
  const times = { plain: plain.run(), ...(await bestTimes(own)) };
  return { times, compile, wrong: wrongOnes(own, hashOf(plain.args)), errors: {} };
}

function rowOf(benchmark, quick) {
  if (cases.includes(benchmark)) return polybenchRow(benchmark, quick);
  if (fastMatmulCases.includes(benchmark)) return fastMatmulRow(benchmark);
  return matmulCases.includes(benchmark) ? matmulRow(benchmark) : otherRow(benchmark);
}

const [name, mode] = process.argv.slice(2);
const benchmark = [...cases, ...matmulCases, ...fastMatmulCases, ...otherCases].find((it) => it.name === name);
console.log(JSON.stringify(await rowOf(benchmark, mode === '--quick')));
