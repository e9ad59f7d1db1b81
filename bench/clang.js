// Builds the C twins into one WebAssembly module, and runs them on a kernel's inputs.

import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Contender } from './contender.js';

const kernelFolder = fileURLToPath(new URL('kernels/', import.meta.url));
// The memory never grows: growth detaches a buffer, after which V8 checks for that in all JavaScript, slowing it.
const memoryBytes = 64 << 20;
const alignment = 64;

// The fastest flags that keep JavaScript's results: no -ffast-math and no contraction.
const compilerFlags = [
  '--target=wasm32',
  '-O3',
  '-msimd128',
  '-mnontrapping-fptoint',
  '-mbulk-memory',
  '-msign-ext',
  '-fno-math-errno',
  '-fno-trapping-math',
  '-ffp-contract=off',
  '-nostdlib',
];

export function hasClang() {
  return ['clang-22', 'wasm-ld-22'].every((tool) => spawnSync(tool, ['--version']).status === 0);
}

export function compileTwins() {
  const folder = mkdtempSync(join(tmpdir(), 'polyloom-twins-'));
  try {
    const sources = readdirSync(kernelFolder).filter((name) => name.endsWith('.c'));
    execFileSync('clang-22', [...compilerFlags, '-c', ...sources.map((name) => join(kernelFolder, name))], {
      cwd: folder,
    });
    execFileSync(
      'wasm-ld-22',
      ['--no-entry', '--export-all', `--initial-memory=${memoryBytes}`, '-o', 'twins.wasm', ...readdirSync(folder)],
      {
        cwd: folder,
      },
    );
    return new WebAssembly.Module(readFileSync(join(folder, 'twins.wasm')));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** The twin called `name`, with its arrays already in its own memory, so that no copy is timed. */
export function twinContender(twins, name, inputs) {
  const { exports } = new WebAssembly.Instance(twins, { Math });
  const arrays = inputs.filter((input) => ArrayBuffer.isView(input));
  let free = exports['__heap_base'].value;

  const place = (array) => {
    const address = Math.ceil(free / alignment) * alignment;
    free = address + array.byteLength;
    return new array.constructor(exports.memory.buffer, address, array.length);
  };
  const call = (args) => exports[name](...args.map((arg) => arg.byteOffset ?? arg), arrays[0].length);
  return new Contender(inputs, call, place);
}
