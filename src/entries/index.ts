/** The entry `polyloom`. */

export type { Remark } from '../core/diagnostics.ts';
export type { Explanation } from '../driver/explain.ts';
export { kernel, type Kernel } from '../driver/kernel.ts';
export type { KernelOptions } from '../driver/options.ts';
export type { Profile, ProfileRow } from '../driver/profile/profiler.ts';
export type { TraceEvent } from '../driver/trace/events.ts';
export { alloc } from '../runtime/alloc.ts';
