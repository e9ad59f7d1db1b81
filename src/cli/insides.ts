/** What `polyloom explain` can show of the compiler's work on a kernel or a pipeline, beyond its remarks. */
import type { Args, Outputs } from '../driver/pipeline/compile.ts';
import type { Image } from '../driver/pipeline/image.ts';
import { kernelStages, pipelineStages, type Stage } from '../driver/stages/index.ts';
import { kernelSnapshots } from '../driver/stages/kernel.ts';
import { kernelPassNames, pipelinePassNames, type Snapshot } from '../driver/stages/passes.ts';
import { pipelineSnapshots } from '../driver/stages/pipeline.ts';
import type { ExportedPipeline } from './user-pipeline.ts';
import type { Workload } from './workload.ts';

export interface Insides {
  readonly passes: readonly string[];
  readonly stages: () => Stage[];
  readonly after: (passes: readonly string[]) => (Snapshot & { readonly title: string })[];
}

/** A pass may run several times: at several places in the order, and for each region or nest. */
function titled(snapshots: readonly Snapshot[]) {
  return snapshots.map((snapshot) => {
    const runs = snapshots.filter(({ pass }) => pass === snapshot.pass);
    const which = runs.length > 1 ? ` (${runs.indexOf(snapshot) + 1} of ${runs.length})` : '';
    return { ...snapshot, title: `after ${snapshot.pass}${which}` };
  });
}

export function insidesOf({ kernel, compiledArguments }: Workload, pipeline: ExportedPipeline | undefined): Insides {
  if (!pipeline) {
    return {
      passes: kernelPassNames(kernel.isOnGpu),
      stages: () => kernelStages(kernel.compiled, compiledArguments),
      after: (passes) => titled(kernelSnapshots(kernel.compiled, compiledArguments, passes)),
    };
  }
  const { outputs, options } = pipeline.recipe;
  const [args, target] = compiledArguments[0] as [Args<Image>, Outputs];
  return {
    passes: pipelinePassNames(),
    stages: () => pipelineStages(outputs, args, target, options),
    after: (passes) => titled(pipelineSnapshots(outputs, args, target, options, passes)),
  };
}
