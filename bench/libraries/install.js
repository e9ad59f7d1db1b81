// Installs the benchmark's packages, which the project's own `npm ci` leaves out.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';

const folder = new URL('.', import.meta.url);
const readJson = (path) => JSON.parse(readFileSync(new URL(path, folder), 'utf8'));

function isInstalled([name, version]) {
  const manifest = `node_modules/${name}/package.json`;
  return existsSync(new URL(manifest, folder)) && readJson(manifest).version === version;
}

/** Returns whether the packages are there, at their pinned versions. */
export function installIfNeeded() {
  if (Object.entries(readJson('package.json').dependencies).every(isInstalled)) return true;
  console.error("Installing the benchmark's packages");
  const command = 'npm ci --ignore-scripts --no-audit --no-fund --loglevel=warn';
  return spawnSync(command, { cwd: folder, shell: true, stdio: ['ignore', 2, 2] }).status === 0;
}
