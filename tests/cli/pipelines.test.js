// The built command on modules that export a pipeline.

import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PNG } from 'pngjs';
import { beforeEach, expect, test } from 'vitest';
import { lacksWebGpu } from '../runtime/gpu/adapter.js';
import { projectRoot, scratchFolder } from '../scratch.js';

const [width, height] = [7, 5];
const pixels = Buffer.from(Array.from({ length: width * height * 4 }, (_, i) => (i * 37) % 256));
const inverted = pixels.map((byte, i) => (i % 4 === 3 ? byte : 255 - byte));
const header = `import { compile, f32, func, image, input, param, u8, u16, u64, vars } from 'polyloom/pipeline';
  const [x, y, c] = vars('x', 'y', 'c');`;
const invert = "func('invert', [x, y, c], u8(255).sub(input('src', u8, 3).at(x, y, c)))";
const onPhoto = ['--input', 'in.png', '--output', 'out.png'];

let cwd;
beforeEach(() => {
  cwd = scratchFolder();
  writeFileSync(join(cwd, 'in.png'), PNG.sync.write({ width, height, data: pixels }));
});

const polyloom = (...args) =>
  spawnSync(process.execPath, [join(projectRoot, 'dist/cli.js'), ...args], { cwd, encoding: 'utf8' });
const written = () => PNG.sync.read(readFileSync(join(cwd, 'out.png')));

function onModule(text, command, ...options) {
  writeFileSync(join(cwd, 'a.mjs'), `${header}\n${text}`);
  return polyloom(command, 'a.mjs', ...options);
}

function outputOf({ status, stdout, stderr }) {
  expect(status, stderr).toBe(0);
  return stdout;
}

test.for(['blur', 'unsharp', 'harris', 'histogram-equalization', 'bilateral-grid', 'local-laplacian', 'resize'])(
  'the example %s runs on a photo and equals its reference',
  (example) => {
    expect(outputOf(polyloom('run', example, ...onPhoto))).toMatch(/plain JavaScript[^]*identical/);
    expect(written()).toMatchObject(example === 'resize' ? { width: 3, height: 2 } : { width, height });
  },
);

test.for(['blur', 'matrix-product'])('explain prints the loop nest of %s', (example) => {
  expect(outputOf(polyloom('explain', example))).toMatch(/loop nest:[^]*parallel[^]*vectorized/);
});

test.for([
  ['a func', `export default ${invert};`],
  ['a compiled pipeline', `export default compile(${invert});`],
  ['the only pipeline', `export const negative = ${invert}, helper = () => 1;`],
  ['a pipeline of one plane', "export default func('f', [x, y], u16(255).sub(input('src', u16, 2).at(x, y)));"],
  [
    'floats and parameters',
    `export default func('f', [x, y, c], param('white', f32).sub(input('src', f32, 3).at(x, y, c)));
    export const parameters = { white: 1 };`,
  ],
])('run takes %s, and keeps alpha', ([, text]) => {
  expect(outputOf(onModule(text, 'run', ...onPhoto))).toMatch(/on one thread[^]*identical/);
  expect(written().data).toEqual(inverted);
});

test('an output of rank 2 is grey', () => {
  outputOf(onModule("export default func('green', [x, y], input('src', u8, 3).at(x, y, 1));", 'run', ...onPhoto));
  expect(written().data).toEqual(pixels.map((byte, i) => (i % 4 === 3 ? byte : pixels[i - (i % 4) + 1])));
});

test('bench takes the inputs and the reference of a module', () => {
  const text = `export default func('twice', [x], input('a', f32, 1).at(x).mul(2));
    export const inputs = () => [{ a: image(Float32Array.of(1, 2, 3), [3]) }, [3]];
    export const reference = (_, output) => output.data.set([2, 4, 6]);`;
  expect(outputOf(onModule(text, 'bench'))).toMatch(/^twice\n +plain JavaScript[^]*identical\n$/);
});

test.for([
  ['outputs differ', `export default ${invert}; export function reference() {}`],
  ['a.mjs:3:', "export default func('f', [x, y], input('src', u8, 2).at(x, y).mul(0.5));"],
  ['src', "export default func('f', [x, y], input('src', u8, 2).at(x.add(1), y));"],
  ['gain', "export default func('f', [x, y], param('gain', f32));"],
  ['u64 of rank 2', "export default func('f', [x, y], u64(x));"],
  [
    'has the inputs a, b',
    "export default func('f', [x, y], input('a', u8, 2).at(x, y).add(input('b', u8, 2).at(x, y)));",
  ],
  ['[width, height]', `export default ${invert}; export const outputSize = () => [0.5, 1];`],
  ['choose one of a, b with --export', `export const a = ${invert}, b = ${invert};`],
  ['is not an image filter', `export default ${invert}; export const inputs = () => [{}, [1]];`],
])('a bad module exits with 1: %s', ([message, text]) => {
  const result = onModule(text, 'run', ...onPhoto);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining(message) });
  expect(result.stderr).not.toMatch(/^\s+at /m);
  expect(existsSync(join(cwd, 'out.png'))).toBe(false);
});

test.skipIf(lacksWebGpu)('--target webgpu runs on the GPU, and tune refuses it', () => {
  const module = `export default ${invert};`;
  const output = outputOf(onModule(module, 'run', '--target', 'webgpu', ...onPhoto));
  expect(output).toMatch(/speed-up +[\d.]+x\n +outputs +identical/);
  expect(written().data).toEqual(inverted);
  expect(outputOf(onModule(module, 'explain', '-t', 'webgpu', '-i', 'in.png'))).toMatch(
    /compiled for WebGPU[^]*gpuBlocks/,
  );
  expect(onModule(module, 'tune', '-t', 'webgpu', '-i', 'in.png').status).toBe(2);
});
