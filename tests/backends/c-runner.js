// Runs loops as C, in a program of their own, with the sanitizers if asked. Each buffer is a block of exactly its size.

import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { compileLibrary } from '../../src/backends/c/library.ts';
import { flagsOf } from '../../src/backends/c/target.ts';
import { nowhere } from '../../src/core/diagnostics.ts';
import { f64, i32 } from '../../src/core/types.ts';
import { constant, variable } from '../../src/loops/expressions.ts';
import { hostInterface } from '../../src/runtime/native/library.ts';
import { scratchFolder } from '../scratch.js';

const main = (count, frameBytes) => `
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  static double frame[${frameBytes / 8}];
  static void *arrays[${count}];
  static double sizes[${count}];
  if (fread(frame, 8, ${count}, stdin) + fread(sizes, 8, ${count}, stdin) != ${2 * count}) return 1;
  for (int at = 0; at < ${count}; at++) if (!fread(arrays[at] = malloc(sizes[at]), sizes[at], 1, stdin)) return 1;
  polyloom_run(0, frame, arrays);
  for (int at = 0; at < ${count}; at++) fwrite(arrays[at], sizes[at], 1, stdout);
}`;

export const hasCompiler = (name) => spawnSync(name, ['--version']).status === 0;

export function canRun(vectors) {
  if (vectors === 'portable' || process.env.C_EMULATOR) return true;
  if (process.platform !== 'linux') return false;
  const flag = { sse: 'sse4_2', avx2: 'avx2', avx512: 'avx512bw', neon: 'asimd' }[vectors];
  return readFileSync('/proc/cpuinfo', 'utf8').split(/\s/).includes(flag);
}

/** A parallel loop of one chunk makes a body a function of its own, and one long function would be slow to compile. */
const asTask = (body) => ({
  kind: 'for',
  variable: variable('chunk', i32),
  thread: variable('thread', i32),
  start: constant(i32, 0),
  end: constant(i32, 1),
  body,
  location: nowhere,
});

/** Fills `arrays`, which has a typed array for each buffer, with what the bodies leave there. */
export function runAsC(compiler, target, bodies, arrays, sanitized) {
  const slots = new Map([...arrays.keys()].map((buffer, slot) => [buffer, slot]));
  const source = {
    plan: { parameters: [], body: [] },
    run: { parameters: [], body: bodies.map(asTask) },
    frame: { name: 'frame', element: f64 },
    slotCount: slots.size,
    planSlot: 0,
    addressSlots: slots,
    lengthSlots: slots,
    frameParts: new Map(),
  };
  const { text, frameBytes } = compileLibrary(source, target, hostInterface);
  const folder = scratchFolder();
  const [file, program] = [join(folder, 'loops.c'), join(folder, 'loops')];
  writeFileSync(file, text + main(slots.size, frameBytes));
  const emulator = process.env.C_EMULATOR?.split(' ') ?? [];
  const sanitizers = ['-O0', '-fsanitize=address,undefined,float-cast-overflow', '-fno-sanitize-recover=all'];
  const mode = emulator.length > 0 ? ['-static'] : sanitized ? sanitizers : ['-O1'];
  execFileSync(compiler, [...flagsOf(target), ...mode, '-Werror', file, '-o', program, '-lm']);

  const views = [...arrays.values()];
  const sizes = Float64Array.from([...views.map((it) => it.length), ...views.map((it) => it.byteLength)]);
  const input = Buffer.concat([sizes, ...views].map((it) => new Uint8Array(it.buffer)));
  const [command, ...rest] = [...emulator, program];
  const output = execFileSync(command, rest, {
    input,
    maxBuffer: 2 ** 30,
    env: { ...process.env, ASAN_OPTIONS: 'detect_leaks=0' },
  });
  views.reduce((at, view) => at + output.copy(new Uint8Array(view.buffer), 0, at, at + view.byteLength), 0);
}
