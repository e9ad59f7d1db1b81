// `npm run bench -- [filter] [--json] [--no-clang]`: times each kernel as plain JavaScript, as C through clang and
// through Polyloom with its default options, and compares the results bit for bit. Without a filter, it also draws docs/speed.svg.

import { writeFileSync } from 'node:fs';
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { alloc, kernel } from 'polyloom';
import { cases } from './cases.js';
import { speedChart } from './chart.js';
import { compileTwins, hasClang, twinContender } from './clang.js';
import { Contender, race } from './contender.js';
import './no-disk-cache.js';

const timeColumns = ['plain', 'clang', 'alloc', 'ordinary', 'native'];
const ratioColumns = ['plain/alloc', 'clang/alloc', 'plain/ordinary', 'plain/native'];

function refuse(message) {
  console.error(`${message}\nusage: npm run bench -- [filter] [--json] [--no-clang]`);
  process.exit(2);
}

function readCommandLine() {
  try {
    const options = { json: { type: 'boolean' }, 'no-clang': { type: 'boolean' } };
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    return { json: values.json, clang: !values['no-clang'], filters: positionals };
  } catch (error) {
    return refuse(error.message);
  }
}

async function measure({ name, fn, inputs: buildInputs }, twins) {
  const inputs = buildInputs();
  const [onAlloc, onOrdinary, native] = [kernel(fn), kernel(fn), kernel(fn, { target: 'native' })];
  const inHeap = (array) => alloc(array.constructor, array.length);
  const contenders = {
    plain: new Contender(inputs, (args) => fn(...args)),
    ...(twins && { clang: twinContender(twins, name, inputs) }),
    alloc: new Contender(inputs, (args) => onAlloc(...args), inHeap),
    ordinary: new Contender(inputs, (args) => onOrdinary(...args)),
    native: new Contender(inputs, (args) => native(...args)),
  };
  const names = Object.keys(contenders);
  const times = await race(Object.values(contenders));
  const milliseconds = Object.fromEntries(names.map((column, i) => [column, times[i]]));
  const ratios = ratioColumns
    .map((column) => [column, ...column.split('/').map((part) => milliseconds[part])])
    .filter(([, slower]) => slower !== undefined)
    .map(([column, slower, faster]) => [column, slower / faster]);
  const different = names.filter((column) => !contenders[column].agreesWith(contenders.plain));
  return { name, milliseconds, speedUps: Object.fromEntries(ratios), different };
}

function summarize(rows, combine) {
  const columns = Object.keys(rows[0].speedUps);
  return Object.fromEntries(columns.map((column) => [column, combine(rows.map((row) => row.speedUps[column]))]));
}

function printLine(name, times, ratios, note = '') {
  const cells = [...times.map((cell) => cell.padStart(12)), ...ratios.map((cell) => cell.padStart(16))];
  console.log(`${name.padEnd(20)}${cells.join('')}  ${note}`.trimEnd());
}

function printRow({ name, milliseconds = {}, speedUps, different = [] }) {
  printLine(
    name,
    timeColumns.map((column) => milliseconds[column]?.toFixed(2) ?? ''),
    ratioColumns.map((column) => (column in speedUps ? `${speedUps[column].toFixed(2)}x` : '')),
    different.length > 0 ? `WRONG RESULT: ${different.join(', ')}` : '',
  );
}

const { json, clang, filters } = readCommandLine();
const matches = (name) => filters.length === 0 || filters.some((part) => name.includes(part.toLowerCase()));
const chosen = cases.filter(({ name }) => matches(name.toLowerCase()));
if (chosen.length === 0) refuse(`No kernel matches. They are: ${cases.map(({ name }) => name).join(', ')}.`);
if (clang && !hasClang()) refuse('clang-22 and wasm-ld-22 are not both on PATH. Install them, or pass --no-clang.');

const twins = clang ? compileTwins() : undefined;
const machine = `${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}`;
if (!json) {
  console.log(
    `${machine}\nMedian times. "alloc" and "ordinary" are Polyloom on each kind of array, and "native" its native target on ordinary ones.\n`,
  );
  const headings = timeColumns.map((column) => `${column} ms`);
  printLine('kernel', headings, ratioColumns);
}

const rows = [];
for (const benchmark of chosen) {
  rows.push(await measure(benchmark, twins));
  if (!json) printRow(rows.at(-1));
}

const geometricMean = summarize(rows, (ratios) => ratios.reduce((a, b) => a * b) ** (1 / ratios.length));
const minimum = summarize(rows, (ratios) => Math.min(...ratios));
const identical = rows.every((row) => row.different.length === 0);
if (json) {
  console.log(JSON.stringify({ machine, kernels: rows, geometricMean, minimum, identical }, null, 2));
} else {
  console.log();
  printRow({ name: 'geometric mean', speedUps: geometricMean });
  printRow({ name: 'minimum', speedUps: minimum });
  console.log(identical ? '\nAll results are identical, bit for bit.' : '\nSome results differ from plain JavaScript.');
}
if (identical && filters.length === 0)
  writeFileSync(new URL('../docs/speed.svg', import.meta.url), speedChart({ machine, kernels: rows, geometricMean }));
process.exitCode = identical ? 0 : 1;
