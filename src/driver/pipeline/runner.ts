/** Runs one pipeline: picks or compiles the version for a call, and checks the call against it. */

import { nowhere, type Remark } from '../../core/diagnostics.ts';
import { range } from '../../core/ranges.ts';
import { nodesOf } from '../../loops/expressions.ts';
import type { InputDefinition, Pipeline } from '../../pipeline/definitions.ts';
import { PipelineError } from '../../pipeline/errors.ts';
import { inferBounds, mayBeUnbounded } from '../../pipeline/lower/index.ts';
import { cachedVersion } from '../cache/pipeline-cache.ts';
import { retreat } from '../native-fallback.ts';
import { admits, assume, exactly, generally, inBuckets, numbersOf } from './assumptions.ts';
import type { Assumptions, Call, Policy } from './assumptions.ts';
import { readersOf, regionOf, tooSmall, valuation } from './demands.ts';
import { Launcher, type Demanded } from './launcher.ts';
import { Misuse } from './misuse.ts';
import { areSame, covers } from './region.ts';
import { compileVersion, type Bounds, type Job, type Version } from './version.ts';

/** After this many versions, new ones are general in each number that has varied. */
export const specialVersionLimit = 8;
/** The most versions to keep that serve only one set of numbers. */
const exactVersionLimit = 16;
/** Stands for the mins and extents of an input that a bounds query was not given. */
const unknownLimit = 2 ** 24;

export interface Prepared {
  readonly numbers: readonly number[];
  readonly version: Version;
  readonly demanded: Demanded;
}

export class Runner extends Launcher {
  readonly open: Job['open'];
  protected job: Job;
  /** Why it left the native target, if it did. */
  private retreated: Remark | undefined;
  protected readonly versions: Version[] = [];
  private readonly exactVersions: Version[] = [];
  private last: Prepared | undefined;
  private lastQuery: { readonly key: readonly unknown[]; readonly demanded: Demanded } | undefined;

  constructor(job: Job) {
    super(job.pipeline, job.settings);
    this.job = job;
    this.open = job.open;
  }

  /** The version of the last call. */
  get latest(): Version | undefined {
    return this.last?.version;
  }

  /** Throws if the pipeline is at fault, whatever its checks would say of this call. */
  validate(call: Call): void {
    if (mayBeUnbounded(this.pipeline)) this.boundsUnder(assume(this.pipeline, inBuckets(numbersOf(call))));
  }

  /** A version for calls like this one, which is neither checked against it nor kept. */
  sketch(call: Call): Version {
    const numbers = numbersOf(call);
    return this.onTarget(() => compileVersion(this.job, assume(this.pipeline, inBuckets(numbers)), numbers));
  }

  /** What a call reads. The layouts that it has for the `unknown` inputs mean nothing. */
  query(call: Call, unknown: readonly InputDefinition[]): Demanded {
    const numbers = numbersOf(call);
    const key = [...numbers, ...unknown];
    if (this.lastQuery && areSame(this.lastQuery.key, key)) return this.lastQuery.demanded;
    const policy: Policy = (quantity, position) =>
      unknown.some((input) => input === quantity.owner)
        ? range(quantity.role === 'extent' ? 0 : -unknownLimit, unknownLimit)
        : exactly(numbers)(quantity, position);
    const bounds = this.boundsUnder(assume(this.pipeline, policy));
    const used = nodesOf(
      [...bounds.demands.values()].flatMap(({ condition, box }) => [
        condition,
        ...box.flatMap((it) => [it.min, it.max]),
      ]),
    );
    for (const input of unknown) {
      const [{ mins, extents }] = bounds.binding.inputs.get(input) ?? [];
      if (![...mins, ...extents].some((it) => used.has(it))) continue;
      throw new Misuse(
        input.name,
        'what the pipeline reads depends on the mins or extents of this, which are not known',
        'give an input as { extents, mins }, and give a boundary condition on a stage its bounds',
      );
    }
    const valueOf = valuation(bounds, numbers);
    const demanded = this.pipeline.inputs.map((input) => regionOf(bounds.demands.get(input), valueOf));
    this.lastQuery = { key, demanded };
    return demanded;
  }

