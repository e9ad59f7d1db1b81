// What the snippets of each page need beyond their own text. A page that needs nothing has no entry.
//
//   files      are there beforehand, by name: text, or `copyOf` a file of the project
//   saved      blocks that the reader is to save, by a piece of their text: a name, or [name, text => contents]
//   samples    blocks that are no program, by a piece of their text: why not, and a check of what can be checked
//   before, after   commands around those of the page, each with what its output has to match
//   given, afterwards   code around the page's program
//   prints, printsNothingElse   what the program's output has to match, beyond what the page promises
//   tools, isOnGpu  what the machine has to have

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { projectRoot } from '../scratch.js';

/** Commands that are not run. Their scripts, files and options still have to exist. */
export const unrunCommands = [
  [/^npm (start|test)\b/, 'it rebuilds the files that the other tests are running'],
  [/^npm run (bench|fuzz)/, 'it rebuilds them too, and takes minutes'],
  [/\bnpx vitest run /, 'the suite runs those tests, with fewer seeds'],
  [/^node scripts\/generate-spirv-grammar/, 'it needs SPIRV-Headers, and rewrites source files'],
  [/^npx polyloom playground(?!.*--output)/, 'it serves until it is stopped, and tests/playground does that'],
];

/** The same command with less to do. */
export const shortened = (command) =>
  command
    .replace('--time 60', '--time 0.01')
    .replace(/explain (my-filter\.js|emboss\.mjs)/, '$& --input photo.jpg')
    .replace('cc -O2', 'cc -O0');

const copyOf = (path) => readFileSync(join(projectRoot, path));
const photo = { 'photo.jpg': copyOf('tests/cli/images/baseline.jpg') };

const shader = `OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  OpExecutionMode %main LocalSize 1 1 1
  %void = OpTypeVoid
  %unused = OpTypeFloat 32
  %signature = OpTypeFunction %void
  %main = OpFunction %void None %signature
  %entry = OpLabel
  OpReturn
  OpFunctionEnd`;
const shaderFiles = {
  files: { 'shader.spvasm': shader, 'passes.txt': '--eliminate-dead-code-aggressive\n' },
  before: [['npx polyloom spirv-opt shader.spvasm -o shader.spv']],
};

const canvas = `const [width, height] = [2, 1];
  let shown;
  const context = {
    getImageData: () => ({ data: Uint8ClampedArray.of(0, 10, 20, 255, 30, 40, 50, 128), width, height }),
    putImageData: ({ data }) => (shown = [...data]),
  };`;

const pipelineModule = (value) => `import { func, i32, input, repeatEdge, u8, vars } from 'polyloom/pipeline';
  const [x, y] = vars('x', 'y');
  ${value}`;

