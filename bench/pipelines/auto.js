// `npm run bench:autoschedule -- [names]`: times each pipeline with no schedule beside its hand schedule, on both targets,
// and beside hand-scheduled Halide. Then it times the search.

import { availableParallelism, cpus } from 'node:os';
import { median } from '../contender.js';
import { furtherCases, mainCases, moreCases, unseenCases } from './cases.js';
import { hasHalide } from './halide.js';
import { faultsOf, meanOf, measure, printLine, shown } from './table.js';

const wanted = process.argv.slice(2);
const [known, unseen] = [{ ...mainCases, ...furtherCases, ...moreCases }, unseenCases].map(Object.keys);
const unknown = wanted.find((name) => ![...known, ...unseen].includes(name));
if (unknown || !hasHalide()) {
  console.error(
    unknown
      ? `There is no pipeline ${unknown}. They are: ${[...known, ...unseen].join(', ')}.`
      : "The peer needs Debian's python3-halide and python3-numpy.",
  );
  process.exit(2);
}

const ratios = [
  ({ handWasm, autoWasm }) => handWasm / autoWasm,
  ({ handNative, autoNative }) => handNative / autoNative,
  ({ halide, autoNative }) => halide / autoNative,
];

function printMeans(title, rows) {
  const [wasm, native, halide] = ratios.map((of) => shown(meanOf(rows, of), 2, 'x'));
  if (rows.length > 1) printLine(title, ['', wasm, '', native, '', halide]);
}

function runRows(title, names) {
  const rows = names
    .filter((name) => wanted.length === 0 || wanted.includes(name))
    .map((name) => {
      const row = measure('measure-auto.js', name);
      const cells = [row.autoWasm, row.autoNative, row.halide].flatMap((time, at) => [
        shown(time, 2),
        shown(ratios[at](row), 2, 'x'),
      ]);
      printLine(name, cells, faultsOf(row));
      return row;
    });
  printMeans(title, rows);
  console.log();
  return rows;
}

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}
Automatic schedules. Best times in milliseconds, each followed by a hand schedule's time over the automatic one's.
The last ratio is Halide's time over the native one. The "unseen" pipelines had no part in the cost model.\n`);
printLine('pipeline', ['wasm', 'speed', 'native', 'speed', 'Halide', 'speed']);
const rows = [...runRows('mean of these', known), ...runRows('mean of the unseen', unseen)];
printMeans('mean of all', rows);

if (wanted.length === 0) {
  console.log('\nThe first and the third search of a process, in milliseconds: the median of 5 processes.');
  for (const stages of [10, 100]) {
    const times = Array.from({ length: 5 }, () => measure('../../out/scheduling-time.mjs', String(stages)));
    printLine(
      `${stages} stages`,
      ['first', 'third'].map((key) => shown(median(times.map((it) => it[key])), 0)),
    );
  }
}
process.exitCode = Number(rows.some((row) => faultsOf(row).length > 0));