  /** Throws unless the call may run. */
  prepare(call: Call): Prepared {
    const numbers = numbersOf(call);
    if (this.last && areSame(this.last.numbers, numbers)) return this.last;
    const fits = (version: Version) => admits(version, numbers);
    let version = this.exactVersions.find(fits) ?? this.versions.find(fits) ?? this.addVersion(numbers);
    let verdict = version && judge(this.pipeline, version, call, numbers);
    if (!version || !verdict || verdict instanceof Error) {
      // Over a whole bucket an index may seem to wrap when for these numbers it does not, so they have the last word.
      const exact = assume(this.pipeline, exactly(numbers));
      verdict = judge(this.pipeline, this.boundsUnder(exact), call, numbers);
      if (verdict instanceof Error) throw verdict;
      version = this.compile(exact, numbers);
      verdict = judge(this.pipeline, version, call, numbers);
      if (verdict instanceof Error) throw verdict;
      if (this.exactVersions.push(version) > exactVersionLimit) this.exactVersions.shift();
    }
    return (this.last = { numbers, version, demanded: verdict });
  }

  /** Undefined if the accesses have no bounds over the ranges that the version would assume. */
  private addVersion(numbers: readonly number[]): Version | undefined {
    const assumptions = assume(this.pipeline, this.policyFor(numbers));
    try {
      const version = this.compile(assumptions, numbers);
      if (!this.isWorthKeeping(version, numbers)) return undefined;
      this.versions.push(version);
      return version;
    } catch (error) {
      if (error instanceof PipelineError && !this.isBounded(assumptions)) return undefined;
      throw error;
    }
  }

  protected policyFor(numbers: readonly number[]): Policy {
    return this.versions.length < specialVersionLimit ? inBuckets(numbers) : generally(numbers, this.versions);
  }

  /** If not, the call gets a version for its very numbers. */
  protected isWorthKeeping(_version: Version, _numbers: readonly number[]): boolean {
    return true;
  }

  protected compile(assumptions: Assumptions, numbers: readonly number[]): Version {
    // Written so, the test lets a bundler drop the cache from the build for browsers.
    const make = typeof POLYLOOM_BUILD === 'string' ? cachedVersion : compileVersion;
    return this.onTarget(() => make(this.job, assumptions, numbers));
  }

  /** Only loading tells whether a version can run natively. */
  private onTarget(make: () => Version): Version {
    const { job, retreated } = this;
    try {
      const version = make();
      if (job.engine.target) version.load();
      return retreated ? { ...version, remarks: [retreated, ...version.remarks] } : version;
    } catch (error) {
      const { engine, reason } = retreat(error, job, nowhere);
      this.job = { ...job, engine };
      this.retreated = reason;
      return this.onTarget(make);
    }
  }

  private isBounded(assumptions: Assumptions): boolean {
    try {
      this.boundsUnder(assumptions);
      return true;
    } catch {
      return false;
    }
  }

  private boundsUnder(assumptions: Assumptions): Bounds {
    return { ...assumptions, ...inferBounds(this.pipeline, assumptions.binding) };
  }
}

/** What a call reads, or why it may not run. */
export function judge(pipeline: Pipeline, bounds: Bounds, call: Call, numbers: readonly number[]): Demanded | Error {
  const valueOf = valuation(bounds, numbers);
  const failed = bounds.checks.find(({ condition }) => !valueOf(condition));
  if (failed) return failed.error(valueOf);
  const { inputs } = pipeline;
  const demanded = inputs.map((input) => regionOf(bounds.demands.get(input), valueOf));
  for (const [at, region] of demanded.entries()) {
    const [given] = call.inputs[at];
    if (region && !covers(given, region)) return tooSmall(inputs[at], given, region, readersOf(pipeline, inputs[at]));
  }
  return demanded;
}
