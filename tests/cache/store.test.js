// The store: its folder, damage, the cap and permissions.

import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { cacheFolder } from '../../src/host/disk-cache-folder.ts';
import { filesIn, totalBytes } from '../../src/host/disk-cache-space.ts';
import { openCachedFile, readCached, writeCached } from '../../src/host/disk-cache.ts';
import { scratchFolder } from '../scratch.js';
import { entriesIn, inChild, isRoot, nobody, urlOf } from './child.js';

let scratch, folder;
beforeEach(() => {
  scratch = scratchFolder();
  folder = join(scratch, 'parent/cache');
  vi.stubEnv('POLYLOOM_CACHE', folder);
});
afterEach(() => vi.unstubAllEnvs());

const maker = (text) => vi.fn((path) => fs.writeFileSync(path, text));
const contentsOf = (path) => fs.readFileSync(path, 'utf8');
const cachedText = (key, make) => openCachedFile([key], 'so', make, contentsOf);
const cachedPath = (key, make) => openCachedFile([key], 'so', make, (path) => path);

describe('the folder', () => {
  test.each([
    ['linux', {}, '.cache/polyloom'],
    ['linux', { XDG_CACHE_HOME: '~/xdg' }, 'xdg/polyloom'],
    ['linux', { XDG_CACHE_HOME: 'relative' }, '.cache/polyloom'],
    ['darwin', {}, 'Library/Caches/polyloom'],
    ['win32', { LOCALAPPDATA: '~/Local' }, 'Local/polyloom/Cache'],
    ['linux', { POLYLOOM_CACHE: '~/chosen', XDG_CACHE_HOME: '~/xdg' }, 'chosen'],
  ])('on %s with %o is ~/%s', (platform, variables, expected) => {
    vi.spyOn(process, 'platform', 'get').mockReturnValue(platform);
    for (const [name, value] of Object.entries({ HOME: '~', XDG_CACHE_HOME: '', POLYLOOM_CACHE: '', ...variables }))
      vi.stubEnv(name, value.replace('~', scratch));
    expect(cacheFolder()).toEqual({ state: 'absent', path: join(scratch, expected) });
  });

  test('is made by the first write, for its owner alone, whatever the umask', () => {
    expect(readCached(['key'])).toBeUndefined();
    expect(fs.readdirSync(scratch)).toEqual([]);
    const umask = process.umask(0);
    writeCached(['key'], 'text');
    process.umask(umask);
    const made = [dirname(folder), folder, ...fs.readdirSync(folder).map((name) => join(folder, name))];
    expect(made.map((path) => fs.statSync(path).mode & 0o777)).toEqual([0o700, 0o700, 0o600, 0o600]);
  });

  test.each(['off', '0', 'relative/path'])('is not used under POLYLOOM_CACHE=%s', (value) => {
    vi.stubEnv('POLYLOOM_CACHE', value);
    writeCached(['key'], 'text');
    expect(readCached(['key'])).toBeUndefined();
    expect(fs.existsSync(value)).toBe(false);
  });

  test('a missing home is not made', () => {
    for (const name of ['POLYLOOM_CACHE', 'XDG_CACHE_HOME']) vi.stubEnv(name, '');
    vi.stubEnv('HOME', join(scratch, 'missing'));
    writeCached(['key'], 'text');
    expect(cachedText('homeless', maker('code'))).toBe('code');
    expect(fs.readdirSync(scratch)).toEqual([]);
  });
});

test('keys that differ in any way are apart', () => {
  const keys = [[], [''], ['', ''], ['ab'], ['a', 'b'], ['a,b'], ['a","b'], ['\ud800'], ['\ud801'], ['\ufffd']];
  keys.forEach((key, at) => writeCached(key, `é${at}`));
  expect(keys.map((key) => readCached(key))).toEqual(keys.map((_, at) => `é${at}`));
});

