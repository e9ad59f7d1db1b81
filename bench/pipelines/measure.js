// Measures one row of the table, and prints it as JSON: `node measure.js <case> [--quick]`. Each row has a process of its
// own, so that it starts with a compiler that has hardly run and an empty heap.

import { compile, func, image, vars } from 'polyloom/pipeline';
import { bytesOf } from '../contender.js';
import '../no-disk-cache.js';
import { recall, remember } from '../polybench/cache.js';
import { bestTimes } from '../polybench/race.js';
import { chainCases, furtherCases, mainCases } from './cases.js';
import { halideSources, withHalide } from './halide.js';

/** Halide's time leaves out its first pipeline, f(x) = x, which sets its compiler up. So does this one. */
function setCompilerUp() {
  const [x] = vars('x');
  compile(func('first', [x], x))({}, [1]);
}

function timed(pipeline, inputs, target) {
  const start = performance.now();
  pipeline(inputs, target);
  return performance.now() - start;
}

/** Compiles and makes the first call. The time runs from `compile` until the last module is instantiated. */
function compiled({ output, inputs, target }) {
  const { Instance } = WebAssembly;
  let instantiated = NaN;
  WebAssembly.Instance = new Proxy(Instance, {
    construct(constructor, args) {
      const instance = new constructor(...args);
      instantiated = performance.now();
      return instance;
    },
  });
  const start = performance.now();
  const pipeline = compile(output);
  pipeline(inputs, target);
  WebAssembly.Instance = Instance;

  return { compile: instantiated - start, run: () => timed(pipeline, inputs, target) };
}

/** On ordinary arrays. */
function compiledNatively({ output, inputs, target }) {
  const copyOf = (it) => (it.data ? image(it.data.slice(), it.extents, { mins: it.mins }) : it);
  const args = Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, copyOf(value)]));
  const [pipeline, own] = [compile(output, { target: 'native' }), copyOf(target)];
  own.data.fill(0);
  if (pipeline.explain(args, own).target !== 'native') throw new Error('The native target needs a C compiler.');
  return { target: own, run: () => timed(pipeline, args, own) };
}

/** The mean difference, relative to the mean value. A last bit can move a pixel to another bin, so not the largest. */
function relativeError(expected, actual) {
  let [difference, scale] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    difference += Math.abs(expected[i] - actual[i]);
    scale += Math.abs(expected[i]);
  }
  return difference / scale;
}

/** A run takes a few milliseconds, so one race is over too soon to outlast a noisy moment. */
async function bestOfRaces(contenders) {
  const races = [];
  const end = performance.now() + 1500;
  while (races.length === 0 || performance.now() < end) races.push(await bestTimes(contenders));
  return Object.fromEntries(
    Object.keys(contenders).map((name) => [name, Math.min(...races.map((race) => race[name]))]),
  );
}

async function rowOf(name, quick) {
  const benchmark = await { ...mainCases, ...furtherCases, ...chainCases }[name]();
  setCompilerUp();
  const polyloom = compiled(benchmark);
  const native = compiledNatively(benchmark);
  const expected = benchmark.expected();
  const own = (times) => ({
    time: times.polyloom,
    native: times.native,
    compile: polyloom.compile,
    wrong: [benchmark.target, native.target].some(({ data }) => !bytesOf(expected).equals(bytesOf(data))),
  });

  if (name in chainCases) return own(await bestTimes({ polyloom, native }));
  const cacheEntry = [`halide-${name}`, halideSources()];
  if (quick) return { ...own(await bestOfRaces({ polyloom, native })), halide: recall(...cacheEntry) };
  return withHalide(name, benchmark.inputs, benchmark.target, async (twin) => {
    const times = await bestOfRaces({ polyloom, native, twin });
    const halide = remember(...cacheEntry, { time: times.twin, compile: twin.compile, schedule: twin.schedule });
    // JSON has no NaN.
    return { ...own(times), halide, error: String(relativeError(expected, await twin.result())) };
  });
}

const [name, mode] = process.argv.slice(2);
console.log(JSON.stringify(await rowOf(name, mode === '--quick')));
