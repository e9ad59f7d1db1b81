/** A loaded library, ready to be called: it fills the frame, and passes the caller's arrays as they are. */
import { createArguments, type Argument } from '../argument.ts';
import { maximumThreads } from '../control.ts';
import { findOverlap, type Overlap } from '../overlap.ts';
import { arraySlots, firstScalarSlot, threadCountSlot } from '../program.ts';
import { lengthOf } from '../views.ts';
import { verdicts, type Addon, type Library } from './addon.ts';
import type { NativeProgram } from './library.ts';

/** A kernel's guard admits no longer array. A pipeline may pass one, and use its first part. */
const lengthLimit = 2 ** 31 - 1;
/** The copy of a plain array is kept for the next call up to this length. */
const keptLength = 1 << 17;

function failureOf(verdict: number, arrays: readonly unknown[]): Error {
  if (verdict === verdicts.arraysShrank && arrays.some((array) => lengthOf(array) > lengthLimit))
    return new RangeError(`polyloom: native code reaches only the first ${lengthLimit} elements of an array`);
  return verdict === verdicts.lacksMemory
    ? new RangeError(
        'polyloom: there is no memory for the copies of an asynchronous call; arrays from `alloc` need none',
      )
    : new TypeError('polyloom: the buffer of an array was detached or made smaller during the call');
}

export class NativeExecutable {
  readonly target = 'native';
  /** The bytes that `run` would copy, after a successful `plan`. Only plain arrays have to be. */
  copyBytes = 0;

  private readonly library: Library;
  private readonly frame: Float64Array;
  private readonly scalars: readonly number[];
  private readonly parameters: readonly Argument[];
  private readonly outputs: Float64Array;
  private readonly copies: (Float64Array | undefined)[] = [];
  /** The result of the plan that is in the frame. A call with the same scalars and lengths needs no new one. */
  private work = -1;

  /** `symbols` are those of the program's `math`. It throws if the library cannot be loaded. */
  constructor(addon: Addon, path: string, program: NativeProgram, symbols: readonly string[]) {
    const firstArraySlot = firstScalarSlot + program.scalars.length;
    const firstOutputSlot = firstArraySlot + program.arrays.length * arraySlots.count;
    const slotCount = firstOutputSlot + program.outputCount;
    const frameLength = Math.ceil(program.frameBytes / 8);
    const padded = new Float64Array(frameLength + 9);
    const padding = addon.paddingOf(padded);
    this.frame = padded.subarray(padding, padding + frameLength);
    this.outputs = this.frame.subarray(firstOutputSlot, slotCount);
    this.scalars = [...program.scalars];
    this.parameters = createArguments(program);
    const isWritten = program.arrays.map(({ written }) => written);
    const math = program.math.flatMap((name, at) => [`polyloom_${name}`, symbols[at]]);
    this.library = addon.load(path, this.frame, slotCount, firstArraySlot, isWritten, math);
  }

  /** Returns the estimated work, or -1 - k when assumption k fails. The values must have the program's types. */
  plan(values: readonly unknown[]): number {
    const { frame, scalars, parameters } = this;
    let { work } = this;
    this.work = -1;
    for (let i = 0; i < scalars.length; i++) {
      const scalar = +(values[scalars[i]] as number);
      if (!Object.is(frame[firstScalarSlot + i], scalar)) work = -1;
      frame[firstScalarSlot + i] = scalar;
    }
    let copyBytes = 0;
    for (let i = 0; i < parameters.length; i++) {
      const { position, plain, slot } = parameters[i];
      const length = Math.min(plain ? (values[position] as number[]).length : lengthOf(values[position]), lengthLimit);
      if (frame[slot + arraySlots.length] !== length) work = -1;
      frame[slot + arraySlots.length] = length;
      if (plain) copyBytes += 8 * length;
    }
    this.copyBytes = copyBytes;
    return (this.work = work >= 0 ? work : this.library.plan());
  }

  /** Must directly follow a successful `plan` of the same values. The next call overwrites the returned outputs. */
  run(values: readonly unknown[], threads: number): Float64Array | Overlap {
    const arrays = this.prepare(values, threads);
    let verdict = this.library.run(false, ...arrays);
    if (verdict === verdicts.arraysMeet) {
      const overlap = this.overlapOf(values);
      if (overlap) return overlap;
      verdict = this.library.run(true, ...arrays);
    }
    if (verdict !== undefined) throw failureOf(verdict, arrays);
    return this.outputs;
  }

  /** Like `run`, on another thread. The call has its own frame, so any other call may come in between. */
  async runAsync(values: readonly unknown[], threads: number): Promise<Float64Array | Overlap> {
    const arrays = this.prepare(values, threads);
    const results = new Float64Array(this.outputs.length);
    let started = this.library.start(false, results, ...arrays);
    if (started === verdicts.arraysMeet) {
      const overlap = this.overlapOf(values);
      if (overlap) return overlap;
      started = this.library.start(true, results, ...arrays);
    }
    const verdict = await started;
    if (verdict !== verdicts.done) throw failureOf(verdict, arrays);
    return results;
  }

  /** Returns the typed arrays to pass. */
  private prepare(values: readonly unknown[], threads: number): unknown[] {
    const { parameters } = this;
    // oxlint-disable-next-line no-new-array -- `Array.from` is far slower, and this is on every call
    const arrays = new Array<unknown>(parameters.length);
    for (let i = 0; i < parameters.length; i++) {
      const { position, plain } = parameters[i];
      arrays[i] = plain ? this.copyOf(values[position] as number[], i) : values[position];
    }
    this.frame[threadCountSlot] = threads > maximumThreads ? maximumThreads : threads > 1 ? threads | 0 : 1;
    return arrays;
  }

  private copyOf(numbers: readonly number[], at: number): Float64Array {
    const { frame } = this;
    const { slot } = this.parameters[at];
    const length = frame[slot + arraySlots.length];
    let copy = this.copies[at];
    if (copy === undefined || copy.length < length) copy = new Float64Array(length);
    if (length <= keptLength) this.copies[at] = copy;
    const end = frame[slot + arraySlots.inEnd];
    for (let i = frame[slot + arraySlots.inStart]; i < end; i++) copy[i] = numbers[i];
    return copy;
  }

  /** Arrays that share addresses may still be touched in different parts. */
  private overlapOf(values: readonly unknown[]): Overlap | undefined {
    for (const parameter of this.parameters) {
      parameter.bind(values[parameter.position]);
      parameter.readRanges(this.frame, 0);
    }
    return findOverlap(this.parameters, values);
  }
}
