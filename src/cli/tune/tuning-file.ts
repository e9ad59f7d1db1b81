/** Reads and updates the file that `polyloom tune` writes. Entries for other programs and targets stay as they are. */
import { statSync } from 'node:fs';
import { isFor, UnusableTuning, type Entry } from '../../driver/tuning/format.ts';
import { readTuning } from '../../driver/tuning/tuning.ts';
import { blaming, InputError } from '../failures.ts';
import { writeOutput } from '../files.ts';
import { fileOf } from './space.ts';

/** Whatever else is at the path is not to be overwritten. */
export function storedEntries(path: string): readonly Entry[] {
  const status = blaming(`cannot write ${path}`, () => statSync(path, { throwIfNoEntry: false }));
  if (!status || (status.size === 0 && !status.isDirectory())) return [];
  try {
    return readTuning(path);
  } catch (error) {
    if (!(error instanceof UnusableTuning)) throw error;
    throw new InputError(
      `${path} is left as it is: ${error.message}\n  help: remove it, or name another with --output`,
    );
  }
}

/** JSON with a line for each field of an entry, and for each call of a schedule. */
function format(value: unknown, indent: string): string {
  const isList = Array.isArray(value);
  const hasParts = typeof value === 'object' && value !== null && Object.keys(value).length > 0;
  const isFlat = indent.length > 6 || (isList && typeof value[0] !== 'object');
  if (!hasParts || isFlat) return JSON.stringify(value);
  const lines = Object.entries(value).map(
    ([key, part]) => `${indent}  ${isList ? '' : `${JSON.stringify(key)}: `}${format(part, `${indent}  `)}`,
  );
  return `${isList ? '[' : '{'}\n${lines.join(',\n')}\n${indent}${isList ? ']' : '}'}`;
}

/** The file is read again each time, since a search for another target may be writing to it too. */
export function storeEntries(path: string, entries: readonly Entry[]): void {
  const stored = storedEntries(path);
  const updated = stored.map((old) => entries.find((it) => isFor(it, old)) ?? old);
  const added = entries.filter((it) => !updated.includes(it));
  writeOutput(path, Buffer.from(`${format(fileOf([...updated, ...added]), '')}\n`));
}
