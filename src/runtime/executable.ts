/** A compiled region, ready to be called: it fills the frame, checks for overlap, and moves ordinary arrays in and out. */
import { type Block, blockAlignment, roundUp } from './arena.ts';
import { type Argument, createArguments, wholeCopyBytes } from './argument.ts';
import { maximumThreads } from './control.ts';
import { type Heap, heap, workspaceBytes } from './heap.ts';
import { type Exports, instantiate } from './instance.ts';
import { areDisjoint, findOverlap, type Overlap } from './overlap.ts';
import { runLoop, runOnWorker, type SharedModule } from './pool.ts';
import { arraySlots, firstScalarSlot, type Program, threadCountSlot } from './program.ts';

/** Why a region did not run. It has had no effect. */
export type Refusal = Overlap | { readonly reason: 'heapFull' };

/** Some elements of the array at a position. */
export interface Part {
  readonly position: number;
  readonly start: number;
  readonly end: number;
  /** It is written without gaps. */
  readonly isDense?: boolean;
}

const heapFull: Refusal = { reason: 'heapFull' };

let moduleCount = 0;
const oversizedFrames = new FinalizationRegistry<Block>((block) => heap().arena.free(block));

export class Executable {
  /** The bytes that `run` would copy in and out, after a successful `plan`. */
  copyBytes = 0;
  /** The heap that it needs for those, unless they are tiny. */
  copyRoom = 0;

  private readonly program: Program;
  private readonly heap: Heap;
  private readonly module: SharedModule;
  private readonly planRegion: Exports['plan'];
  private readonly runRegion: Exports['run'];
  private readonly scalars: readonly number[];
  private readonly parameters: readonly Argument[];
  private readonly firstOutputSlot: number;
  private readonly outputs: Float64Array;
  /** The frame of `plan` and of synchronous calls, and the part of the workspace that is left for copies. */
  private readonly frame: number;
  private readonly frameEnd: number;
  private readonly spareAddress: number;
  private readonly spareBytes: number;
  /** Whether the planned call's arrays are disjoint, and each in the heap or small, so that ranges can be ignored. */
  private direct = false;
  private threads = 1;
  /** The scalars and lengths of the last plan, and its result. A direct call with the same ones needs no new plan. */
  private readonly planned: Float64Array;
  private work = -1;
  private discards: { readonly output: number; readonly values: ReadonlySet<number> } | undefined;

  /** Throws if the host cannot make the heap or compile the module. */
  constructor(program: Program) {
    const owner = (this.heap = heap());
    this.program = program;
    this.module = { id: ++moduleCount, module: new WebAssembly.Module(program.bytes) };
    const exports: Exports = instantiate(this.module.module, owner.scratch, (task, closure, chunks) =>
      runLoop(this.module, exports.task, task, closure, chunks, this.threads),
    );
    this.planRegion = exports.plan;
    this.runRegion = exports.run;
    this.scalars = [...program.scalars];
    this.parameters = createArguments(program);
    this.firstOutputSlot = firstScalarSlot + program.scalars.length + program.arrays.length * arraySlots.count;
    this.outputs = new Float64Array(program.outputCount);
    this.planned = new Float64Array(program.scalars.length + program.arrays.length);

    const frameBytes = roundUp(program.frameBytes, blockAlignment) | 0;
    const fits = frameBytes <= workspaceBytes;
    this.frame = fits ? owner.workspace : this.allocateFrame(frameBytes);
    this.frameEnd = this.frame + frameBytes;
    this.spareAddress = fits ? this.frameEnd : owner.workspace;
    this.spareBytes = owner.workspace + workspaceBytes - this.spareAddress;
  }

