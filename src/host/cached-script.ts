/**
 * Loads a CommonJS bundle with V8's code cache, in Node. Parsing the compiler and turning it into bytecode takes longer
 * than compiling a kernel with it. V8 ignores a cache that another version made, and then only that time is lost.
 */
import { load } from './built-ins.ts';

const { readFileSync } = load('node:fs');
const { Script } = load('node:vm');

type LoadPart = (name: string, imports: object) => unknown;
type Bundle = (module: { exports: unknown }, require: () => unknown, loadPart: LoadPart, url: string) => void;

export interface LoadedScript {
  readonly exports: unknown;
  /** For each part that was loaded, the bytecode of everything that has run so far, and where to save it. */
  createCaches(): [URL, Uint8Array][];
}

const cacheFileOf = (bundle: URL) => new URL(`${bundle.href}.cache`);

function cacheOf(bundle: URL): Uint8Array | undefined {
  try {
    return readFileSync(cacheFileOf(bundle));
  } catch {
    return undefined;
  }
}

/** Every `require` in the bundle gives `imports`. Its `loadPart` loads a bundle beside it, with further imports. */
export function loadScript(bundle: URL, imports: object): LoadedScript {
  const scripts = new Map<URL, InstanceType<typeof Script>>();
  const loadPart: LoadPart = (name, more) => {
    const file = new URL(name, bundle);
    // The bundles are made of modules, which are strict.
    const source = `(function (module, require, loadPart, scriptUrl) {'use strict';${readFileSync(file, 'latin1')}\n})`;
    const script = new Script(source, { filename: file.href, cachedData: cacheOf(file) });
    const [module, given] = [{ exports: {} }, { ...imports, ...more }];
    (script.runInThisContext() as Bundle)(module, () => given, loadPart, file.href);
    scripts.set(file, script);
    return module.exports;
  };
  return {
    exports: loadPart(bundle.href, {}),
    createCaches: () => Array.from(scripts, ([file, script]) => [cacheFileOf(file), script.createCachedData()]),
  };
}
