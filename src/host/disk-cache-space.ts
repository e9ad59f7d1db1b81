/** Knows which files in the folder are the cache's own, and keeps their size under the cap. */
import { load } from './built-ins.ts';

export interface CacheFile {
  readonly name: string;
  /** Rounded up to whole blocks. */
  readonly bytes: number;
  readonly lastUsed: number;
}

const blockBytes = 4096;
const defaultMegabytes = 256;
const ownName = /^polyloom-[0-9a-f]{16}(?:-[0-9a-f]{16})?\.[\w.]+$/;
/** It grows by a byte for each block written, so that a write need not list the folder to know the size. */
const tallyName = 'polyloom-0000000000000000.tally';

const blocksOf = (bytes: number) => Math.max(1, Math.ceil(bytes / blockBytes));

export function capBytes(): number {
  const megabytes = Number(process.env.POLYLOOM_CACHE_MB);
  return (megabytes > 0 ? megabytes : defaultMegabytes) * 2 ** 20;
}

/** The least recently used comes first. */
export function filesIn(folder: string): CacheFile[] {
  const fs = load('node:fs');
  const files = fs.readdirSync(folder).flatMap((name) => {
    const stats =
      ownName.test(name) && name !== tallyName && fs.lstatSync(`${folder}/${name}`, { throwIfNoEntry: false });
    return stats && stats.isFile() ? [{ name, bytes: blocksOf(stats.size) * blockBytes, lastUsed: stats.mtimeMs }] : [];
  });
  return files.toSorted((a, b) => a.lastUsed - b.lastUsed);
}

export const totalBytes = (files: readonly CacheFile[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0);

/** Windows does not remove a library that is loaded. */
export function tryToRemove(path: string): boolean {
  try {
    load('node:fs').unlinkSync(path);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT';
  }
}

/** Returns the files that are gone. */
export function clearFolder(folder: string): CacheFile[] {
  tryToRemove(`${folder}/${tallyName}`);
  return filesIn(folder).filter(({ name }) => tryToRemove(`${folder}/${name}`));
}

/** Counts a file that was just written. Past the cap, others go until a quarter of the cap is free. */
export function account(folder: string, written: string, bytes: number): void {
  const fs = load('node:fs');
  const tally = `${folder}/${tallyName}`;
  const add = (size: number) => fs.appendFileSync(tally, Buffer.alloc(blocksOf(size)), { mode: 0o600 });
  add(bytes);
  const counted = fs.statSync(tally).size;
  const cap = capBytes();
  // A tally that has only just been started knows nothing of the files that were there.
  if (counted * blockBytes <= cap && counted > blocksOf(bytes)) return;
  // Emptied before the listing, it counts what others write meanwhile twice at worst.
  fs.truncateSync(tally);
  const files = filesIn(folder);
  let total = totalBytes(files);
  const goal = total > cap ? 0.75 * cap : cap;
  for (const file of files) {
    if (total > goal && file.name !== written && tryToRemove(`${folder}/${file.name}`)) total -= file.bytes;
  }
  add(total);
}
