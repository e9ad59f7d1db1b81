/** `polyloom cache`: shows the disk cache, or clears it. */
import { cacheFolder, isTurnedOff } from '../host/disk-cache-folder.ts';
import { capBytes, clearFolder, filesIn, totalBytes, type CacheFile } from '../host/disk-cache-space.ts';
import { blaming, InputError } from './failures.ts';

const megabytes = (bytes: number) => `${Number((bytes / 2 ** 20).toFixed(2))} MB`;
const summary = (files: readonly CacheFile[]) =>
  `${files.length} ${files.length === 1 ? 'file' : 'files'}, ${megabytes(totalBytes(files))}`;

export function cache(action: 'show' | 'clear'): void {
  const folder = cacheFolder();
  if (folder.state === 'unusable') {
    const message = `the cache${folder.path ? ` in ${folder.path}` : ''} is not used: ${folder.reason}`;
    if (isTurnedOff() && action === 'show') return console.log(message);
    throw new InputError(`${message}\n  help: set POLYLOOM_CACHE to a folder that only you can write to`);
  }
  const { path, state } = folder;
  const list = (from: typeof filesIn) => (state === 'absent' ? [] : blaming(path, () => from(path)));
  if (action === 'show') return console.log(`${path}\n  ${summary(list(filesIn))} of at most ${megabytes(capBytes())}`);
  console.log(`Removed ${summary(list(clearFolder))} from ${path}`);
  const left = list(filesIn);
  if (left.length > 0) throw new InputError(`${summary(left)} could not be removed, or came meanwhile`);
}
