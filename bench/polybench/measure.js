// Measures one row of a table, and prints it as JSON: `node measure.js <case> [--quick]`. Each row has a process of its
// own, so that it starts with a compiler that has not run and an empty heap.

import { existsSync, readFileSync } from 'node:fs';
import { alloc, kernel } from 'polyloom';
import { bytesOf, Contender, isArray } from '../contender.js';
import '../no-disk-cache.js';
import { digest, recall, remember } from './cache.js';
import { cases, matmulCases, otherCases } from './cases.js';
import { openBlas, peers, recipe, withTwins } from './native.js';
import { bestTimes } from './race.js';

/** Plain JavaScript that takes longer than this runs only once. */
const slowMilliseconds = 250;

const hashOf = (args) => digest(args.map((arg) => (isArray(arg) ? bytesOf(arg) : String(arg))));
const plainContender = (fn, inputs) => new Contender(inputs, (args) => fn(...args));

function polyloomContender(fn, inputs, options) {
  const compiled = kernel(fn, { fallback: 'throw', ...options });
  const inHeap = (array) => alloc(array.constructor, array.length);
  return new Contender(inputs, (args) => compiled(...args), inHeap);
}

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
  const own = { on: polyloomContender(fn, inputs), off: polyloomContender(fn, inputs, { polyhedral: false }) };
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
function openBlasWays() {
  const features = existsSync('/proc/cpuinfo') ? readFileSync('/proc/cpuinfo', 'utf8') : '';
  return {
    detected: openBlas(),
    ...(/\bavx512vl\b/.test(features) && { avx512: openBlas('SkylakeX') }),
    ...(/\bavx2\b/.test(features) && { avx2: openBlas('Haswell') }),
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

async function otherRow({ fn, inputs: makeInputs }) {
  const inputs = makeInputs();
  const own = { on: polyloomContender(fn, inputs), off: polyloomContender(fn, inputs, { polyhedral: false }) };
  const compile = compileTime(own.on);
  const plain = plainContender(fn, inputs);
  const times = { plain: plain.run(), ...(await bestTimes(own)) };
  return { times, compile, wrong: wrongOnes(own, hashOf(plain.args)), errors: {} };
}

function rowOf(benchmark, quick) {
  if (cases.includes(benchmark)) return polybenchRow(benchmark, quick);
  return matmulCases.includes(benchmark) ? matmulRow(benchmark) : otherRow(benchmark);
}

const [name, mode] = process.argv.slice(2);
const benchmark = [...cases, ...matmulCases, ...otherCases].find((it) => it.name === name);
console.log(JSON.stringify(await rowOf(benchmark, mode === '--quick')));