describe('damage', () => {
  test('every changed bit, every truncation and any addition is noticed', () => {
    writeCached(['key'], 'some text that is stored');
    const path = join(folder, entriesIn(folder)[0]);
    const sound = fs.readFileSync(path);
    const flipped = Array.from({ length: sound.length * 8 }, (_, bit) =>
      sound.map((byte, at) => (at === bit >> 3 ? byte ^ (1 << (bit & 7)) : byte)),
    );
    const cut = Array.from(sound, (_, length) => sound.subarray(0, length));
    for (const bytes of [...flipped, ...cut, Buffer.concat([sound, Buffer.alloc(1)]), Buffer.alloc(sound.length)]) {
      fs.writeFileSync(path, bytes);
      expect(readCached(['key'])).toBeUndefined();
    }
    writeCached(['key'], 'again');
    expect(readCached(['key'])).toBe('again');
  });

  test("another key's entry under this one's name is not taken", () => {
    writeCached(['one'], 'first');
    const [first] = entriesIn(folder);
    writeCached(['two'], 'second');
    const second = entriesIn(folder).find((name) => name !== first);
    fs.copyFileSync(join(folder, first), join(folder, second));
    expect(readCached(['two'])).toBeUndefined();
  });

  test.each([
    ['truncated', (path) => fs.truncateSync(path, 2)],
    ['changed', (path) => fs.writeFileSync(path, 'cede')],
    ['removed', (path) => fs.rmSync(path)],
    ['opened to others', (path) => fs.chmodSync(path, 0o666)],
  ])('a file that was %s is made again', (_, damage) => {
    const make = maker('code');
    const path = cachedPath('key', make);
    expect([cachedPath('key', make), make.mock.calls.length]).toEqual([path, 1]);
    damage(path);
    expect([cachedText('key', make), make.mock.calls.length]).toEqual(['code', 2]);
  });

  test('a maker that fails leaves nothing', () => {
    let given;
    const fail = (path) => {
      fs.writeFileSync((given = path), 'half');
      throw new Error('no compiler');
    };
    expect(() => cachedPath('key', fail)).toThrow('no compiler');
    expect([fs.existsSync(dirname(given)), fs.readdirSync(scratch)]).toEqual([false, []]);
  });
});

describe('the cap', () => {
  const text = 'x'.repeat(100_000);
  beforeEach(() => vi.stubEnv('POLYLOOM_CACHE_MB', '1'));

  test('holds after every write, and what was used last stays', () => {
    let now = Date.now();
    vi.spyOn(Date, 'now').mockImplementation(() => (now += 1000));
    for (let at = 0; at < 40; at++) {
      writeCached([String(at)], text);
      expect(readCached(['0'])).toBe(text);
      expect(totalBytes(filesIn(folder))).toBeLessThanOrEqual(2 ** 20);
    }
    const kept = Array.from({ length: 40 }, (_, at) => at).filter((at) => readCached([String(at)]));
    expect(kept.length).toBeGreaterThan(6);
    expect(kept).toEqual([0, ...kept.slice(1).map((_, at) => 41 - kept.length + at)]);
  });

  test("holds when the tally is lost, and spares others' files", () => {
    vi.stubEnv('POLYLOOM_CACHE_MB', '100');
    for (let at = 0; at < 20; at++) writeCached([String(at)], text);
    fs.rmSync(
      join(
        folder,
        fs.readdirSync(folder).find((name) => name.endsWith('.tally')),
      ),
    );
    fs.writeFileSync(join(folder, 'notes.txt'), text);
    fs.utimesSync(join(folder, 'notes.txt'), 0, 0);
    vi.stubEnv('POLYLOOM_CACHE_MB', '1');
    writeCached(['last'], text);
    expect(totalBytes(filesIn(folder))).toBeLessThanOrEqual(2 ** 20);
    expect(fs.readdirSync(folder)).toContain('notes.txt');
  });

  test('a file larger than the cap can still be loaded', () => {
    expect(cachedText('key', maker(text.repeat(20)))).toHaveLength(2_000_000);
  });
});

