/** Kernels for the tests: every pass is verified, nothing waits to pay off, and the interpreter can stand in for wasm. */

import { i64, normalize, signed, type Buffer, type Scalar } from '../core/types.ts';
import type { Callable } from '../js/syntax.ts';
import { interpret, junk, type Memory } from '../loops/interpreter.ts';
import type { Procedure } from '../loops/ir.ts';
import { webAssembly } from '../loops/machine.ts';
import { verify } from '../loops/verify.ts';
import type { Refusal } from '../runtime/executable.ts';
import { arraySlots, firstScalarSlot, threadCountSlot } from '../runtime/program.ts';
import { verify as verifySsa } from '../ssa/verify.ts';
import { wasmEngine, type Engine, type Loadable, type Runnable } from './engine.ts';
import { kernelOn, type Kernel } from './kernel.ts';
import type { KernelOptions } from './options.ts';
import { engineFor } from './targets.ts';

type Elements = Float64Array | BigInt64Array | number[];

const threads = 2;

const memoryOver = (cells: Float64Array, start = 0): Memory => ({
  length: cells.length - start,
  get: (at) => cells[start + at],
  set: (at, value) => void (cells[start + at] = Number(value)),
});

/** Does what the runtime does for ordinary arrays, so that a wrong footprint gives a wrong result. */
class Interpreted implements Runnable {
  readonly copyBytes = 0;
  private readonly region: Loadable;
  private readonly frame: Float64Array;

  constructor(region: Loadable) {
    this.region = region;
    this.frame = new Float64Array(region.slotCount);
  }

  plan(values: readonly unknown[]): number {
    const { layout, plan, planSlot } = this.region;
    layout.scalars.forEach((position, at) => (this.frame[firstScalarSlot + at] = Number(values[position])));
    for (const { array, slot } of this.arrays(values)) this.frame[slot + arraySlots.length] = array.length;
    this.execute(plan, []);
    return this.frame[planSlot];
  }

  run(values: readonly unknown[]): Float64Array | Refusal {
    const { frame, region } = this;
    const arrays = this.arrays(values);
    for (const a of arrays.filter(({ written }) => written)) {
      const b = arrays.find((other) => other !== a && overlap(a.array, other.array));
      if (b) return { reason: 'overlap', first: a.position, second: b.position };
    }
    const copies = arrays.map(({ array, slot, buffer, element }) => {
      const within = (at: number, start: number) => at >= frame[slot + start] && at < frame[slot + start + 1];
      const isKept = (at: number) =>
        within(at, arraySlots.inStart) || (within(at, arraySlots.outStart) && !frame[slot + arraySlots.dense]);
      const cells = Array.from<Scalar, Scalar>(array, (value, at) =>
        normalize(buffer.element, isKept(at) ? value : junk),
      );
      const memory: Memory = {
        length: cells.length,
        get: (at) => cells[at],
        set: (at, value) => void (cells[at] = value),
      };
      const copyBack = () => {
        for (let at = frame[slot + arraySlots.outStart]; at < frame[slot + arraySlots.outEnd]; at++) {
          const value = element[0] === 'i' ? signed(buffer.element, cells[at]) : cells[at];
          array[at] = buffer.element === i64 ? value : Number(value);
        }
      };
      return { buffer, memory, copyBack };
    });
    frame[threadCountSlot] = threads;
    this.execute(
      region.run,
      copies.map(({ buffer, memory }) => [buffer, memory]),
    );
    for (const copy of copies) copy.copyBack();
    return frame.slice(region.planSlot - region.layout.outputCount, region.planSlot);
  }

  runAsync(values: readonly unknown[]): Promise<Float64Array | Refusal> {
    return Promise.resolve(this.run(values));
  }

  private arrays(values: readonly unknown[]) {
    return Array.from(this.region.addressSlots, ([buffer, slot], at) => {
      const parameter = this.region.layout.arrays[at];
      return { ...parameter, buffer, slot: slot - arraySlots.address, array: values[parameter.position] as Elements };
    });
  }

  private execute({ body }: Procedure, arrays: readonly (readonly [Buffer, Memory])[]): void {
    const { frame, frameParts } = this.region;
    const parts = [[frame, 0] as const, ...frameParts].map(
      ([buffer, slot]) => [buffer, memoryOver(this.frame, slot)] as const,
    );
    interpret(body, new Map(), new Map([...parts, ...arrays]), threads);
  }
}

function overlap(a: Elements, b: Elements): boolean {
  if (Array.isArray(a) || Array.isArray(b) || a.buffer !== b.buffer) return false;
  return a.byteOffset < b.byteOffset + b.byteLength && b.byteOffset < a.byteOffset + a.byteLength;
}

export const verifyStage: NonNullable<Engine['inspect']> = (stage, code) =>
  'blocks' in code ? verifySsa(code, stage) : verify(code, stage);

export const verifyingEngine: Engine = { ...wasmEngine, eager: true, inspect: verifyStage };

export const verifyingEngineFor: typeof engineFor = (settings) => ({
  ...engineFor(settings),
  eager: true,
  inspect: verifyStage,
});

export const interpretingEngine: Engine = {
  load: (region) => new Interpreted(region),
  machine: () => webAssembly(threads),
  eager: true,
  inspect: verifyStage,
};

export function eagerKernel<F extends Callable>(fn: F, options?: KernelOptions): Kernel<F> {
  return kernelOn(verifyingEngineFor, fn, { ...options, fallback: 'throw' });
}

export function interpretedKernel<F extends Callable>(fn: F, options?: KernelOptions): Kernel<F> {
  return kernelOn(interpretingEngine, fn, { ...options, fallback: 'throw' });
}
