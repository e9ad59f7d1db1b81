// `npm run bench:polybench -- [filters] [--quick]`: times the PolyBench computations through Polyloom, beside native
// clang and Polly, a naive matrix product beside OpenBLAS, and other loop nests beside plain JavaScript. Polyloom's
// results have to be plain JavaScript's.

import { spawnSync } from 'node:child_process';
import { availableParallelism, cpus } from 'node:os';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { median } from '../contender.js';
import { cases, fastMatmulCases, matmulCases, otherCases } from './cases.js';
import { canBuild, openBlas, peers, roundingLimit } from './native.js';

/** Below this many milliseconds, a peer's time says too much about its overheads. */
const shortestPeer = 20;

function refuse(message) {
  console.error(`${message}\nusage: npm run bench:polybench -- [filters] [--quick]`);
  process.exit(2);
}

function readCommandLine() {
  try {
    const { values, positionals } = parseArgs({ options: { quick: { type: 'boolean' } }, allowPositionals: true });
    return { quick: values.quick, filters: positionals };
  } catch (error) {
    return refuse(error.message);
  }
}

/** A row whose process failed has no times. */
function measure(name, quick) {
  const command = [fileURLToPath(new URL('measure.js', import.meta.url)), name, ...(quick ? ['--quick'] : [])];
  const { status, stdout } = spawnSync(process.execPath, command, { stdio: ['ignore', 'pipe', 'inherit'] });
  return status === 0 ? JSON.parse(stdout) : { times: {}, wrong: [], errors: {}, crashed: true };
}

function faultsOf({ crashed, wrong, errors }) {
  const differing = Object.keys(errors).filter((name) => !(Number(errors[name]) <= roundingLimit));
  return [
    crashed && 'FAILED',
    wrong.length > 0 && `WRONG RESULT: Polyloom ${wrong.join(', ')}`,
    differing.length > 0 && `TWIN DIFFERS: ${differing.join(', ')}`,
  ].filter(Boolean);
}

function peerNotes({ times, errors }) {
  const rounded = Object.keys(errors).filter((name) => errors[name] > 0 && errors[name] <= roundingLimit);
  return [
    fastestPeer(times) < shortestPeer && `a peer is under ${shortestPeer} ms`,
    rounded.length > 0 && `rounds differently: ${rounded.join(', ')}`,
  ].filter(Boolean);
}

const threadedPolly = (times) => Math.min(times.static, times.dynamic);
const fastestPeer = (times) => Math.min(times.clang, times.polly, threadedPolly(times));
const fastestBlas = (times) => Math.min(times.detected, times.avx512 ?? Infinity, times.avx2 ?? Infinity);
const geometricMean = (values) => values.reduce((a, b) => a * b, 1) ** (1 / values.length);

const time = (heading, of) => ({ heading, of, show: (value) => value.toFixed(1) });
const ratio = (heading, of) => ({ heading, of, show: (value) => `${value.toFixed(2)}x`, isRatio: true });
const compileColumn = { heading: 'compile', of: (_, row) => row.compile, show: (value) => value.toFixed(0) };

function polybenchColumns(quick) {
  const cached = quick ? '*' : '';
  return [
    time(`plain${cached}`, (times) => times.plain),
    time(`clang${cached}`, (times) => times.clang),
    time(`Polly${cached}`, (times) => times.polly),
    time(`Polly omp${cached}`, threadedPolly),
    time('off', (times) => times.off),
    time('on', (times) => times.on),
    time('native', (times) => times.native),
    ratio(`peer${cached}/native`, (times) => fastestPeer(times) / times.native),
    ratio(`peer${cached}/on`, (times) => fastestPeer(times) / times.on),
    ratio('off/on', (times) => times.off / times.on),
    compileColumn,
  ];
}

const matmulColumns = [
  time('detected', (times) => times.detected),
  time('SkylakeX', (times) => times.avx512),
  time('Haswell', (times) => times.avx2),
  time('Polyloom', (times) => times.on),
  ratio('/fastest', (times) => times.on / fastestBlas(times)),
  ratio('/Haswell', (times) => times.on / times.avx2),
  compileColumn,
];

const fastMatmulColumns = [1, 2].flatMap((threads) => [
  time(`OpenBLAS ${threads}`, (times) => times[`blas${threads}`]),
  time(`Polyloom ${threads}`, (times) => times[`native${threads}`]),
  ratio(`speed ${threads}`, (times) => times[`blas${threads}`] / times[`native${threads}`]),
]);

const otherColumns = [
  time('plain', (times) => times.plain),
  time('off', (times) => times.off),
  time('on', (times) => times.on),
  ratio('off/on', (times) => times.off / times.on),
  time('native', (times) => times.native),
  ratio('on/native', (times) => times.on / times.native),
  ratio('plain/on', (times) => times.plain / times.on),
  compileColumn,
];

