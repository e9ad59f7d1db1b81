/** One array parameter during a call: where its data lies, which part is touched, and the copies in and out of the heap. */
import { copyBytes } from '#host';
import { aliasingPeriod, blockAlignment, roundUp, staggerFromBytes, staggerStep } from './arena.ts';
import type { Heap } from './heap.ts';
import { heapMemory, locate, type Location, unknownMemory } from './location.ts';
import { type ArrayParameter, arraySlots, firstScalarSlot, type Program } from './program.ts';
import { smallCopies, smallCopyLength, type SmallCopy } from './small-copies.ts';
import { bufferOf, isShared, type NumericArray, setElements } from './views.ts';
import { type ViewType, viewTypes } from './views.ts';

/** Up to this size, copying a whole array is quicker than making a view of the part that is read. */
export const wholeCopyBytes = 512;
/** From this size on, making two views for the host's copy costs less than it saves. */
const bulkCopyBytes = 8192;
/** V8 copies shared memory by the byte unless source and target are equally aligned. */
const copyAlignment = 16;

const bitViews: Record<number, ViewType<{ [index: number]: number | bigint }>> = {
  1: Uint8Array,
  2: Uint16Array,
  4: Uint32Array,
  8: BigUint64Array,
};

/** It never holds the caller's array, which would keep that alive after the call. */
export class Argument implements Location {
  readonly position: number;
  readonly plain: boolean;
  readonly written: boolean;
  readonly elementBytes: number;
  /** The index of its first slot in the frame. */
  readonly slot: number;
  private readonly View: ViewType;
  private readonly copySmall: SmallCopy;

  memory = unknownMemory;
  byteOffset = 0;
  length = 0;
  private inStart = 0;
  private inEnd = 0;
  outStart = 0;
  outEnd = 0;
  dense = false;
  /** The planned call writes all of it and reads none. */
  isOverwritten = false;
  /** The hull of the in and out ranges. */
  start = 0;
  end = 0;
  /** The bytes of heap that its copy needs. */
  room = 0;

  /** Where element 0 of the copy lies, or would lie. */
  private base = 0;
  private inView: NumericArray | undefined;
  private inViewAddress = 0;
  private inViewLength = 0;
  private outView: NumericArray | undefined;
  private outViewAddress = 0;
  private outViewLength = 0;
  /** The out range as it was copied in, when only changes may be written back. */
  private original: Uint8Array | undefined;

  constructor(parameter: ArrayParameter, slot: number) {
    this.position = parameter.position;
    this.plain = parameter.plain;
    this.written = parameter.written;
    this.slot = slot;
    this.View = parameter.plain ? Float64Array : viewTypes[parameter.element];
    this.copySmall = smallCopies[parameter.element];
    this.elementBytes = this.View.BYTES_PER_ELEMENT;
  }

  get inHeap(): boolean {
    return this.memory === heapMemory;
  }

  bind(array: unknown): void {
    if (this.plain) this.length = (array as number[]).length;
    else locate(array, this);
  }

  /** Whether it is small, and no other thread can see it, so that all of it may be copied in and back. */
  get canCopyWhole(): boolean {
    return this.memory > unknownMemory && this.length > 0 && this.length * this.elementBytes <= wholeCopyBytes;
  }

  get wholeCopyTraffic(): number {
    return this.length * this.elementBytes * (this.written ? 2 : 1);
  }

  copyWholeIn(array: unknown, heap: Heap, address: number): void {
    this.copyWhole(this.viewForInput(heap, address, this.length), array);
  }

  copyWholeOut(array: unknown, heap: Heap, address: number): void {
    this.copyWhole(array, this.viewForInput(heap, address, this.length));
  }

  private copyWhole(to: unknown, from: unknown): void {
    if (this.length > smallCopyLength) setElements(to, from, 0);
    else this.copySmall(to as NumericArray, from as NumericArray, this.length);
  }

  noteOverwritten(slots: Float64Array, frame: number): void {
    const first = frame + this.slot;
    this.isOverwritten =
      this.written &&
      slots[first + arraySlots.dense] === 1 &&
      slots[first + arraySlots.inEnd] <= slots[first + arraySlots.inStart] &&
      slots[first + arraySlots.outEnd] - slots[first + arraySlots.outStart] === this.length;
  }

  /** Reads what `plan` left in the frame that starts at slot `frame`, and returns the bytes to copy in and out. */
  readRanges(slots: Float64Array, frame: number): number {
    const first = frame + this.slot;
    let inStart = asInteger(slots[first + arraySlots.inStart]);
    let inEnd = asInteger(slots[first + arraySlots.inEnd]);
    let outStart = asInteger(slots[first + arraySlots.outStart]);
    let outEnd = asInteger(slots[first + arraySlots.outEnd]);
    const reads = inEnd > inStart;
    const writes = this.written && outEnd > outStart;
    if (!writes) outStart = outEnd = 0;
    if (!reads) inStart = inEnd = 0;
    const start = (this.start = !writes ? inStart : reads ? Math.min(inStart, outStart) : outStart);
    const end = (this.end = Math.max(inEnd, outEnd));
    this.dense = slots[first + arraySlots.dense] === 1;
    if (writes && !this.dense) {
      // The gaps are copied back too, so they must hold the caller's data.
      inStart = start;
      inEnd = end;
    }
    this.inStart = inStart;
    this.inEnd = inEnd;
    this.outStart = outStart;
    this.outEnd = outEnd;
    this.room = 0;
    if (this.inHeap) return 0;
    const bytes = this.length * this.elementBytes;
    this.room = spacing((bytes <= wholeCopyBytes ? bytes : (end - start) * this.elementBytes) + copyAlignment);
    if (bytes <= wholeCopyBytes) return this.wholeCopyTraffic;
    return (inEnd - inStart + outEnd - outStart) * this.elementBytes;
  }

