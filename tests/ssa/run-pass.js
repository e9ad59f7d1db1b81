// Runs an SSA pass from text to text, and verifies both.

import { parseFunction } from '../../src/ssa/parse.ts';
import { printFunction } from '../../src/ssa/text.ts';
import { verify } from '../../src/ssa/verify.ts';

/** The declarations are left out of the result. */
export function after(pass, text) {
  const fn = parseFunction(text);
  verify(fn, 'parsing');
  pass(fn);
  verify(fn, pass.name);
  return printFunction(fn).replaceAll(/^(?:parameter|buffer) .*\n/gm, '');
}
