// Makes a function from source text, for tests that generate or transform their programs.

import { compileFunction } from 'node:vm';

export function evaluate(source) {
  return compileFunction(`'use strict'; return ${source};`)();
}
