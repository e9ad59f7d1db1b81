// The package as others get it: installed from a git URL, it runs the README's first example.

import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { outerEnvironment as env, projectRoot, scratchFolder } from './scratch.js';

const timeout = 300_000;

const run = (cwd, command, ...args) => execFileSync(command, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });

/** A repository with the working tree's files, so that what is tested is not the last commit, and dist/ is left alone. */
function checkOut() {
  const folder = scratchFolder();
  const files = run(projectRoot, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard').split('\0');
  for (const file of files.filter((name) => name && existsSync(join(projectRoot, name)))) {
    cpSync(join(projectRoot, file), join(folder, file));
  }
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  run(folder, 'git', 'init');
  run(folder, 'git', 'add', '.');
  run(folder, 'git', ...identity, 'commit', '-m', 'Copy the working tree');
  return folder;
}

function expectToWorkFrom(specifier) {
  const app = scratchFolder();
  writeFileSync(join(app, 'package.json'), '{ "private": true, "type": "module" }');
  run(app, 'npm', 'install', '--prefer-offline', '--no-audit', '--no-fund', specifier);

  const [, example] = /^```js\n([^]*?)^```/m.exec(readFileSync(join(projectRoot, 'README.md'), 'utf8'));
  writeFileSync(join(app, 'example.js'), example);
  expect(run(app, process.execPath, 'example.js').trim()).not.toBe('');
  expect(run(app, join(app, 'node_modules/.bin/polyloom'), 'explain', 'matmul')).toContain('vectorized');
}

// npm builds and packs the clone on the way. The plugin's tests install a tarball.
test('installed from a git URL', { timeout }, () => {
  expectToWorkFrom(`git+${pathToFileURL(checkOut()).href}`);
});
