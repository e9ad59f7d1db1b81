// Measures one pipeline under its hand schedule and under none, and prints the row as JSON: `node measure-auto.js <case>`.

import { compile } from 'polyloom/pipeline';
import { bytesOf } from '../contender.js';
import '../no-disk-cache.js';
import { furtherCases, mainCases, moreCases, unseenCases } from './cases.js';
import { bestOfRaces, compiledNatively, relativeError, timed } from './contenders.js';
import { withHalide } from './halide.js';
import { withoutSchedules } from './unscheduled.js';

/** On WebAssembly, both schedules are timed on the same images. */
function onBothTargets(benchmark, { inputs, target }) {
  const pipeline = compile(benchmark.output);
  const own = { ...benchmark, inputs };
  pipeline(inputs, benchmark.target);
  return [{ target: benchmark.target, run: () => timed(pipeline, inputs, target) }, compiledNatively(own)];
}

const [name] = process.argv.slice(2);
const build = { ...mainCases, ...furtherCases, ...moreCases, ...unseenCases }[name];
const [hand, open] = [await build(), await withoutSchedules(build)];
const [handWasm, handNative] = onBothTargets(hand, hand);
const [autoWasm, autoNative] = onBothTargets(open, hand);

const row = await withHalide(name, hand.inputs, hand.target, async (halide) => {
  const times = await bestOfRaces({ handWasm, autoWasm, handNative, autoNative, halide });
  const expected = hand.expected?.() ?? handNative.target.data;
  const wrong = [handWasm, autoWasm, handNative, autoNative].some(
    ({ target }) => !bytesOf(expected).equals(bytesOf(target.data)),
  );
  // JSON has no NaN.
  return { ...times, wrong, error: String(relativeError(expected, await halide.result())) };
});
console.log(JSON.stringify(row));
