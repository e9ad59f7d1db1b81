/** The entry `polyloom/pipeline`. */

export type { Remark } from '../core/diagnostics.ts';
export type { Explanation } from '../driver/explain.ts';
export { compile, type CompiledPipeline } from '../driver/pipeline/compile.ts';
export type { PipelineExplanation } from '../driver/pipeline/explain.ts';
export { external, type ExternalOptions } from '../driver/pipeline/external.ts';
export type { GpuImage, KeptImage } from '../driver/pipeline/gpu-image.ts';
export { dispatchPlan, emit, type DispatchPlan, type EmitOptions } from '../driver/pipeline/gpu/emit.ts';
export { toGpu } from '../driver/pipeline/gpu/kept.ts';
export { image, type Image, type ImageOptions } from '../driver/pipeline/image.ts';
export { fromImageData, toImageData } from '../driver/pipeline/image-data.ts';
export type { PipelineOptions } from '../driver/pipeline/options.ts';
export type { Region as ImageRegion } from '../driver/pipeline/region.ts';
export type { Profile, ProfileRow } from '../driver/profile/profiler.ts';
export type { TraceEvent } from '../driver/trace/events.ts';
export { PipelineError } from '../pipeline/errors.ts';
export * from '../pipeline/funcs/index.ts';
export * from '../pipeline/language/index.ts';
export { alloc } from '../runtime/alloc.ts';
