/** Runs, as JavaScript, the rest of an iteration in which compiled code reached an arm that it does not have. */

import type { Continuation, Outcome } from '../js/rebuild.ts';

/** In milliseconds: what entering compiled code costs, what a copied byte does, and how much of both is spent before judging. */
const entryCost = 0.004;
const byteCost = 1 / 5e6;
const allowance = 2;
/** The runs have to last this many times as long as that. */
const leastReturn = 2.5;

/** In milliseconds, how far the time in JavaScript may exceed that in compiled code, since V8 starts slowly. */
const patience = 50;

/** The original statements are to go on from where the variables stand. */
export const restOf = (values: unknown[]): Outcome => ({ values, exit: 'rest', returned: undefined });

export class Resumer {
  /** Gives the function for an arm. The rebuilt function supplies it. */
  continuationAt: ((arm: number) => Continuation) | undefined;
  private readonly continuations: Continuation[] = [];
  private readonly giveUp: (arm: number) => void;
  private started = 0;
  private overhead = 0;
  private elapsed = 0;
  private inJavaScript = 0;
  private readonly progress: () => number;

  /**
   * The loops inside would be compiled if JavaScript had the loop for good, and are not in the rest of an iteration. So the time there
   * counts against resuming if `progress` stands still, as it does where there are such loops and no helper runs compiled.
   */
  constructor(progress: () => number, giveUp: (arm: number) => void) {
    this.progress = progress;
    this.giveUp = giveUp;
  }

  /** Before a run that may end at an arm. */
  start(): void {
    this.started = performance.now();
  }

  /** After one that did. */
  record(copyBytes: number): void {
    this.overhead += entryCost + copyBytes * byteCost;
    this.elapsed += performance.now() - this.started;
  }

  /** Undefined if compiled code is to go on with the next iteration. */
  resume({ values, returned }: Outcome): Outcome | undefined {
    const { arm, saved } = returned as { arm: number; saved: unknown[] };
    const continuation = (this.continuations[arm] ??= this.continuationAt?.(arm) as Continuation);
    const outcome = { values, exit: 'return', returned: undefined as unknown };
    const [started, progress] = [performance.now(), this.progress()];
    outcome.returned = continuation.call(values.at(-2), values, saved, outcome);
    if (outcome.exit !== 'again') return outcome;
    if (this.progress() === progress) this.inJavaScript += performance.now() - started;
    const isFrequent = this.overhead > allowance && this.elapsed < leastReturn * this.overhead;
    if (!isFrequent && this.inJavaScript < this.elapsed + patience) return undefined;
    this.overhead = this.elapsed = this.inJavaScript = 0;
    this.giveUp(arm);
    return restOf(values);
  }
}
