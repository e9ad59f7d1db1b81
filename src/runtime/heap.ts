/** The calling thread's heap: one WebAssembly memory of up to 4 GiB, made on first use, that every module imports. */
import { Arena, type Block, pageBytes } from './arena.ts';
import { Scratch } from './instance.ts';
import { heapMargin } from './program.ts';

export const maximumHeapBytes = 2 ** 32;

/** Room for the frame and the copies of a small synchronous call, which therefore never allocates. */
export const workspaceBytes = 1 << 18;

let requestedLimit = maximumHeapBytes;
let current: Heap | undefined;

export class Heap {
  readonly arena: Arena;
  readonly scratch: Scratch;
  readonly shared: boolean;
  /** Its contents live only from `plan` to the end of `run`, so stray writes between calls do no harm there. */
  readonly workspace: number;
  private readonly capacity: number;
  private allSlots: Float64Array;

  constructor() {
    const { memory, shared, capacity } = createMemory();
    this.arena = new Arena(memory);
    this.shared = shared;
    this.capacity = capacity;
    const workspace = this.arena.allocate(workspaceBytes, capacity, 'any');
    if (!workspace) throw new RangeError('there is no memory for the WebAssembly heap');
    this.workspace = workspace.address | 0;
    this.scratch = new Scratch(this.arena, () => this.limit);
    this.allSlots = new Float64Array(memory.buffer);
  }

  get limit(): number {
    return Math.min(requestedLimit, this.capacity);
  }

  get buffer(): ArrayBufferLike {
    return this.arena.memory.buffer;
  }

  /** Room for arrays and copies. They leave a sixteenth of the heap for the scratch of regions that have begun to run. */
  allocate(bytes: number, contents: 'zero' | 'any'): Block | undefined {
    return this.arena.allocate(bytes, this.limit - this.limit / 16, contents);
  }

  /** The memory as f64 slots, at least up to the byte address `end`. */
  slots(end: number): Float64Array {
    if (this.allSlots.length * 8 < end) this.allSlots = new Float64Array(this.buffer);
    return this.allSlots;
  }
}

/**
 * Browsers make shared memory even without cross-origin isolation; they only refuse to send it anywhere. It is the
 * better kind on one thread too, as growth leaves its views valid. Small devices cannot reserve the full 4 GiB.
 */
function createMemory(): { memory: WebAssembly.Memory; shared: boolean; capacity: number } {
  let failure: unknown;
  for (const shared of [true, false]) {
    for (let capacity = maximumHeapBytes; capacity >= maximumHeapBytes / 64; capacity /= 4) {
      try {
        const limits = { initial: heapMargin / pageBytes, maximum: capacity / pageBytes, shared };
        return { memory: new WebAssembly.Memory(limits), shared, capacity };
      } catch (error) {
        failure = error;
      }
    }
  }
  throw failure;
}

/** Throws if the host has no WebAssembly or no address space for it. */
export function heap(): Heap {
  return (current ??= new Heap());
}

export function heapIsShared(): boolean {
  return heap().shared;
}

/** Stops the heap from growing past `bytes`, so that tests can fill it. Without an argument, lifts the limit again. */
export function setHeapLimit(bytes = maximumHeapBytes): void {
  requestedLimit = bytes;
}
