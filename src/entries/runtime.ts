/** `polyloom/runtime`: what code that was compiled ahead of time needs, without the compiler. */
export type { Kernel } from '../driver/kernel.ts';
export { alloc } from '../runtime/alloc.ts';
export { built } from '../runtime/built.ts';
export { Executable, type Refusal } from '../runtime/executable.ts';
export { availableThreads } from '../runtime/pool.ts';
export type { Program } from '../runtime/program.ts';
export { support } from '../runtime/support.ts';
