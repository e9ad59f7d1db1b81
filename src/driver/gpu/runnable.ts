/** A region that runs on WebGPU. The caller's arrays are written last, and only if all has gone well. */

import { normalize, type Buffer, type Scalar } from '../../core/types.ts';
import { evaluator, interpret, type Memory } from '../../loops/interpreter.ts';
import type { Variable } from '../../loops/ir.ts';
import { createArguments, type Argument } from '../../runtime/argument.ts';
import { openGpu } from '../../runtime/gpu/device.ts';
import { arrayIsGone, GpuUnavailable } from '../../runtime/gpu/errors.ts';
import { findOverlap } from '../../runtime/overlap.ts';
import { arraySlots, firstScalarSlot } from '../../runtime/program.ts';
import { bufferOf, byteOffsetOf, lengthOf, viewTypes } from '../../runtime/views.ts';
import type { Loadable, Runnable } from '../engine.ts';
import { GpuCall, type Given, type Program } from './call.ts';
import { mayDepend, notAwaited, type RegionRefusal } from './refusals.ts';

/** Where the value of a parameter comes from. */
export interface Input {
  readonly variable: Variable;
  readonly position: number;
  readonly isLength: boolean;
}

const countOf = (array: unknown) => (Array.isArray(array) ? array.length : lengthOf(array));

export class GpuRunnable implements Runnable<RegionRefusal> {
  readonly target = 'webgpu';
  readonly copyBytes = 0;
  private readonly program: Program;
  private readonly region: Loadable;
  private readonly inputs: readonly Input[];
  private readonly device: GPUDevice | undefined;
  private readonly buffers: readonly Buffer[];
  private readonly frame: Float64Array;
  private discards: { readonly output: number; readonly values: ReadonlySet<number> } | undefined;

  constructor(program: Program, region: Loadable, inputs: readonly Input[], device: GPUDevice | undefined) {
    this.program = program;
    this.region = region;
    this.inputs = inputs;
    this.device = device;
    this.buffers = [...region.addressSlots.keys()];
    this.frame = new Float64Array(region.slotCount);
  }

  plan(values: readonly unknown[]): number {
    const { frame, region } = this;
    const parameters = this.parametersOf(values);
    const evaluate = evaluator((it) => [parameters.get(it) as Scalar]);
    if (this.program.assumptions.some((it) => !evaluate(it)[0])) return -1;
    region.layout.scalars.forEach((position, at) => (frame[firstScalarSlot + at] = Number(values[position])));
    for (const { slot, position } of createArguments(region.layout))
      frame[slot + arraySlots.length] = countOf(values[position]);
    const memory: Memory = {
      length: frame.length,
      get: (at) => frame[at],
      set: (at, value) => void (frame[at] = Number(value)),
    };
    interpret(region.plan.body, new Map(), new Map([[region.frame, memory]]));
    return frame[region.planSlot];
  }

  run(): RegionRefusal {
    return notAwaited;
  }

  discardWhen(output: number, values: ReadonlySet<number>): void {
    this.discards = { output, values };
  }

  writtenInPlace(): [] {
    return [];
  }

  /** Must directly follow a successful `plan` of the same values. */
  async runAsync(values: readonly unknown[]): Promise<Float64Array | RegionRefusal> {
    const arrays = createArguments(this.region.layout);
    for (const array of arrays) {
      array.bind(values[array.position]);
      array.readRanges(this.frame, 0);
    }
    const overlap = findOverlap(arrays, values);
    if (overlap) return overlap;
    const given = new Map(
      arrays.map((array, at) => [this.buffers[at], this.givenOf(array, at, values[array.position])]),
    );
    const results = new Float64Array(this.region.layout.outputCount);
    let call: GpuCall | undefined;
    try {
      call = new GpuCall(await openGpu(this.device), this.program, given, this.parametersOf(values), results);
      const stop = await call.run(this.program.body);
      if (!stop && !this.discards?.values.has(results[this.discards.output])) await this.copyBack(call, arrays, given);
      call.release(false);
      return stop && 'location' in stop ? mayDepend(stop.location) : results;
    } catch (error) {
      call?.release(true);
      if (!(error instanceof GpuUnavailable)) throw error;
      const { subject, message, help } = error;
      return { reason: 'gpu', message: `${subject || 'it'} cannot run on the GPU: ${message}`, help };
    }
  }

  private parametersOf(values: readonly unknown[]): Map<Variable, Scalar> {
    return new Map(
      this.inputs.map(({ variable, position, isLength }) => [
        variable,
        normalize(variable.type, isLength ? countOf(values[position]) : Number(values[position])),
      ]),
    );
  }

  private givenOf({ slot, plain, end, dense, outEnd }: Argument, at: number, array: unknown): Given {
    const { frame, region } = this;
    const isRead = frame[slot + arraySlots.inEnd] > frame[slot + arraySlots.inStart];
    const View = viewTypes[region.layout.arrays[at].element];
    const elements = plain ? (array as number[]) : new View(bufferOf(array), byteOffsetOf(array), lengthOf(array));
    return { elements, end, isNeeded: isRead || (outEnd > 0 && !dense) };
  }

  private async copyBack(call: GpuCall, arrays: readonly Argument[], given: ReadonlyMap<Buffer, Given>): Promise<void> {
    const written = arrays.flatMap((array, at) => (array.outEnd > 0 ? { array, buffer: this.buffers[at] } : []));
    for (const { array, buffer } of written) {
      const { elements } = given.get(buffer) as Given & { elements: ArrayBufferView };
      const [start, end] = [array.outStart, array.outEnd].map((it) => it * array.elementBytes);
      const target = new Uint8Array(elements.buffer, elements.byteOffset + start, end - start);
      call.download(buffer, (bytes) => {
        if (target.length < end - start) throw arrayIsGone();
        target.set(new Uint8Array(bytes, start, end - start));
      });
    }
    if (written.length > 0) await call.submit();
  }
}
