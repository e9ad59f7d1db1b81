/** Finds the cache's folder, and decides whether code may be loaded from a folder. */
import { load } from './built-ins.ts';

export type Folder =
  /** `path` has no links in it. */
  | { readonly state: 'usable'; readonly path: string }
  /** It does not exist yet, and what exists of its path can be trusted. */
  | { readonly state: 'absent'; readonly path: string }
  | { readonly state: 'unusable'; readonly path?: string; readonly reason: string };

const writableByOthers = 0o022;
const sticky = 0o1000;
const linkLimit = 40;

function homeFolder(): string | undefined {
  try {
    const home = (process.platform !== 'win32' && process.env.HOME) || load('node:os').homedir();
    return load('node:path').isAbsolute(home) && load('node:fs').existsSync(home) ? home : undefined;
  } catch {
    return undefined;
  }
}

function conventionalPath(): string | undefined {
  const path = load('node:path');
  const { XDG_CACHE_HOME: xdg, LOCALAPPDATA: local } = process.env;
  if (process.platform === 'win32') return local ? path.join(local, 'polyloom', 'Cache') : undefined;
  if (xdg && path.isAbsolute(xdg)) return path.join(xdg, 'polyloom');
  const home = homeFolder();
  return home && path.join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache', 'polyloom');
}

/** Whether a file or folder is this user's, and nobody else may write to it. */
export function isPrivate({ uid, mode }: { uid: number; mode: number }): boolean {
  return !process.geteuid || (uid === process.geteuid() && (mode & writableByOthers) === 0);
}

/** Node cannot read access control lists, so only the user's own profile is trusted. */
function inspectOnWindows(given: string): Folder {
  const [fs, path] = [load('node:fs'), load('node:path')];
  let existing = given;
  while (!fs.existsSync(existing) && path.dirname(existing) !== existing) existing = path.dirname(existing);
  const real = path.join(fs.realpathSync.native(existing), path.relative(existing, given));
  const isWithin = (folder: string | undefined) => {
    const rest = folder && fs.existsSync(folder) ? path.relative(fs.realpathSync.native(folder), real) : '..';
    return !rest.startsWith('..') && !path.isAbsolute(rest);
  };
  if (![process.env.LOCALAPPDATA, homeFolder()].some(isWithin))
    return { state: 'unusable', path: given, reason: "it lies outside the user's profile" };
  return { state: existing === given ? 'usable' : 'absent', path: real };
}

/** Follows the path as the system would. Whoever can change any step of it can choose what is loaded. */
function inspectSteps(given: string, user: number): Folder {
  const [fs, path] = [load('node:fs'), load('node:path')];
  const refuse = (reason: string): Folder => ({ state: 'unusable', path: given, reason });
  const steps = given.split('/');
  let at = '/';
  for (let links = 0; steps.length > 0;) {
    const next = path.join(at, steps.shift() as string);
    const stats = fs.lstatSync(next, { throwIfNoEntry: false });
    if (!stats) return { state: 'absent', path: path.join(next, ...steps) };
    if (stats.uid !== user && stats.uid !== 0) return refuse(`${next} belongs to another user`);
    if (stats.isSymbolicLink()) {
      if (++links > linkLimit) return refuse('its links go round in a circle');
      const target = fs.readlinkSync(next);
      steps.unshift(...target.split('/'));
      if (path.isAbsolute(target)) at = '/';
      continue;
    }
    if (!stats.isDirectory()) return refuse(`${next} is not a folder`);
    // In a sticky folder, such as /tmp, others may add names but not replace ours.
    if (stats.mode & writableByOthers && !(stats.mode & sticky)) return refuse(`others can write to ${next}`);
    at = next;
  }
  const stats = fs.lstatSync(at);
  if (isPrivate(stats)) return { state: 'usable', path: at };
  return refuse(stats.uid === user ? `others can write to ${at}` : `${at} belongs to another user`);
}

export function inspectFolder(given: string): Folder {
  const path = load('node:path').resolve(given);
  try {
    return process.geteuid ? inspectSteps(path, process.geteuid()) : inspectOnWindows(path);
  } catch (error) {
    return { state: 'unusable', path, reason: (error as Error).message };
  }
}

export const isTurnedOff = (): boolean => /^(?:off|0|false|no)$/i.test(process.env.POLYLOOM_CACHE ?? '');

/** Looks anew each time, since the folder may be removed or opened to others while a program runs. */
export function cacheFolder(): Folder {
  if (isTurnedOff()) return { state: 'unusable', reason: 'POLYLOOM_CACHE turns it off' };
  const chosen = process.env.POLYLOOM_CACHE;
  if (chosen && !load('node:path').isAbsolute(chosen))
    return { state: 'unusable', path: chosen, reason: "POLYLOOM_CACHE has to be an absolute path, or 'off'" };
  const path = chosen || conventionalPath();
  return path ? inspectFolder(path) : { state: 'unusable', reason: 'there is no home folder' };
}

/** The folder's path, once it has been made if need be. */
export function folderForWriting(): string | undefined {
  let folder = cacheFolder();
  if (folder.state === 'absent') {
    try {
      load('node:fs').mkdirSync(folder.path, { recursive: true, mode: 0o700 });
    } catch {
      return undefined;
    }
    folder = cacheFolder();
  }
  return folder.state === 'usable' ? folder.path : undefined;
}
