/**
 * What the compiler makes of a kernel or a pipeline on its way, as text that is linked to the source. It serves the
 * playground and `polyloom explain`, and no public entry loads it.
 */

export { kernelStages } from './kernel.ts';
export { pipelineStages } from './pipeline.ts';
export { stageNames, type Stage, type StageName } from './stage.ts';
