/** `emit` and `dispatchPlan`: a pipeline's shaders, and what an engine has to do to run them. */

import { printHlsl } from '../../../backends/gpu/hlsl.ts';
import { layoutOf, packUniforms } from '../../../backends/gpu/layout.ts';
import { writeSpirv } from '../../../backends/gpu/spirv.ts';
import { printWgsl } from '../../../backends/gpu/wgsl.ts';
import { intersection, range } from '../../../core/ranges.ts';
import type { Buffer, Scalar } from '../../../core/types.ts';
import { UnsupportedOnGpu } from '../../../loops/gpu-kernel.ts';
import { barelyScheduled } from '../../../pipeline/auto/index.ts';
import { PipelineError } from '../../../pipeline/errors.ts';
import type { AnyFunc } from '../../../pipeline/funcs/func.ts';
import { snapshot } from '../../../pipeline/funcs/snapshot.ts';
import { wholeWords } from '../../../runtime/gpu/buffer-pool.ts';
import { GpuUnavailable } from '../../../runtime/gpu/errors.ts';
import { checkShader, leastLimits, partsOf } from '../../../runtime/gpu/limits.ts';
import { wasmEngine } from '../../engine.ts';
import { show } from '../../show.ts';
import { checkArguments, checkFuncs } from '../arguments.ts';
import { admits, assume, exactly, inBuckets, numbersOf, rankOf, type Call, type Policy } from '../assumptions.ts';
import type { Args, Outputs, Size } from '../compile.ts';
import { externalOf } from '../external.ts';
import type { Image } from '../image.ts';
import { located, Misuse, withinStack } from '../misuse.ts';
import { checkEstimates, nominalCall } from '../nominal.ts';
import { settingsOf, type PipelineOptions } from '../options.ts';
import { isEmpty, spanOf, type Layout } from '../region.ts';
import { judge } from '../runner.ts';
import { dispatchesOf, type Intermediate } from './plan.ts';
import { GpuCompiler, type GpuVersion } from './version.ts';

export type EmitOptions = Pick<PipelineOptions, 'schedule' | 'estimates' | 'math'>;

export interface DispatchPlan {
  /** Each holds the bytes of a typed array. An intermediate may hold anything at first. */
  readonly buffers: readonly { name: string; role: 'input' | 'output' | 'intermediate'; bytes: number }[];
  /** In order. Each has to see what those before it wrote. */
  readonly dispatches: readonly {
    /** Its place in what `emit` returns. */
    kernel: number;
    blocks: readonly [x: number, y: number, z: number];
    /** For binding 0. */
    uniforms: Uint32Array;
    /** For the bindings from 1 on: a place in `buffers`, and whether the shader declares it writable. */
    bindings: readonly { buffer: number; isWritten: boolean }[];
  }[];
}

type Funcs = AnyFunc | readonly AnyFunc[];

const writers = { wgsl: printWgsl, hlsl: printHlsl, spirv: writeSpirv };

/** No GPU of today allows more. */
const mostLimits = {
  ...leastLimits,
  maxComputeInvocationsPerWorkgroup: 1024,
  maxComputeWorkgroupSizeX: 1024,
  maxComputeWorkgroupSizeY: 1024,
  maxComputeWorkgroupStorageSize: 64 << 10,
  maxStorageBuffersPerShaderStage: Infinity,
};

/** Shaders serve images of any size whose first dimension is dense. An estimate of up to 4 channels is taken as fixed. */
const anySize =
  (numbers: readonly number[], parameters: Policy): Policy =>
  (quantity, at) => {
    const { role, limits, owner } = quantity;
    if (owner.kind === 'parameter') return parameters(quantity, at);
    if (role === 'min') return range(-(2 ** 16), 2 ** 16);
    if (role === 'offset' || numbers[at] <= (role === 'extent' ? 4 : 1)) return exactly(numbers)(quantity, at);
    return intersection(limits, range(1, role === 'stride' || rankOf(owner) === 1 ? 2 ** 28 : 2 ** 20));
  };

function compiled(caller: string, given: Funcs, options: EmitOptions | undefined) {
  const settings = { ...settingsOf(options), math: 'fast' as const };
  const funcs = checkFuncs(given, caller);
  const open = withinStack(funcs, () => snapshot(funcs, { fastMath: true }));
  const pipeline = settings.schedule === 'auto' ? barelyScheduled(open, true) : open;
  const signature = { ...pipeline, isList: Array.isArray(given) };
  checkEstimates(signature, settings);
  const external = pipeline.inputs.find(externalOf);
  if (external)
    throw new Misuse(external.name, 'an external stage has no shader', 'make it an input, and emit the parts apart');

  const compiler = new GpuCompiler({ pipeline, open, settings, engine: wasmEngine });
  const numbers = numbersOf(nominalCall(pipeline, settings));
  const anyValue: Policy = ({ limits }) => limits;
  const policies = [
    anySize(numbers, anyValue),
    anySize(numbers, inBuckets(numbers)),
    inBuckets(numbers),
    exactly(numbers),
  ];
  // The most general shaders whose memory is bounded, and no larger than need be.
  let best: GpuVersion | undefined;
  for (const policy of policies) {
    try {
      const version = compiler.compile(assume(pipeline, policy), numbers);
      if (!best || version.excess < best.excess) best = version;
      if (best.excess <= 1) break;
    } catch (error) {
      if (!(error instanceof PipelineError) || (!best && policy === policies.at(-1))) throw error;
    }
  }
  return { pipeline, signature, version: best as GpuVersion };
}

