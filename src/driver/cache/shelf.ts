/** The part of the disk cache that this build of Polyloom uses for one region or pipeline. */

import { diskCache } from '#host';
import { isNative } from '../../js/properties.ts';
import type { Engine, Runnable } from '../engine.ts';
import type { Settings } from '../options.ts';
import { format, fromText, toText } from './plain-data.ts';

declare global {
  /** A digest of the built code, which the build for Node defines. Without it nothing tells one compiler from another. */
  const POLYLOOM_BUILD: string | undefined;
}

export interface Shelf {
  /** What the code depends on of the processor and the engine. For a native engine it may take a while to find out. */
  platform(): string;
  read(...names: string[]): unknown;
  write(data: unknown, ...names: string[]): void;
  /** Undefined if the code cannot be loaded now. */
  restore(code: unknown): Runnable | undefined;
}

/** The compiler computes with `Math` too, and what a test's mock leads it to must not reach other programs. */
const isMathIntact = () =>
  Object.getOwnPropertyNames(Math).every((name) => {
    const value: unknown = Reflect.get(Math, name);
    if (typeof value !== 'function' || name === 'random') return true;
    return value.name === name && isNative(value);
  });

/** Undefined where nothing is cached. `describe` gives everything that decides the code but the options and platform. */
export function shelfFor(
  engine: Engine,
  { math, threads, profile, trace }: Pick<Settings, 'math' | 'threads' | 'profile' | 'trace'>,
  describe: () => readonly string[],
): Shelf | undefined {
  const { storage, target = 'wasm' } = engine;
  const disk = diskCache();
  if (typeof POLYLOOM_BUILD !== 'string' || !disk || !storage || engine.eager || engine.inspect) return undefined;
  if (profile || trace) return undefined;
  const key = [`${format} ${POLYLOOM_BUILD} ${target} ${math} ${threads > 1 ? 'threads' : 'serial'}`, ...describe()];
  return {
    platform: () => `${toText(engine.machine(threads))} ${storage.identity()}`,
    read(...names) {
      const text = disk.read([...key, ...names]);
      return text === undefined ? undefined : fromText(text);
    },
    write(data, ...names) {
      if (isMathIntact()) disk.write([...key, ...names], toText(data));
    },
    restore(code) {
      try {
        return storage.restore(code);
      } catch {
        return undefined;
      }
    },
  };
}
