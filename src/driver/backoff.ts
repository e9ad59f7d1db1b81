/** Rebuilt code is slower than the original. After calls in which it had nothing to compile, it is tried less and less often. */

const patience = 2;
const longestRest = 256;
/** In milliseconds. A shorter call is not worth a second look. */
const noticeable = 0.1;

export class Backoff {
  private fruitless = 0;
  private resting = 0;
  private shortest = Infinity;

  /** Whether the call at hand is to run the original. */
  rests(): boolean {
    return this.resting > 0 && this.resting-- > 0;
  }

  tried(wasUseful: boolean): void {
    this.fruitless = wasUseful ? 0 : this.fruitless + 1;
    this.resting = this.fruitless < patience ? 0 : Math.min(longestRest, 4 ** (this.fruitless - 1));
    this.shortest = Infinity;
  }

  /** A much longer call than the others may have loops that are worth compiling. */
  rested(milliseconds: number): void {
    if (milliseconds > noticeable && milliseconds > 4 * this.shortest) this.resting = this.fruitless = 0;
    this.shortest = Math.min(this.shortest, milliseconds);
  }
}
