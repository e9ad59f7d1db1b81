/**
 * Loads a CommonJS bundle with V8's code cache, in Node. Parsing the compiler and turning it into bytecode takes longer
 * than compiling a kernel with it. V8 ignores a cache that another version made, and then only that time is lost.
 */
import { load } from './built-ins.ts';

const { readFileSync } = load('node:fs');
const { Script } = load('node:vm');

type Bundle = (module: { exports: unknown }, require: () => unknown) => void;

export interface LoadedScript {
  readonly exports: unknown;
  /** The bytecode of everything that has run so far, to be saved as the bundle's name plus `.cache`. */
  createCache(): Uint8Array;
}

function cacheOf(bundle: URL): Uint8Array | undefined {
  try {
    return readFileSync(new URL(`${bundle.href}.cache`));
  } catch {
    return undefined;
  }
}

/** Every `require` in the bundle gives `imports`. */
export function loadScript(bundle: URL, imports: unknown): LoadedScript {
  const source = `(function (module, require) {${readFileSync(bundle, 'latin1')}\n})`;
  const script = new Script(source, { filename: bundle.href, cachedData: cacheOf(bundle) });
  const module = { exports: {} };
  (script.runInThisContext() as Bundle)(module, () => imports);
  return { exports: module.exports, createCache: () => script.createCachedData() };
}
