/**
 * Rebuilt code is slower than the original, by more than its regions sometimes gain. After calls in which it had nothing to
 * compile, or lost against the clock, it is tried less often.
 */

import { Race } from './race.ts';

const patience = 2;
const longestRest = 256;
/** In milliseconds. A shorter call is not worth a second look. */
const noticeable = 0.1;
/** And a shorter one than this cannot be timed. */
const measurable = 0.005;
/** After one that is shorter than this, so many are not timed. */
const [brief, untimedCalls] = [0.02, 6];
/** Any loop that is worth compiling has been compiled after this long. */
const longestWait = 100;
/** The original has to win by this much. */
const margin = 1.05;
/** A rest is at least this many times as long as the tries before it, up to `longestDebt` milliseconds. */
const thrift = 30;
const longestDebt = 1000;

export class Backoff {
  private fruitless = 0;
  /** In calls, and in milliseconds. A rest lasts until both have run out. */
  private resting = 0;
  private debt = 0;
  /** On tries since the last long rest or success. */
  private spent = 0;
  private waited = 0;
  private slowCalls = 0;
  private shortest = Infinity;
  /** How long the call was that last ended a rest. Until there is a success, others like it have had their chance. */
  private falseAlarm = 0;
  private untimed = 0;
  private race: Race | undefined;

  /** Whether the call at hand is to run the original. */
  rests(): boolean {
    return (this.resting > 0 && this.resting-- > 0) || this.debt > 0;
  }

  /** Reading the clock would show in calls as short as those of late, so most of them go without. */
  restsUntimed(): boolean {
    return this.untimed > 0 && this.untimed-- > 0 && this.rests();
  }

  tried(wasUseful: boolean, milliseconds = 0): void {
    this.fruitless = wasUseful ? 0 : this.fruitless + 1;
    this.spent += milliseconds;
    this.shortest = Infinity;
    this.resting = this.fruitless < patience ? 0 : Math.min(longestRest, 4 ** (this.fruitless - 1));
    if (this.fruitless > patience) this.restLong();
  }

  /** After `tried`, for a call that was faster than the original. */
  succeeded(): void {
    this.spent = this.falseAlarm = 0;
  }

  /** For a call whose regions were still gathering work. */
  hasWaited(milliseconds: number): boolean {
    return (this.waited += milliseconds) > longestWait;
  }

  /** After `tried`, for a call that may have been slower than the original. */
  raced(milliseconds: number): void {
    // The calls have grown, or a region has begun to cost more than it gains.
    this.slowCalls = this.race && !this.race.turn && milliseconds > 3 * this.race.compiled ? this.slowCalls + 1 : 0;
    if (this.slowCalls > patience) this.race = undefined;
    const race = (this.race ??= new Race(true));
    if (milliseconds < measurable && race.plainRuns === 0) return;
    race.ranCompiled(milliseconds, 1);
    if (!race.turn && race.plain * margin >= race.compiled) race.led(milliseconds);
    if (race.turn === 'plain') this.resting = 1;
    if (race.turn) return;
    if (race.plain * margin >= race.compiled) this.succeeded();
    // It has lost, unless this call was unlike those that were timed.
    else if (this.slowCalls === 0) {
      const pause = race.rematch();
      this.resting = pause ? 0 : longestRest;
      if (pause) this.debt = pause;
      else this.restLong();
    }
  }

  /** A much longer call than the others may have loops that are worth compiling. */
  rested(milliseconds: number): void {
    const { race } = this;
    this.untimed = milliseconds < brief && race?.turn !== 'plain' ? untimedCalls : 0;
    this.debt -= milliseconds * (1 + this.untimed);
    if (race?.turn === 'plain') {
      race.plainRuns++;
      race.ranPlain(milliseconds, 1);
      if (race.turn === 'plain') this.resting = 1;
    } else if (milliseconds > Math.max(noticeable, 4 * this.shortest, 3 * this.falseAlarm)) {
      this.falseAlarm = milliseconds;
      this.resting = this.fruitless = this.debt = 0;
    }
    this.shortest = Math.min(this.shortest, milliseconds);
  }

  private restLong(): void {
    this.debt = Math.min(longestDebt, thrift * this.spent);
    this.spent = 0;
  }
}
