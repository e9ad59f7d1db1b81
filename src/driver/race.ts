/** Times compiled code and JavaScript in turns, until it is clear which is faster. */

const warmUpRuns = 3;
/** In milliseconds, and at most in runs. */
const doubtfulWarmUp = 15;
const longestWarmUp = 200;
/** Calls whose times lie further apart are not alike, and the best of them says little. */
const spreadLimit = 4;
/** How many of those are compared, when the result is clear and when it is not. */
const [fewUneven, manyUneven] = [6, 16];

/** V8 optimizes both sides in the background, and workers take a while to start. So the loser gets more turns, after each of these pauses in milliseconds. */
const [pauses, rematchRuns] = [[40, 120, 400, 1500], 2];
/** Short calls warm V8 up only in numbers, so a turn of compiled code goes on for so many milliseconds, or runs. */
const [leastTurn, longestTurn] = [4, 100];
/** How much warming up may still gain: for WebAssembly, and where JavaScript does much of the work. */
const [coldCode, coldScript] = [4, 2];

/** One side's times. */
class Times {
  best = Infinity;
  /** Without the first, which is slowed by compiling or interpreting. */
  readonly latest: number[] = [];

  add(time: number): void {
    if (this.best < Infinity && this.latest.push(time) > manyUneven) this.latest.shift();
    this.best = Math.min(this.best, time);
  }

  /** Without the slowest, which may have met the garbage collector. */
  get mean(): number {
    const { latest } = this;
    return latest.length < 2 ? this.best : (latest.reduce((a, b) => a + b) - Math.max(...latest)) / (latest.length - 1);
  }
}

export class Race {
  /** A run of JavaScript is counted when it starts, since one that leaves by `return` or `break` never reports back. */
  plainRuns = 0;
  /** Each side's time for a unit of work. */
  compiled = Infinity;
  plain = Infinity;
  private compiledRuns = 0;
  private readonly times = { compiled: new Times(), plain: new Times() };
  /** How many runs took far longer than an earlier one, which warming up does not explain. */
  private jumps = 0;
  /** The milliseconds that JavaScript is still to get in any case, for V8 to optimize it. */
  private warmUp: number;
  private rematches = 0;
  /** Each side has its turn until it has had so many runs. */
  private readonly owed = { compiled: warmUpRuns, plain: 0 };
  private sinceRematch = 0;
  private readonly turnLeft = { milliseconds: leastTurn, runs: longestTurn };

  constructor(isDoubtful: boolean) {
    this.warmUp = isDoubtful ? doubtfulWarmUp : 0;
  }

  ranCompiled(milliseconds: number, work: number): void {
    const time = milliseconds / work;
    // After the end, only compiled code still runs, and calls of another size must not count against it.
    if (this.turn) this.record(this.times.compiled, time);
    else if (!this.isUneven) this.compiled = Math.min(this.compiled, time);
    if (this.compiledRuns++ > 0) this.turnLeft.milliseconds -= milliseconds;
    this.turnLeft.runs--;
  }

  /** Once compiled code has lost: how many milliseconds to let pass before it is its turn again, if it ever is. */
  rematch(copiesByScript = false): number | undefined {
    const pause =
      this.compiled < (copiesByScript ? coldScript : coldCode) * this.plain ? pauses.at(this.rematches++) : undefined;
    if (pause === undefined) return undefined;
    this.owed.compiled = this.compiledRuns + rematchRuns;
    Object.assign(this.turnLeft, { milliseconds: leastTurn, runs: longestTurn });
    return pause;
  }

  /** For each run of compiled code once it has won. */
  led(milliseconds: number): void {
    const pause = this.plain < coldScript * this.compiled ? pauses.at(this.rematches) : undefined;
    if (pause === undefined || (this.sinceRematch += milliseconds) < pause) return;
    this.owed.plain = this.plainRuns + rematchRuns;
    this.sinceRematch = 0;
    this.rematches++;
  }

  ranPlain(milliseconds: number, work: number): void {
    this.warmUp -= milliseconds;
    this.record(this.times.plain, milliseconds / work);
  }

  /**
   * Whose turn it is, until it is settled. A first run of JavaScript is slowed by its own warm-up, but not threefold.
   * The closer the race, the longer it goes on, and the less a turn of the slower one costs.
   */
  get turn(): 'compiled' | 'plain' | undefined {
    const { plainRuns, compiledRuns } = this;
    if (compiledRuns < this.owed.compiled || (this.turnLeft.milliseconds > 0 && this.turnLeft.runs > 0))
      return 'compiled';
    if (plainRuns < this.owed.plain) return 'plain';
    const lead = this.plain / this.compiled;
    if (this.warmUp > 0 && plainRuns < longestWarmUp && lead > 0.8 && lead < Infinity) return 'plain';
    if (this.isUneven) {
      const wanted = lead > 2 || lead < 0.5 ? fewUneven : manyUneven;
      const [needsCompiled, needsPlain] = [compiledRuns <= wanted, plainRuns <= wanted];
      if (!needsCompiled || !needsPlain) return needsCompiled ? 'compiled' : needsPlain ? 'plain' : undefined;
      // Two turns each, since long and short calls often alternate.
      return (compiledRuns + plainRuns) & 2 ? 'compiled' : 'plain';
    }
    const wanted = plainRuns === 0 || lead > 3 ? 1 : lead > 2 || lead < 0.8 ? 3 : lead > 1.25 ? 6 : 10;
    if (plainRuns >= wanted) return undefined;
    return compiledRuns - warmUpRuns < plainRuns ? 'compiled' : 'plain';
  }

  private get isUneven(): boolean {
    return this.jumps > 1;
  }

  private record(side: Times, time: number): void {
    const { compiled, plain } = this.times;
    if (time > spreadLimit * side.best) this.jumps++;
    side.add(time);
    [this.compiled, this.plain] = this.isUneven ? [compiled.mean, plain.mean] : [compiled.best, plain.best];
  }
}
