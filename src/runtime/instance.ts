/** Instantiates compiled modules on one thread, and serves the imports that `program.ts` lists. */
import type { Arena, Block } from './arena.ts';

export type Task = (task: number, closure: number, chunk: number, thread: number) => void;
export type Parallel = (task: number, closure: number, chunks: number) => void;

export interface Exports {
  readonly plan: (frame: number) => number;
  readonly run: (frame: number) => void;
  readonly task: Task;
}

/** What `env.allocate` has handed out on this thread. A block is freed by the thread that allocated it. */
export class Scratch {
  readonly arena: Arena;
  private readonly limit: () => number;
  private readonly live = new Map<number, Block>();

  constructor(arena: Arena, limit: () => number) {
    this.arena = arena;
    this.limit = limit;
  }

  readonly allocate = (bytes: number): number => this.take(bytes, 'zero');
  readonly allocateUncleared = (bytes: number): number => this.take(bytes, 'any');

  readonly free = (address: number): void => {
    const block = this.live.get(address >>> 0);
    if (!block) return;
    this.live.delete(block.address);
    this.arena.free(block);
  };

  /** After a trap, nothing else will. */
  freeAll(): void {
    for (const address of this.live.keys()) this.free(address);
  }

  private take(bytes: number, contents: 'zero' | 'any'): number {
    const block = this.arena.allocate(bytes < 0 ? bytes >>> 0 : bytes, this.limit(), contents);
    if (!block) return 0;
    this.live.set(block.address, block);
    return block.address;
  }
}

export function instantiate(module: WebAssembly.Module, scratch: Scratch, parallel: Parallel): Exports {
  const { allocate, allocateUncleared, free } = scratch;
  const env = {
    memory: scratch.arena.memory,
    parallel,
    allocate,
    allocateUncleared,
    free,
    now: () => performance.now(),
  };
  const instance = new WebAssembly.Instance(module, { env, Math: Math as unknown as WebAssembly.ModuleImports });
  return instance.exports as unknown as Exports;
}
