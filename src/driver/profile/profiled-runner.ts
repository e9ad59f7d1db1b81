/** A region's runner under the option `profile`. */

import type { Outcome } from '../../js/rebuild.ts';
import type { Undo } from '../cold-paths.ts';
import type { Compiled, Job, Version } from '../compile-region.ts';
import type { RegionRefusal } from '../gpu/refusals.ts';
import { RegionRunner, type Owner } from '../region-runner.ts';
import type { Account, Profiler } from './profiler.ts';
import { Readings } from './readings.ts';

export class ProfiledRunner extends RegionRunner {
  private readonly profiler: Profiler;
  private readonly account: Account;
  private readonly readings = new WeakMap<Compiled, Readings>();
  private isChoosing = false;
  private started = 0;
  private compiledBefore = 0;
  private copies = { bytes: 0, room: 0 };

  constructor(job: Job, owner: Owner, parent: RegionRunner | undefined, profiler: Profiler) {
    super(job, owner, parent);
    const { line, column } = job.analysis.source.locate(job.region);
    const name = `${parent ? 'inner ' : ''}region at ${job.name}:${line}:${column}`;
    this.profiler = profiler;
    this.account = profiler.root.child(name, 'region');
  }

  protected override skip(): void {
    this.account.calls++;
    this.account.fallbacks++;
  }

  protected override choose(...given: Parameters<RegionRunner['choose']>): Compiled | undefined {
    if (this.isChoosing) return super.choose(...given);
    this.isChoosing = true;
    this.compiledBefore = this.profiler.compileTime;
    this.started = performance.now();
    let version: Compiled | undefined;
    try {
      version = super.choose(...given);
    } finally {
      this.isChoosing = false;
      if (!version) this.close(true);
    }
    const { copyBytes = 0, copiedBytes = copyBytes, copyRoom = 0 } = version?.runnable ?? {};
    this.copies = { bytes: copiedBytes, room: copyRoom };
    return version;
  }

  protected override compile(...given: Parameters<RegionRunner['compile']>): Version {
    return this.profiler.compiling(() => super.compile(...given));
  }

  protected override conclude(
    version: Compiled,
    roots: unknown[],
    values: unknown[],
    results: Float64Array | RegionRefusal,
    undo: Undo | undefined,
  ): Outcome | 'again' | undefined {
    let outcome: Outcome | 'again' | undefined;
    try {
      return (outcome = super.conclude(version, roots, values, results, undo));
    } finally {
      if (typeof outcome === 'object') this.book(version, results as Float64Array);
      this.close(outcome === undefined);
      if (outcome === 'again') this.account.calls--;
    }
  }

  private book(version: Compiled, results: Float64Array): void {
    const { profiler, account, copies } = this;
    const { timers } = version;
    if (timers && !this.readings.has(version)) {
      this.readings.set(version, new Readings(timers, profiler, account, 'loop'));
      account.rest = 'checks and copies';
    }
    const start = this.started + profiler.compileTime - this.compiledBefore;
    const bytes = copies.room + (this.readings.get(version)?.book(results, start) ?? 0);
    for (const it of [account, profiler.root]) {
      it.copiedBytes += copies.bytes;
      it.peakBytes = Math.max(it.peakBytes, bytes);
    }
  }

  private close(fellBack: boolean): void {
    this.profiler.close(this.account, this.started, this.profiler.compileTime - this.compiledBefore);
    if (fellBack) this.account.fallbacks++;
  }
}
