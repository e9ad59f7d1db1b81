/** The entry `polyloom/register`, for `node --import`: kernels get their free variables and their places in the file. */

import Module, { createRequire, register } from 'node:module';
import { mayHaveWork } from './filter.ts';
import { fileURLToPath } from 'node:url';

register('./hooks.js', import.meta.url);

// What `require` loads does not pass those hooks.
const modules = Module.prototype as unknown as {
  _compile: (code: string, file: string, ...rest: unknown[]) => unknown;
};
const ownFolder = fileURLToPath(new URL('.', import.meta.url));
const compile = modules._compile;
modules._compile = function (code, file, ...rest) {
  const loader =
    mayHaveWork(code) &&
    !file.startsWith(ownFolder) &&
    (createRequire(import.meta.url)('./loader.js') as typeof import('./loader.ts'));
  return compile.call(this, loader ? loader.transformed(code, file) : code, file, ...rest);
};
