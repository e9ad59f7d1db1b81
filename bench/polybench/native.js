// Builds a case's C twin as a native program, and runs it in a process of its own on the case's inputs.

import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { bytesOf, isArray } from '../contender.js';
import { cachePath } from './cache.js';

const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

// JavaScript has no errno, and a square root that may set it is a call that Polly cannot model.
const clang = ['-O3', '-march=native', '-ffp-contract=off', '-fno-math-errno'];
const polly = [...clang, '-mllvm', '-polly', '-mllvm', '-polly-vectorizer=stripmine'];

const threaded = (schedule) => ({
  flags: [...polly, '-mllvm', '-polly-parallel'],
  libraries: ['-lomp'],
  // Threads spin from one parallel loop to the next, but sleep before another contender's turn.
  environment: { OMP_NUM_THREADS: availableParallelism(), OMP_SCHEDULE: schedule, KMP_BLOCKTIME: '2ms' },
});

/** A way to build and run a twin is `{ flags, libraries, environment }`. Neither OpenMP schedule is always the faster. */
export const peers = {
  clang: { flags: clang },
  polly: { flags: polly },
  static: threaded('static'),
  dynamic: threaded('dynamic'),
};

/** OpenBLAS with the kernels of `coreType`, or else of the processor that it detects. Its threads soon go to sleep. */
export function openBlas(coreType, { threads = 1, isSingle = false } = {}) {
  const environment = { OPENBLAS_NUM_THREADS: threads, OPENBLAS_CORETYPE: coreType, OPENBLAS_THREAD_TIMEOUT: 22 };
  return { flags: isSingle ? [...clang, '-DSINGLE'] : clang, libraries: ['-lopenblas'], environment };
}

export function canBuild({ flags, libraries = [] }) {
  const command = [...flags, '-x', 'c', '-', '-o', cachePath('probe', []), ...libraries];
  return spawnSync('clang-22', command, { input: 'int main(void) {}' }).status === 0;
}

function definitions({ name, sizes }, inputs) {
  const sizeNames = Object.keys(sizes);
  const passed = inputs.slice(sizeNames.length);
  const arrays = passed.filter(isArray);
  return [
    `-DTWIN_${name.toUpperCase().replaceAll('-', '_')}`,
    ...sizeNames.map((size, i) => `-D${size.toUpperCase()}=${inputs[i]}`),
    `-DPARAMETERS=${passed.map((arg) => (isArray(arg) ? 'void *' : 'double')).join()}`,
    `-DARGUMENTS=${passed.map((arg) => (isArray(arg) ? `arrays[${arrays.indexOf(arg)}]` : arg)).join()}`,
  ];
}

/** All that a twin's program depends on, apart from the compiler and the processor. */
export function recipe(benchmark, inputs, { flags, libraries = [] }) {
  const sources = [pathOf('harness.c'), pathOf(`kernels/${benchmark.group}.c`)];
  const options = [...flags, ...definitions(benchmark, inputs), ...libraries, '-lm'];
  return { command: [...sources, ...options], key: [...options, ...sources.map((path) => readFileSync(path))] };
}

function build(benchmark, inputs, way) {
  const { command, key } = recipe(benchmark, inputs, way);
  const program = cachePath(benchmark.name, [
    execFileSync('clang-22', ['--version']),
    String(cpus()[0]?.model),
    ...key,
  ]);
  if (!existsSync(program)) {
    const unfinished = `${program}.${process.pid}`;
    const { status } = spawnSync('clang-22', [...command, '-o', unfinished], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    if (status !== 0) throw new Error(`clang-22 could not build the twin of ${benchmark.name}.`);
    renameSync(unfinished, program);
  }
  return program;
}

/** The largest difference between two arrays, relative to the largest expected value. */
function relativeError(expected, actual) {
  if (bytesOf(expected).equals(bytesOf(actual))) return 0;
  let [difference, scale] = [0, 0];
  for (let i = 0; i < expected.length; i++) {
    difference = Math.max(difference, Math.abs(expected[i] - actual[i]));
    scale = Math.max(scale, Math.abs(expected[i]));
  }
  return difference / scale;
}

/** A larger relative error is another computation, and not another order of the same sums. */
export const roundingLimit = 1e-12;

class NativeContender {
  #arrays;
  #folder;
  #child;
  #answers;

  constructor(program, environment, arrays, folder) {
    this.#arrays = arrays;
    this.#folder = folder;
    const options = { env: { ...process.env, ...environment }, stdio: ['pipe', 'pipe', 'inherit'] };
    this.#child = spawn(program, [folder, String(arrays.length)], options);
    // A program that has died is reported by the missing answer.
    this.#child.stdin.on('error', () => {});
    this.#answers = createInterface({ input: this.#child.stdout })[Symbol.asyncIterator]();
  }

  /** Restores the inputs, runs the twin once and returns the milliseconds that the twin took. */
  async run() {
    return Number(await this.#ask('r'));
  }

  describe() {
    return this.#ask('d');
  }

  /** The relative error of the last run against that of a JavaScript contender. */
  async errorAgainst(other) {
    const changed = (await this.#ask('w')).split(' ');
    const errors = other.args.filter(isArray).map((expected, i) => {
      if (!changed.includes(String(i))) return relativeError(expected, this.#arrays[i]);
      const actual = new expected.constructor(expected.length);
      bytesOf(actual).set(readFileSync(join(this.#folder, `${i}.out`)));
      return relativeError(expected, actual);
    });
    return Math.max(...errors);
  }

  close() {
    this.#child.stdin.end();
  }

  async #ask(command) {
    this.#child.stdin.write(command);
    const { value, done } = await this.#answers.next();
    if (done) throw new Error(`${this.#child.spawnfile} ended without an answer.`);
    return value;
  }
}

/** Calls `use` with a contender for each entry of `ways`, under the same names, and ends their processes afterwards. */
export async function withTwins(benchmark, inputs, ways, use) {
  const arrays = inputs.filter(isArray);
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-polybench-'));
  const twins = {};
  try {
    arrays.forEach((array, i) => writeFileSync(join(folder, String(i)), array));
    for (const [name, way] of Object.entries(ways)) {
      twins[name] = new NativeContender(build(benchmark, inputs, way), way.environment, arrays, folder);
    }
    return await use(twins);
  } finally {
    for (const twin of Object.values(twins)) twin.close();
    rmSync(folder, { recursive: true });
  }
}
