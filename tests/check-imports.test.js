// The check of the import table, run on one-file source trees.

import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, scratchFolder } from './scratch.js';

function check(file, text) {
  const folder = scratchFolder();
  mkdirSync(dirname(join(folder, file)), { recursive: true });
  writeFileSync(join(folder, file), text);
  return spawnSync(process.execPath, [join(projectRoot, 'scripts/check-imports.mjs'), folder], { encoding: 'utf8' });
}

test.for([
  ['scev/a.ts', "import { x } from '../core/x.ts';"],
  ['ssa/passes/a.ts', "import { x } from '../x.ts';"],
  ['backends/gpu/a.ts', "import { x } from '../../spirv/x.ts';"],
  ['runtime/a.ts', "import { x } from '#host';"],
  ['cli/a.ts', "import fs from 'node:fs';"],
  ['js/a.ts', "import { parse } from 'acorn';"],
])('%s may say %s', ([file, text]) => {
  expect(check(file, text)).toMatchObject({ status: 0, stderr: '' });
});

test.for([
  ['core/a.ts', "import type {\n  X,\n} from '../ssa/x.ts';", 'core/a.ts:3: core may not import ssa'],
  ['loops/a.ts', "export * from '../ssa/x.ts';", 'loops may not import ssa'],
  ['backends/wasm/a.ts', "import '../../spirv/x.ts';", 'backends may not import spirv'],
  ['ssa/a.ts', "import { x } from '#host';", 'ssa may not import host'],
  ['runtime/a.ts', "await import('node:os');", 'may import node:os'],
  ['driver/a.ts', "import fs from 'fs';", 'may import fs'],
  ['misc/a.ts', '', 'not in the table'],
])('%s may not say %j', ([file, text, message]) => {
  expect(check(file, text)).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
});