/** Measures the cases, printing each row as it comes, and returns the rows. */
function runTable(chosen, columns, quick, notesOf) {
  const printLine = (name, cells, notes = []) =>
    console.log(`${name.padEnd(21)}${cells.map((cell) => cell.padStart(13)).join('')}  ${notes.join('; ')}`.trimEnd());
  const cell = (column, value) => (Number.isFinite(value) ? column.show(value) : '');

  printLine(
    'kernel',
    columns.map((column) => column.heading),
  );
  const rows = chosen.map(({ name }) => {
    const row = { name, ...measure(name, quick) };
    const cells = columns.map((column) => cell(column, column.of(row.times, row)));
    printLine(name, cells, [...faultsOf(row), ...notesOf(row)]);
    return row;
  });

  const printSummary = (name, shown, combine) => {
    const valuesOf = (column) => rows.map((row) => column.of(row.times, row)).filter(Number.isFinite);
    const summary = (column) => (shown(column) && valuesOf(column).length > 0 ? combine(valuesOf(column)) : NaN);
    printLine(
      name,
      columns.map((column) => cell(column, summary(column))),
    );
  };
  console.log();
  printSummary('geometric mean', (column) => column !== compileColumn, geometricMean);
  printSummary(
    'minimum',
    (column) => column.isRatio,
    (values) => Math.min(...values),
  );
  printSummary('median', (column) => column.isRatio || column === compileColumn, median);
  printSummary(
    'maximum',
    (column) => column.isRatio || column === compileColumn,
    (values) => Math.max(...values),
  );
  return rows;
}

function polybenchTable(chosen, quick) {
  console.log(`
PolyBench. "on" and "off" are Polyloom with and without the polyhedral optimizer, as WebAssembly on \`alloc\` arrays.
"native" is its native target on ordinary arrays. "Polly omp" has all cores and the better of a static and a dynamic
schedule. "peer" is the fastest of clang and the two Pollys.`);
  if (quick) console.log('* Not measured now, but by the last full run of that kernel, if there was one.');
  console.log();
  return runTable(chosen, polybenchColumns(quick), quick, peerNotes);
}

function matmulTable(chosen) {
  console.log(`
A naive f64 matrix product of size ${chosen[0].sizes.n} through Polyloom on two threads, as a multiple of the time of OpenBLAS's dgemm
on one: with the core type that it detects, and with OPENBLAS_CORETYPE=SkylakeX (AVX-512) and Haswell (AVX2).
`);
  const rows = runTable(chosen, matmulColumns, false, () => []);
  const coreType = rows.find((row) => row.coreType)?.coreType;
  if (coreType) console.log(`OpenBLAS detected the core type ${coreType}.`);
  return rows;
}

function fastMatmulTable(chosen) {
  console.log(`
The same products on the native target under math: 'fast', beside the fastest of OpenBLAS's core types, on one thread and
on two. "speed" is OpenBLAS's time over Polyloom's.
`);
  return runTable(chosen, fastMatmulColumns, false, () => []);
}

function otherTable(chosen) {
  console.log(`
Loop nests that are not PolyBench's. "plain" is one run of plain JavaScript. "on" and "off" are Polyloom with and without
the polyhedral optimizer, on \`alloc\` arrays.
`);
  return runTable(chosen, otherColumns, false, () => []);
}

const { quick, filters } = readCommandLine();
const matches = ({ name }) => filters.length === 0 || filters.some((part) => name.includes(part.toLowerCase()));
const tables = [cases, matmulCases, fastMatmulCases, otherCases];
const [kernels, products, fastProducts, others] = tables.map((table) => table.filter(matches));
if (!tables.flat().some(matches)) {
  const names = tables.flat().map(({ name }) => name);
  refuse(`No kernel matches. They are: ${names.join(', ')}.`);
}
if (kernels.length > 0 && !quick && !canBuild(peers.static)) {
  refuse('The peers need clang-22, libpolly-22-dev and libomp-22-dev. Install them, or pass --quick.');
}
if (products.length + fastProducts.length > 0 && !canBuild(openBlas())) {
  refuse('The matmul rows need clang-22 and libopenblas-dev. Install them, or name other kernels.');
}

console.log(`${cpus()[0]?.model}, ${availableParallelism()} cores, Node ${process.version}
Best times in milliseconds. "compile" is the first call of a fresh process, up to the point where its code can run.`);
const rows = [
  ...(kernels.length > 0 ? polybenchTable(kernels, quick) : []),
  ...(products.length > 0 ? matmulTable(products) : []),
  ...(fastProducts.length > 0 ? fastMatmulTable(fastProducts) : []),
  ...(others.length > 0 ? otherTable(others) : []),
];

const failed = rows.filter((row) => faultsOf(row).length > 0).map(({ name }) => name);
console.log(
  failed.length > 0
    ? `\nFailed: ${failed.join(', ')}.`
    : "\nIn exact mode, Polyloom's results are plain JavaScript's, bit for bit.",
);
process.exitCode = failed.length > 0 ? 1 : 0;
