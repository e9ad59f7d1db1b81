// `npm run bench:scaling -- [shape] [--passes] [--runs N]`: times the whole SSA pass list on generated functions of 10,000 and
// 100,000 instructions, and prints the ratios. Linear time gives 10.

import { parseArgs } from 'node:util';
import { i8 } from '../src/core/types.ts';
import { optimizingPasses } from '../src/ssa/optimize.ts';
import { randomFunction, Writer } from '../tests/ssa/random-function.js';

/** Each adds to the function until `isFull`. */
const shapes = {
  straight(writer, isFull) {
    while (!isFull()) writer.statements(0, 8);
  },
  branches(writer, isFull) {
    while (!isFull()) writer.branch(() => writer.statements(0));
  },
  loops(writer, isFull) {
    while (!isFull()) {
      writer.loop(() => writer.statements(0));
      writer.values.length = 0;
    }
  },
  nests(writer, isFull) {
    while (!isFull()) {
      writer.openLoop();
      writer.values.splice(0, writer.values.length - 2);
      writer.statements(0);
    }
    writer.values.length = 0;
    while (writer.loops.length > 0) writer.closeLoop();
  },
};

function generate(shape, size) {
  const writer = new Writer(1, [randomFunction(1, 0)]);
  // A bound that folds to zero would cut off the rest of a nest.
  const value = writer.value.bind(writer);
  writer.value = (depth) => (depth === undefined ? writer.operate('add', i8, value(), writer.inputs[0]) : value(depth));
  const { constant } = writer;
  writer.constant = (number) => constant(number || 2);
  let count = 0;
  const append = writer.append.bind(writer);
  writer.append = (...parts) => (count++, append(...parts));
  shape(writer, () => count >= size);
  return writer.finish();
}

/** The least time of each pass over some runs, in milliseconds. */
function measure(shape, size, runs) {
  const times = optimizingPasses.map(() => Infinity);
  for (let run = 0; run < runs; run++) {
    const fn = generate(shape, size);
    optimizingPasses.forEach((pass, at) => {
      const start = performance.now();
      pass(fn);
      times[at] = Math.min(times[at], performance.now() - start);
    });
  }
  return times;
}

const options = { passes: { type: 'boolean' }, runs: { type: 'string', default: '3' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const sum = (times) => times.reduce((a, b) => a + b);
const print = (name, ...cells) => console.log(name.padEnd(24) + cells.map((cell) => cell.padStart(12)).join(''));
const row = (name, small, large) => print(name, small.toFixed(1), large.toFixed(1), (large / small).toFixed(1));

print('shape', '10,000 ms', '100,000 ms', 'ratio');
for (const [name, shape] of Object.entries(shapes)) {
  if (!name.includes(positionals[0] ?? '')) continue;
  const [small, large] = [10_000, 100_000].map((size) => measure(shape, size, Number(values.runs)));
  row(name, sum(small), sum(large));
  if (values.passes) optimizingPasses.forEach((pass, at) => row(`  ${pass.name}`, small[at], large[at]));
}
