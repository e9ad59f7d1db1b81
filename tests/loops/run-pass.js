// Runs a loop pass from text to text. The interpreter sees to it that the two texts mean the same.

import { expect } from 'vitest';
import { range } from '../../src/core/ranges.ts';
import { index } from '../../src/core/types.ts';
import { integer, variable } from '../../src/loops/expressions.ts';
import { interpret } from '../../src/loops/interpreter.ts';
import { webAssembly } from '../../src/loops/machine.ts';
import { parseProcedure } from '../../src/loops/parse.ts';
import { printBody } from '../../src/loops/text.ts';
import { verify } from '../../src/loops/verify.ts';
import { inType } from '../core/values.js';
import { Random } from '../fuzz/random.js';

const length = 1024;
const threads = variable('threads', index, range(1, 64));

export const contextOf = ({ parameters, buffers }) => ({
  samples: new Map([...parameters.map((it) => [it, inType(it.type, 100)]), [threads, 1n]]),
  lengths: new Map(buffers.map((buffer) => [buffer, integer(length)])),
  threads,
  machine: webAssembly(2),
  fastMath: false,
  eager: true,
  remarks: [],
  describe: (site) => `access ${site}`,
});

/** What the buffers hold after a run in which every parameter is `size`. */
export function memoryAfter({ parameters, body }, buffers, size) {
  const random = new Random(size);
  const contents = buffers.map(({ element }) => Array.from({ length }, () => inType(element, random.integer(-99, 99))));
  const over = (cells) => ({ length, get: (at) => cells[at], set: (at, value) => (cells[at] = value) });
  const values = new Map([...parameters.map((it) => [it, inType(it.type, size)]), [threads, 2n]]);
  interpret(body, values, new Map(buffers.map((buffer, at) => [buffer, over(contents[at])])), 2);
  return contents;
}

/** A pass may give a body or a procedure. The text may use the parameter `n` without declaring it. */
export function after(pass, text) {
  const before = parseProcedure(`parameter n: index in [0, 200]\n${text}`);
  verify(before, 'parsing');
  const result = pass(before.body, contextOf(before), before);
  const { parameters = before.parameters, body = result } = result;
  verify({ parameters: [...parameters, threads], body }, pass.name);
  for (const size of [0, 1, 7, 100]) {
    expect(memoryAfter({ parameters, body }, before.buffers, size)).toEqual(memoryAfter(before, before.buffers, size));
  }
  return printBody(body);
}
