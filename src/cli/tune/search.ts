/** Hill climbing by measurement: a candidate has to give the untuned output, and then to beat the best so far. */
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { blaming, InputError, messageOf } from '../failures.ts';
import { Snapshot } from '../snapshot.ts';
import { beats, sideBySide, type Timer } from './duel.ts';
import type { Candidate, Program, Space } from './space.ts';

export interface Standing {
  /** How many candidates besides the untuned one were run. */
  tried: number;
  /** The milliseconds of a call. */
  untuned: number;
  best: number;
  /** It ended early, since no new candidate turned up. */
  isExhausted: boolean;
}

export interface Observer {
  mustStop(): boolean;
  progress(standing: Standing): void;
  /** Called with the first candidate, and then with each better one. */
  keep(best: Candidate): void;
  warn(message: string): void;
}

interface Contender {
  readonly candidate: Candidate;
  readonly timer: Timer;
}

/** In milliseconds. V8 optimizes WebAssembly while it runs, and a clock says little about a shorter time. */
const [warmUp, leastSample] = [30, 2];
/** After this many proposals in a row that were nothing new. */
const repeatLimit = 300;
/** Over the untuned program, in a measurement that did not pick the winner. Among many candidates one wins by luck. */
const leastGain = 1.02;

export class Search {
  private readonly space: Space;
  private readonly observer: Observer;
  private readonly before: Snapshot;
  private readonly codes = new Set<string>();
  private readonly standing: Standing = { tried: 0, untuned: NaN, best: NaN, isExhausted: false };
  private readonly mustStop = () => this.observer.mustStop();

  constructor(space: Space, observer: Observer) {
    this.space = space;
    this.observer = observer;
    this.before = new Snapshot(space.state);
  }

  /** `stored` is the winner of an earlier search, which keeps its place until it is beaten. */
  async run(stored: Candidate | undefined): Promise<Standing> {
    const { space, observer, standing } = this;
    const [untuned, expected] = await this.baseline();
    const earlier = stored && (await this.admit(stored, expected));
    let best = earlier && !(await beats(untuned.timer, earlier.timer, this.mustStop)) ? earlier : untuned;
    const [untunedTime, bestTime] = await sideBySide(untuned.timer, best.timer, this.mustStop);
    this.crown(best, [untunedTime, best === untuned ? untunedTime : bestTime]);
    for (let repeats = 0; !this.mustStop() && !standing.isExhausted; await yieldToEventLoop()) {
      observer.progress(standing);
      const candidate = space.propose(best.candidate);
      const challenger = candidate && (await this.admit(candidate, expected));
      repeats = candidate ? 0 : repeats + 1;
      standing.isExhausted = repeats >= repeatLimit;
      if (!challenger || !(await beats(challenger.timer, best.timer, this.mustStop))) continue;
      const times = await sideBySide(untuned.timer, challenger.timer, this.mustStop);
      if (times[0] > times[1] * leastGain) this.crown((best = challenger), times);
    }
    this.before.restore();
    return standing;
  }

  private async baseline(): Promise<[Contender, Snapshot]> {
    const { name, untuned, math } = this.space;
    const program = blaming(`cannot tune ${name}`, () => this.space.build(untuned));
    const [first, second] = [0, 1].map(() => blaming(`${name} threw`, () => this.outputOf(program)));
    if (!first.equals(second, math)) {
      const causes = 'Math.random, the time or state kept between calls would explain that';
      throw new InputError(`${name} gives another output each time, so candidates cannot be checked; ${causes}`);
    }
    this.isNew(program);
    return [{ candidate: untuned, timer: await this.warmedUp(program) }, first];
  }

  /** Undefined if it is not worth timing, or not to be trusted. */
  private async admit(candidate: Candidate, expected: Snapshot): Promise<Contender | undefined> {
    const { space, observer } = this;
    try {
      const program = space.build(candidate);
      const output = this.outputOf(program);
      if (!this.isNew(program)) return undefined;
      this.standing.tried++;
      if (output.equals(expected, space.math)) return { candidate, timer: await this.warmedUp(program) };
      const bug = `, which is a bug in Polyloom; please report it with ${JSON.stringify(candidate)}`;
      observer.warn(`a candidate is dropped, since its output differs${space.math === 'exact' ? bug : ' too much'}`);
    } catch (error) {
      // An interrupt also ends the C compiler.
      await yieldToEventLoop();
      if (!this.mustStop()) observer.warn(`a candidate is dropped: ${messageOf(error).split('\n')[0]}`);
    }
    return undefined;
  }

  private isNew(program: Program): boolean {
    const code = program.code?.();
    return code === undefined || this.codes.size < this.codes.add(code).size;
  }

  private outputOf(program: Program): Snapshot {
    this.before.restore();
    return new Snapshot([program.run(), ...this.space.state]);
  }

  private async warmedUp(program: Program): Promise<Timer> {
    const timeFor = async (milliseconds: number) => {
      // Workers start, and signals arrive, only when this thread yields.
      await yieldToEventLoop();
      let [total, calls] = [0, 0];
      for (const end = performance.now() + milliseconds; calls === 0 || performance.now() < end; calls++) {
        if (this.space.readsOwnOutput) this.before.restore();
        const start = performance.now();
        program.run();
        total += performance.now() - start;
      }
      return total / calls;
    };
    await timeFor(warmUp);
    return () => timeFor(leastSample);
  }

  private crown(best: Contender, [untunedTime, bestTime]: readonly number[]): void {
    Object.assign(this.standing, { untuned: untunedTime, best: bestTime });
    const speedUp = Number((untunedTime / bestTime).toFixed(2));
    this.observer.keep(best.candidate.map((entry) => ({ ...entry, speedUp })));
  }
}
