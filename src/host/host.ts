/** What the runtime needs from its surroundings. `node.ts` and `browser.ts` each provide it, behind the import `#host`. */

export interface WorkerEvents {
  message(data: unknown): void;
  /** The worker failed to start or has ended. It may be reported more than once. */
  stopped(reason: string): void;
}

export interface HostWorker {
  post(message: unknown): void;
  /** Whether the worker keeps the process alive. At first it does not. */
  keepAlive(alive: boolean): void;
}

/** A worker's link to the thread that started it. */
export interface Parent {
  post(message: unknown): void;
  onMessage(listener: (data: unknown) => void): void;
  /** Runs on this thread when it is about to end, even in the middle of a call. */
  onExit(listener: (reason: string) => void): void;
}

/** Text that outlives the process. Neither method throws. */
export interface DiskCache {
  /** Undefined if there is nothing under the key, or it is damaged. */
  read(key: readonly string[]): string | undefined;
  write(key: readonly string[], text: string): void;
}

/**
 * A C compiler, and the limits of the process that its code runs in. Its methods throw what went wrong, in words, and with
 * a `help` where installing a compiler is not the cure.
 */
export interface Toolchain {
  /** The widest vectors that the user allows. */
  readonly vectorLimit: string | undefined;
  readonly memoryLimit: number;
  /** `open` gets the path of a shared library, which may be gone afterwards. If it throws, it may be given another. */
  openLibrary<T>(text: string, flags: readonly string[], open: (path: string) => T): T;
  /** Returns the addon's exports. `header` is the one of its files that is generated. */
  loadAddon(header: string): unknown;
}

export interface Host {
  coreCount(): number;
  /** Why no worker can share memory with this thread, if none can. */
  whyNoWorkers(): string | undefined;
  /** Why this thread may not wait for another, if it may not. */
  whyNoBlocking(): string | undefined;
  /** For a remark about one of those two. It stands apart, since built code ships no remarks. */
  howToGetThreads(synchronous: boolean): string;
  startWorker(events: WorkerEvents): HostWorker;
  connectToParent(): Parent;
  /** Copies between ranges of the same length that do not overlap, as fast as the host can. */
  copyBytes(target: Uint8Array, source: Uint8Array): void;
  /** False where the host cannot tell. */
  isProxy(value: unknown): boolean;
  /** For a function that names nothing outside itself, a copy that the engine optimizes apart, where one can be made. */
  unshared<F extends (...args: never[]) => unknown>(fn: F): F;
  warn(message: string): void;
  /** The text of a file, without its byte order mark. It throws the reason if there is none. */
  readText(place: string | URL, byteLimit: number): string;
  /** Undefined where there is none, or it is turned off. */
  diskCache(): DiskCache | undefined;
}
