/** The unused ranges of an address space, merged with their neighbours and binned by size. */

/** How many blocks of the request's own bin to try before splitting a larger one. */
const quickTries = 16;

const binOf = (size: number): number => 31 - Math.clz32(size);

export class FreeList {
  private readonly endByStart = new Map<number, number>();
  private readonly startByEnd = new Map<number, number>();
  /** Bin k holds the starts of the blocks of 2^k bytes or more, and fewer than 2^(k+1). */
  private readonly bins = Array.from({ length: 32 }, () => new Set<number>());

  /** Removes `size` bytes, fewer than 2^32, and returns their start, or 0 if no block is large enough. */
  take(size: number): number {
    const bin = binOf(size);
    let start = this.search(bin, size, quickTries);
    for (let larger = bin + 1; start === 0 && larger < this.bins.length; larger++) start = this.search(larger, size, 1);
    start ||= this.search(bin, size, Infinity);
    if (start === 0) return 0;
    const end = this.endByStart.get(start)!;
    this.remove(start, end);
    if (start + size < end) this.insert(start + size, end);
    return start;
  }

  give(start: number, end: number): void {
    const before = this.startByEnd.get(start);
    const after = this.endByStart.get(end);
    if (before !== undefined) this.remove(before, start);
    if (after !== undefined) this.remove(end, after);
    this.insert(before ?? start, after ?? end);
  }

  /** The size of the free block that ends at `end`, or 0. */
  sizeBefore(end: number): number {
    return end - (this.startByEnd.get(end) ?? end);
  }

  private search(bin: number, size: number, tries: number): number {
    if (this.bins[bin].size === 0) return 0;
    for (const start of this.bins[bin]) {
      if (this.endByStart.get(start)! - start >= size) return start;
      if (--tries === 0) break;
    }
    return 0;
  }

  private insert(start: number, end: number): void {
    this.endByStart.set(start, end);
    this.startByEnd.set(end, start);
    this.bins[binOf(end - start)].add(start);
  }

  private remove(start: number, end: number): void {
    this.endByStart.delete(start);
    this.startByEnd.delete(end);
    this.bins[binOf(end - start)].delete(start);
  }
}
