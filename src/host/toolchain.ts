/** Turns C text into the addon and into shared libraries, which are kept in the disk cache. */
import { createRequire } from 'node:module';
import { load } from './built-ins.ts';
import { findCompilers, runCompiler, type Compiler } from './c-compiler.ts';
import { openCachedFile } from './disk-cache.ts';
import type { Toolchain } from './host.ts';

/**
 * They follow the words of `CC`, and so overrule them. A library that is linked with fast math makes the whole process
 * flush denormals to zero, JavaScript included.
 */
const firstFlags = ['-fno-fast-math', '-fno-unsafe-math-optimizations', '-fno-finite-math-only', '-w'];
const sharedFlags = ['-shared', '-fPIC', '-fvisibility=hidden'];
const addonFlags = [
  '-std=gnu11',
  '-O2',
  '-ffp-contract=off',
  '-fno-math-errno',
  '-pthread',
  ...(process.platform === 'linux' ? ['-ldl'] : []),
  ...(process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : []),
];

/** By file name. The build copies them beside the entries. */
function addonSources(): Record<string, string> {
  const fs = load('node:fs');
  const folder = new URL(import.meta.url.endsWith('.ts') ? '../runtime/native/addon/' : './addon/', import.meta.url);
  const names = fs.readdirSync(folder).filter((name) => /\.[ch]$/.test(name));
  return Object.fromEntries(names.toSorted().map((name) => [name, fs.readFileSync(new URL(name, folder), 'utf8')]));
}

/** Writes the files beside the output, and compiles them. */
function build(compiler: Compiler, files: Record<string, string>, flags: readonly string[], output: string): void {
  const pathOf = (name: string) => load('node:path').join(output, '..', name);
  for (const [name, text] of Object.entries(files)) load('node:fs').writeFileSync(pathOf(name), text);
  const sources = Object.keys(files).flatMap((name) => (name.endsWith('.c') ? pathOf(name) : []));
  runCompiler(compiler, [...firstFlags, ...sources, ...flags, ...sharedFlags, '-lm'], output);
}

const keyOf = ({ identity }: Compiler, flags: readonly string[], ...texts: string[]) => [
  identity,
  ...firstFlags,
  ...flags,
  ...sharedFlags,
  ...texts,
];

/** By compiler. Kernels and pipelines are bundled apart, and are to count their memory in one addon. */
const addons = new Map<string, unknown>();

function loadAddon(compiler: Compiler, header: string): unknown {
  if (addons.has(compiler.identity)) return addons.get(compiler.identity);
  // The build's digest covers the sources, which spares a warm start reading them.
  const sources = typeof POLYLOOM_BUILD === 'string' ? [POLYLOOM_BUILD] : Object.values(addonSources());
  const make = (output: string) => {
    const headers = createRequire(import.meta.url)('node-api-headers') as { include_dir: string };
    build(compiler, { ...addonSources(), 'interface.h': header }, [...addonFlags, '-I', headers.include_dir], output);
  };
  const addon = openCachedFile(keyOf(compiler, addonFlags, header, ...sources), 'node', make, (path) => {
    const module = { exports: {} };
    process.dlopen(module, path);
    return module.exports;
  });
  addons.set(compiler.identity, addon);
  return addon;
}

/** The first choice comes first. Throws if there is none. */
export function findToolchains(): Toolchain[] {
  if (process.platform === 'win32') throw new Error('the native target does not run on Windows');
  return findCompilers().map((compiler) => ({
    vectorLimit: process.env.POLYLOOM_VECTORS || undefined,
    memoryLimit: process.constrainedMemory() || Number.MAX_SAFE_INTEGER,
    openLibrary(text, flags, open) {
      const make = (output: string) => build(compiler, { 'library.c': text }, flags, output);
      return openCachedFile(keyOf(compiler, flags, text), 'so', make, open);
    },
    loadAddon: (header) => loadAddon(compiler, header),
  }));
}
