// `polyloom build`, and the modules that it writes.

import { mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync } from 'node:fs';
import { SourceMap } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { projectRoot } from '../scratch.js';
import { plainPackage, project, tsconfigFor, writeFiles } from './project.js';
import { typedProgram } from './typed-program.js';

const read = ({ folder }, file) => readFileSync(join(folder, file), 'utf8');
const fine = { status: 0, stdout: '', stderr: '' };
const doubling = (parameters, options = '{}') => `import { kernel } from 'polyloom';

export const twice = kernel((${parameters}) => {
  for (let i = 0; i < a.length; i++) a[i] *= 2;
}, ${options});`;

describe('a module of typed kernels', () => {
  let app;
  beforeAll(() => {
    app = project({ ...typedProgram, ...plainPackage }, realpathSync(mkdtempSync(join(tmpdir(), 'polyloom-'))));
    expect(app.polyloom('build', 'kernels.ts', '-o', 'out/kernels.js', '--strict')).toEqual(fine);
  }, 300_000);
  afterAll(() => rmSync(app.folder, { recursive: true }));

  test('gives what plain JavaScript gives, without eval', () => {
    const alias = { polyloom: join(app.folder, 'plain/index.js') };
    buildSync({
      absWorkingDir: app.folder,
      entryPoints: ['kernels.ts'],
      bundle: true,
      format: 'esm',
      outfile: 'plain.js',
      alias,
    });
    const expected = app.node('calls.js', './plain.js');
    expect(expected.stdout.split('\n').length).toBeGreaterThan(35);
    expect(app.node('--disallow-code-generation-from-strings', 'calls.js', './out/kernels.js')).toEqual(expected);
  });

  test('imports only the runtime, and names no folder of this machine', () => {
    const specifiers = Array.from(read(app, 'out/kernels.js').matchAll(/^import .*?"(.*)";$/gm), ([, it]) => it);
    expect(new Set(specifiers)).toEqual(new Set(['polyloom/runtime']));
    for (const file of readdirSync(join(app.folder, 'out')))
      for (const folder of [app.folder, projectRoot.slice(0, -1)])
        expect(read(app, `out/${file}`)).not.toContain(folder);
  });

  test('has a source map that leads to the TypeScript', () => {
    const lines = read(app, 'out/kernels.js').split('\n');
    const line = lines.findLastIndex((it) => /^\s*if \(width < 3\) throw/.test(it));
    const found = new SourceMap(JSON.parse(read(app, 'out/kernels.js.map'))).findEntry(
      line,
      lines[line].indexOf('throw'),
    );
    expect(found.originalSource).toBe('../kernels.ts');
    expect(typedProgram['kernels.ts'].split('\n')[found.originalLine]).toContain("'too narrow'");
  });

  test('has declarations that keep the types, as `kernel` itself does', () => {
    writeFiles(app.folder, {
      'use.ts': `import fill, { blur, brighten, crc, indexOf, peak, total, type Channels } from './out/kernels.js';
        const channels: Channels = 3;
        const out: Uint8ClampedArray = blur({ data: new Uint8ClampedArray(9), width: 3, height: 1 }, channels);
        const numbers: number[] = [peak(new Int16Array(1)), total, await crc.async(new Uint8Array(1))];
        brighten(out, numbers[0]), indexOf([1], 1), fill(new Float64Array(1), 1);
        // @ts-expect-error
        brighten([1], 2);
        // @ts-expect-error
        indexOf('a', 1);`,
      'wrapped.ts': `import { kernel } from 'polyloom';
        function first(a: Int8Array): number;
        function first(a: string[]): string;
        function first(a: Int8Array | string[]) { return a[0]; }
        const same = kernel(<T extends Int8Array | Float32Array>(a: T) => a, { signatures: [['Int8Array']] });
        const results: [number, string, Int8Array] = [kernel(first)(new Int8Array(1)), kernel(first)(['a']), same(new Int8Array(1))];
        const box = { gain: 2, read: kernel(function (this: { gain: number }) { return this.gain; }) };
        // @ts-expect-error
        const wrong: string = box.read();`,
      'tsconfig.json': tsconfigFor(['use.ts', 'wrapped.ts'], {
        polyloom: 'index.ts',
        'polyloom/runtime': 'runtime.ts',
      }),
    });
    expect(app.node(join(projectRoot, 'node_modules/typescript/bin/tsc'))).toEqual(fine);
  });
});

test('a build is the same in another folder', () => {
  const [first, second] = [0, 1].map(() => project({ 'a.ts': doubling('a: number[]') }));
  for (const app of [first, second]) expect(app.polyloom('build', 'a.ts', '-o', 'b.js')).toEqual(fine);
  for (const file of ['b.js', 'b.js.map', 'b.d.ts']) expect(read(second, file)).toBe(read(first, file));
});

test('other types run the original code, with one warning', () => {
  const app = project({ 'a.js': doubling('a', '{ signatures: [Float32Array] }') });
  expect(app.polyloom('build', 'a.js', '-o', 'b.js')).toEqual(fine);
  const { stdout, stderr } = app.node(
    '--input-type=module',
    '-e',
    "import { twice } from './b.js'; const a = [1]; twice(a); twice(a); console.log(a[0])",
  );
  expect(stdout).toBe('4\n');
  expect(stderr.match(/a\.js:3: the original code has to run: it was not built/g)).toHaveLength(1);
});

test('a kernel without types is a warning with a frame, or an error that leaves the earlier output', () => {
  const app = project({ 'a.js': doubling('a') });
  const { status, stderr } = app.polyloom('build', 'a.js', '-o', 'b.js');
  expect(status).toBe(0);
  expect(stderr).toMatch(/^warning: a\.js:4:3 .* the type of `a` does not follow.*\n {2}4 \| {3}for \(let i/);
  expect(
    app.node(
      '--input-type=module',
      '-e',
      "import { twice } from './b.js'; const a = [1]; await twice.async(a); console.log(a[0])",
    ).stdout,
  ).toBe('2\n');

  const earlier = read(app, 'b.js');
  for (const [source, flags, message] of [
    [doubling('a, b'), ['--strict'], /the type of `a`/],
    [doubling('a', "{ signatures: [['Float32Array<']] }"), ['--strict'], /a\.js:5:\d+ .* this is not a type/],
    ['export const = 1;', [], /a\.js:1:13/],
    ["export { kernel } from 'polyloom';", [], /needs `kernel` at run time/],
  ]) {
    writeFiles(app.folder, { 'a.js': source });
    expect(app.polyloom('build', 'a.js', '-o', 'b.js', ...[flags].flat())).toEqual({
      status: 1,
      stdout: '',
      stderr: expect.stringMatching(message),
    });
    expect(read(app, 'b.js')).toBe(earlier);
  }
  expect(app.polyloom('build', 'a.js', '-o', 'a.js')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('one of the sources'),
  });
});

test('a module of format 1 still runs', async () => {
  const { sumOfSquares } = await import('./format-1/built.js');
  const values = Float64Array.from({ length: 100_000 }, (_, i) => i % 7);
  const expected = values.reduce((sum, it) => sum + it * it, 0);
  expect([sumOfSquares(values), await sumOfSquares.async(values)]).toEqual([expected, expected]);
});
