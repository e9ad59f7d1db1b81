// Runs SPIR-V compute shaders on lavapipe, through a small C program that is built on first use.

import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const { CI, SPIRV_TOOLS, VK_DRIVER_FILES } = process.env;
const source = fileURLToPath(new URL('vulkan-runner.c', import.meta.url));
const cache = fileURLToPath(new URL('../../../node_modules/.cache/polyloom', import.meta.url));

const [lavapipe] = [...(SPIRV_TOOLS ? [SPIRV_TOOLS] : []), '/usr']
  .map((prefix) => join(prefix, 'share/vulkan/icd.d'))
  .filter((folder) => existsSync(folder))
  .flatMap((folder) => readdirSync(folder).map((name) => join(folder, name)))
  .filter((path) => path.includes('lvp_icd'));
const driver = VK_DRIVER_FILES ?? lavapipe;

/** The path of the program, or undefined if it cannot be built. */
function build() {
  const path = join(cache, `vulkan-runner-${createHash('sha1').update(readFileSync(source)).digest('hex')}`);
  if (existsSync(path)) return path;
  mkdirSync(cache, { recursive: true });
  const draft = `${path}.${process.pid}`;
  if (spawnSync('cc', ['-O1', '-o', draft, source, '-lvulkan']).status !== 0) return undefined;
  renameSync(draft, path);
  return path;
}

const runner = driver && build();

/** For `test.skipIf`. */
export const lacksVulkan = !runner;
if (CI && lacksVulkan) throw new Error('no Vulkan runner: install a C compiler, libvulkan-dev and lavapipe');

const bytesOf = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength);

function encode({ module, groups = [1, 1, 1], buffers }, filled) {
  const parts = [Uint32Array.of(module.length), module, Uint32Array.of(...groups, buffers.length)];
  for (const { data, isUniform = false, cell = 0 } of buffers)
    parts.push(Uint32Array.of(+isUniform, data.byteLength / 4, cell), ...(filled.has(cell) ? [] : [data]));
  for (const { cell } of buffers) if (cell) filled.add(cell);
  return Buffer.concat(parts.map(bytesOf));
}

/**
 * A job is `{ module, groups, buffers }`, and a buffer `{ data, isUniform }` with a typed array of whole words. For each job
 * this gives `{ buffers }` with arrays of the same types, or `{ error }` if the driver failed or ran out of time.
 * A buffer with a `cell`, from 1 up, starts as the last job that had that cell left it, unless an error came between.
 */
export function runShaders(jobs, { secondsEach = 20 } = {}) {
  const env = {
    GALLIVM_PERF: 'nopt',
    LP_NUM_THREADS: '1',
    MESA_SHADER_CACHE_DISABLE: 'true',
    ...process.env,
    VK_DRIVER_FILES: driver,
    VK_ICD_FILENAMES: driver,
  };
  const results = [];
  while (results.length < jobs.length) {
    const rest = jobs.slice(results.length);
    const timeout = 1000 * (secondsEach + rest.length);
    const filled = new Set();
    const input = Buffer.concat(rest.map((job) => encode(job, filled)));
    const { stdout, stderr, signal } = spawnSync(runner, [], { input, env, timeout, maxBuffer: 2 ** 30 });
    let offset = 0;
    const take = ({ data }) =>
      new data.constructor(new Uint8Array(stdout.subarray(offset, (offset += data.byteLength))).buffer);
    for (const { buffers } of rest) {
      if (offset + buffers.reduce((sum, { data }) => sum + data.byteLength, 0) > stdout.length) {
        results.push({ error: `${signal ?? 'the runner failed'} ${String(stderr)}`.trim() });
        break;
      }
      results.push({ buffers: buffers.map(take) });
    }
  }
  return results;
}
