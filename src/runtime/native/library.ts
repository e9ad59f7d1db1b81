/**
 * What the C back end hands to the native runtime: a shared library, which talks through the frame of `../program.ts`.
 * One addon loads all libraries, and owns the threads. A library exports
 *
 *   double polyloom_plan(double *frame)     as `plan` does
 *   void polyloom_run(polyloom_host *host, double *frame, void *const *arrays)
 *                                           as `run` does. `arrays` has the address of element 0 of each array, in place
 *                                           of the frame's address slots. The frame is aligned to 64 bytes.
 *   double (*polyloom_NAME)(double, …)      for each name in `math`, a pointer that the addon fills in before any call
 *
 * Compiled code touches no byte outside an array's length, and writes none outside its out range. It may read, and
 * discard, elements outside the in range. An array has fewer than 2^31 elements.
 */

import type { Program } from '../program.ts';

export const hostInterface = `typedef void polyloom_task(void *closure, int32_t chunk, int32_t thread);
typedef struct polyloom_host polyloom_host;
struct polyloom_host {
  /* Runs each chunk once, and returns when all are done. No two run at once with the same thread, which is below the
     frame's thread count. */
  void (*parallel)(polyloom_host *host, polyloom_task *task, void *closure, int32_t chunks);
  /* Gives memory aligned to 64 bytes, or null. Any thread may call it, and frees what it got. */
  void *(*allocate)(polyloom_host *host, int64_t bytes, int32_t is_cleared);
  /* Does nothing with null. */
  void (*release)(polyloom_host *host, void *block);
};`;

export interface NativeProgram extends Omit<Program, 'bytes'> {
  /** The functions of `Math` that it calls. `hypot` has its number of operands appended. */
  readonly math: readonly string[];
}
