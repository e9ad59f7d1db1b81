// `npm run bench:pipelines -- [filters] [--quick]`: times the hand-scheduled example pipelines beside the same algorithms
// in native Halide, and the compilation of a long chain of stencils. Polyloom's results have to be the references'.

import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { chainCases, furtherCases, height, mainCases, width } from './cases.js';
import { hasHalide } from './halide.js';
import { faultsOf, meanOf, measure, printLine, shown } from './table.js';

function refuse(message) {
  console.error(`${message}\nusage: npm run bench:pipelines -- [filters] [--quick]`);
  process.exit(2);
}

function readCommandLine() {
  try {
    const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
    return { quick: values.quick, filters: positionals.map((filter) => filter.toLowerCase()) };
  } catch (error) {
    return refuse(error.message);
  }
}

const speedOf = ({ time, halide }) => halide?.time / time;
const nativeSpeedOf = ({ native, halide }) => halide?.time / native;
/** Measures the cases, printing each row as it comes, and returns the rows. */
function runRows(names, quick) {
  return names.map((name) => {
    const row = measure('measure.js', name, ...(quick ? ['--quick'] : []));
    const { time, compile, halide } = row;
    const times = [
      shown(time, 2),
      shown(halide?.time, 2),
      shown(speedOf(row), 2, 'x'),
      shown(row.native, 2),
      shown(nativeSpeedOf(row), 2, 'x'),
    ];
    const compileTimes = [shown(compile, 0), shown(halide?.compile, 0), shown(compile / halide?.compile, 2, 'x')];
    const settings = Object.entries(halide?.schedule ?? {}).map((setting) => setting.join('='));
    printLine(name, [...times, ...compileTimes], [...faultsOf(row), settings.join(' ')]);
    return row;
  });
}

const { quick, filters } = readCommandLine();
const tables = [mainCases, furtherCases, chainCases].map(Object.keys);
const allNames = tables.flat();
/** A filter that is a whole name picks that row alone. */
const matches = (name) =>
  filters.length === 0 || filters.some((part) => (allNames.includes(part) ? name === part : name.includes(part)));
const [main, further, chains] = tables.map((names) => names.filter(matches));
if (!allNames.some(matches)) refuse(`No pipeline matches. They are: ${allNames.join(', ')}.`);
if (main.length + further.length > 0 && !quick && !hasHalide()) {
  refuse("The peer needs Debian's python3-halide and python3-numpy. Install them, or pass --quick.");
}

const cached = quick ? '*' : '';
console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}
Hand-scheduled pipelines on ${width} x ${height} images, into preallocated outputs. Best times in milliseconds.
Halide has all of this processor's features, and the fastest of the schedules in twins.py, whose settings end the row. "speed" is its time over
Polyloom's. "compile" runs from \`compile\` until the first call's code can run, and "JIT" is Halide's compile_jit.
Each is the second pipeline of a fresh process, after f(x) = x. A chain is 100 stencils on a small image, with no schedule or all at the root.`);
if (quick) console.log('* Not measured now, but by the last full run of that pipeline, if there was one.');
console.log();
printLine('pipeline', [
  'wasm',
  `Halide${cached}`,
  `speed${cached}`,
  'native',
  `speed${cached}`,
  'compile',
  `JIT${cached}`,
  `compile/JIT${cached}`,
]);

const rows = runRows(main, quick);
if (rows.length === tables[0].length) {
  const mean = (of) => shown(meanOf(rows, of), 2, 'x');
  printLine('geometric mean', [
    '',
    '',
    mean(speedOf),
    '',
    mean(nativeSpeedOf),
    '',
    '',
    mean((row) => row.compile / row.halide?.compile),
  ]);
}
for (const names of [further, chains].filter((names) => names.length > 0)) {
  if (rows.length > 0) console.log();
  rows.push(...runRows(names, quick));
}

const failed = rows.filter((row) => faultsOf(row).length > 0).map(({ name }) => name);
console.log(
  failed.length > 0 ? `\nFailed: ${failed.join(', ')}.` : "\nPolyloom's results are plain JavaScript's, bit for bit.",
);
process.exitCode = failed.length > 0 ? 1 : 0;
