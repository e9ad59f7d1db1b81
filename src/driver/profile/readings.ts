/** Books what the timers in compiled code have left among the results of one run. */

import { partSlots, threadSlots, type Timers } from '../../loops/passes/add-timers.ts';
import type { Account, ProfileRow, Profiler } from './profiler.ts';

export class Readings {
  private readonly timers: Timers;
  private readonly profiler: Profiler;
  /** Forks and chunks have that of their loop. */
  private readonly accounts: Account[] = [];
  /** For each part, the position of the chunk that it is in, or -1. */
  private readonly chunks: number[] = [];
  private readonly owners: readonly (Account | undefined)[];
  /** What each part has taken of all threads, and then by the wall clock. */
  private readonly times: Float64Array;
  private readonly walls: Float64Array;
  /** The times of each part's children together. */
  private readonly inner: Float64Array;
  private readonly runs: Float64Array;

  /** `home` stands for the whole run. */
  constructor(timers: Timers, profiler: Profiler, home: Account, kind: ProfileRow['kind']) {
    this.timers = timers;
    this.profiler = profiler;
    timers.parts.forEach((part, at) => {
      const above = this.accounts[part.parent] ?? home;
      this.accounts.push(part.kind === 'loop' ? above.child(part.name, kind) : above);
      this.chunks.push(part.kind === 'chunk' ? at : (this.chunks[part.parent] ?? -1));
    });
    this.owners = timers.allocations.map(({ name }) => this.accounts.findLast((it) => it.name === name));
    const perPart = () => new Float64Array(timers.parts.length);
    [this.times, this.walls, this.inner, this.runs] = [perPart(), perPart(), perPart(), perPart()];
  }

  /** The run began at `start` or later, and has just ended. Gives the most bytes that it held. */
  book(results: Float64Array, start: number): number {
    const { timers, accounts, chunks, times, runs, inner, walls } = this;
    const { parts, first, pitch, threads } = timers;
    for (let at = 0; at < parts.length; at++) {
      times[at] = runs[at] = inner[at] = 0;
      for (let thread = 0, base = first + parts[at].slot; thread < threads; thread++, base += pitch) {
        runs[at] += results[base + partSlots.runs];
        times[at] += estimate(results, base);
      }
      if (at > 0) inner[parts[at].parent] += times[at];
    }
    for (let at = 0; at < parts.length; at++) {
      const { kind, parent, isRemainder } = parts[at];
      // An interruption in a timed run is multiplied by the runs that it stands for.
      if (at > 0 && kind !== 'chunk' && inner[parent] > times[parent]) times[at] *= times[parent] / inner[parent];
      const time = times[at];
      const chunk = chunks[at];
      const fork = parts[chunk]?.parent;
      // The threads of a parallel loop share its time by what each part has taken of them.
      walls[at] = chunk < 0 ? time : (time * times[fork]) / (times[chunk] || 1);
      if (kind === 'chunk') for (let up = parent; up >= 0; up = parts[up].parent) this.help(up, time - times[parent]);
      if (kind !== 'loop') continue;
      if (!isRemainder) accounts[at].calls += runs[at];
      accounts[at].milliseconds += walls[at];
      accounts[at].helped += time - walls[at];
    }
    if (this.profiler.hasRoom) this.draw(results, start);
    return this.bookMemory(results);
  }

  private help(at: number, milliseconds: number): void {
    const { kind } = this.timers.parts[at];
    const account = this.accounts[at];
    if (kind === 'loop' || kind === 'whole') account.helped += milliseconds;
    if (kind === 'whole' && account !== this.profiler.root) this.profiler.root.helped += milliseconds;
  }

  /** Only what ran once has a place in time. Each thread has a clock of its own, so a worker's span starts with its fork. */
  private draw(results: Float64Array, earliest: number): void {
    const { profiler, times } = this;
    const { parts, first, pitch, threads } = this.timers;
    const startOf = (at: number) => results[first + parts[at].slot + partSlots.start];
    const began = startOf(0);
    const fits = began >= earliest && began + times[0] <= performance.now();
    const shift = fits ? 0 : earliest - began;
    for (let at = 1; at < parts.length; at++) {
      const { kind, name, parent, slot } = parts[at];
      const ranOnce = results[first + parts[kind === 'chunk' ? parent : at].slot + partSlots.runs] === 1;
      if (!ranOnce || kind === 'fork' || (kind === 'loop' && this.chunks[at] >= 0)) continue;
      if (kind === 'loop') profiler.span(name, startOf(at) + shift, times[at]);
      for (let thread = 1; kind === 'chunk' && thread < threads; thread++) {
        const busy = Math.min(times[parent], estimate(results, first + thread * pitch + slot));
        if (busy > 0) profiler.span(name, startOf(parent) + shift, busy, thread);
      }
    }
  }

  private bookMemory(results: Float64Array): number {
    const { allocations, first, pitch, threads } = this.timers;
    const overThreads = (slot: number) => {
      let sum = 0;
      for (let thread = 0; thread < threads; thread++) sum += results[first + thread * pitch + slot];
      return sum;
    };
    let total = overThreads(threadSlots.peak);
    allocations.forEach(({ slot, bytes = 0 }, at) => {
      const owner = this.owners[at];
      total += bytes;
      if (owner) owner.peakBytes = Math.max(owner.peakBytes, slot === undefined ? bytes : overThreads(slot));
    });
    return total;
  }
}

/** The time of all the runs of a part on one thread, going by those that were timed. */
function estimate(results: Float64Array, base: number): number {
  const timed = results[base + partSlots.timedRuns];
  return timed > 0 ? (results[base + partSlots.time] * results[base + partSlots.runs]) / timed : 0;
}
