// `npm run bench:profiling -- [filter]`: each kernel and pipeline with and without `profile`, in turns, and the times of its
// profile beside a clock outside it.

import { alloc, kernel } from 'polyloom';
import { compile } from 'polyloom/pipeline';
import { cases } from './cases.js';
import { Contender, median, race } from './contender.js';
import './no-disk-cache.js';
import { mainCases } from './pipelines/cases.js';

const races = 5;
const inHeap = (array) => alloc(array.constructor, array.length);

/** `make` gives a kernel or pipeline with these options, and `contenderOf` a way to call it. */
async function measure(name, make, contenderOf) {
  const profiled = make({ profile: true });
  const [off, on] = [contenderOf(make({})), contenderOf(profiled)];
  await race([off, on]);
  const ratios = [];
  for (let round = 0; round < races; round++) {
    const times = await race([off, on]);
    ratios.push(times[1] / times[0]);
  }
  // What the timers in the compiled code give, with no row that holds what is left over.
  const inLoops = () => {
    const rows = profiled.profile().rows.filter(({ kind }) => kind === 'loop' || kind === 'stage');
    return rows.reduce((sum, it) => sum + (it.depth === rows[0].depth ? it.milliseconds : 0), 0);
  };
  const total = () => profiled.profile().rows[0].milliseconds;
  const before = [total(), inLoops()];
  let wall = 0;
  for (let call = 0; call < 20; call++) wall += on.run();
  const row = [median(ratios), (total() - before[0]) / wall, (inLoops() - before[1]) / wall];
  print(name, row);
  if (!on.agreesWith(off)) throw new Error(`${name} gives another result with a profile`);
  return row;
}

const print = (name, row) =>
  console.log(name.padEnd(24) + row.map((it) => (it.toFixed?.(3) ?? it).padStart(14)).join(''));
const isChosen = (name) => name.includes(process.argv[2] ?? '');

print('', ['time on/off', 'total/wall', 'loops/wall']);
const rows = [];
for (const { name, fn, inputs } of cases.filter((it) => isChosen(it.name))) {
  const given = inputs();
  const contenderOf = (run) => new Contender(given, (args) => run(...args), inHeap);
  rows.push(await measure(name, (options) => kernel(fn, { fallback: 'throw', ...options }), contenderOf));
}
for (const name of Object.keys(mainCases).filter(isChosen)) {
  const { output, inputs, target } = await mainCases[name]();
  const contenderOf = (run) => new Contender([], () => void run(inputs, target));
  rows.push(await measure(name, (options) => compile(output, options), contenderOf));
}
const columns = [0, 1, 2].map((at) => rows.map((row) => row[at]));
const summaries = {
  least: (values) => Math.min(...values),
  'geometric mean': (values) => Math.exp(values.reduce((sum, it) => sum + Math.log(it), 0) / values.length),
  most: (values) => Math.max(...values),
};
for (const [name, summarize] of Object.entries(summaries)) print(name, columns.map(summarize));
