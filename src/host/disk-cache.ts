/**
 * The disk cache's store. An entry is one file: a checksum, the key's length, the whole key, and the data. Hashes only
 * name files and find damage. Keys are compared in full, and nobody else can write here, so none has to be cryptographic,
 * which spares loading `node:crypto`.
 */
import { load } from './built-ins.ts';
import { cacheFolder, folderForWriting, inspectFolder, isPrivate } from './disk-cache-folder.ts';
import { account, tryToRemove } from './disk-cache-space.ts';

const hashLength = 16;
const headerBytes = hashLength + 4;

const prime = 0x9e3779b97f4a7c55n;
const partBytes = 1 << 16;

/**
 * The bytes as one number, modulo a prime, so a change within seven bytes always changes the hash. The engine's own
 * arithmetic does that at once, while a loop over words would spend a warm start in the interpreter.
 */
function hashOf(bytes: Buffer): string {
  let hash = '1';
  for (let at = 0; at < bytes.length; at += partBytes)
    hash = (BigInt(`0x${hash}${bytes.toString('hex', at, at + partBytes)}`) % prime).toString(16);
  return hash.padStart(hashLength, '0');
}

/** JSON keeps the parts apart, and spells out the lone surrogates that UTF-8 would lose. */
const encodeKey = (key: readonly string[]) => Buffer.from(JSON.stringify(key));

/** Also marks the file as used. */
function readPrivate(path: string): Buffer | undefined {
  const fs = load('node:fs');
  let file: number | undefined;
  try {
    file = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(file);
    if (!stats.isFile() || !isPrivate(stats)) return undefined;
    const bytes = fs.readFileSync(file);
    try {
      fs.futimesSync(file, Date.now() / 1000, Date.now() / 1000);
    } catch {
      // A cache on a read-only disk still serves.
    }
    return bytes;
  } catch {
    return undefined;
  } finally {
    if (file !== undefined) fs.closeSync(file);
  }
}

/** A reader sees the old file or the new one. What a power cut leaves half written fails its checksum. */
function writeAtomically(folder: string, name: string, bytes: Uint8Array): boolean {
  const fs = load('node:fs');
  // Not `Math.random`, whose sequence a program may have seeded.
  const temporary = `${folder}/${name}.${process.pid}_${process.hrtime.bigint()}.tmp`;
  try {
    fs.writeFileSync(temporary, bytes, { flag: 'wx', mode: name.endsWith('.entry') ? 0o600 : 0o700 });
    fs.utimesSync(temporary, Date.now() / 1000, Date.now() / 1000);
    fs.renameSync(temporary, `${folder}/${name}`);
    account(folder, name, bytes.length);
    return true;
  } catch {
    tryToRemove(temporary);
    return false;
  }
}

function readFrom(folder: string, key: Buffer, stem: string): Buffer | undefined {
  const entry = readPrivate(`${folder}/${stem}.entry`);
  const start = headerBytes + key.length;
  if (!entry || entry.length < start || entry.readUInt32LE(hashLength) !== key.length) return undefined;
  const data = entry.subarray(start);
  const isSound =
    key.equals(entry.subarray(headerBytes, start)) && entry.toString('latin1', 0, hashLength) === hashOf(data);
  return isSound ? data : undefined;
}

function writeTo(folder: string, key: Buffer, stem: string, data: Buffer): boolean {
  const header = Buffer.alloc(headerBytes, hashOf(data), 'latin1');
  header.writeUInt32LE(key.length, hashLength);
  return writeAtomically(folder, `${stem}.entry`, Buffer.concat([header, key, data]));
}

const stemOf = (key: Buffer) => `polyloom-${hashOf(key)}`;

/** The text that was stored under a key, unless it is gone or damaged. */
export function readCached(key: readonly string[]): string | undefined {
  const folder = cacheFolder();
  if (folder.state !== 'usable') return undefined;
  const encoded = encodeKey(key);
  return readFrom(folder.path, encoded, stemOf(encoded))?.toString();
}

