// The addon and generated code under the sanitizers of both compilers, on a few seeds of each generator.

import { spawnSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { projectRoot } from '../scratch.js';
import { lacks } from './compilers.js';
import { sanitizerVariables } from './sanitizers.js';

const compilers = [['gcc'], ['clang', 'clang-22']].map((names) => [names[0], names.find(sanitizerVariables)]);

describe.for(compilers)('%s', ([name, compiler]) => {
  const isMissing = process.platform !== 'linux' || lacks(compiler, `${name} with its sanitizers`);
  const seed = name === 'gcc' ? '1' : '11';

  // Each compiler takes one kind, to keep CI short.
  const kinds = [
    ['kernels', ['tests/fuzz/main.js', '--count', '1', '--seed', seed], /\d+ programs, 0 failed; [1-9]/],
    ['pipelines', ['tests/pipeline/fuzz/main.js', '2', seed], /2 pipelines with \d+ schedule calls, 0 failed/],
  ];

  test.skipIf(isMissing).each([kinds[Number(name === 'gcc')]])(
    'finds nothing in random %s',
    { timeout: 600_000 },
    (_, args, summary) => {
      const options = { cwd: projectRoot, encoding: 'utf8' };
      const { status, stdout, stderr } = spawnSync(
        process.execPath,
        ['--import', 'tsx', args, '--sanitize', compiler].flat(),
        options,
      );
      expect({ status, stdout, stderr }).toEqual({ status: 0, stdout: expect.stringMatching(summary), stderr: '' });
    },
  );
});