function refusing<Result>(name: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    if (error instanceof UnsupportedOnGpu) throw new Misuse('', error.message);
    if (!(error instanceof GpuUnavailable)) throw error;
    throw new Misuse(error.subject || name, error.message.replace("the device's", "any device's"), error.help);
  }
}

/** The code of each of a pipeline's GPU kernels, with `math: 'fast'` implied. The entry point is `main`. */
export function emit(outputs: Funcs, language: 'wgsl' | 'hlsl', options?: EmitOptions): string[];
export function emit(outputs: Funcs, language: 'spirv', options?: EmitOptions): Uint32Array[];
export function emit(outputs: Funcs, language: keyof typeof writers, options?: EmitOptions): (string | Uint32Array)[];
export function emit(outputs: Funcs, language: keyof typeof writers, options?: EmitOptions): (string | Uint32Array)[] {
  return located(() => {
    if (typeof language !== 'string' || !Object.hasOwn(writers, language))
      throw new Misuse('emit', `the language cannot be ${show(language)}`, "it can be 'wgsl', 'hlsl', 'spirv'");
    return compiled('emit', outputs, options).version.launches.map(({ kernel }) =>
      refusing(kernel.name, () => {
        const { workgroupSize: threads, workgroupBytes } = layoutOf(kernel);
        checkShader(mostLimits, { name: kernel.name, code: '', bindings: [], threads, workgroupBytes });
        return writers[language](kernel);
      }),
    );
  });
}

/** The buffers and dispatches by which the shaders of `emit(outputs, …, options)` compute one call. */
export function dispatchPlan(
  outputs: Funcs,
  options?: EmitOptions,
): (args?: Args<Image | Size>, size?: Outputs) => DispatchPlan {
  const { pipeline, signature, version } = located(() => compiled('dispatchPlan', outputs, options));
  const { name } = pipeline.outputs[0];
  const planFor = (call: Call): DispatchPlan => {
    const numbers = numbersOf(call);
    if (call.outputs.some(([it]) => isEmpty(it)) || !admits(version, numbers)) {
      const help =
        'make the first dimension of each image dense and no output empty, and give estimates like this call';
      throw new Misuse(name, 'its shaders are not for images or params like these', help);
    }
    const verdict = judge(pipeline, version, call, numbers);
    if (verdict instanceof Error) throw verdict;
    const buffers = new Map<Buffer | Intermediate, DispatchPlan['buffers'][number]>();
    const add = (key: Buffer | Intermediate, role: 'input' | 'output' | 'intermediate', bytes: number) =>
      buffers.set(key, { name: key.name, role, bytes: wholeWords(bytes) });
    const layouts = [...call.inputs, ...call.outputs].flat();
    const images = [...version.binding.inputs.values(), ...version.binding.outputs].flat();
    for (const [at, { buffer }] of images.entries())
      add(
        buffer,
        at < call.inputs.flat().length ? 'input' : 'output',
        (spanOf(layouts[at]).end * buffer.element.bits) / 8,
      );
    const all = refusing(name, () => dispatchesOf(version, numbers));
    for (const it of all.flatMap((dispatch) => dispatch.buffers)) if ('bytes' in it) add(it, 'intermediate', it.bytes);
    const places = new Map([...buffers.keys()].map((it, at) => [it, at]));
    const dispatches = all.flatMap(({ launch, blocks, values, buffers: bound }) => {
      const layout = layoutOf(launch.kernel);
      return partsOf(leastLimits, blocks).map(({ first, count }) => ({
        kernel: version.launches.indexOf(launch),
        blocks: count,
        uniforms: packUniforms(layout, first, values),
        bindings: bound.map((it, at) => ({
          buffer: places.get(it) as number,
          isWritten: layout.buffers[at].isWritten,
        })),
      }));
    });
    return { buffers: [...buffers.values()], dispatches };
  };
  return (args, size) =>
    located(() => {
      const given = checkArguments(signature, args, size, 'sizes');
      return planFor({
        parameters: pipeline.parameters.map((it) => given.parameters.get(it) as Scalar),
        inputs: pipeline.inputs.map((it) => [given.inputs.get(it) as Layout]),
        outputs: given.outputs,
      });
    });
}
