// `polyloom cache`.

import { spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, scratchFolder } from '../scratch.js';
import { checkedCall, inChild, scale, scaleArguments } from './child.js';

function polyloom(cache, ...args) {
  const options = { env: { ...process.env, POLYLOOM_CACHE: cache }, encoding: 'utf8' };
  const { status, stdout, stderr } = spawnSync(process.execPath, [join(projectRoot, 'dist/cli.js'), ...args], options);
  return [status, stdout + stderr];
}

test("it shows the cache, and clears it of the cache's own files alone", async () => {
  const cache = scratchFolder();
  const others = ['0123456789abcdef.entry', 'notes.txt', 'polyloom-notes.entry'];
  for (const name of others) writeFileSync(join(cache, name), 'mine');
  mkdirSync(join(cache, 'polyloom-0123456789abcdef.entry'));
  const before = readdirSync(cache);
  await inChild(cache, checkedCall(scale, scaleArguments()));
  expect(polyloom(cache, 'cache')).toEqual([0, expect.stringMatching(/\n {2}2 files, 0\.0\d MB of at most 256 MB\n$/)]);
  expect(polyloom(cache, 'cache', 'clear')).toEqual([0, expect.stringMatching(/^Removed 2 files/)]);
  expect(readdirSync(cache)).toEqual(before);
});

test('it makes no folder', () => {
  const parent = scratchFolder();
  const cache = join(parent, 'cache');
  expect(polyloom(cache, 'cache')).toEqual([0, `${cache}\n  0 files, 0 MB of at most 256 MB\n`]);
  expect([polyloom(cache, 'cache', 'clear')[0], readdirSync(parent)]).toEqual([0, []]);
});

test('it says why the cache is not used', () => {
  const cache = scratchFolder();
  chmodSync(cache, 0o777);
  expect(polyloom(cache, 'cache')).toEqual([1, expect.stringContaining(`others can write to ${cache}`)]);
  expect(polyloom('off', 'cache')).toEqual([0, 'the cache is not used: POLYLOOM_CACHE turns it off\n']);
  expect(polyloom(cache, 'cache', 'purge')).toEqual([2, expect.stringContaining('show, clear')]);
});
