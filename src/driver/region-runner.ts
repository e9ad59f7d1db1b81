/** Runs one region: finds or compiles a version that fits the call, and hands the results back to JavaScript. */

import { remark, type Declined, WhollyDeclined, type Location, type Remark } from '../core/diagnostics.ts';
import { strays } from '../js/lessons.ts';
import type { Outcome, RegionHandle } from '../js/rebuild.ts';
import type { Bail } from '../js/lower-storage.ts';
import { loopsIn } from '../js/syntax.ts';
import { resultSlots } from '../js/values.ts';
import { workEstimator } from '../js/work-estimate.ts';
import { availableThreads, whyOneThread } from '../runtime/pool.ts';
import { regionCacheFor, type Occasion, type RegionCache } from './cache/region-cache.ts';
import { compileRegion, type Compiled, type Job, type Version } from './compile-region.ts';
import { retreat, Unavailable } from './native-fallback.ts';
import { ColdPaths, hopesOnShared, keptBytes, type Undo } from './cold-paths.ts';
import type { RegionRefusal } from './gpu/refusals.ts';
import { explainRefusal, lessonsOf, outcomeOf, proxyRemark, reachedOften } from './outcomes.ts';
import { restOf, Resumer } from './resumer.ts';
import { Tiering } from './tiering.ts';
import { generalFrom, precisionAfter, refusal, refusedLike, tooManyVersions, versionLimit } from './versions.ts';

/** The kernel that a region belongs to. */
export interface Owner {
  /** Compile at once, and run compiled however small the call. */
  readonly alwaysCompiled: boolean;
  readonly helpers: { readonly progress: number };
  /** The region's original statements are about to run. This may throw instead. */
  fallBack(reason: Remark): void;
  /** A region that has no smaller ones inside it was refused. */
  refused(runner: RegionRunner, reason: Declined): void;
  note(remark: Remark): void;
  /** A region has run compiled, or has done work that counts toward compiling it. */
  madeProgress(ranCompiled?: boolean): void;
}

/** Past this many refusals, the oldest is forgotten. */
const refusalLimit = 16;
/** Inside a JavaScript loop, a region that was too small or too slow is not asked again for this many entries. */
const pause = 63;
/** And one that was refused, for this many. */
const longPause = 1023;
const longestTable = 1024;
/** A call with less work is over before a worker has started. */
const workerStartWork = 1e8;

export class RegionRunner implements RegionHandle {
  readonly versions: Version[] = [];
  readonly tiering: Tiering;
  /** Whether the last call found the region refused, so that the regions inside it take over. */
  isRefused = false;
  readonly resumer = new Resumer(
    () => (this.isLeaf ? NaN : this.owner.helpers.progress),
    (arm) => this.giveUp(arm),
  );
  private job: Job;
  private readonly owner: Owner;
  private readonly parent: RegionRunner | undefined;

  readonly isInLoop: boolean;
  private readonly threads: number;
  private readonly leastWork: number;
  private readonly coldPaths = new ColdPaths();
  /** Some version checks and copies its inputs element by element. */
  private scansInputs = false;
  private resting = 0;
  private isResumed = false;
  /** How many versions a lesson has replaced. */
  private mended = 0;
  /** What cold paths have shown, for the versions to come. */
  private readonly lessons = new Set<string>();
  /** The call at hand is the region's first, takes stored code, and would only be delayed by starting workers. */
  private runsAlone = false;
  /** Null if there is none. It is not opened for calls that stay small. */
  private cache: RegionCache | null | undefined;
  /** The inputs of the version that was chosen last. */
  private values: unknown[] = [];

  constructor(job: Job, owner: Owner, parent: RegionRunner | undefined) {
    this.job = job;
    this.owner = owner;
    this.parent = parent;
    this.tiering = new Tiering(workEstimator(job.analysis, job.region));
    this.isInLoop = job.analysis.scopes.isInLoop(job.region);
    this.leastWork = this.isInLoop ? (job.engine.leastWorkInLoop ?? 0) : 0;
    this.threads = Math.min(job.settings.threads, availableThreads(true));
  }

  get loops(): Location[] {
    return this.job.region.statements.flatMap(loopsIn).map((loop) => this.job.analysis.source.locate(loop));
  }

