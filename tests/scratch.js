// Temporary folders for tests that write files.

import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';

export const projectRoot = fileURLToPath(new URL('..', import.meta.url));

/** An empty folder outside the project, removed when the current test ends. */
export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'polyloom-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

// npm and git tell their children where the outer project is, which must not reach the ones that a test starts.
export const outerEnvironment = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(GIT_(DIR|WORK_TREE|INDEX_FILE)|npm_config_local_prefix)$/.test(name),
  ),
);
