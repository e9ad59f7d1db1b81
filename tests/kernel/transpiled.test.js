// Functions, arrows and methods are read alike, also after the tools that rewrite them.

import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { compileFunction } from 'node:vm';
import { minify } from 'terser';
import { expect, test } from 'vitest';
import { expectSameAsJs, sample } from '../same-as-js.js';
import { projectRoot, scratchFolder } from '../scratch.js';

const loop = `
  let count: number = 0;
  for (let i = 0; i < src.length; i++) {
    const value = (src[i]! as number) * gain;
    if (value === undefined || value === Infinity) break;
    if (value < 0) continue;
    if (value > 255) {
      dst[i] = 255;
      count++;
    } else {
      dst[i] = value ** 2 / 255;
    }
    if (i % 2 === 0) dst[i] ^= 1;
  }`;
const signature = '(src: Float32Array, dst: Uint8Array, gain: number = 1.5)';
const body = `{ ${loop}\n return count; }`;

const library = `
  function declared${signature} ${body}
  const arrow = ${signature} => ${body};
  const holder = { method${signature} ${body} };
  class Filter { apply${signature} ${body} static run${signature} ${body} }
  function withInnerFunction${signature} {
    const describe = (n: number) => 'clipped ' + n;
    ${loop}
    return describe(count);
  }
  const forms = [declared, arrow, holder.method, Filter.prototype.apply, Filter.run, withInnerFunction];
`;

const tool = (path, ...args) =>
  execFileSync(process.execPath, [join(projectRoot, 'node_modules', path), ...args], { encoding: 'utf8' });

function afterTsc(target) {
  const folder = scratchFolder();
  const compilerOptions = { target, types: [], skipLibCheck: true };
  writeFileSync(join(folder, 'library.ts'), library);
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  tool('typescript/bin/tsc', '-p', folder);
  return `${readFileSync(join(folder, 'library.js'), 'utf8')}\nreturn forms;`;
}

function expectEveryFormToCompile(code) {
  const forms = compileFunction(code)();
  expect(forms).toHaveLength(6);
  for (const fn of forms) expectSameAsJs(fn, [sample(Float32Array, 50), new Uint8Array(50)]);
}

test.for(['es2015', 'esnext'])('after tsc for %s', (target) => expectEveryFormToCompile(afterTsc(target)));

test('after terser', async () => {
  const { code } = await minify(afterTsc('esnext'), { parse: { bare_returns: true }, compress: { passes: 2 } });
  expectEveryFormToCompile(code);
});

test('under tsx', () => {
  const main = join(scratchFolder(), 'main.mts');
  writeFileSync(
    main,
    `import assert from 'node:assert';
    import { kernel } from '${pathToFileURL(join(projectRoot, 'dist/index.js')).href}';
    ${library}
    assert.match(String(withInnerFunction), /__name/);
    for (const fn of forms) {
      const src = Float32Array.from({ length: 50 }, (_, i) => Math.sin(i) * 300);
      const [expected, actual] = [new Uint8Array(50), new Uint8Array(50)];
      assert.strictEqual(kernel(fn, { fallback: 'throw' })(src, actual), fn(src, expected));
      assert.deepStrictEqual(actual, expected);
    }
    console.log(forms.length + ' agree');`,
  );
  expect(tool('tsx/dist/cli.mjs', main)).toBe('6 agree\n');
});
