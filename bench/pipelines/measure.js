// Measures one row of the table, and prints it as JSON: `node measure.js <case> [--quick]`. Each row has a process of its
// own, so that it starts with a compiler that has hardly run and an empty heap.

import { compile, func, vars } from 'polyloom/pipeline';
import { bytesOf } from '../contender.js';
import '../no-disk-cache.js';
import { recall, remember } from '../polybench/cache.js';
import { bestTimes } from '../polybench/race.js';
import { chainCases, furtherCases, mainCases } from './cases.js';
import { bestOfRaces, compiledNatively, relativeError, timed } from './contenders.js';
import { halideSources, withHalide } from './halide.js';

/** Halide's time leaves out its first pipeline, f(x) = x, which sets its compiler up. So does this one. */
function setCompilerUp() {
  const [x] = vars('x');
  compile(func('first', [x], x))({}, [1]);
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