export const needs = {
  'docs/architecture.md': {
    samples: { '─► SSA ─►': ['it is a diagram'] },
  },
  'docs/autoscheduler.md': {
    afterwards: `assert.match(run.explain().schedule, /down[^]*\\.vectorize\\(/);`,
  },
  'docs/built-pipelines.md': {
    saved: {
      '// invert.js': 'invert.js',
      '#include "filters.h"': [
        'main.c',
        (text) => `${text.slice(0, text.indexOf('\n'))}
          int main(void) {
            int width = 2, height = 1;
            unsigned char pixels[8] = {0, 10, 20, 255, 30, 40, 50, 128}, other_pixels[8];
            ${text.slice(text.indexOf('\n'))}
            return status != POLYLOOM_OK || other_pixels[4] != 225 || other_pixels[7] != 128;
          }`,
      ],
    },
    tools: ['cc'],
    before: [['npx polyloom build invert.js -o built.js'], ['npx polyloom build invert.js --target c -o filters.c']],
    after: [['./a.out']],
    given: canvas,
    afterwards: 'assert.deepEqual(shown, [255, 245, 235, 255, 225, 215, 205, 128]);',
  },
  'docs/cli.md': {
    files: {
      ...photo,
      ...shaderFiles.files,
      'filters.ts': pipelineModule(`export const ramp = func('ramp', [x], i32(x));`),
    },
    saved: {
      'function invert': 'my-filter.js',
      'export const inputs': 'amplify.js',
      "func('invert'": 'invert.js',
    },
    before: shaderFiles.before,
    after: [
      ['npx polyloom explain amplify.js', /^amplify: compiled/],
      ['npx polyloom explain invert.js --input photo.jpg', /^invert: compiled/],
      ['ls out.png report.html dist/filters.js filters.c filters.h small.spv'],
    ],
  },
  'docs/gpu-kernels.md': { isOnGpu: true },
  'docs/gpu.md': {
    isOnGpu: true,
    afterwards: `assert.deepEqual(buffers.map(({ role }) => role), ['input', 'output']);
      assert.equal(shaders[dispatches[0].kernel][0], 0x07230203);`,
  },
  'docs/llvm.md': {
    tools: ['clang-22'],
    files: {
      'loop.c': 'void ramp(int *a, int n) { for (int i = 0; i < n; i++) a[i] = i; }',
      'bad.ll': 'define void @f(i32 %a) {\n%x = ad i32 %a, 1\n}',
    },
    before: [['clang -O1 -S -emit-llvm loop.c']],
    samples: {
      'bad.ll:2:6': [
        'it is a message',
        async (text, shell) => expect(await shell('! npx polyloom scev bad.ll 2>&1')).toBe(text),
      ],
    },
    prints: /backedge-taken count is/,
  },
  'docs/native.md': { tools: ['cc'] },
  'docs/pipeline-tutorial.md': {
    files: photo,
    saved: { "func('emboss'": 'emboss.mjs' },
    after: [['ls out.png']],
    printsNothingElse: true,
  },
  'docs/pipelines.md': {
    given: `import { compile, func, input, u8, vars } from 'polyloom/pipeline';
      const [x, y, c] = vars('x', 'y', 'c');
      const run = compile(func('half', [x, y, c], input('photo', u8, 3).at(x, y, c).div(2)));
      ${canvas}`,
    afterwards: 'assert.deepEqual(shown, [0, 5, 10, 127, 15, 20, 25, 64]);',
  },
  'docs/playground.md': {
    samples: {
      'Cross-Origin-Opener-Policy': [
        'they are headers',
        (text) => {
          const server = String(copyOf('src/cli/playground.ts'));
          for (const header of text.trim().split('\n')) expect(server).toContain(`'${header.replace(': ', "': '")}'`);
        },
      ],
    },
    after: [['ls site/index.html']],
  },
  'docs/plugin.md': {
    files: { 'kernels.js': `export { brighten as typed } from './typed.ts'; export * from './signed.js';` },
    saved: {
      '// vite.config.js': 'vite.config.js',
      'gain: number': ['typed.ts', (text) => `import { kernel } from 'polyloom';\n${text}`],
      signatures: [
        'signed.js',
        (text) => `import { kernel } from 'polyloom';
          function scale(values, gain) { for (let i = 0; i < values.length; i++) values[i] *= gain; }
          ${text}`,
      ],
    },
    after: [['npx polyloom build kernels.js --strict -o built.js']],
    afterwards: `import config from './vite.config.js';
      import { brighten, typed } from './built.js';
      assert.match(config.plugins.flat()[0].name, /polyloom/);
      for (const built of [brighten, typed]) {
        const pixels = new Uint8ClampedArray(10_000).fill(100);
        built(pixels, 1.2);
        assert.equal(pixels.at(-1), 120);
      }`,
  },
  'docs/presburger.md': {
    samples: {
      parseRelation: [
        'its names are no exports of the package, so it runs on the source',
        async (text) => {
          const [{ parseRelation }, { print }] = await Promise.all([
            import('../../src/presburger/parser.ts'),
            import('../../src/presburger/printer.ts'),
          ]);
          const [code, promised] = text.trim().split(' // ');
          const printed = [];
          // oxlint-disable-next-line no-implied-eval -- the page is the test
          new Function('parseRelation', 'print', code)(parseRelation, (it) => printed.push(print(it)));
          expect(printed).toEqual([promised]);
        },
      ],
    },
  },
  'docs/profiling.md': {
    prints: /loop at 2:5[^]*\nstatement i=0, load i=0 200, store i=0 144\n/,
    afterwards: `import { readFileSync } from 'node:fs';
      assert(JSON.parse(readFileSync('trace.json')).traceEvents.length > 0);`,
  },
  'docs/runtime.md': {
    afterwards:
      'assert.deepEqual([pixels.length, [...taps], Buffer.isBuffer(bytes)], [8_294_400, [0.25, 0.5, 0.25], true]);',
  },
  'docs/scalar-evolution.md': {
    saved: { 'while (left--)': 'loops.txt' },
    afterwards: `import { readFileSync } from 'node:fs';
      import { kernel } from 'polyloom';
      for (const loop of readFileSync('loops.txt', 'utf8').trim().split('\\n')) {
        const start = 'let p = 0, q = 0, r = 0, i = 0, sum = 0;';
        const fn = new Function('data, a, b, out, src, left, n, m, end', start + loop + 'return p + sum;');
        const arrays = Array.from({ length: 5 }, () => new Int32Array(10_000));
        const { compiled, loopNest } = kernel(fn).explain(...arrays, 100, 100, 90, 400);
        assert(compiled && !loopNest.includes('while'), loop + loopNest);
      }`,
  },
  'docs/spirv-format.md': {
    given: `const text = ${JSON.stringify(shader)};`,
    prints: /%void = OpTypeVoid/,
    samples: {
      'word 0: not SPIR-V': [
        'they are messages, of which the first and the last are made here',
        async (text, shell) => {
          const messages = text.trim().split('\n');
          const refusal = (input) => shell(`printf '${input}' | npx polyloom spirv-opt - -o - 2>&1 || true`);
          const { disassemble } = await import('../../src/spirv/format/disassemble.ts');
          expect(() => disassemble(Buffer.from('#version 450\nvoid main() {}\n'))).toThrow(messages[0]);
          expect(await refusal('\\n%%v = OpTypeVector %%flaot 4')).toContain(messages.at(-1).split(': ')[1]);
        },
      ],
    },
  },
  'docs/spirv.md': {
    ...shaderFiles,
    after: [['ls small.spv']],
    afterwards: `assert.match(disassemble(bytes), /OpTypeFloat/);
      assert.doesNotMatch(disassemble(small), /OpTypeFloat/);`,
  },
  'docs/tuning.md': {
    files: {
      'blur.js': pipelineModule(`const photo = repeatEdge(input('photo', u8, 2));
        export default func('blurred', [x, y], photo.at(x, y).div(2).add(photo.at(x.add(1), y).div(2)));
        export const inputs = () => [{ photo: image(new Uint8Array(256 * 256), [256, 256]) }, [256, 256]];
        import { image } from 'polyloom/pipeline';`),
    },
    samples: {
      '"polyloom-tuning"': [
        'it is a file, whose fingerprint is that of some kernel',
        async (text) => {
          const { parseTuning } = await import('../../src/driver/tuning/format.ts');
          expect(parseTuning(text).entries).toMatchObject(JSON.parse(text).entries);
        },
      ],
    },
    afterwards: `import { inputs } from './blur.js';
      assert(run.explain(...inputs()).remarks.some(({ kind }) => kind === 'tuned'));`,
  },
};
