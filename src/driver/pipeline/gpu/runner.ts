/** Runs one pipeline on WebGPU, or where that fails, does as the option `fallback` says. */

import { warn } from '#host';
import { nowhere, remark, type Remark } from '../../../core/diagnostics.ts';
import { openGpu } from '../../../runtime/gpu/device.ts';
import { GpuUnavailable } from '../../../runtime/gpu/errors.ts';
import { assume, exactly, inBuckets, numbersOf, type Assumptions, type Call, type Policy } from '../assumptions.ts';
import { GpuImage } from '../gpu-image.ts';
import type { Image } from '../image.ts';
import { Misuse } from '../misuse.ts';
import { Runner, type Prepared } from '../runner.ts';
import { waitFor, type Steps } from '../steps.ts';
import type { Job, Version } from '../version.ts';
import { execute, shaderOf } from './execute.ts';
import { dispatchesOf, type Dispatch } from './plan.ts';
import { GpuCompiler, requireFastMath, type GpuVersion } from './version.ts';

/** The first versions are for one shape of each image: tiles are known to be whole, and narrow elements to fill words. */
const shapedVersionLimit = 4;

const describe = ({ subject, message }: GpuUnavailable) => (subject ? `${subject}: ${message}` : message);

class GpuRunner extends Runner {
  private readonly compiler: GpuCompiler;
  private readonly onCpu: Runner;
  private readonly plans = new WeakMap<Prepared, readonly Dispatch[]>();
  /** Why the last call ran on the CPU, if it did. */
  private reason: Remark | undefined;
  private hasWarned = false;

  constructor(job: Job) {
    super(job);
    if (job.settings.math !== 'fast') requireFastMath(job.pipeline);
    this.compiler = new GpuCompiler(job);
    this.onCpu = new Runner({ ...job, settings: { ...job.settings, target: 'wasm' } });
  }

  override get latest(): Version | undefined {
    const instead = this.reason && this.onCpu.latest;
    return instead ? { ...instead, remarks: [this.reason as Remark, ...instead.remarks] } : super.latest;
  }

  override sketch(call: Call): Version {
    const numbers = numbersOf(call);
    return this.compile(assume(this.pipeline, this.policyFor(numbers)), numbers);
  }

  protected override policyFor(numbers: readonly number[]): Policy {
    if (this.versions.length >= shapedVersionLimit) return super.policyFor(numbers);
    return (quantity, at) =>
      (quantity.role === 'extent' || quantity.role === 'stride' ? exactly : inBuckets)(numbers)(quantity, at);
  }

  /** Over a whole bucket a block may seem to need far more than it does for these numbers. */
  protected override isWorthKeeping(version: Version, numbers: readonly number[]): boolean {
    const { excess } = version as GpuVersion;
    return excess <= 1 || this.compiler.compile(assume(this.pipeline, exactly(numbers)), numbers).excess >= excess;
  }

  protected override compile(assumptions: Assumptions, numbers: readonly number[]): GpuVersion {
    const version = this.compiler.compile(assumptions, numbers);
    const refusals = version.launches
      .map(({ kernel }) => shaderOf(kernel))
      .filter((it) => it instanceof GpuUnavailable);
    const remarks = refusals.map((it) => remark('declined', nowhere, describe(it), it.help));
    return { ...version, remarks: [...remarks, ...version.remarks] };
  }

  override *run(call: Call<Image>): Steps<void> {
    const { fallback } = this.job.settings;
    const failure = yield* waitFor(this.attempt(call));
    this.reason = undefined;
    if (!failure) return;
    const staysOnGpu = [...call.inputs, ...call.outputs].flat().some((it: unknown) => it instanceof GpuImage);
    if (fallback === 'throw' || staysOnGpu)
      throw new Misuse(failure.subject || this.name, failure.message, failure.help);
    this.reason = remark('fallback', nowhere, `this runs as WebAssembly: ${describe(failure)}`, failure.help);
    if (fallback === 'warn' && !this.hasWarned) {
      const help = failure.help && `\n  help: ${failure.help}`;
      warn(`polyloom: ${this.name} cannot run on the GPU: ${describe(failure)}${help}\n  WebAssembly runs instead.`);
      this.hasWarned = true;
    }
    yield* this.onCpu.run(call, true);
  }

  private async attempt(call: Call<Image>): Promise<GpuUnavailable | undefined> {
    const prepared = this.prepare(call);
    const version = prepared.version as GpuVersion;
    try {
      const dispatches = this.plans.get(prepared) ?? dispatchesOf(version, prepared.numbers);
      this.plans.set(prepared, dispatches);
      await execute(await openGpu(this.job.settings.device), version, dispatches, call, prepared.demanded);
      return undefined;
    } catch (error) {
      if (error instanceof GpuUnavailable) return error;
      throw error;
    }
  }
}

export const gpuRunner = (job: Job): Runner => new GpuRunner(job);
