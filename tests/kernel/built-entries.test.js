// What Node imports is built as scripts with a code cache, which have to behave as the modules that they are made of.

import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { projectRoot } from '../scratch.js';

const printed = (text) =>
  execFileSync(process.execPath, ['--input-type=module', '-e', text], { cwd: projectRoot, encoding: 'utf8' }).trim();

test('a strict function gets its receiver as it was given', () => {
  const text = `import { kernel } from 'polyloom';
    const fast = kernel(function (a) { for (let i = 0; i < a.length; i++) a[i]++; return typeof this; });
    console.log(fast(new Int32Array(4)), fast.call(5, new Int32Array(4)));`;
  expect(printed(text)).toBe('undefined number');
});

test('all entries have one heap', () => {
  const text = `const entries = await Promise.all(['', '/pipeline', '/runtime'].map((it) => import('polyloom' + it)));
    console.log(new Set(entries.map(({ alloc }) => alloc)).size);`;
  expect(printed(text)).toBe('1');
});
