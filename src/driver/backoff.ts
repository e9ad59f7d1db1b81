/**
 * Rebuilt code is slower than the original, by more than its regions sometimes gain. After calls in which it had nothing to
 * compile, or lost against the clock, it is tried less often.
 */

import { Race } from './tiering.ts';

const patience = 2;
const longestRest = 256;
/** In milliseconds. A shorter call is not worth a second look. */
const noticeable = 0.1;
/** And a shorter one than this cannot be timed. */
const measurable = 0.005;
/** Any loop that is worth compiling has been compiled after this long. */
const longestWait = 100;
/** The original has to win by this much. */
const margin = 1.05;

export class Backoff {
  private fruitless = 0;
  private resting = 0;
  private waited = 0;
  private slowCalls = 0;
  private shortest = Infinity;
  private race: Race | undefined;

  /** Whether the call at hand is to run the original. */
  rests(): boolean {
    return this.resting > 0 && this.resting-- > 0;
  }

  tried(wasUseful: boolean): void {
    this.fruitless = wasUseful ? 0 : this.fruitless + 1;
    this.resting = this.fruitless < patience ? 0 : Math.min(longestRest, 4 ** (this.fruitless - 1));
    this.shortest = Infinity;
  }

  /** For a call whose regions were still gathering work. */
  hasWaited(milliseconds: number): boolean {
    return (this.waited += milliseconds) > longestWait;
  }

  /** After `tried`, for a call that may have been slower than the original. */
  raced(milliseconds: number): void {
    // The calls have grown, or a region has begun to cost more than it gains.
    this.slowCalls = this.race && milliseconds > 3 * this.race.compiled ? this.slowCalls + 1 : 0;
    if (this.slowCalls > patience) this.race = undefined;
    const race = (this.race ??= new Race(true));
    if (milliseconds < measurable) return;
    race.compiledRuns++;
    race.compiled = Math.min(race.compiled, milliseconds);
    if (race.turn === 'plain') this.resting = 1;
    // It has lost, unless this call was unlike those that were timed.
    else if (!race.turn && race.plain * margin < race.compiled && this.slowCalls === 0) this.resting = longestRest;
  }

  /** A much longer call than the others may have loops that are worth compiling. */
  rested(milliseconds: number): void {
    const { race } = this;
    if (race?.turn === 'plain') {
      race.plainRuns++;
      race.ranPlain(milliseconds, 1);
      if (race.turn === 'plain') this.resting = 1;
    } else if (milliseconds > noticeable && milliseconds > 4 * this.shortest) {
      this.resting = this.fruitless = 0;
    }
    this.shortest = Math.min(this.shortest, milliseconds);
  }
}
