/** `polyloom/runtime`: what code that was compiled ahead of time needs, without the compiler. */
export { alloc } from '../runtime/alloc.ts';
export { Executable, type Refusal } from '../runtime/executable.ts';
export { availableThreads } from '../runtime/pool.ts';
export type { Program } from '../runtime/program.ts';
