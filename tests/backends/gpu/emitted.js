// Runs a pipeline as an engine would: the shaders of `emit` by its `dispatchPlan`, on lavapipe, each after its validator.

import { runShaders } from '../../spirv/fuzz/vulkan.js';
import { compiledHlsl, validated } from './devices.js';

const bytesOf = ({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength);

/**
 * `library` is the pipeline entry. Gives a function that fills `output`, an image or one for each part of a tuple, with
 * the shaders of a language.
 */
export function emittedCall(library, func, args, output, schedule) {
  const sizes = Object.entries(args).map(([name, value]) => [name, value.extents ?? value]);
  const options = { schedule, estimates: Object.fromEntries([...sizes, [func.name, [output].flat()[0].extents]]) };
  const plan = library.dispatchPlan(func, options)(args, output);
  return (language) => {
    const modules = library.emit(func, language, options).map(language === 'hlsl' ? compiledHlsl : validated);
    runPlan(plan, modules, args, output);
  };
}

function runPlan({ buffers, dispatches }, modules, args, output) {
  const contents = buffers.map(({ name, role, bytes }) => {
    const data = new Uint8Array(bytes).fill(0xa5);
    if (role === 'input' && args[name]) data.set(bytesOf(args[name].data).subarray(0, bytes));
    return data;
  });
  const jobs = dispatches.map(({ kernel, blocks, uniforms, bindings }) => ({
    module: modules[kernel],
    groups: blocks,
    buffers: [
      { data: uniforms, isUniform: true },
      ...bindings.map(({ buffer }) => ({ data: contents[buffer], cell: buffer + 1 })),
    ],
  }));
  runShaders(jobs).forEach(({ error, buffers: results }, at) => {
    if (error) throw new Error(`kernel ${dispatches[at].kernel}: ${error}`);
    dispatches[at].bindings.forEach(({ buffer }, binding) => (contents[buffer] = results[binding + 1]));
  });
  const results = contents.filter((_, at) => buffers[at].role === 'output');
  [output].flat().forEach(({ data }, at) => bytesOf(data).set(results[at].subarray(0, data.byteLength)));
}

/** In the place of `compile`, for the fuzzer: `.async` runs the emitted shaders of one language. */
export const compileEmitted = (library, language) => (func, options) => {
  const run = library.compile(func, options);
  return {
    inputBounds: (...given) => run.inputBounds(...given),
    explain: (...given) => run.explain(...given),
    async: (args, output) => emittedCall(library, func, args, output, options.schedule)(language),
  };
};
