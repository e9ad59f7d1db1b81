// Which C compilers the tests can use.

import { hasCompiler } from '../backends/c-runner.js';

/** For `skipIf`. Continuous integration has to have what is missing. */
export function lacks(isThere, what) {
  if (!isThere && process.env.CI) throw new Error(`the tests of the native target need ${what}`);
  return !isThere;
}

export const usualCompiler = process.platform === 'win32' ? undefined : ['clang', 'cc', 'gcc'].find(hasCompiler);

export const lacksCompiler = lacks(usualCompiler, 'a C compiler');
