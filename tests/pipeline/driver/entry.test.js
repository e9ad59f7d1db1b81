// The built entry, as Node loads it.

import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as source from '../../../src/entries/pipeline.ts';
import { projectRoot } from '../../scratch.js';

const script = `import * as pipeline from 'polyloom/pipeline';
  import { alloc } from 'polyloom';
  const { compile, func, vars } = pipeline;
  const [x] = vars('x');
  const squares = [...compile(func('squares', [x], x.mul(x)))({}, [4]).data];
  console.log(JSON.stringify({ names: Object.keys(pipeline), squares, oneHeap: alloc === pipeline.alloc }));`;

test('it has every name, runs, and shares the heap with kernels', () => {
  const output = execFileSync(process.execPath, ['--input-type=module', '-e', script], { cwd: projectRoot });
  const names = Object.keys(source).toSorted();
  expect(JSON.parse(String(output))).toEqual({ names, squares: [0, 1, 4, 9], oneHeap: true });
});

test('it holds neither the JavaScript front end nor the polyhedral optimizer', () => {
  const bundle = readFileSync(join(projectRoot, 'dist/pipeline.cjs'), 'latin1');
  const names = ['ecmaVersion', 'RegionLowering', 'inferIntegers', 'optimizeNests'];
  expect(names.filter((name) => bundle.includes(name))).toEqual([]);
});
