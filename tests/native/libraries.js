// A small hand-written library, which does one of several things to two arrays of f64.

import { onTestFinished } from 'vitest';
import { nativePlatform } from '../../src/driver/native-engine.ts';
import { hostInterface } from '../../src/runtime/native/library.ts';
import { NativeExecutable } from '../../src/runtime/native/native-executable.ts';

export const modes = { double: 0, count: 1, nested: 2, scratch: 3, evens: 4 };

// The frame: threads, mode, n, rounds, then seven slots for each of `from` and `to`, and two outputs.
const text = `#include <stdint.h>
${hostInterface}
#define EXPORT __attribute__((visibility("default")))
typedef struct { polyloom_host *host; const double *from; double *to; int threads, faults, busy[64], used[64]; } state;

static void count(void *closure, int32_t chunk, int32_t thread) {
  state *s = closure;
  if (thread < 0 || thread >= s->threads || __atomic_fetch_add(&s->busy[thread], 1, __ATOMIC_SEQ_CST)) s->faults = 1;
  s->to[chunk] += s->from[chunk];
  s->used[thread] = 1;
  __atomic_fetch_sub(&s->busy[thread], 1, __ATOMIC_SEQ_CST);
}

static void pair(void *closure, int32_t chunk, int32_t thread) {
  state *s = closure, inner = {s->host, s->from + 2 * chunk, s->to + 2 * chunk, s->threads};
  s->host->parallel(s->host, count, &inner, 2);
  if (inner.faults || !inner.used[thread]) s->faults = 1;
}

EXPORT double polyloom_plan(double *frame) {
  double n = frame[2], *from = frame + 4, *to = frame + 11;
  from[3] = to[5] = n;
  to[3] = frame[1] == ${modes.count} || frame[1] == ${modes.nested} ? n : 0;
  to[6] = frame[1] != ${modes.evens};
  return n > from[1] || n > to[1] ? -1 : n;
}

EXPORT void polyloom_run(polyloom_host *host, double *frame, void *const *arrays) {
  int mode = frame[1], n = frame[2];
  state s = {host, arrays[0], arrays[1], frame[0]};
  frame[19] = (uintptr_t)frame % 64;
  if (mode == ${modes.scratch}) {
    char *block = host->allocate(host, frame[3], 1);
    frame[18] = block ? (int)((uintptr_t)block % 64) : -1;
    for (int64_t at = 0; block && at < frame[3]; at++) frame[18] += block[at], block[at] = 1;
    host->release(host, block);
    return;
  }
  for (int round = 0; round < frame[3]; round++) {
    if (mode == ${modes.count}) host->parallel(host, count, &s, n);
    else if (mode == ${modes.nested}) host->parallel(host, pair, &s, n / 2);
    else for (int at = 0; at < n; at += mode == ${modes.evens} ? 2 : 1) s.to[at] = 2 * s.from[at];
  }
  frame[18] = s.faults;
}`;

/** Until the current test ends. */
export function limitMemory(bytes) {
  const { addon } = nativePlatform();
  addon.limitMemory(bytes);
  onTestFinished(() => addon.limitMemory(addon.processor().memoryBytes));
}

/** It takes `[mode, n, rounds or bytes, from, to]`, and gives the faults that it saw and the frame's misalignment. */
export function sampleExecutable({ plain = false } = {}) {
  const { toolchain, addon } = nativePlatform();
  const arrays = [
    { position: 3, element: 'f64', plain, written: false },
    { position: 4, element: 'f64', plain: false, written: true },
  ];
  const program = { scalars: [0, 1, 2], arrays, outputCount: 2, frameBytes: 160, parallel: true, math: [] };
  return toolchain.openLibrary(text, ['-O1'], (path) => new NativeExecutable(addon, path, program, []));
}
