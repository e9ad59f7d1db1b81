/** Turns C text into the addon and into shared libraries, which are kept in the disk cache. */
import { createRequire } from 'node:module';
import { load } from './built-ins.ts';
import { findCompilers, runCompiler, type Compiler } from './c-compiler.ts';
import { cachedFile } from './disk-cache.ts';
import type { Toolchain } from './host.ts';

const sharedFlags = ['-shared', '-fPIC', '-fvisibility=hidden'];
const addonFlags = [
  '-std=gnu11',
  '-O2',
  '-ffp-contract=off',
  '-fno-math-errno',
  '-pthread',
  ...sharedFlags,
  ...(process.platform === 'darwin' ? ['-undefined', 'dynamic_lookup'] : []),
];

/** By file name. The build copies them beside the entries. */
function addonSources(): Record<string, string> {
  const fs = load('node:fs');
  const folder = new URL(import.meta.url.endsWith('.ts') ? '../runtime/native/addon/' : './addon/', import.meta.url);
  const names = fs.readdirSync(folder).filter((name) => /\.[ch]$/.test(name));
  return Object.fromEntries(names.toSorted().map((name) => [name, fs.readFileSync(new URL(name, folder), 'utf8')]));
}

function build(compiler: Compiler, files: Record<string, string>, flags: readonly string[], isAddon: boolean): string {
  const key = [compiler.identity, flags.join(' '), ...Object.entries(files).flat()];
  return cachedFile(key, isAddon ? 'node' : 'so', (output) => {
    const pathOf = (name: string) => load('node:path').join(output, '..', name);
    for (const [name, text] of Object.entries(files)) load('node:fs').writeFileSync(pathOf(name), text);
    const sources = Object.keys(files).flatMap((name) => (name.endsWith('.c') ? pathOf(name) : []));
    const extras = isAddon ? ['-I', headerFolder(), ...(process.platform === 'linux' ? ['-ldl'] : [])] : [];
    runCompiler(compiler, [...flags, ...sources, ...extras, '-lm'], output);
  });
}

const headerFolder = () => (createRequire(import.meta.url)('node-api-headers') as { include_dir: string }).include_dir;

/** The first choice comes first. Throws if there is none. */
export function findToolchains(): Toolchain[] {
  if (process.platform === 'win32') throw new Error('the native target does not run on Windows');
  return findCompilers().map((compiler) => ({
    vectorLimit: process.env.POLYLOOM_VECTORS || undefined,
    memoryLimit: process.constrainedMemory() || Number.MAX_SAFE_INTEGER,
    buildLibrary: (text, flags) => build(compiler, { 'library.c': text }, [...flags, ...sharedFlags], false),
    loadAddon(header) {
      const module = { exports: {} };
      process.dlopen(module, build(compiler, { ...addonSources(), 'interface.h': header }, addonFlags, true));
      return module.exports;
    },
  }));
}
