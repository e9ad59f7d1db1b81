/** What happens when code cannot run natively: it is compiled again, for WebAssembly, whose machine is another. */

import { warn } from '#host';
import { remark, type Location, type Remark } from '../core/diagnostics.ts';
import { wasmEngine, type Engine } from './engine.ts';
import { FallbackError } from './fallback-error.ts';
import type { Settings } from './options.ts';

/** The native engine throws this, from any of its methods. */
export class Unavailable extends Error {
  readonly help: string;
  /** Something is wrong with the host. Otherwise the code needs what only WebAssembly has, which deserves no warning. */
  readonly isFault: boolean;

  constructor(message: string, help: string, isFault: boolean) {
    super(message);
    this.help = help;
    this.isFault = isFault;
  }
}

/** Registered, since kernels and pipelines are bundled apart and are to warn once between them. */
const hasWarned = Symbol.for('polyloom.warnedOfNative');

/** Gives the engine to go on with and the remark that says why, or throws. Other errors pass through. */
export function retreat(
  error: unknown,
  { engine, settings }: { readonly engine: Engine; readonly settings: Pick<Settings, 'fallback'> },
  at: Location,
): { engine: Engine; reason: Remark } {
  if (!(error instanceof Unavailable)) throw error;
  const reason = remark('fallback', at, `this runs as WebAssembly: ${error.message}`, error.help);
  const text = `polyloom: cannot compile natively: ${error.message}\n  help: ${error.help}`;
  if (error.isFault && settings.fallback === 'throw') throw new FallbackError(text, reason);
  if (error.isFault && settings.fallback === 'warn' && !Reflect.has(globalThis, hasWarned)) {
    Reflect.defineProperty(globalThis, hasWarned, { value: true });
    warn(`${text}\n  WebAssembly runs instead.`);
  }
  return { engine: { ...wasmEngine, eager: engine.eager, inspect: engine.inspect }, reason };
}
