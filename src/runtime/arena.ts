/**
 * One thread's allocator over a WebAssembly memory. It owns the pages that it added to the memory, and since growth is
 * atomic, threads need no lock. All of its state is in JavaScript, where no stray write to the memory can reach it.
 */
import { FreeList } from './free-list.ts';
import { heapMargin } from './program.ts';

export const pageBytes = 1 << 16;
export const blockAlignment = 64;

/** A load waits for an earlier store whose address is the same modulo this, so large arrays start at different offsets. */
export const aliasingPeriod = 4096;
/** An odd number of cache lines, so that all 64 offsets come up, and successive ones lie far apart. */
export const staggerStep = 17 * blockAlignment;
export const staggerFromBytes = 4 * aliasingPeriod;

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

export interface Block {
  /** Where the caller's bytes begin. */
  readonly address: number;
  readonly start: number;
  readonly end: number;
}

export class Arena {
  readonly memory: WebAssembly.Memory;
  /** The size of the memory when this thread last looked. */
  pages = 0;
  /** The size of the blocks that are handed out. */
  usedBytes = 0;
  private readonly freeList = new FreeList();
  /** The end of the last pages added. The `heapMargin` bytes before it are held back. */
  private end = 0;
  /** Nothing from here on was ever handed out, so it is still zero, and filling it would only commit pages. */
  private untouchedFrom = 0;
  private stagger = 0;

  /** The memory must already span `heapMargin` bytes, which are never handed out. */
  constructor(memory: WebAssembly.Memory) {
    this.memory = memory;
  }

  /** Returns undefined if the memory would have to grow past `limit` bytes, or cannot grow. */
  allocate(bytes: number, limit: number, contents: 'zero' | 'any'): Block | undefined {
    const staggered = bytes >= staggerFromBytes;
    const size = roundUp(Math.max(bytes, 1), blockAlignment) + (staggered ? aliasingPeriod : 0);
    if (size >= limit) return undefined;
    let start: number;
    while ((start = this.freeList.take(size)) === 0) if (!this.grow(size, limit)) return undefined;

    let address = start;
    if (staggered) {
      this.stagger = (this.stagger + staggerStep) % aliasingPeriod;
      address += (this.stagger - start) & (aliasingPeriod - 1);
    }
    const usedBefore = Math.min(bytes, this.untouchedFrom - address);
    if (contents === 'zero' && usedBefore > 0) {
      // V8 fills shared memory an element at a time, so wide elements are several times faster.
      new Float64Array(this.memory.buffer, address, Math.ceil(usedBefore / 8)).fill(0);
    }
    this.untouchedFrom = Math.max(this.untouchedFrom, start + size);
    this.usedBytes += size;
    return { address, start, end: start + size };
  }

  free(block: Block): void {
    this.usedBytes -= block.end - block.start;
    this.freeList.give(block.start, block.end);
  }

  /** V8 tells a thread of another's growth by an interrupt, which may come after a bulk instruction checked its bounds. */
  catchUp(pages: number): void {
    if (pages > this.pages) this.pages = this.memory.grow(0);
  }

  private grow(size: number, limit: number): boolean {
    const current = this.memory.buffer.byteLength;
    const missing = current === this.end ? size - this.freeList.sizeBefore(this.end - heapMargin) : size + heapMargin;
    const needed = Math.ceil(missing / pageBytes);
    const room = Math.floor((limit - current) / pageBytes);
    if (needed > room) return false;
    // Growth interrupts every thread, and pages cost nothing until they are touched, so take some in advance.
    const generous = Math.min(room, Math.max(needed, 16));
    return this.addPages(generous) || (generous > needed && this.addPages(needed));
  }

  private addPages(count: number): boolean {
    let first: number;
    try {
      first = this.memory.grow(count);
    } catch {
      return false;
    }
    const start = first * pageBytes === this.end ? this.end - heapMargin : first * pageBytes;
    this.pages = first + count;
    this.end = this.pages * pageBytes;
    if (start < this.end - heapMargin) this.freeList.give(start, this.end - heapMargin);
    else this.end = 0;
    return true;
  }
}
