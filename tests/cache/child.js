// Runs code against the built package in a process of its own, and reports what that process had to compile.

import { execFile } from 'node:child_process';
import { chmodSync, cpSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { projectRoot, scratchFolder } from '../scratch.js';

export const isRoot = process.geteuid?.() === 0;
export const nobody = 65534;

export const urlOf = (path) => pathToFileURL(join(projectRoot, path)).href;
export const entriesIn = (folder) => readdirSync(folder).filter((name) => !name.endsWith('.tally'));

/** A copy of the built package that any user may read. */
export function copyOfDist() {
  const folder = scratchFolder();
  chmodSync(folder, 0o755);
  cpSync(join(projectRoot, 'dist'), folder, { recursive: true, filter: (path) => !/(types|browser)$/.test(path) });
  writeFileSync(join(folder, 'package.json'), '{ "type": "module" }');
  return folder;
}

const watch = `
  import fs from 'node:fs';
  import childProcess from 'node:child_process';
  const seen = { loadedPasses: false, writes: 0, programs: 0, warnings: [] };
  const spy = (owner, name, note) => {
    const original = owner[name];
    owner[name] = (...args) => (note(...args), original(...args));
  };
  spy(fs, 'readFileSync', (file) => (seen.loadedPasses ||= String(file).endsWith('passes.cjs')));
  spy(fs, 'renameSync', () => seen.writes++);
  spy(childProcess, 'spawnSync', () => seen.programs++);
  console.warn = (message) => seen.warnings.push(message);`;

/**
 * `body` is the text of an async function, which sees `polyloom`'s names, or `polyloom/pipeline`'s as `library`. What it
 * returns comes back as `result`. `before` runs ahead of the import.
 */
export async function inChild(cache, body, options = {}) {
  const { env, before = '', flags = [], entry = 'node.js', dist = join(projectRoot, 'dist') } = options;
  const script = `${watch}
    ${before}
    const library = await import('${pathToFileURL(join(dist, entry)).href}');
    const { kernel, alloc } = library;
    const result = await (async () => { ${body} })();
    console.log(JSON.stringify({ ...seen, result }));`;
  const { stdout } = await promisify(execFile)(process.execPath, [...flags, '--input-type=module', '-e', script], {
    cwd: projectRoot,
    env: { ...process.env, POLYLOOM_CACHE: cache, ...env },
  });
  return JSON.parse(stdout);
}

/**
 * A body that calls `source` as a kernel and as it is, each on fresh `args`, and throws unless the two agree. All three
 * are text. It gives the explanation.
 */
export const checkedCall = (source, args, options = '{}') => `
  const { firstDifference, outcome } = await import('${urlOf('tests/outcome.js')}');
  const [fn, options] = [${source}, ${options}];
  const compiled = kernel(fn, { fallback: 'throw', ...options });
  const [expected, actual] = [fn, compiled].map((it) => outcome(it, [${args}]));
  const difference = firstDifference(expected, actual);
  if (difference) throw actual.error ?? new Error(difference);
  return compiled.explain();`;

export const ramp = (type, length, scale = 1) => `${type}.from({ length: ${length} }, (_, i) => (i % 97) * ${scale})`;
export const scale = 'function (a, b, gain) { for (let i = 0; i < a.length; i++) b[i] = a[i] * gain; }';
export const scaleArguments = (length = 1000) => `${ramp('Float32Array', length)}, new Float32Array(${length}), 1.5`;
