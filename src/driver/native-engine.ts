/** The engine that prints C, has the user's compiler build it, and loads the library. It is Node's side of `#native`. */

import { findToolchains } from '#host';
import { compileLibrary } from '../backends/c/library.ts';
import { flagsOf, hasFma, registerBytesOf, type CTarget } from '../backends/c/target.ts';
import type { Toolchain } from '../host/host.ts';
import { nativeMachine, type Processor } from '../loops/machine.ts';
import { loadAddon, type Addon } from '../runtime/native/addon.ts';
import { hostInterface, type NativeProgram } from '../runtime/native/library.ts';
import { symbolFor } from '../runtime/native/math.ts';
import { NativeExecutable } from '../runtime/native/native-executable.ts';
import { usableCores } from '../runtime/pool.ts';
import type { Engine } from './engine.ts';
import { Unavailable } from './native-fallback.ts';

type Vectors = CTarget['vectors'];

interface Platform {
  readonly toolchain: Toolchain;
  readonly addon: Addon;
  readonly vectors: Vectors;
  readonly processor: Processor;
}

interface Code extends NativeProgram {
  readonly text: string;
}

const installHelp =
  'install clang 12 or gcc 11 or later (`apt install clang`, `dnf install clang`, `apk add build-base`, or ' +
  '`xcode-select --install` on macOS), or name one in CC; on Windows, use WSL';

const x86Levels: readonly Vectors[] = ['portable', 'sse', 'avx2', 'avx512'];

function unavailable(error: unknown): Unavailable {
  const { message = String(error), code, help = installHelp } = Object(error) as Partial<Record<string, string>>;
  return new Unavailable(message, code === 'ERR_DLOPEN_DISABLED' ? 'let Node load addons' : help, true);
}

function capped(best: Vectors, limit: string | undefined): Vectors {
  if (limit === undefined || limit === 'neon') return best;
  const rank = x86Levels.findIndex((level) => level === limit);
  if (rank < 0)
    throw new Unavailable(`POLYLOOM_VECTORS cannot be '${limit}'`, `it can be ${x86Levels.join(', ')} or neon`, true);
  return rank === 0 || rank < x86Levels.indexOf(best) ? x86Levels[rank] : best;
}

function platformOf(toolchain: Toolchain): Platform {
  const addon = loadAddon(toolchain);
  const { vectors: best, firstCacheBytes, secondCacheBytes } = addon.processor();
  const vectors = capped(best, toolchain.vectorLimit);
  const processor = {
    registerBytes: registerBytesOf({ vectors }),
    registers: vectors === 'avx512' || best === 'neon' ? 32 : 16,
    hasFma: hasFma({ vectors }),
    cacheBytes: firstCacheBytes > 0 ? [firstCacheBytes, secondCacheBytes].filter(Boolean) : [],
  };
  return { toolchain, addon, vectors, processor };
}

/** With the first compiler that can build the addon. */
function findPlatform(): Platform {
  const failures: unknown[] = [];
  for (const toolchain of findToolchains()) {
    try {
      return platformOf(toolchain);
    } catch (error) {
      if (error instanceof Unavailable) throw error;
      failures.push(error);
    }
  }
  throw failures[0];
}

let found: Platform | Unavailable | undefined;

/** A failure is remembered too, so that a broken compiler is started only once. */
export function nativePlatform(): Platform {
  try {
    found ??= findPlatform();
  } catch (error) {
    found = error instanceof Unavailable ? error : unavailable(error);
  }
  if (found instanceof Unavailable) throw found;
  return found;
}

function symbolsOf(addon: Addon, { math }: Code): string[] {
  return math.map((name) => {
    const symbol = symbolFor(addon, name);
    if (symbol !== undefined) return symbol;
    const call = `\`Math.${name.startsWith('hypot') ? 'hypot' : name}\``;
    const help = `put the loops that call ${call} in a kernel of their own, or pass its results in an array`;
    throw new Unavailable(`native code has no function that gives just what ${call} gives`, help, false);
  });
}

export function nativeEngine(fastMath: boolean): Engine {
  const targetOf = (): CTarget => ({ vectors: nativePlatform().vectors, fastMath });
  const restore = (code: Code) => {
    const { toolchain, addon } = nativePlatform();
    const symbols = symbolsOf(addon, code);
    try {
      const open = (path: string) => new NativeExecutable(addon, path, code, symbols);
      return toolchain.openLibrary(code.text, flagsOf(targetOf()), open);
    } catch (error) {
      throw unavailable(error);
    }
  };
  return {
    target: 'native',
    compileCost: 4,
    machine: (threads) => nativeMachine(nativePlatform().processor, Math.min(threads, usableCores())),
    load(region, keep) {
      const code = { ...region.layout, ...compileLibrary(region, targetOf(), hostInterface) };
      const executable = restore(code);
      keep?.(code);
      return executable;
    },
    // The C text is the same for every compiler. The library's own key has the compiler in it.
    storage: { identity: () => `native ${targetOf().vectors}`, restore: (code) => restore(code as Code) },
  };
}
