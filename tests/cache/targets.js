// The targets that have a disk cache. Without a C compiler the native one is skipped, or fails in CI.

import { findCompilers } from '../../src/host/c-compiler.ts';

function hasCompiler() {
  try {
    return findCompilers().length > 0;
  } catch {
    return false;
  }
}

export const targets = [
  { target: 'wasm', skip: false },
  { target: 'native', skip: !hasCompiler() && !process.env.CI },
];
