// Emitted SPIR-V and HLSL pass their validators, and compute the pipeline on Vulkan when they are run as the plan says.

import { describe, expect, test } from 'vitest';
import { dispatchPlan, emit, f64, func, i32, image, param } from '../../../src/entries/pipeline.ts';
import { lacksVulkan, runShaders } from '../../spirv/fuzz/vulkan.js';
import { glslang, lacksTools, spirvVal } from '../../spirv/tools.js';
import { blur, chain, product, scatter, tiledBlur, x, xi, y, yi } from './pipelines.js';

const modulesIn = (language, output) =>
  emit(output, language).map((it) => (language === 'hlsl' ? glslang(it, 'comp', ['-D', '-e', 'main']) : it));

function runOnVulkan(language, { output, args, size }) {
  const modules = modulesIn(language, output);
  expect(modules.map((it) => spirvVal(it, 'vulkan1.1')).filter(Boolean)).toEqual([]);
  const { buffers, dispatches } = dispatchPlan(output)(args, size);
  const contents = buffers.map(({ name, role, bytes }) => {
    const data = new Uint8Array(bytes).fill(77);
    if (role === 'input') data.set(new Uint8Array(args[name].data.buffer));
    return data;
  });
  for (const { kernel, blocks, uniforms, bindings } of dispatches) {
    const bound = [{ data: uniforms, isUniform: true }, ...bindings.map(({ buffer }) => ({ data: contents[buffer] }))];
    const [result] = runShaders([{ module: modules[kernel], groups: blocks, buffers: bound }]);
    expect(result.error).toBeUndefined();
    bindings.forEach(({ buffer }, at) => (contents[buffer] = result.buffers[at + 1]));
  }
  return image(
    new output.type.Array(contents[buffers.findIndex(({ role }) => role === 'output')].buffer),
    size,
  ).toArray();
}

/** One allocation occurs in both arms of a specialization, under a name that is a keyword. */
function inBranches() {
  const made = blur(() => {});
  const flag = param('uniform', i32);
  const staged = func('groupshared', [x, y], made.output.at(x, y));
  const output = func('main', [x, y], staged.at(x, y)).split(y, y, yi, 4).gpuBlocks(y);
  output.split(x, x, xi, 8).reorder(xi, yi, x).gpuBlocks(x).gpuThreads(xi, yi);
  const copy = staged.in(output).computeAt(output, x).gpuThreads(x, y);
  copy.specialize(flag.gt(0)).reorder(y, x);
  output.specialize(flag.gt(1));
  staged.computeAt(output, x).gpuThreads(x, y).reorder(y, x);
  return { ...made, output, args: { ...made.args, uniform: 1 } };
}

const inTwoKernels = () => blur((across) => across.computeRoot().gpuTile(x, xi, 64));

describe.skipIf(lacksTools || lacksVulkan)('on Vulkan', () => {
  test.each([
    ...[product, inTwoKernels, inBranches].map((make) => ['spirv', make]),
    ...[chain, scatter, inBranches].map((make) => ['hlsl', make]),
  ])('as %s, %o runs', (language, make) => {
    const made = make();
    expect(runOnVulkan(language, made)).toEqual(made.expected);
  });
});

test('there is an item for each kernel', () => {
  const { output } = inTwoKernels();
  expect(emit(output, 'wgsl').map((it) => it.includes('fn main('))).toEqual([true, true]);
  expect(emit(output, 'spirv').map((it) => it instanceof Uint32Array && it[0])).toEqual([0x07230203, 0x07230203]);
});

test.each([
  [() => emit(tiledBlur().output, 'glsl'), "emit: the language cannot be 'glsl'"],
  [() => emit(3, 'wgsl'), 'emit: expected a func'],
  [() => emit(func('half', [x], f64(x).div(2)), 'hlsl'), 'half holds f64'],
  [
    () => emit(func('wide', [x, y], x).gpuTile(x, y, xi, yi, 64, 32), 'spirv'),
    'wide: it needs 2048 threads in a block',
  ],
  [() => dispatchPlan(tiledBlur().output)({ src: [9, 9] }, [9, 9]), 'src: this input is too small'],
  [() => dispatchPlan(tiledBlur().output)({ src: { extents: [9, 9], strides: [9, 1] } }, [7, 7]), 'not for images'],
])('bad input is refused: %#', (action, message) => expect(action).toThrow(message));
