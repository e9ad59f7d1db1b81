/** What the search needs to know of a kernel or a pipeline. */
import { formatName, formatVersion, type Entry, type TuningFile } from '../../driver/tuning/format.ts';

/** An entry for each part that can be tuned. */
export type Candidate = readonly Entry[];

export interface Program {
  run(): unknown;
  /** After a run, equal for programs with the same code, where the candidates do not tell. */
  code?(): string;
}

export interface Space {
  readonly name: string;
  readonly math: 'exact' | 'fast';
  /** All that a call may change. */
  readonly state: readonly unknown[];
  /** Whether a call's work may depend on what the last one left. */
  readonly readsOwnOutput: boolean;
  readonly untuned: Candidate;
  /** Whether an entry from an earlier search still applies. */
  suits(stored: Entry, untuned: Entry): boolean;
  /** Something near `best` that has not been given before, or undefined if nothing was found this time. */
  propose(best: Candidate): Candidate | undefined;
  /** It throws, now or when it runs, if the candidate cannot be compiled. */
  build(candidate: Candidate): Program;
}

/** Why something has nothing to tune. */
export type Untunable = string;

export const fileOf = (entries: readonly Entry[]): TuningFile => ({
  format: formatName,
  version: formatVersion,
  entries,
});

export const pick = <Item>(items: readonly Item[]): Item => items[Math.floor(Math.random() * items.length)];
