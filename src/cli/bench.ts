/** `polyloom bench`: times each of a module's kernels, or its pipeline, beside plain JavaScript, and compares the results. */
import { InputError } from './failures.ts';
import { pipelineWorkload } from './pipeline-workload.ts';
import { formatRace, race, whyDifferent } from './race.ts';
import { exportedKernels, loadModule, type ModuleOptions } from './user-module.ts';
import { exportedPipeline } from './user-pipeline.ts';
import { workloadsFor } from './workload.ts';

const millisecondsPerSide = 1000;

export async function bench(file: string, options: ModuleOptions): Promise<void> {
  const module = await loadModule(file, options);
  const pipeline = exportedPipeline(module, options.export);
  const workloads = pipeline
    ? [await pipelineWorkload(module, pipeline, options)]
    : await workloadsFor(module, exportedKernels(module, options.export), options);
  let agree = true;
  for (const workload of workloads) {
    const result = await race(workload, millisecondsPerSide);
    console.log(`${workload.kernel.name}\n${formatRace(result)}`);
    agree &&= result.agrees;
    // The next kernel may have the same arguments.
    result.before.restore();
  }
  if (!agree) throw new InputError(whyDifferent);
}
