import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';

test('TypeScript infers element types, and refuses wrong ones', () => {
  const path = (relative) => fileURLToPath(new URL(relative, import.meta.url));
  const flags =
    '--ignoreConfig --noEmit --strict --target es2023 --module nodenext --types node --allowImportingTsExtensions';
  const compiler = path('../../../node_modules/typescript/bin/tsc');
  const { stdout, status } = spawnSync(process.execPath, [compiler, ...flags.split(' '), path('typing.ts')]);
  expect([String(stdout), status]).toEqual(['', 0]);
});
