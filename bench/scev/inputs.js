// The modules on which scalar evolution is compared with LLVM's: its own tests, compiled C, and short-circuit exits.

import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { shortCircuitFunctions } from './short-circuit.js';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

export const corpusFolder = pathOf('../../../shared/corpus/scev');

export const hasTool = (tool) => spawnSync(tool, ['--version']).status === 0;

const run = (tool, args, input) =>
  execFileSync(tool, args, { input, encoding: 'utf8', maxBuffer: 2 ** 30, stdio: 'pipe' });

const builds = {
  '-O1 -g': (clang) => clang('-O1', '-g'),
  '-O2': (clang) => clang('-O2'),
  mem2reg: (clang) =>
    run(
      'opt-22',
      ['-S', '-passes=mem2reg'],
      clang('-O0', '-Xclang', '-disable-O0-optnone', '-fno-discard-value-names'),
    ),
};

function compiled(path) {
  // The twins of the kernels are written for WebAssembly, which also gives 32-bit pointers their turn.
  const target = path.startsWith(pathOf('../kernels')) ? 'wasm32' : 'x86_64-linux-gnu';
  const clang = (...flags) =>
    run('clang-22', [`--target=${target}`, '-S', '-emit-llvm', '-w', ...flags, path, '-o', '-']);
  return Object.entries(builds).map(([name, build]) => ({ name: `${basename(path)} ${name}`, text: build(clang) }));
}

/** A `.ll` file as it is, a `.c` file in each build, or all such files in a folder. */
export function modulesAt(path) {
  if (!statSync(path).isDirectory())
    return path.endsWith('.c') ? compiled(path) : [{ name: basename(path), text: readFileSync(path, 'utf8') }];
  const names = readdirSync(path).filter((name) => /\.(ll|c)$/.test(name));
  return names.toSorted().flatMap((name) => modulesAt(join(path, name)));
}

export const compiledModules = () => [...modulesAt(pathOf('.')), ...modulesAt(pathOf('../kernels'))];

export const shortCircuitModules = () => [
  { name: 'short-circuit', text: shortCircuitFunctions.map(({ text }) => text).join('\n') },
];