  get isLeaf(): boolean {
    return this.job.region.inner.length === 0;
  }

  /** Nothing shows that compiled code gains more here than the rebuilt function loses. */
  get isInDoubt(): boolean {
    return this.tiering.hasRaced || this.isRefused || (this.isInLoop && this.parent === undefined);
  }

  get isOnTrial(): boolean {
    return this.job.region.isOnTrial;
  }

  isWithin(other: RegionRunner): boolean {
    return this === other || (this.parent?.isWithin(other) ?? false);
  }

  get active(): boolean {
    if (this.parent !== undefined && !this.parent.isRefused) {
      this.isRefused = false;
      return false;
    }
    if (this.resting === 0 || --this.resting === 0) return true;
    this.skip();
    return false;
  }

  /** The original statements are about to run, unasked. */
  protected skip(): void {}

  run(roots: unknown[]): Outcome | undefined {
    let outcome = this.runOnce(roots, false);
    while (outcome?.exit === 'arm')
      outcome = this.resumer.resume(outcome) ?? this.runOnce(roots, true) ?? restOf(roots);
    if (outcome) this.tiering.ranCompiled();
    return outcome;
  }

  async runAsync(roots: unknown[]): Promise<Outcome | undefined> {
    let outcome = await this.runOnceAsync(roots, false);
    while (outcome?.exit === 'arm')
      outcome = this.resumer.resume(outcome) ?? (await this.runOnceAsync(roots, true)) ?? restOf(roots);
    return outcome;
  }

  /** `isResumed` says that earlier iterations have run compiled. */
  private runOnce(roots: unknown[], isResumed: boolean): Outcome | undefined {
    const version = this.choose(roots, this.threads, true, isResumed);
    if (!version) return undefined;
    const { values } = this;
    this.values = noValues;
    const undo = this.coldPaths.prepare(version, values, true);
    const results = version.runnable.run(values, this.runsAlone ? 1 : this.threads);
    const outcome = this.conclude(version, roots, values, results, undo);
    if (outcome === 'again') return this.runOnce(roots, isResumed);
    if (!outcome) this.tiering.ranCompiled();
    return outcome;
  }

  private async runOnceAsync(roots: unknown[], isResumed: boolean): Promise<Outcome | undefined> {
    const threads = Math.min(this.job.settings.threads, availableThreads(false));
    const version = this.choose(roots, threads, false, isResumed);
    if (!version) return undefined;
    const { values } = this;
    this.values = noValues;
    const undo = this.coldPaths.prepare(version, values, false);
    const outcome = this.conclude(version, roots, values, await version.runnable.runAsync(values, threads), undo);
    return outcome === 'again' ? this.runOnceAsync(roots, isResumed) : outcome;
  }

  ranPlain(): void {
    this.tiering.ranPlain();
  }

