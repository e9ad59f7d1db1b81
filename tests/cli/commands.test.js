// The built command, run as a user runs it, in a folder where Polyloom is not installed.

import { spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { beforeEach, describe, expect, test } from 'vitest';
import { projectRoot, scratchFolder } from '../scratch.js';

const picture = join(projectRoot, 'tests/cli/images/rgb.png');
const inverted = PNG.sync.read(readFileSync(picture)).data.map((byte, i) => (i % 4 === 3 ? byte : 255 - byte));
const invertInto = (target) =>
  `for (let i = 0; i < src.length; i++) ${target}[i] = i % 4 === 3 ? src[i] : 255 - src[i];`;
const invert = `function (src, dst) { ${invertInto('dst')} }`;
const importKernel = "import { kernel } from 'polyloom';";

let folder;
beforeEach(() => {
  folder = scratchFolder();
});

const write = (name, text) => writeFileSync(join(folder, name), text);
const pixelsOf = (name) => PNG.sync.read(readFileSync(join(folder, name))).data;

function polyloom(args, input) {
  const command = [join(projectRoot, 'dist/cli.js'), ...args];
  const { status, stdout, stderr } = spawnSync(process.execPath, command, { cwd: folder, input });
  return { status, bytes: stdout, stdout: String(stdout), stderr: String(stderr) };
}

function expectSuccess(args, input) {
  const result = polyloom(args, input);
  expect(result.status, result.stderr).toBe(0);
  return result;
}

describe('run', () => {
  test('filters a generated photo, reports, and makes the output folder', () => {
    const { stdout, stderr } = expectSuccess(['run', 'enhance', '--output', 'out/photo.png']);
    expect(stdout).toMatch(
      /plain JavaScript +[\d.]+ ms\n +Polyloom +[\d.]+ ms.*\n +speed-up +[\d.]+x\n +outputs +identical/,
    );
    expect(stderr).toBe('');
    expect(pixelsOf('out/photo.png')).toHaveLength(2400 * 1600 * 4);
  });

  test('--timeline prints the profile, and writes it as a trace', () => {
    write('a.mjs', `export const invert = ${invert}`);
    const { stdout } = expectSuccess(['run', '--profile', 'a.mjs', '--timeline', 'out/trace.json']);
    expect(stdout).toMatch(/ms +share +calls +threads +peak memory +copied +fell back\ninvert +[\d.]+ +100%/);
    const { traceEvents } = JSON.parse(readFileSync(join(folder, 'out/trace.json'), 'utf8'));
    expect(traceEvents.map(({ name }) => name)).toContain('loop at 1:23');
  });

  test.for([
    ['a default kernel', 'a.mjs', `${importKernel} export default kernel(${invert});`],
    ['a plain function', 'a.mjs', `export default ${invert}`],
    ['the only export', 'a.mjs', `export const invert = ${invert}`],
    ['the only kernel', 'a.mjs', `${importKernel} export const f = kernel(${invert}), helper = () => 1;`],
    ['a CommonJS export', 'a.cjs', `module.exports = { invert: ${invert} }`],
    ['a filter in place', 'a.mjs', `export default function (src, width, height) { ${invertInto('src')} }`],
    [
      'returned pixels',
      'a.mjs',
      `export default (src) => { const out = src.slice(); ${invertInto('out')} return out; }`,
    ],
  ])('takes %s', ([, name, text]) => {
    write(name, text);
    expectSuccess(['run', name, '--input', picture, '--output', 'out.png']);
    expect(pixelsOf('out.png')).toEqual(inverted);
  });

  test('pipes an image through, and keeps all text out of it', () => {
    write('a.mjs', `console.log('loading'); export default ${invert}`);
    const { bytes, stderr } = expectSuccess(['run', 'a.mjs', '-i', '-', '-o', '-'], readFileSync(picture));
    expect(PNG.sync.read(bytes).data).toEqual(inverted);
    expect(stderr).toMatch(/loading[^]*identical/);
  });

  test('reads the module from standard input, and writes JPEG by extension', () => {
    expectSuccess(['run', '-', '-i', picture, '-o', 'out.JPG'], `${importKernel} export default kernel(${invert});`);
    expect(readFileSync(join(folder, 'out.JPG')).toString('hex', 0, 2)).toBe('ffd8');
  });

  test('warns when a filter forgets alpha', () => {
    write('a.mjs', 'export default (src, dst) => { for (let i = 0; i < src.length; i += 4) dst[i] = src[i]; }');
    expect(expectSuccess(['run', 'a.mjs', '-i', picture]).stderr).toContain('transparent');
  });

  test('exits with 1 and keeps the old output when the results differ', () => {
    write('a.mjs', 'export default (src) => { for (let i = 0; i < src.length; i++) src[i] = Math.random() * 255; }');
    write('out.png', 'old');
    const result = polyloom(['run', 'a.mjs', '-i', picture, '-o', 'out.png']);
    expect(result).toMatchObject({ status: 1, stdout: expect.stringContaining('DIFFERENT') });
    expect(readFileSync(join(folder, 'out.png'), 'utf8')).toBe('old');
  });
});

describe('explain', () => {
  test.for(['enhance', 'matmul', 'sepia', 'sketch'])('the example %s is compiled and vectorized', (example) => {
    const { stdout } = expectSuccess(['explain', example]);
    expect(stdout).toContain(`${example}: compiled`);
    expect(stdout).toContain('vectorized');
  });

  test("gives each remark's line and column in the file", () => {
    const lines = [
      importKernel,
      'export const inputs = () => [new Float32Array(5000)];',
      'export const one = kernel((a) => { for (let i = 0; i < a.length; i++) a[i]++; });',
      'export const two = kernel(function (a) {',
      '  for (let i = 1; i < a.length; i++) a[i] += a[i - 1];',
      '});',
    ];
    write('a.mjs', lines.join('\r\n'));
    const { stdout } = expectSuccess(['explain', 'a.mjs']);
    expect(stdout).toContain(`a.mjs:3:${lines[2].indexOf('for') + 1} `);
    expect(stdout).toContain('a.mjs:5:3 ');
    expect(stdout).toContain(`5 | ${lines[4]}`);
  });
});

describe('bench', () => {
  const module = `${importKernel}
    export const scale = kernel(({ data }, k) => { for (let i = 0; i < data.length; i++) data[i] *= k; });
    export const sum = kernel((a) => { let s = 0; for (const x of a) s += x; return s; });
    export async function inputs() {
      const data = Float64Array.from({ length: 5000 }, Math.random);
      return { scale: [{ data }, 1.5], sum: [data] };
    }`;

  test('times every kernel, each call on the same data', () => {
    write('a.mjs', module);
    expect(expectSuccess(['bench', 'a.mjs']).stdout).toMatch(/^scale\n[^]*identical\nsum\n[^]*identical\n$/);
  });

  test('times only the chosen export', () => {
    write('a.mjs', module);
    expect(expectSuccess(['bench', 'a.mjs', '--export', 'sum']).stdout).not.toContain('scale');
  });
});

describe('failures', () => {
  function expectFailure(args, status, message) {
    const before = readdirSync(folder);
    const result = polyloom(args);
    expect(result).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(result.stderr).not.toMatch(/^\s+at /m);
    expect(readdirSync(folder)).toEqual(before);
  }

  test.for([
    ['Usage', []],
    ['unknown command', ['rnu']],
    ['missing required argument', ['run']],
    ['unknown option', ['run', 'sepia', '--fast']],
    ['.png or .jpg', ['run', 'sepia', '-o', 'out.gif']],
    ['cannot both be -', ['run', '-', '-i', '-']],
    ['exports its own inputs', ['bench', 'matmul', '-i', picture]],
  ])('bad usage exits with 2: %s', ([message, args]) => expectFailure(args, 2, message));

  test.for([
    ['neither a file nor an example (enhance', ['run', 'nothing']],
    ['name a filter first', ['run', picture]],
    ['cannot read missing.jpg: no such file', ['run', 'sepia', '-i', 'missing.jpg', '-o', 'out.png']],
    ['it is a directory', ['run', 'sepia', '-i', '.']],
    ['cannot write .', ['run', 'sepia', '-i', picture, '-o', '.']],
    ['no function called blur', ['explain', 'sepia', '-e', 'blur']],
    ['is not an image filter', ['run', 'matmul']],
  ])('bad input exits with 1: %s', ([message, args]) => expectFailure(args, 1, message));

  test.for([
    ['(2:8)', 'let a;\nlet b = ;'],
    ['no luck', "throw new Error('no luck');"],
    ['too late', `setTimeout(() => { throw new Error('too late'); }); export default ${invert}`],
    ['absent.js', "import './absent.js';"],
    ['exports no function', 'export const gain = 2;'],
    ['choose one of a, b with --export', `export const a = ${invert}, b = ${invert};`],
    ['default values', 'export default function (src, dst, width, height, radius) {}'],
    ['filter threw: TypeError', 'export default function filter(src) { src.missing.x = 1; }'],
  ])('a bad module exits with 1: %s', ([message, text]) => {
    write('a.mjs', text);
    expectFailure(['run', 'a.mjs', '-i', picture, '-o', 'out.png'], 1, message);
  });
});

test('--help and --version succeed', () => {
  expect(expectSuccess(['--help']).stdout).toContain('enhance');
  expect(expectSuccess(['--version']).stdout).toMatch(/^\d+\.\d+\.\d+/);
});
