// Runs `npm ci` unless the dependencies are there at their locked versions, so that `npm start` and `npm test` work in a
// fresh clone. It can use nothing but Node.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const root = new URL('..', import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(new URL(path, root), 'utf8'));

const { dependencies, devDependencies } = readJson('package.json');
const locked = readJson('package-lock.json').packages;

function isInstalled(name) {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(new URL(manifest, root)) && readJson(manifest).version === locked[`node_modules/${name}`]?.version;
}

if (!Object.keys({ ...dependencies, ...devDependencies }).every(isInstalled)) {
  console.error('Installing dependencies');
  // No dependency needs its install script, and the caller builds. Standard output is left to the caller's results.
  const command = 'npm ci --include=dev --ignore-scripts --no-audit --no-fund --loglevel=warn';
  process.exitCode = spawnSync(command, { cwd: root, shell: true, stdio: ['ignore', 2, 2] }).status ?? 1;
}
