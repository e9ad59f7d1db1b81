/** Builds and loads the addon, whose C files are in `addon/`, and describes what it offers. */
import type { Toolchain } from '../../host/host.ts';
import { arraySlots, threadCountSlot } from '../program.ts';
import { hostInterface } from './library.ts';

/** Only `done` and, after an asynchronous call, `arraysShrank` have had any effect. */
export const verdicts = { done: 0, arraysMeet: 1, arraysShrank: 2, lacksMemory: 3 } as const;

/** It is unloaded once its functions are collected. They work on the frame that it was loaded with. */
export interface Library {
  readonly plan: () => number;
  /** Unless `mayMeet`, it refuses a written array that shares an address with another. Undefined means done. */
  readonly run: (mayMeet: boolean, ...arrays: unknown[]) => number | undefined;
  /** Runs on another thread, with a copy of the frame, whose last slots it leaves in `results`. */
  readonly start: (mayMeet: boolean, results: Float64Array, ...arrays: unknown[]) => number | Promise<number>;
}

export interface Addon {
  /** `math` has pairs of a pointer in the library and the symbol that it is to point to. */
  load(
    path: string,
    frame: Float64Array,
    slotCount: number,
    firstArraySlot: number,
    isWritten: readonly boolean[],
    math: readonly string[],
  ): Library;
  /** The elements before the first that is aligned to 64 bytes. */
  paddingOf(array: Float64Array): number;
  /** Applies a function of the process to each group of operands. False if there is none of that name. */
  evaluate(symbol: string, operands: Float64Array, results: Float64Array): boolean;
  /** A size that is not known is 0. */
  processor(): {
    readonly vectors: 'portable' | 'sse' | 'avx2' | 'avx512' | 'neon';
    readonly firstCacheBytes: number;
    readonly secondCacheBytes: number;
    readonly memoryBytes: number;
  };
  /** Of what compiled code and asynchronous calls hold at one time. */
  limitMemory(bytes: number): void;
  memoryInUse(): number;
  libraryCount(): number;
}

const snakeCase = (name: string) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

function interfaceHeader(): string {
  const { count, ...slots } = arraySlots;
  const constants = [
    `thread_count_slot = ${threadCountSlot}`,
    `array_slot_count = ${count}`,
    ...Object.entries(slots).map(([name, slot]) => `${snakeCase(name)}_slot = ${slot}`),
    ...Object.entries(verdicts).map(([name, code]) => `call_${snakeCase(name)} = ${code}`),
  ];
  return `${hostInterface}\nenum { ${constants.join(', ')} };\n`;
}

/** Throws if it cannot be built or loaded. */
export function loadAddon(toolchain: Toolchain): Addon {
  const addon = toolchain.loadAddon(interfaceHeader()) as Addon;
  // The system would promise more than there is, and end the process when that is touched.
  addon.limitMemory(Math.min(addon.processor().memoryBytes || Infinity, toolchain.memoryLimit));
  return addon;
}
