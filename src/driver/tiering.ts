/**
 * Decides, call by call, between JavaScript and compiled code. Work is in the syntax nodes of the estimate, of which
 * optimized JavaScript gets through some five a nanosecond.
 */

import type { WorkEstimate } from '../js/work-estimate.ts';
import type { Compiled } from './compile-region.ts';
import { Race } from './race.ts';

/** Below this, entering compiled code costs more than it can save. */
const leastWork = 2000;
/** The work, summed over calls, at which a version is compiled. */
const compileWork = 2e7;
/** And at which one is looked for on disk. */
const lookupWork = 1e6;
/** From here on a call lasts long enough to be timed. */
const timedWork = 30_000;
const workPerMillisecond = 4e6;
/** In milliseconds. A call that takes longer is slow by its own work. */
const longestPause = 50;
/** Compiled code that promises this much, and copies little, is not raced against JavaScript. */
const certainGain = 2.5;
/** After a race is lost, this many calls of about that size are not even checked. */
const shunnedCalls = 255;

/** Calls of about one size have a race of their own, and those that copy nothing another. */
const sizeOf = (work: number) => 2 * Math.round(Math.log2(work));

export class Tiering {
  /** The estimate for the call at hand. */
  work = 0;
  readonly estimate: WorkEstimate;
  private readonly races = new Map<number, Race>();
  private summed = 0;
  private calls = 0;
  private unwatched = -1;
  /** How far the estimate fell short when JavaScript was last timed. */
  private correction = 1;
  private isSuspect = false;
  private timing: Race | 'estimate' | undefined;
  private started = 0;
  private shunned = 0;
  private shunnedWork = 0;
  /** When compiled code that has lost is to be tried again. */
  private rematchAt: number | undefined;
  private scansInputs = false;

  constructor(estimate: WorkEstimate) {
    this.estimate = estimate;
  }

  /** A quicker test, which keeps no record. Now and then it says no, so that the estimate still gets checked. */
  isPlainlySmall(roots: readonly unknown[]): boolean {
    return this.unwatched > 0 && --this.unwatched > 0 && this.estimate(roots) * this.correction < leastWork;
  }

  /** Starts a call, and tells whether it is large enough to look further. */
  begin(roots: readonly unknown[], mayRace: boolean): boolean {
    this.timing = undefined;
    this.work = this.estimate(roots) * this.correction;
    if (this.rematchAt !== undefined && performance.now() > this.rematchAt)
      [this.shunned, this.rematchAt] = [0, undefined];
    if (this.shunned > 0 && this.work < 2 * this.shunnedWork && this.shunned-- > 0) return false;
    if (this.work >= leastWork) return !(mayRace && this.givesPlainItsTurn());
    this.watchPlain();
    return false;
  }

  /** This and the next are for a call that no version serves. */
  repaysLookingUp(): boolean {
    return this.summed + this.work >= lookupWork;
  }

  repaysCompiling(cost = 1): boolean {
    this.summed += this.work;
    if (this.summed < compileWork * cost) {
      this.watchPlain();
      return false;
    }
    this.summed = compileWork * cost * 0.75;
    return true;
  }

  /**
   * Once the version has planned the call. `keptBytes` are copied for its cold paths. `checkedSince` is given where checking the
   * inputs takes a pass over them, and then the estimate alone is never trusted.
   */
  prefersCompiled(
    { gain, isParallel, runnable }: Compiled,
    threads: number,
    keptBytes: number,
    checkedSince: number | undefined,
  ): boolean {
    const { work } = this;
    this.scansInputs = checkedSince !== undefined;
    const copyBytes = runnable.copyBytes + keptBytes;
    if (work < timedWork) return gain >= 2 && work >= leastWork + copyBytes * 2;
    const promise = gain * (isParallel && work > 1e6 ? threads : 1);
    if (promise >= certainGain && copyBytes * 4 < work && checkedSince === undefined) return true;
    const size = sizeOf(work) + Number(copyBytes > 0);
    const race = this.races.get(size) ?? new Race(checkedSince !== undefined);
    this.races.set(size, race);
    const { turn } = race;
    if (!turn && race.compiled < race.plain) {
      race.led(race.compiled * work);
      return true;
    }
    if (!turn) {
      const pause = race.rematch(this.scansInputs);
      this.rematchAt = pause && performance.now() + pause;
      [this.shunned, this.shunnedWork] = [pause ? Infinity : shunnedCalls, work];
      return false;
    }
    this.start(race);
    if (turn === 'compiled') this.started = checkedSince ?? this.started;
    return turn === 'compiled';
  }

  get hasRaced(): boolean {
    return this.races.size > 0;
  }

  /** Whether the call at hand is timed, to choose between the two. */
  get isRacing(): boolean {
    return typeof this.timing === 'object';
  }

  ranCompiled(): void {
    if (typeof this.timing !== 'object') return;
    this.timing.ranCompiled(performance.now() - this.started, this.work);
    this.timing = undefined;
  }

  ranPlain(): void {
    const { timing } = this;
    if (timing === undefined) return;
    const elapsed = performance.now() - this.started;
    this.timing = undefined;
    if (timing === 'estimate') this.correct(elapsed);
    else timing.ranPlain(elapsed, this.work);
  }

  /** One slow call may have met the garbage collector, so the next is timed before the estimate is doubted. */
  private correct(elapsed: number): void {
    const shortfall =
      elapsed < 0.05 ? 1 : Math.max(1, (this.correction * elapsed * workPerMillisecond) / this.work / 4);
    this.isSuspect = !this.isSuspect && shortfall > this.correction && elapsed < longestPause;
    if (this.isSuspect) this.calls = this.unwatched = 0;
    else this.correction = shortfall;
  }

  /** Checking and copying the inputs may take longer than the loops, and is spared where JavaScript is to run anyway. */
  private givesPlainItsTurn(): boolean {
    const race = this.races.size > 0 && this.scansInputs ? this.races.get(sizeOf(this.work) + 1) : undefined;
    if (race?.turn !== 'plain') return false;
    this.start(race);
    return true;
  }

  private start(timing: Race | 'estimate'): void {
    // A run that leaves by `return` or `break` never reports back, and must not keep its turn for ever.
    if (timing !== 'estimate' && timing.turn === 'plain') timing.plainRuns++;
    this.timing = timing;
    this.started = performance.now();
  }

  /** Now and then, checks the estimate against the clock. */
  private watchPlain(): void {
    this.calls = (this.calls + 1) & 63;
    if (this.calls < 3 || this.unwatched === 0) this.start('estimate');
    if (this.calls >= 3) this.unwatched = 256;
  }
}
