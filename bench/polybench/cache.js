// What the benchmark keeps between runs, in out/polybench/. A file is named by a hash of all that it depends on.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const folder = fileURLToPath(new URL('../../out/polybench/', import.meta.url));

/** A hash of strings and byte arrays. */
export function digest(parts) {
  const hash = createHash('sha256');
  for (const part of parts) hash.update(part).update('\0');
  return hash.digest('hex');
}

export function cachePath(name, key) {
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name}-${digest(key).slice(0, 16)}`);
}

export function recall(name, key) {
  const path = `${cachePath(name, key)}.json`;
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : undefined;
}

export function remember(name, key, value) {
  writeFileSync(`${cachePath(name, key)}.json`, JSON.stringify(value));
  return value;
}