/** Does nothing where there is no usable cache. */
export function writeCached(key: readonly string[], text: string): void {
  const folder = folderForWriting();
  const encoded = encodeKey(key);
  if (folder) writeTo(folder, encoded, stemOf(encoded), Buffer.from(text));
}

/** The contents of the files that the cache could not take, by key. */
const uncached = new Map<string, Buffer>();

const removeFolder = (folder: string) => {
  try {
    load('node:fs').rmSync(folder, { recursive: true, force: true });
  } catch {
    // Windows does not remove a library that is loaded.
  }
};

function privateFolder(): string {
  const makeIn = (parent: string) => {
    const made = load('node:fs').mkdtempSync(load('node:path').join(parent, 'polyloom-'));
    const folder = inspectFolder(made);
    if (folder.state !== 'unusable') return folder.path;
    removeFolder(made);
    throw new Error(`the temporary folder is not private: ${folder.reason}`);
  };
  try {
    return makeIn(load('node:os').tmpdir());
  } catch (error) {
    const cache = folderForWriting();
    if (cache) return makeIn(cache);
    throw Object.assign(error as Error, {
      help: 'set TMPDIR or POLYLOOM_CACHE to a folder that only you can write to',
    });
  }
}

/** Nothing outlives `use`, so a process that is killed leaves no files behind. */
function inPrivateFolder<T>(name: string, use: (path: string) => T): T {
  const folder = privateFolder();
  try {
    return use(load('node:path').join(folder, name));
  } finally {
    removeFolder(folder);
  }
}

/** Undefined if `use` throws. */
function attempt<T>(use: () => T): { readonly value: T } | undefined {
  try {
    return { value: use() };
  } catch {
    return undefined;
  }
}

/**
 * Hands the path of a verified file with this key to `open`, after which the file may go. If there is none, or none that
 * `open` accepts, `make` writes it at the path it is given, in an empty private folder that it may use for other files
 * too. What `make` throws is passed on, and nothing is kept.
 */
export function openCachedFile<T>(
  key: readonly string[],
  extension: string,
  make: (path: string) => void,
  open: (path: string) => T,
): T {
  const fs = load('node:fs');
  const encoded = encodeKey(['file', extension, ...key]);
  const stem = stemOf(encoded);
  // The file is named after its contents, so two processes that make different ones do not overwrite each other's.
  const nameOf = (hash: string) => `${stem}-${hash}.${extension}`;
  // Another process may clear the cache at any moment, and its disk may forbid running code.
  const openCopy = (bytes: Buffer) =>
    inPrivateFolder(`${stem}.${extension}`, (path) => {
      fs.writeFileSync(path, bytes, { mode: 0o700 });
      return open(path);
    });

  const found = cacheFolder();
  if (found.state === 'usable') {
    const hash = readFrom(found.path, encoded, stem)?.toString();
    const path = hash && `${found.path}/${nameOf(hash)}`;
    const stored = path && readPrivate(path);
    const opened = stored && hashOf(stored) === hash && (attempt(() => open(path)) ?? attempt(() => openCopy(stored)));
    if (opened) return opened.value;
  }
  const earlier = uncached.get(encoded.toString());
  if (earlier) return openCopy(earlier);

  const bytes = inPrivateFolder(`${stem}.${extension}`, (path) => {
    make(path);
    return fs.readFileSync(path);
  });
  const hash = hashOf(bytes);
  const folder = folderForWriting();
  // The file comes last, so that making room for its entry cannot remove it.
  if (folder && writeTo(folder, encoded, stem, Buffer.from(hash)) && writeAtomically(folder, nameOf(hash), bytes))
    return (attempt(() => open(`${folder}/${nameOf(hash)}`)) ?? { value: openCopy(bytes) }).value;
  uncached.set(encoded.toString(), bytes);
  return openCopy(bytes);
}