describe('nothing is read or written', () => {
  const linkFrom = (mode) => {
    fs.mkdirSync(join(scratch, 'links'));
    fs.chmodSync(join(scratch, 'links'), mode);
    fs.symlinkSync('../parent/cache', join(scratch, 'links/cache'));
    vi.stubEnv('POLYLOOM_CACHE', join(scratch, 'links/cache'));
    return join(scratch, 'links/cache');
  };
  const modes = [
    ['its group can write to the folder', () => fs.chmodSync(folder, 0o770)],
    ['anyone can, though it is sticky', () => fs.chmodSync(folder, 0o1777)],
    ['others can write to a parent', () => fs.chmodSync(dirname(folder), 0o707)],
    ['others can replace a link to it', () => linkFrom(0o777)],
    ["others can write to a parent of a link's target", () => linkFrom(0o700) && fs.chmodSync(dirname(folder), 0o777)],
  ];
  const owners = [
    ['another user owns the folder', () => fs.chownSync(folder, nobody, nobody)],
    ['another user owns a parent', () => fs.chownSync(dirname(folder), nobody, nobody)],
    ['another user owns a link in a sticky folder', () => fs.lchownSync(linkFrom(0o1777), nobody, nobody)],
  ];

  test.for([...modes, ...owners.map((it) => [...it, true])])('where %s', ([name, open, needsRoot], { skip }) => {
    skip(Boolean(needsRoot) && !isRoot, 'only root can give files away');
    writeCached([name], 'text');
    cachedPath(name, maker('planted'));
    const before = fs.readdirSync(folder);
    open();
    expect(readCached([name])).toBeUndefined();
    expect(cachedText(name, maker('fresh'))).toBe('fresh');
    writeCached(['other'], 'text');
    expect(fs.readdirSync(folder)).toEqual(before);
  });

  test('through an entry that is a link, or a circle of links', () => {
    writeCached(['key'], 'text');
    const path = join(folder, entriesIn(folder)[0]);
    fs.renameSync(path, join(scratch, 'moved'));
    fs.symlinkSync(join(scratch, 'moved'), path);
    expect(readCached(['key'])).toBeUndefined();
    fs.symlinkSync('circle', join(scratch, 'circle'));
    vi.stubEnv('POLYLOOM_CACHE', join(scratch, 'circle'));
    expect(cacheFolder().reason).toMatch(/circle/);
  });

  test("but the user's own link, also in a sticky folder, is followed", () => {
    writeCached(['key'], 'text');
    linkFrom(0o1777);
    expect(readCached(['key'])).toBe('text');
  });
});

const store = `
  const { openCachedFile, readCached, writeCached } = await import('${urlOf('src/host/disk-cache.ts')}');`;
const flags = ['--import', 'tsx'];

test('without a cache a file is made once, and lies in a private folder only while it is opened', () => {
  vi.stubEnv('POLYLOOM_CACHE', 'off');
  const make = maker('code');
  const look = (path) => ({ path, text: contentsOf(path), mode: fs.statSync(dirname(path)).mode & 0o777 });
  for (const { path, ...seen } of [0, 1].map(() => openCachedFile(['once'], 'so', make, look)))
    expect([seen, fs.existsSync(dirname(path))]).toEqual([{ text: 'code', mode: 0o700 }, false]);
  expect(make).toHaveBeenCalledOnce();
});

test('a file that cannot be opened in the cache is opened elsewhere, and not made again', () => {
  const make = maker('code');
  const open = (path) => contentsOf(path.startsWith(folder) ? join(folder, 'evicted') : path);
  expect([0, 1].map(() => openCachedFile(['key'], 'so', make, open))).toEqual(['code', 'code']);
  expect(make).toHaveBeenCalledOnce();
});

test('a whole file that can be opened nowhere is replaced', () => {
  cachedText('key', maker('for another system'));
  expect(openCachedFile(['key'], 'so', maker('1'), (path) => JSON.parse(contentsOf(path)))).toBe(1);
  expect(cachedText('key', maker('2'))).toBe('1');
});

test('processes that race to write the same keys each see only whole entries', async () => {
  const body = (letter) => `${store}
    const isWhole = (text) => text === text[0].repeat(text.charCodeAt(0) * 500);
    const own = '${letter}'.repeat(${letter.charCodeAt(0) * 500});
    let whole = 0;
    for (let round = 0; round < 150; round++) {
      writeCached(['text'], own);
      const text = openCachedFile([String(round)], 'so', (to) => fs.writeFileSync(to, own), (at) => fs.readFileSync(at, 'utf8'));
      whole += isWhole(readCached(['text'])) && isWhole(text);
    }
    return whole;`;
  const reports = await Promise.all(['a', 'b', 'c'].map((letter) => inChild(folder, body(letter), { flags })));
  expect(reports.map(({ result }) => result)).toEqual([150, 150, 150]);
  expect(fs.readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);
});
