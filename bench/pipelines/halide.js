// Runs a case's twin in native Halide, in a Python process of its own, on the case's inputs.

import { spawn, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { bytesOf } from '../contender.js';

/** Debian's packages install for this interpreter only. */
const python = '/usr/bin/python3';
const pathOf = (name) => fileURLToPath(new URL(name, import.meta.url));

export const hasHalide = () => spawnSync(python, ['-c', 'import halide, numpy']).status === 0;

/** What Halide's times depend on, apart from the machine. */
export const halideSources = () => ['twins.py', 'serve.py', 'cases.js'].map((name) => readFileSync(pathOf(name)));

/** Calls `use` with `{ compile, schedule, run, result }`, and ends the process afterwards. */
export async function withHalide(name, inputs, output, use) {
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-pipelines-'));
  function saved(file, { data, extents, mins }) {
    writeFileSync(join(folder, file), data);
    return { path: join(folder, file), type: data.constructor.name, extents, mins };
  }
  const described = Object.entries(inputs).map(([key, value]) => [key, value.data ? saved(key, value) : value]);
  const job = { name, inputs: Object.fromEntries(described), output: saved('output', output) };

  // By default glibc gives large intermediates back to the system, and each run then pays for their page faults.
  const keepingMemory = { MALLOC_MMAP_MAX_: 0, MALLOC_TRIM_THRESHOLD_: 2 ** 32 };
  const env = { ...process.env, ...keepingMemory, HL_NUM_THREADS: availableParallelism() };
  const child = spawn(python, ['-B', pathOf('serve.py'), JSON.stringify(job)], {
    env,
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  // A process that has died is reported by the missing answer.
  child.stdin.on('error', () => {});
  const answers = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  async function ask(command) {
    if (command) child.stdin.write(`${command}\n`);
    const { value, done } = await answers.next();
    if (done) throw new Error(`Halide ended without an answer for ${name}.`);
    return JSON.parse(value);
  }
  async function result() {
    await ask('write');
    const data = new output.data.constructor(output.data.length);
    bytesOf(data).set(readFileSync(job.output.path));
    return data;
  }

  try {
    return await use({ ...(await ask()), run: () => ask('run'), result });
  } finally {
    child.stdin.end();
    rmSync(folder, { recursive: true });
  }
}
