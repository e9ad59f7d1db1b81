// The tutorial's code runs, and prints what the page says that it prints.

import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { projectRoot, scratchFolder } from '../../scratch.js';

const page = readFileSync(join(projectRoot, 'docs/pipeline-tutorial.md'), 'utf8');
const blocks = Array.from(page.matchAll(/^```(js|text)\n([^]*?)^```/gm), ([, language, text]) => ({ language, text }));
const photoModule = blocks.pop().text;

const lines = (text) => text.split('\n').filter((line) => line !== '');
const promised = ({ language, text }) =>
  language === 'text' ? lines(text) : Array.from(text.matchAll(/\/\/ → (.*)/g), ([, line]) => line);

test('the program prints what the comments and the text blocks show', () => {
  const input = blocks.flatMap(({ language, text }) => (language === 'js' ? text : [])).join('\n');
  const printed = execFileSync(process.execPath, ['--input-type=module'], {
    cwd: projectRoot,
    input,
    encoding: 'utf8',
  });
  expect(lines(printed)).toEqual(blocks.flatMap(promised));
});

test('the last block runs on a photo', () => {
  const cwd = scratchFolder();
  writeFileSync(join(cwd, 'emboss.mjs'), photoModule);
  const options = ['--input', join(projectRoot, 'tests/cli/images/rgb.png'), '--output', 'out.png'];
  execFileSync(process.execPath, [join(projectRoot, 'dist/cli.js'), 'run', 'emboss.mjs', ...options], { cwd });
  expect(existsSync(join(cwd, 'out.png'))).toBe(true);
});
