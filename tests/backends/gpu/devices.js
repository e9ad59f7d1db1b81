// Runs kernels in all three languages: WGSL on WebGPU, and SPIR-V and HLSL on lavapipe, each after its validator.

import { printHlsl } from '../../../src/backends/gpu/hlsl.ts';
import { layoutOf, packUniforms } from '../../../src/backends/gpu/layout.ts';
import { writeSpirv } from '../../../src/backends/gpu/spirv.ts';
import { range } from '../../../src/core/ranges.ts';
import { index } from '../../../src/core/types.ts';
import { shaderOf } from '../../../src/driver/gpu/shader.ts';
import { variable } from '../../../src/loops/expressions.ts';
import { gpuKernel } from '../../../src/loops/gpu-kernel.ts';
import { parseProcedure } from '../../../src/loops/parse.ts';
import { verify } from '../../../src/loops/verify.ts';
import { Batch } from '../../../src/runtime/gpu/batch.ts';
import { openGpu } from '../../../src/runtime/gpu/device.ts';
import { lacksWebGpu } from '../../runtime/gpu/adapter.js';
import { lacksVulkan, runShaders } from '../../spirv/fuzz/vulkan.js';
import { glslang, lacksTools, spirvVal } from '../../spirv/tools.js';

async function onWebGpu(kernel, groups, [uniforms, ...buffers]) {
  const batch = new Batch(await openGpu(), kernel.name);
  const slots = buffers.map(({ data }) => batch.upload('a buffer', data));
  const results = [];
  batch.dispatch(shaderOf(kernel), slots, groups, () => uniforms.data);
  slots.forEach((slot, at) => batch.download(slot, (bytes) => (results[at + 1] = new Uint8Array(bytes.slice(0)))));
  await batch.finish();
  return results;
}

/** Throws what spirv-val has against a module. */
export function validated(module) {
  const complaint = spirvVal(module, 'vulkan1.1');
  if (complaint) throw new Error(complaint);
  return module;
}

export const compiledHlsl = (source) => validated(glslang(source, 'comp', ['-D', '-e', 'main']));

export function onVulkan(module, groups, buffers) {
  const [{ error, buffers: results }] = runShaders([{ module, groups, buffers }]);
  if (error) throw new Error(error);
  return results;
}

export const lacksLavapipe = lacksTools || lacksVulkan;

export const languages = [
  { name: 'WGSL', skip: lacksWebGpu, run: onWebGpu },
  { name: 'SPIR-V', skip: lacksLavapipe, run: (kernel, ...rest) => onVulkan(validated(writeSpirv(kernel)), ...rest) },
  { name: 'HLSL', skip: lacksLavapipe, run: (kernel, ...rest) => onVulkan(compiledHlsl(printHlsl(kernel)), ...rest) },
];

/**
 * `inputs` has a typed array or a scalar for each name, unless `scalars` has the latter in order. Gives new arrays with
 * what the buffers hold afterwards.
 */
export async function launch(language, kernel, groups, inputs, firstBlock = [0, 0, 0], scalars) {
  const layout = layoutOf(kernel);
  const values = scalars ?? layout.uniforms.map(({ name }) => inputs[name]);
  const buffers = layout.buffers.map(({ name }) => {
    const data = new Uint8Array(Math.ceil(inputs[name].byteLength / 4) * 4);
    data.set(new Uint8Array(inputs[name].buffer));
    return { data };
  });
  const uniform = { data: packUniforms(layout, firstBlock, values), isUniform: true };
  const results = await language.run(kernel, groups, [uniform, ...buffers]);
  const typed = (name, { buffer }) => new inputs[name].constructor(buffer.slice(0, inputs[name].byteLength));
  return Object.fromEntries(layout.buffers.map(({ name, binding }) => [name, typed(name, results[binding])]));
}

const ids = ['bx', 'by', 'bz', 'tx', 'ty', 'tz'];

export function kernelOf(workgroupSize, build) {
  const all = ids.map((name) => variable(name, index, range(0, 99_999)));
  return gpuKernel({
    name: 'test',
    workgroupSize,
    blocks: all.slice(0, 3),
    threads: all.slice(3),
    body: build(...all),
  });
}

/** From loop IR in which `bx`, `by`, `bz`, `tx`, `ty` and `tz` are the block and the thread. */
export function parseKernel(workgroupSize, text) {
  const procedure = parseProcedure(
    `${ids.map((id) => `parameter ${id}: index in [0, 99999]\n`).join('')}${text.trim()}`,
  );
  verify(procedure, 'parsing');
  const { parameters, body } = procedure;
  return gpuKernel({
    name: 'test',
    workgroupSize,
    blocks: parameters.slice(0, 3),
    threads: parameters.slice(3, 6),
    body,
  });
}
