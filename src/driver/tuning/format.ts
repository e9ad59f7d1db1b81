/**
 * The tuning file: what it holds, and how it is checked. Users keep these files, so every release reads every earlier
 * version. A field may be added within a version, since readers pass over those that they do not know.
 */

import type { Schedule } from '../../pipeline/auto/schedule.ts';

export const formatName = 'polyloom-tuning';
export const formatVersion = 1;
export const fileByteLimit = 16 << 20;
const depthLimit = 16;

/** What an entry is looked up by. */
export interface Subject {
  /** The fingerprint of a kernel, or of one part of a pipeline. */
  readonly program: string;
  readonly target: string;
  readonly math: string;
}

/** What a kernel's compiler is told in place of what it would assume. */
export interface Guidance {
  readonly threads?: number;
  readonly polyhedral?: boolean;
  readonly lanes?: number;
  readonly registers?: number;
  readonly firstCacheBytes?: number;
  readonly secondCacheBytes?: number;
  readonly forkCost?: number;
}

export interface ImageShape {
  readonly extents: readonly number[];
  /** The dimension with the shortest stride. */
  readonly innermost: number;
}

export interface Entry extends Subject {
  /** These two are only for people. */
  readonly name?: string;
  readonly speedUp?: number;
  /** A kernel has this. */
  readonly guidance?: Guidance;
  /** A pipeline has the rest: the inputs and outputs that it was measured on, and the seeds for a search to go on from. */
  readonly images?: readonly ImageShape[];
  readonly variations?: readonly number[];
  readonly schedule?: Schedule;
}

export interface TuningFile {
  readonly format: typeof formatName;
  readonly version: number;
  readonly entries: readonly Entry[];
}

/** The message completes "the file is ignored: ". */
export class UnusableTuning extends Error {}

type Check = (value: unknown, place: string) => void;

const isRecord = (value: unknown): value is Readonly<Record<string, unknown>> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const satisfying =
  (wanted: string, test: (value: unknown) => boolean): Check =>
  (value, place) => {
    if (!test(value)) throw new UnusableTuning(`it is damaged: ${place} must be ${wanted}`);
  };
const text = satisfying('a string', (it) => typeof it === 'string');
const whole = (least: number, most: number) =>
  satisfying(
    `a whole number from ${least} to ${most}`,
    (it) => Number.isInteger(it) && (it as number) >= least && (it as number) <= most,
  );
const optional =
  (check: Check): Check =>
  (value, place) =>
    value === undefined || check(value, place);
const listOf =
  (check: Check): Check =>
  (value, place) => {
    satisfying('a list', Array.isArray)(value, place);
    (value as unknown[]).forEach((it, at) => check(it, `${place}[${at}]`));
  };
const recordOf =
  (fields: Readonly<Record<string, Check>>): Check =>
  (value, place) => {
    satisfying('an object', isRecord)(value, place);
    for (const [name, check] of Object.entries(fields)) check(Reflect.get(value as object, name), `${place}.${name}`);
  };

const count = whole(0, 2 ** 31 - 1);

const argument: Check = (value, place) => {
  if (typeof value === 'string') return;
  const loop = { of: text, stage: count, loop: count };
  (isRecord(value) ? recordOf('func' in value ? { func: text } : loop) : count)(value, place);
};

const entry = recordOf({
  program: text,
  target: text,
  math: text,
  guidance: optional(
    recordOf({
      threads: optional(whole(1, 1024)),
      polyhedral: optional(satisfying('true or false', (it) => typeof it === 'boolean')),
      lanes: optional(satisfying('4, 8, 16, 32 or 64', (it) => [4, 8, 16, 32, 64].includes(it as number))),
      registers: optional(whole(4, 128)),
      // Packed copies are sized by this, and have to fit in memory.
      firstCacheBytes: optional(whole(1 << 10, 1 << 20)),
      secondCacheBytes: optional(whole(1 << 10, 1 << 30)),
      forkCost: optional(whole(1, 1 << 30)),
    }),
  ),
  images: optional(listOf(recordOf({ extents: listOf(count), innermost: count }))),
  variations: optional(listOf(count)),
  schedule: optional(
    listOf(recordOf({ on: text, stage: count, method: text, args: listOf(argument), as: optional(text) })),
  ),
});

function parsed(json: string): unknown {
  if (json.trim() === '') throw new UnusableTuning('it is empty');
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new UnusableTuning(`it is not JSON: ${(error as Error).message.replaceAll(/\p{Cc}+/gu, ' ')}`);
  }
}

const isDeeperThan = (depth: number, value: unknown): boolean =>
  typeof value === 'object' &&
  value !== null &&
  (depth === 0 || Object.values(value).some((it) => isDeeperThan(depth - 1, it)));

/** Throws `UnusableTuning`. */
export function parseTuning(json: string): TuningFile {
  const file = parsed(json);
  if (!isRecord(file) || file.format !== formatName)
    throw new UnusableTuning(`it is not a tuning file, which has "format": "${formatName}"`);
  whole(1, 2 ** 31 - 1)(file.version, 'version');
  const { version, entries } = file as unknown as TuningFile;
  if (version > formatVersion)
    throw new UnusableTuning(`its format has version ${version}, and this Polyloom reads up to ${formatVersion}`);
  if (isDeeperThan(depthLimit, file))
    throw new UnusableTuning(`it is damaged: it is nested more than ${depthLimit} deep`);
  listOf(entry)(entries, 'entries');
  const blank = entries.findIndex((it) => !it.guidance && !(it.schedule && it.images));
  if (blank >= 0) throw new UnusableTuning(`it is damaged: entries[${blank}] needs guidance, or a schedule and images`);
  return { format: formatName, version, entries };
}

export const isFor = (it: Subject, { program, target, math }: Subject): boolean =>
  it.program === program && it.target === target && it.math === math;

/** A fingerprint of 64 bits. Stored files hold these, so it must never change. */
export function digestOf(content: string): string {
  let [high, low] = [0x811c9dc5, 0x9e3779b9];
  for (let at = 0; at < content.length; at++) {
    high = Math.imul(high ^ content.charCodeAt(at), 0x01000193);
    high ^= high >>> 15;
    low = Math.imul(low + high, 0x2c1b3c6d);
    low ^= low >>> 13;
  }
  return [high, low].map((half) => (half >>> 0).toString(16).padStart(8, '0')).join('');
}
