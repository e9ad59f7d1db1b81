/** `polyloom/runtime`: what code that was compiled ahead of time needs, without the compiler. */
export type { BuiltPipeline } from '../driver/built/pipeline/glue.ts';
export type { Kernel } from '../driver/kernel.ts';
export { image, type Image } from '../driver/pipeline/image.ts';
export { fromImageData, toImageData } from '../driver/pipeline/image-data.ts';
export { PipelineError } from '../pipeline/errors.ts';
export { alloc } from '../runtime/alloc.ts';
export { built } from '../runtime/built.ts';
export { builtProgram } from '../runtime/built-programs.ts';
export { Executable, type Refusal } from '../runtime/executable.ts';
export { availableThreads } from '../runtime/pool.ts';
export type { Program } from '../runtime/program.ts';
export { support } from '../runtime/support.ts';
