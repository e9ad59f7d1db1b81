/** Schedules and lowers one version of a pipeline for a GPU. */

import { layoutOf } from '../../../backends/gpu/layout.ts';
import { InternalError, nowhere, remark, type Remark } from '../../../core/diagnostics.ts';
import { substituter } from '../../../loops/expressions.ts';
import { webAssembly } from '../../../loops/machine.ts';
import { statementsIn } from '../../../loops/traversal.ts';
import { freedomOnGpu, type Freedom } from '../../../pipeline/auto/gpu-freedom.ts';
import { autoscheduleOnGpu } from '../../../pipeline/auto/gpu.ts';
import { printSchedule } from '../../../pipeline/auto/printing.ts';
import { scheduled, type Schedule } from '../../../pipeline/auto/schedule.ts';
import { nodesUnder } from '../../../pipeline/calls.ts';
import { expressionsOfStage, stageName, type Pipeline } from '../../../pipeline/definitions.ts';
import { PipelineError } from '../../../pipeline/errors.ts';
import { launchesIn, stepsOf, type Launch, type Steps } from '../../../pipeline/gpu/kernels.ts';
import { hasGpuLoops } from '../../../pipeline/lower/grid.ts';
import { inferBounds, lower } from '../../../pipeline/lower/index.ts';
import { leastLimits } from '../../../runtime/gpu/limits.ts';
import type { Assumptions } from '../assumptions.ts';
import { withinStack } from '../misuse.ts';
import { typicalValues } from '../scheduling.ts';
import type { Job, Version } from '../version.ts';

export interface GpuVersion extends Version {
  readonly steps: Steps;
  readonly launches: readonly Launch[];
  /** How many times its largest kernel exceeds what every device has, of threads or of memory. At most 1 if all fit. */
  readonly excess: number;
}

/** The bytes of variables that WebGPU promises a thread. */
const threadBytes = 8192;

/** GPUs round in their own ways, so the user has to allow that. */
export function requireFastMath({ funcs }: Pipeline): void {
  for (const func of funcs) {
    for (const [at, stage] of func.stages.entries()) {
      if (![...nodesUnder(expressionsOfStage(stage))].some(({ type }) => type.kind === 'float')) continue;
      const problem = 'it computes with floats, and a GPU does not round them as written';
      const help = "compile with math: 'fast', or compute with integers, which are exact";
      throw new PipelineError(stageName(func, at), problem, help, stage.site);
    }
  }
}

function excessOf({ kernel }: Launch): number {
  const { workgroupSize, workgroupBytes } = layoutOf(kernel);
  const frames = statementsIn(kernel.body).flatMap((s) => (s.kind === 'allocate' && s.storage === 'frame' ? s : []));
  return Math.max(
    workgroupSize.reduce((a, b) => a * b) / leastLimits.maxComputeInvocationsPerWorkgroup,
    workgroupBytes / leastLimits.maxComputeWorkgroupStorageSize,
    frames.reduce((sum, it) => sum + it.length.range.max * Math.max(4, it.buffer.element.bits / 8), 0) / threadBytes,
  );
}

export class GpuCompiler {
  private readonly job: Job;
  private readonly freedom: Freedom;
  private readonly notes: Remark[] = [];

  constructor(job: Job) {
    const { pipeline, open, settings } = job;
    const isForGpu = pipeline.funcs.some(hasGpuLoops);
    const mode = settings.schedule ?? (isForGpu ? 'manual' : 'auto');
    this.job = job;
    this.freedom = freedomOnGpu(pipeline, mode, settings.math === 'fast');
    if (!isForGpu && (open ?? pipeline).funcs.some(({ schedule }) => schedule.isScheduled)) {
      const message = 'the schedule has no loop on the GPU, so an automatic one takes its place';
      this.notes.push(remark('scheduled', nowhere, message, 'use gpuTile, gpuBlocks and gpuThreads to write your own'));
    }
  }

  /** The autoscheduler only estimates what a block needs, so where that does not fit it tries again without. */
  compile(assumptions: Assumptions, numbers: readonly number[]): GpuVersion {
    const { job, freedom } = this;
    const typical = substituter(typicalValues(job, assumptions, numbers));
    const situation = { binding: assumptions.binding, typical, fastMath: job.settings.math === 'fast' };
    return withinStack(job.pipeline.outputs, () => {
      const [joined, apart] = [true, false].map(
        (mayJoin) => () => this.versionOf(assumptions, autoscheduleOnGpu(freedom, situation, mayJoin)),
      );
      const first = joined();
      return first.excess > 1 ? [first, apart()].reduce((a, b) => (b.excess < a.excess ? b : a)) : first;
    });
  }

  private versionOf(assumptions: Assumptions, schedule: Schedule): GpuVersion {
    const { job, freedom } = this;
    const pipeline = scheduled(freedom.pipeline, schedule, job.settings.math === 'fast');
    const remarks = [...this.notes];
    const options = { machine: webAssembly(1), gpu: { remarks }, failure: [], optimize: <Nest>(nest: Nest) => nest };
    const { demands, checks, body, loopNest } = lower(pipeline, assumptions.binding, options);
    const steps = stepsOf(body);
    const launches = launchesIn(steps);
    // A schedule that is set aside still refuses what it was told to.
    const mayFail = job.pipeline.funcs.some(({ stages }) => stages.some((it) => it.schedule.failure));
    return {
      ...assumptions,
      target: 'webgpu',
      demands,
      checks: [...checks, ...(mayFail ? inferBounds(job.pipeline, assumptions.binding).checks : [])],
      load() {
        throw new InternalError('a version for a GPU has no code for the CPU');
      },
      isParallel: false,
      loopNest,
      schedule: schedule.length > 0 ? printSchedule(freedom.pipeline, schedule) : '',
      remarks,
      steps,
      launches,
      excess: Math.max(0, ...launches.map(excessOf)),
    };
  }
}
