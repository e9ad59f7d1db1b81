/** The option `tuning` of one kernel or pipeline: reads the file when it is first needed, and warns at most once. */

import { readText, warn } from '#host';
import { fileByteLimit, isFor, parseTuning, UnusableTuning, type Entry, type Subject } from './format.ts';

/** A parsed tuning file, or in Node its path or `file:` URL. */
export type TuningOption = object | string;

export const isTuningOption = (value: unknown): value is TuningOption =>
  typeof value === 'string' || (typeof value === 'object' && value !== null);

const isPlace = (given: TuningOption): given is string | URL => typeof given === 'string' || given instanceof URL;

/** Throws `UnusableTuning`. An object is copied, so that it stays as it was checked. */
export function readTuning(given: TuningOption): readonly Entry[] {
  let json: string;
  try {
    json = isPlace(given) ? readText(given, fileByteLimit) : (JSON.stringify(given) ?? '');
  } catch (error) {
    throw new UnusableTuning(`it cannot be read: ${(error as Error).message.split('\n')[0]}`);
  }
  return parseTuning(json).entries;
}

export class Tuning {
  private readonly given: TuningOption;
  private entries: readonly Entry[] | undefined;
  private hasWarned = false;

  constructor(given: TuningOption) {
    this.given = given;
  }

  entryFor(subject: Subject): Entry | undefined {
    return this.read().find((it) => isFor(it, subject));
  }

  /** Warns unless there is an entry for one of the programs, which are the parts of what is called `name`. */
  expect(name: string, programs: readonly string[], { target, math }: Omit<Subject, 'program'>): void {
    const own = this.read().filter(({ program }) => programs.includes(program));
    if (own.some((it) => it.target === target && it.math === math)) return;
    const modes = [...new Set(own.map((it) => `${it.target} with ${it.math} math`))].join(' and ');
    this.ignore(
      own.length > 0
        ? `it has ${name} for ${modes}, not for ${target} with ${math} math`
        : `it is for another program than ${name}, or for an earlier form of it`,
    );
  }

  ignore(reason: string, help = '`polyloom tune` writes a new one'): void {
    if (this.hasWarned) return;
    this.hasWarned = true;
    const { given } = this;
    const what = isPlace(given) ? `the tuning file ${String(given).slice(0, 300)}` : 'the tuning';
    warn(`polyloom: ${what} is ignored: ${reason}\n  help: ${help}`);
  }

  private read(): readonly Entry[] {
    try {
      return (this.entries ??= readTuning(this.given));
    } catch (error) {
      if (!(error instanceof UnusableTuning)) throw error;
      this.ignore(error.message);
      return (this.entries = []);
    }
  }
}
