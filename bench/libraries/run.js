// `npm run bench:libraries -- [filters] [--explain]`: times hot functions of npm packages through `kernel`, unchanged and
// with default options, beside plain JavaScript. The results and effects have to be plain JavaScript's.

import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { cases } from './cases.js';
import { installIfNeeded } from './install.js';

/** From this share of its plain time on, a function counts as compiled. */
const leastShare = 0.8;
const longestCaseMilliseconds = 120_000;

function refuse(message) {
  console.error(`${message}\nusage: npm run bench:libraries -- [filters] [--explain]`);
  process.exit(2);
}

function readCommandLine() {
  try {
    const { values, positionals } = parseArgs({ options: { explain: { type: 'boolean' } }, allowPositionals: true });
    return { explain: values.explain, filters: positionals.map((filter) => filter.toLowerCase()) };
  } catch (error) {
    return refuse(error.message);
  }
}

/** A row whose process failed has only a `failure`. The warnings of one that did not are among its remarks. */
function measure(name) {
  const command = [fileURLToPath(new URL('measure.js', import.meta.url)), name];
  const options = { encoding: 'utf8', timeout: longestCaseMilliseconds, maxBuffer: Infinity };
  const { status, signal, error, stdout, stderr } = spawnSync(process.execPath, command, options);
  if (status !== 0) return { failure: `${error?.message ?? signal ?? `exit status ${status}`}\n${stderr}` };
  return JSON.parse(stdout.trimEnd().split('\n').at(-1));
}

const ratioOf = (row) => row.plainTime / row.polyloomTime;
const isCompiled = (row) => row.share >= leastShare;
const percent = (fraction) => `${Math.floor(100 * fraction)}%`;
const times = (ratio) => `${ratio.toFixed(2)}x`;

const columns = {
  plain: (row) => row.plainTime.toFixed(2),
  Polyloom: (row) => row.polyloomTime.toFixed(2),
  ratio: (row) => times(ratioOf(row)),
  identical: (row) => (row.wrong ? 'NO' : 'yes'),
  share: (row) => percent(row.share),
  compiled: (row) => (isCompiled(row) ? 'yes' : 'no'),
};

function printLine(name, cells, input) {
  console.log(`${name.padEnd(37)}${cells.map((cell) => cell.padStart(10)).join('')}  ${input}`);
}

function printRow(row, explain) {
  if (row.failure) return console.log(`${row.name} FAILED: ${row.failure}`);
  const cells = Object.values(columns).map((show) => show(row));
  printLine(row.name, cells, row.input);
  if (row.wrong) console.log(`  WRONG RESULT: ${row.wrong}`);
  if (!explain) return;
  const { compiled, polyloom, package: rest } = row.spent;
  console.log(`
Polyloom's time: ${percent(compiled)} compiled code, ${percent(polyloom)} checks and copies, ${percent(rest)} the package's JavaScript.

${row.explanation}
`);
}

function printSummary(rows) {
  const measured = rows.filter((row) => !row.failure);
  if (measured.length === 0) return;
  const compiled = measured.filter(isCompiled).length;
  const mean = measured.reduce((product, row) => product * ratioOf(row), 1) ** (1 / measured.length);
  const slowest = measured.reduce((worst, row) => (ratioOf(row) < ratioOf(worst) ? row : worst));
  console.log(`
compiled        ${compiled} of ${rows.length} (${percent(compiled / rows.length)})
geometric mean  ${times(mean)}
minimum         ${times(ratioOf(slowest))} (${slowest.name})`);
}

const { explain, filters } = readCommandLine();
const matches = ({ area, name, unseen }) =>
  filters.some((part) => part === area || (unseen && part === 'unseen') || name.toLowerCase().includes(part));
const chosen = filters.length === 0 ? cases : cases.filter(matches);
if (chosen.length === 0) refuse(`No function matches. They are: ${cases.map(({ name }) => name).join(', ')}.`);
if (!installIfNeeded()) process.exit(1);

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}
Median times in milliseconds, once warm. "identical" covers the result, the arguments, \`this\` and the module's variables.
"share" is the part of the plain time that ran compiled: all of it, less the time that V8's sampling profiler still finds
in the package's JavaScript and the garbage collector under Polyloom. From ${percent(leastShare)} on, a function counts as compiled.
`);
printLine('function', Object.keys(columns), 'input');
const rows = chosen.map(({ name, input }) => {
  const row = { name, input, ...measure(name) };
  printRow(row, explain);
  return row;
});
printSummary(rows);

const failed = rows.filter((row) => row.failure || row.wrong).map(({ name }) => name);
console.log(
  failed.length > 0 ? `\nFailed: ${failed.join(', ')}.` : "\nAll results are plain JavaScript's, bit for bit.",
);
process.exitCode = failed.length > 0 ? 1 : 0;
