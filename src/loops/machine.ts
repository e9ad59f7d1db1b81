/** What the passes know of the processor that the code will run on. It guides choices, and never decides what is correct. */

export interface Cache {
  /** How much of it one thread's working set can count on. */
  readonly bytes: number;
  /** Cycles to bring in a line that follows the one before. */
  readonly lineCost: number;
  /** Cycles lost besides, wherever a run of lines starts and the prefetcher has not seen it coming. */
  readonly runCost: number;
}

export interface Machine {
  readonly registerBytes: number;
  /** Vector registers that compiled code may use. */
  readonly registers: number;
  /** All the loads of a block are live at once, since the compiler behind does not move them down to their uses. */
  readonly keepsLoadOrder: boolean;
  /** Each turn of a loop begins with a test of the stack. */
  readonly checksStack?: boolean;
  readonly lineBytes: number;
  /** Nearest first. */
  readonly caches: readonly Cache[];
  /** No parallel loop runs on more. */
  readonly threads: number;
  /** Cycles to start a parallel loop and wait for its end. */
  readonly forkCost: number;
  /** The only number of lanes to consider, where a measurement has chosen one. */
  readonly lanes?: number;
}

/** A step has at most as many lanes as a register has bytes. */
export const laneCountsOf = ({ registerBytes, lanes }: Machine): number[] =>
  lanes ? [Math.min(lanes, registerBytes)] : [4, 8, 16, 32, 64].filter((it) => it <= registerBytes);

/** WebAssembly under V8, which keeps one of x86's 16 vector registers for itself. */
export const webAssembly = (threads: number): Machine => ({
  registerBytes: 16,
  registers: 15,
  keepsLoadOrder: true,
  checksStack: true,
  lineBytes: 64,
  caches: [
    { bytes: 32 << 10, lineCost: 1.5, runCost: 5 },
    { bytes: 768 << 10, lineCost: 11, runCost: 90 },
  ],
  threads,
  forkCost: 16_000,
});

export interface Processor {
  readonly registerBytes: number;
  readonly registers: number;
  readonly hasFma: boolean;
  /** Of the data caches that one core sees, nearest first. */
  readonly cacheBytes: readonly number[];
}

/** Native code, whose threads spin for a moment before they sleep. */
export function nativeMachine({ registerBytes, registers, cacheBytes }: Processor, threads: number): Machine {
  const [first, second] = webAssembly(threads).caches;
  return {
    registerBytes,
    registers,
    keepsLoadOrder: false,
    lineBytes: 64,
    caches: [
      { ...first, bytes: cacheBytes.at(0) ?? first.bytes },
      { ...second, bytes: 0.75 * (cacheBytes.at(1) ?? 512 << 10) },
    ],
    threads,
    forkCost: 6000,
  };
}
