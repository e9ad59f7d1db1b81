/** `polyloom bench`: times each of a module's kernels, or its pipeline, beside plain JavaScript, and compares the results. */
import { InputError, UsageError } from './failures.ts';
import { pipelineWorkload } from './pipeline-workload.ts';
import { reportProfile, withProfiling, type ProfileOptions } from './profile.ts';
import { formatRace, race, whyDifferent } from './race.ts';
import { exportedKernels, loadModule } from './user-module.ts';
import { exportedPipeline } from './user-pipeline.ts';
import { workloadsFor } from './workload.ts';

const millisecondsPerSide = 1000;

export async function bench(file: string, given: ProfileOptions): Promise<void> {
  const options = withProfiling(given);
  const module = await loadModule(file, options);
  const pipeline = exportedPipeline(module, options.export);
  const workloads = pipeline
    ? [await pipelineWorkload(module, pipeline, options)]
    : await workloadsFor(module, exportedKernels(module, options.export), options);
  if (options.timeline !== undefined && workloads.length > 1)
    throw new UsageError('--timeline holds one kernel; choose it with --export');
  let agree = true;
  for (const workload of workloads) {
    const result = await race(workload, millisecondsPerSide);
    console.log(`${workload.kernel.name}\n${formatRace(result)}`);
    reportProfile(workload, options);
    agree &&= result.agrees;
    // The next kernel may have the same arguments.
    result.before.restore();
  }
  if (!agree) throw new InputError(whyDifferent);
}