  /** A version that has planned the call, or undefined to run the original statements. */
  protected choose(roots: unknown[], threads: number, synchronous: boolean, isResumed: boolean): Compiled | undefined {
    const { tiering } = this;
    const alwaysCompiled = this.owner.alwaysCompiled || isResumed;
    this.isRefused = this.runsAlone = false;
    this.isResumed = isResumed;
    if (!alwaysCompiled && (!tiering.begin(roots, synchronous) || tiering.work < this.leastWork)) {
      if (tiering.isRacing) this.owner.madeProgress();
      else this.rest(pause);
      return undefined;
    }
    // oxlint-disable-next-line no-new-array -- `Array.from` is far slower, and this is on every call
    const values = new Array<unknown>(this.versions[0]?.inputs.length ?? 0);
    const started = this.scansInputs ? performance.now() : undefined;
    let failed: Compiled | undefined;
    let found: Version | undefined;
    for (const version of this.versions) {
      if (!version.guard.admits(roots, values)) continue;
      if (version.kind === 'refused' || version.runnable.plan(values) >= 0) {
        found = version;
        break;
      }
      version.runnable.release?.();
      failed = version;
    }
    found ??= this.obtain(roots, values, failed, synchronous);
    if (!found) {
      if (this.versions.at(-1)?.kind !== 'refused') this.owner.madeProgress();
      else this.rest(longPause);
      // Until another attempt is worth making, the regions inside go on.
      this.isRefused = !this.isLeaf && this.versions.at(-1)?.kind === 'refused';
      return undefined;
    }
    if (found.kind === 'refused') {
      this.isRefused = !(found.reason instanceof WhollyDeclined);
      if (!this.isRefused) this.owner.fallBack(found.reason.remark);
      else if (this.isLeaf) this.owner.refused(this, found.reason);
      this.rest(longPause);
      return undefined;
    }
    if (hopesOnShared(found, values)) {
      found.runnable.release?.();
      this.lessons.add(strays);
      this.versions.splice(this.versions.indexOf(found), 1);
      return this.choose(roots, threads, synchronous, isResumed);
    }
    if (found.runnable.meetsProxy) {
      found.runnable.release?.();
      this.owner.fallBack(proxyRemark(this.job));
      return undefined;
    }
    // An asynchronous call is asked for to keep this thread free, whichever way is faster.
    const scans = found.arrays.some(({ staging }) => staging && staging.shape !== 'local');
    this.scansInputs ||= scans;
    const since = scans ? (started ?? performance.now()) : undefined;
    if (!alwaysCompiled && synchronous && !tiering.prefersCompiled(found, threads, keptBytes(found, values), since)) {
      found.runnable.release?.();
      if (tiering.isRacing) this.owner.madeProgress();
      else this.rest(pause);
      return undefined;
    }
    this.owner.madeProgress(true);
    this.values = values;
    if (this.job.region.resumption) this.resumer.start();
    return found;
  }

  private rest(entries: number): void {
    if (this.isInLoop && !this.owner.alwaysCompiled) this.resting = entries;
  }

  /** A new version, from the disk or the compiler, if the work so far repays that. */
  private obtain(
    roots: unknown[],
    values: unknown[],
    failed: Compiled | undefined,
    synchronous: boolean,
  ): Version | undefined {
    const { tiering, job } = this;
    const alwaysCompiled = this.owner.alwaysCompiled || this.isResumed;
    try {
      const stored = alwaysCompiled || tiering.repaysLookingUp() ? this.lookUp(roots, values, synchronous) : undefined;
      if (stored || !(alwaysCompiled || tiering.repaysCompiling(job.engine.compileCost))) return stored;
      return this.compile(roots, values, failed, synchronous);
    } catch (error) {
      const { engine, reason } = retreat(error, job, job.analysis.source.locate(job.region));
      this.owner.note(reason);
      this.job = { ...job, engine };
      this.cache = undefined;
      return this.obtain(roots, values, failed, synchronous);
    }
  }

  private get compiled(): Version[] {
    return this.versions.filter(({ kind }) => kind === 'compiled');
  }

  private occasion(roots: unknown[]): Occasion {
    // What has changed in the course of a loop is likely to go on changing.
    const count = Math.max(this.compiled.length, this.isResumed ? generalFrom - 1 : 0);
    return { precision: precisionAfter(count, this.isInLoop), work: this.tiering.estimate(roots) };
  }

  /** A version that an earlier process compiled. */
  private lookUp(roots: unknown[], values: unknown[], synchronous: boolean): Compiled | undefined {
    // Written so, the test lets a bundler drop the cache from the build for browsers.
    if (this.cache === undefined) this.cache = (typeof POLYLOOM_BUILD === 'string' && regionCacheFor(this.job)) || null;
    if (!this.cache || this.compiled.length >= versionLimit) return undefined;
    const occasion = this.occasion(roots);
    const version = this.cache.take(roots, values, occasion);
    if (!version) return undefined;
    // Under fast math, the number of threads may show in a sum.
    const { math } = this.job.settings;
    this.runsAlone =
      this.versions.length === 0 && occasion.work < workerStartWork && !version.runnable.target && math === 'exact';
    this.versions.push(version);
    this.noteThreads(version, synchronous);
    return version;
  }

  private noteThreads({ isParallel }: Compiled, synchronous: boolean): void {
    const reason = isParallel ? whyOneThread(synchronous) : undefined;
    const at = this.job.analysis.source.locate(this.job.region);
    if (reason) this.owner.note(remark('serial', at, `this runs on one thread: ${reason}`));
  }