  /** Returns the estimated work, or -1 - k when assumption k fails. The values must have the program's types. */
  plan(values: readonly unknown[]): number {
    const { scalars, parameters } = this;
    const slots = this.heap.slots(this.frameEnd);
    const frame = this.frame >>> 3;
    const { planned } = this;
    let same = true;
    for (let i = 0; i < scalars.length; i++) {
      const scalar = (slots[frame + firstScalarSlot + i] = +(values[scalars[i]] as number));
      // Zero has two signs, which may lead to different plans.
      same &&= planned[i] === scalar && (scalar !== 0 || 1 / planned[i] === 1 / scalar);
      planned[i] = scalar;
    }
    let direct = parameters.length * wholeCopyBytes <= this.spareBytes;
    let copyBytes = 0;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      parameter.bind(values[parameter.position]);
      const { inHeap } = parameter;
      slots[frame + parameter.slot + arraySlots.address] = inHeap ? parameter.byteOffset : this.wholeCopyAddress(i);
      slots[frame + parameter.slot + arraySlots.length] = parameter.length;
      same &&= planned[scalars.length + i] === parameter.length;
      planned[scalars.length + i] = parameter.length;
      if (inHeap) continue;
      if (parameter.canCopyWhole) copyBytes += parameter.wholeCopyTraffic;
      else direct = false;
    }
    this.copyBytes = copyBytes;
    this.copyRoom = 0;
    this.direct = direct && areDisjoint(parameters);
    if (same && this.direct && this.work >= 0) return this.work;
    const work = (this.work = this.planRegion(this.frame));
    for (let i = 0; i < parameters.length; i++) parameters[i].noteOverwritten(slots, frame);
    if (work >= 0 && !this.direct) this.planCopies(slots, frame);
    return work;
  }

  /** Must directly follow a successful `plan` of the same values. The next call overwrites the returned outputs. */
  run(values: readonly unknown[], threads: number): Float64Array | Refusal {
    if (!this.direct) return this.runWithCopies(values, threads);
    if (this.copyBytes > 0) this.runWithWholeCopies(values, threads);
    else this.execute(this.frame, this.setThreads(this.frame, threads));
    return this.readOutputs(this.frame, this.outputs);
  }

  /** Like `run`, on a worker. The call has its own frame and copies, so any other call may come in between. */
  async runAsync(values: readonly unknown[], threads: number): Promise<Float64Array | Refusal> {
    if (this.direct) {
      this.planRegion(this.frame);
      this.planCopies(this.slotsOf(this.frame), this.frame >>> 3);
    }
    const overlap = findOverlap(this.parameters, values);
    if (overlap) return overlap;
    const frameBytes = this.frameEnd - this.frame;
    const block = this.heap.allocate(frameBytes + this.copyRoom, 'any');
    if (!block) return heapFull;

    // Held until the copies out, this list also keeps heap arrays from being reclaimed while a worker uses them.
    const held = [...values];
    const frame = block.address;
    try {
      const slots = this.heap.slots(block.end).copyWithin(frame / 8, this.frame / 8, this.frameEnd / 8);
      const parameters = createArguments(this.program);
      for (const parameter of parameters) {
        parameter.bind(held[parameter.position]);
        parameter.readRanges(slots, frame / 8);
      }
      this.copyIn(parameters, held, frame, frame + frameBytes);
      const limit = this.setThreads(frame, threads);
      if (!(await runOnWorker(this.module, frame, this.program.parallel ? limit : 1))) {
        await new Promise((resolve) => setTimeout(resolve));
        this.execute(frame, limit);
      }
      if (!this.isDiscarded(frame)) this.copyOut(parameters, held);
      return this.readOutputs(frame, new Float64Array(this.outputs.length));
    } finally {
      this.heap.arena.free(block);
    }
  }

  /** A run that leaves one of these values in an output does not write its copies back. */
  discardWhen(output: number, values: ReadonlySet<number>): void {
    this.discards = { output, values };
  }

  /** What the planned call may write of the arrays that lie in the heap. */
  writtenInPlace(): Part[] {
    return this.parameters
      .filter(({ written, inHeap }) => written && inHeap)
      .map(({ position }) => this.writtenAt(position));
  }

  writtenAt(position: number): Part {
    const parameter = this.parameters.find((it) => it.position === position) as Argument;
    if (this.direct) this.planRegion(this.frame);
    parameter.readRanges(this.slotsOf(this.frame), this.frame >>> 3);
    return { position, start: parameter.outStart, end: parameter.outEnd, isDense: parameter.dense };
  }

  private isDiscarded(frame: number): boolean {
    const { discards } = this;
    return !!discards?.values.has(this.slotsOf(frame)[(frame >>> 3) + this.firstOutputSlot + discards.output]);
  }

  private wholeCopyAddress(index: number): number {
    return this.spareAddress + index * wholeCopyBytes;
  }

  private runWithWholeCopies(values: readonly unknown[], threads: number): void {
    const { parameters, frame } = this;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      if (parameter.inHeap || parameter.isOverwritten) continue;
      parameter.copyWholeIn(values[parameter.position], this.heap, this.wholeCopyAddress(i));
    }
    this.execute(frame, this.setThreads(frame, threads));
    if (this.isDiscarded(frame)) return;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      if (parameter.inHeap || !parameter.written) continue;
      parameter.copyWholeOut(values[parameter.position], this.heap, this.wholeCopyAddress(i));
    }
  }

  private planCopies(slots: Float64Array, frame: number): void {
    const { parameters } = this;
    this.copyBytes = this.copyRoom = 0;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      this.copyBytes += parameter.readRanges(slots, frame);
      this.copyRoom += parameter.room;
    }
  }

  private runWithCopies(values: readonly unknown[], threads: number): Float64Array | Refusal {
    const { parameters, frame } = this;
    const overlap = findOverlap(parameters, values);
    if (overlap) return overlap;
    // The next call gets the same block back from the allocator, with its pages already in place.
    let block: Block | undefined;
    if (this.copyRoom > this.spareBytes && !(block = this.heap.allocate(this.copyRoom, 'any'))) return heapFull;
    try {
      this.copyIn(parameters, values, frame, block ? block.address : this.spareAddress);
      this.execute(frame, this.setThreads(frame, threads));
      if (!this.isDiscarded(frame)) this.copyOut(parameters, values);
    } finally {
      if (block) this.heap.arena.free(block);
    }
    return this.readOutputs(frame, this.outputs);
  }

  private slotsOf(frame: number): Float64Array {
    return this.heap.slots(frame + this.frameEnd - this.frame);
  }

  /** Lays the copies out from `address` on. */
  private copyIn(parameters: readonly Argument[], values: readonly unknown[], frame: number, address: number): void {
    const slots = this.slotsOf(frame);
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      if (parameter.inHeap) continue;
      const base = parameter.copyIn(values[parameter.position], this.heap, address);
      slots[(frame >>> 3) + parameter.slot + arraySlots.address] = base >>> 0;
      address += parameter.room;
    }
  }

  private setThreads(frame: number, threads: number): number {
    const limit = threads > maximumThreads ? maximumThreads : threads > 1 ? threads | 0 : 1;
    this.slotsOf(frame)[(frame >>> 3) + threadCountSlot] = limit;
    return limit;
  }

  private execute(frame: number, threads: number): void {
    this.threads = threads;
    try {
      this.runRegion(frame);
    } catch (error) {
      this.heap.scratch.freeAll();
      throw error;
    }
  }

  private copyOut(parameters: readonly Argument[], values: readonly unknown[]): void {
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      if (parameter.written && !parameter.inHeap) parameter.copyOut(values[parameter.position], this.heap);
    }
  }

  private readOutputs(frame: number, outputs: Float64Array): Float64Array {
    const slots = this.slotsOf(frame);
    const first = (frame >>> 3) + this.firstOutputSlot;
    for (let i = 0; i < outputs.length; i++) outputs[i] = slots[first + i];
    return outputs;
  }

  private allocateFrame(bytes: number): number {
    const block = this.heap.allocate(bytes, 'any');
    if (!block) throw new RangeError(`the heap has no room for a frame of ${bytes} bytes`);
    oversizedFrames.register(this, block);
    return block.address;
  }
}