  /** Copies what is read into the room at `address`, and returns the address of element 0, which may be negative. */
  copyIn(array: unknown, heap: Heap, address: number): number {
    const { elementBytes, inStart, inEnd, length } = this;
    const whole = length * elementBytes <= wholeCopyBytes;
    const skipped = whole ? 0 : this.start * elementBytes;
    const base = (this.base = address + ((this.byteOffset + skipped) & (copyAlignment - 1)) - skipped);
    if (inEnd === inStart) return base;

    const bytes = (inEnd - inStart) * elementBytes;
    const target = base + inStart * elementBytes;
    if (this.plain) {
      const view = this.viewForInput(heap, target, inEnd - inStart);
      copyNumbers(view as Float64Array, array as number[], inStart, inEnd);
    } else if (whole || (inEnd - inStart === length && bytes < bulkCopyBytes)) {
      this.copyWholeIn(array, heap, base);
    } else {
      copyBytes(new Uint8Array(heap.buffer, target, bytes), this.bytesOf(array, inStart, inEnd));
    }
    if (this.outEnd > 0) {
      const sharesGaps = !this.dense && this.memory === unknownMemory && isShared(bufferOf(array));
      this.original = sharesGaps ? this.outputBytes(heap).slice() : undefined;
    }
    return base;
  }

  copyOut(array: unknown, heap: Heap): void {
    const count = this.outEnd - this.outStart;
    if (count === 0) return;
    if (this.original && !this.dense) {
      this.copyChanges(array, heap, this.original);
    } else if (count * this.elementBytes >= bulkCopyBytes) {
      copyBytes(this.bytesOf(array, this.outStart, this.outEnd), this.outputBytes(heap));
    } else {
      const address = this.base + this.outStart * this.elementBytes;
      if (address !== this.outViewAddress || count !== this.outViewLength || !heap.shared) {
        this.outViewLength = count;
        this.outView = new this.View(heap.buffer, address, count);
        this.outViewAddress = address;
      }
      setElements(array, this.outView, this.outStart);
    }
  }

  /** Repeated calls put their copies in the same place, so the last call's view usually serves, unless growth detaches it. */
  private viewForInput(heap: Heap, address: number, count: number): NumericArray {
    if (address !== this.inViewAddress || count !== this.inViewLength || !heap.shared) {
      this.inViewLength = count;
      this.inView = new this.View(heap.buffer, address, count);
      this.inViewAddress = address;
    }
    return this.inView!;
  }

  /** Another thread may own the elements that the region skipped. Bits are compared, for the sake of NaN and -0. */
  private copyChanges(array: unknown, heap: Heap, original: Uint8Array): void {
    this.original = undefined;
    const count = this.outEnd - this.outStart;
    const offset = this.outStart * this.elementBytes;
    const Bits = bitViews[this.elementBytes];
    const before = new Bits(original.buffer, 0, count);
    const after = new Bits(heap.buffer, this.base + offset, count);
    const target = new Bits(bufferOf(array), this.byteOffset + offset, count);
    for (let i = 0; i < count; i++) if (after[i] !== before[i]) target[i] = after[i];
  }

  private bytesOf(array: unknown, start: number, end: number): Uint8Array {
    const { elementBytes } = this;
    return new Uint8Array(bufferOf(array), this.byteOffset + start * elementBytes, (end - start) * elementBytes);
  }

  private outputBytes(heap: Heap): Uint8Array {
    const { elementBytes, outStart } = this;
    return new Uint8Array(heap.buffer, this.base + outStart * elementBytes, (this.outEnd - outStart) * elementBytes);
  }
}

export function createArguments(program: Pick<Program, 'scalars' | 'arrays'>): Argument[] {
  const first = firstScalarSlot + program.scalars.length;
  return program.arrays.map((parameter, index) => new Argument(parameter, first + index * arraySlots.count));
}

/** The distance from a copy of this size to the next, which keeps copies aligned and staggers large ones. */
function spacing(bytes: number): number {
  if (bytes < staggerFromBytes) return (bytes + blockAlignment - 1) & -blockAlignment;
  return roundUp(bytes, aliasingPeriod) + staggerStep;
}

/** A field that has held a number read from a Float64Array stays a double in V8, and so does all arithmetic on it. */
function asInteger(value: number): number {
  return value < 2 ** 31 ? value | 0 : value;
}

function copyNumbers(target: Float64Array, source: readonly number[], start: number, end: number): void {
  for (let i = start; i < end; i++) target[i - start] = source[i];
}