  /** `failed` is a version whose types fit the call but whose entry check did not. */
  protected compile(roots: unknown[], values: unknown[], failed: Compiled | undefined, synchronous: boolean): Version {
    const { job, versions, compiled } = this;
    if (compiled.length >= versionLimit) return tooManyVersions(job);
    const occasion = this.occasion(roots);
    const { precision, work } = occasion;
    const tableLength = job.engine.eager ? 16 : work < 100_000 ? 0 : Math.min(longestTable, work / 2000);
    const earlier = compiled.flatMap(({ inputs }) => inputs);
    const specimen = { roots, precision, earlier, tableLength, lessons: this.lessons };
    let version: Version;
    let code: unknown;
    const keep = (given: unknown) => void (code = given);
    try {
      version = compileRegion({ ...job, keep }, specimen, precision === 'general' ? 'all' : (failed?.guarded ?? []));
    } catch (error) {
      if (job.engine.inspect || error instanceof Unavailable) throw error;
      version = refusal(job, `internal error: ${String(error)}`, 'please report it');
    }
    versions.push(version);
    if (version.kind === 'refused' && versions.length - compiled.length > refusalLimit) {
      versions.splice(
        versions.findIndex(({ kind }) => kind === 'refused'),
        1,
      );
    }
    if (version.kind === 'refused') return version;
    if (code !== undefined) this.cache?.keep(version, code, occasion);
    this.noteThreads(version, synchronous);
    if (version.guard.admits(roots, values) && version.runnable.plan(values) >= 0) return version;
    return refusal(job, 'its inputs changed while they were being read', 'pass plain values, not accessors');
  }

  protected conclude(
    version: Compiled,
    roots: unknown[],
    values: unknown[],
    results: Float64Array | RegionRefusal,
    undo: Undo | undefined,
  ): Outcome | 'again' | undefined {
    const { job } = this;
    try {
      if (!(results instanceof Float64Array)) {
        if (this.replace(version, lessonsOf(version, results))) return 'again';
        this.owner.fallBack(explainRefusal(job, version, results));
        this.rest(longPause);
        return undefined;
      }
      const taken = results[resultSlots.exit];
      const exit = taken === 0 ? undefined : version.exits[taken - 1];
      if (exit?.kind === 'arm') this.resumer.record(version.runnable.copyBytes);
      if (exit?.kind !== 'bail') return outcomeOf(job, version, exit, roots, values, results);
      undo?.();
      return this.mend(version, exit) ? 'again' : this.bail(version, exit.reason);
    } finally {
      version.runnable.release?.();
    }
  }

  /** Tells whether another run can do without the cold path that this one took. */
  private mend(version: Compiled, { lesson, enlarges }: Bail): boolean {
    if (enlarges !== undefined) return version.runnable.enlarge?.(enlarges) ?? false;
    return this.replace(version, lesson === undefined ? [] : [lesson]);
  }

  private replace(version: Compiled, lessons: readonly string[]): boolean {
    const at = this.versions.indexOf(version);
    if (lessons.length === 0 || at < 0 || this.mended++ >= versionLimit) return false;
    for (const lesson of lessons) this.lessons.add(lesson);
    this.versions.splice(at, 1);
    return true;
  }

  /** The regions inside take over for this call, and for good once the path has proved not to be rare. */
  private bail(version: Compiled, reason: Remark | undefined): undefined {
    this.isRefused = !this.isLeaf;
    if (reason && !this.owner.alwaysCompiled && this.coldPaths.isTakenOften()) this.refuse(version, reason);
    return undefined;
  }

  private giveUp(arm: number): void {
    this.isRefused = !this.isLeaf;
    const reason = reachedOften(this.job, arm);
    if (!this.owner.alwaysCompiled) for (const version of this.compiled) this.refuse(version, reason);
  }

  private refuse(version: Version, reason: Remark): void {
    const at = this.versions.indexOf(version);
    if (at >= 0) this.versions[at] = refusedLike(version, reason);
  }
}

/** Keeps no argument alive between calls. */
const noValues: unknown[] = [];
