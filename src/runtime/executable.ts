/** A compiled region, ready to be called: it fills the frame, checks for overlap, and moves ordinary arrays in and out. */
import { aliasingPeriod, type Block, blockAlignment, roundUp, staggerFromBytes, staggerStep } from './arena.ts';
import { Argument } from './argument.ts';
import { maximumThreads } from './control.ts';
import { type Heap, heap, workspaceBytes } from './heap.ts';
import { type Exports, instantiate, Scratch } from './instance.ts';
import { findOverlap, type Overlap } from './overlap.ts';
import { runLoop, runOnWorker, type SharedModule } from './pool.ts';
import { arraySlots, firstScalarSlot, type Program, threadCountSlot } from './program.ts';

/** Why a region did not run. It has had no effect. */
export type Refusal = Overlap | { readonly reason: 'heapFull' };

const heapFull: Refusal = { reason: 'heapFull' };

let moduleCount = 0;
let threadScratch: Scratch | undefined;
const oversizedFrames = new FinalizationRegistry<Block>((block) => heap().arena.free(block));

export class Executable {
  /** The bytes that `run` would copy in and out, after a successful `plan`. */
  copyBytes = 0;

  private readonly program: Program;
  private readonly heap: Heap;
  private readonly memory: WebAssembly.Memory;
  private readonly scratch: Scratch;
  private readonly module: SharedModule;
  private readonly planRegion: Exports['plan'];
  private readonly runRegion: Exports['run'];
  private readonly scalars: Int32Array;
  private readonly parameters: readonly Argument[];
  private readonly firstOutputSlot: number;
  private readonly outputs: Float64Array;
  /** The frame of `plan` and of synchronous calls, and the part of the workspace that is left for copies. */
  private readonly frame: number;
  private readonly frameEnd: number;
  private readonly spareAddress: number;
  private readonly spareBytes: number;
  /** The heap that the planned call needs for its copies. */
  private room = 0;
  private threads = 1;

  /** Throws if the host cannot make the heap or compile the module. */
  constructor(program: Program) {
    const owner = (this.heap = heap());
    this.program = program;
    this.memory = owner.arena.memory;
    this.scratch = threadScratch ??= new Scratch(owner.arena, () => owner.limit);
    this.module = { id: ++moduleCount, module: new WebAssembly.Module(program.bytes) };
    const exports: Exports = instantiate(this.module.module, this.scratch, (task, closure, chunks) =>
      runLoop(this.module, exports.task, task, closure, chunks, this.threads),
    );
    this.planRegion = exports.plan;
    this.runRegion = exports.run;
    this.scalars = Int32Array.from(program.scalars);
    this.parameters = createArguments(program);
    this.firstOutputSlot = firstScalarSlot + program.scalars.length + program.arrays.length * arraySlots.count;
    this.outputs = new Float64Array(program.outputCount);

    const frameBytes = roundUp(program.frameBytes, blockAlignment);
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
    for (let i = 0; i < scalars.length; i++) slots[frame + firstScalarSlot + i] = +(values[scalars[i]] as number);
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      slots[frame + parameter.slot + arraySlots.length] = parameter.bind(values[parameter.position]);
    }
    const work = this.planRegion(this.frame);
    if (work < 0) return work;

    let copyBytes = 0;
    let room = 0;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      copyBytes += parameter.readRanges(slots, frame);
      if (!parameter.inHeap) room += spacing(parameter.room());
    }
    this.copyBytes = copyBytes;
    this.room = room;
    return work;
  }

  /** Must directly follow a successful `plan` of the same values. The next call overwrites the returned outputs. */
  run(values: readonly unknown[], threads: number): Float64Array | Refusal {
    const { parameters } = this;
    const overlap = findOverlap(parameters, values);
    if (overlap) return overlap;
    if (this.room <= this.spareBytes) return this.runHere(values, threads, this.spareAddress);

    // The next call gets the same block back from the allocator, with its pages already in place.
    const block = this.heap.allocate(this.room, 'any');
    if (!block) return heapFull;
    try {
      return this.runHere(values, threads, block.address);
    } finally {
      this.heap.arena.free(block);
    }
  }

  /** Like `run`, on a worker. The call has its own frame and copies, so any other call may come in between. */
  async runAsync(values: readonly unknown[], threads: number): Promise<Float64Array | Refusal> {
    const overlap = findOverlap(this.parameters, values);
    if (overlap) return overlap;
    const frameBytes = this.frameEnd - this.frame;
    const block = this.heap.allocate(frameBytes + this.room, 'any');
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
      const limit = this.enter(parameters, held, threads, frame, frame + frameBytes);
      if (!(await runOnWorker(this.module, frame, this.program.parallel ? limit : 1))) {
        await new Promise((resolve) => setTimeout(resolve));
        this.execute(frame, limit);
      }
      return this.leave(parameters, held, frame, new Float64Array(this.outputs.length));
    } finally {
      this.heap.arena.free(block);
    }
  }

  private runHere(values: readonly unknown[], threads: number, room: number): Float64Array {
    const { parameters, frame } = this;
    this.execute(frame, this.enter(parameters, values, threads, frame, room));
    return this.leave(parameters, values, frame, this.outputs);
  }

  /** Copies ordinary arrays to `room`, completes the frame, and returns the thread count that it states. */
  private enter(
    parameters: readonly Argument[],
    values: readonly unknown[],
    threads: number,
    frame: number,
    room: number,
  ): number {
    const slots = this.heap.slots(frame + this.frameEnd - this.frame);
    const first = frame >>> 3;
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      let address = parameter.byteOffset;
      if (!parameter.inHeap) {
        address = parameter.copyIn(values[parameter.position], this.memory, room) >>> 0;
        room += spacing(parameter.room());
      }
      slots[first + parameter.slot + arraySlots.address] = address;
    }
    const limit = threads > maximumThreads ? maximumThreads : threads > 1 ? threads | 0 : 1;
    slots[first + threadCountSlot] = limit;
    return limit;
  }

  private execute(frame: number, threads: number): void {
    this.threads = threads;
    try {
      this.runRegion(frame);
    } catch (error) {
      this.scratch.freeAll();
      throw error;
    }
  }

  private leave(
    parameters: readonly Argument[],
    values: readonly unknown[],
    frame: number,
    outputs: Float64Array,
  ): Float64Array {
    for (let i = 0; i < parameters.length; i++) {
      const parameter = parameters[i];
      if (parameter.written && !parameter.inHeap) parameter.copyOut(values[parameter.position], this.memory);
    }
    const slots = this.heap.slots(frame + this.frameEnd - this.frame);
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

function createArguments(program: Program): Argument[] {
  const first = firstScalarSlot + program.scalars.length;
  return program.arrays.map((parameter, index) => new Argument(parameter, first + index * arraySlots.count));
}

/** The distance from a copy of this size to the next, which keeps copies aligned and staggers large ones. */
function spacing(bytes: number): number {
  if (bytes < staggerFromBytes) return (bytes + blockAlignment - 1) & -blockAlignment;
  return roundUp(bytes, aliasingPeriod) + staggerStep;
}
