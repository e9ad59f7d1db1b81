/**
 * Runs a kernel that was compiled ahead of time. What a built module passes in is format 1, which every later runtime has
 * to take. The checks of the inputs come as code, so that an application ships only those that it needs.
 */
import { warn } from '#host';
import { Executable } from './executable.ts';
import { availableThreads } from './pool.ts';
import type { Program } from './program.ts';
import { classOf, fromBase64, lengthOf } from './views.ts';

type Callable = (this: unknown, ...args: unknown[]) => unknown;

/** A run gives its results, or anything else if it was refused. */
interface Code {
  plan(values: readonly unknown[]): number;
  run(values: readonly unknown[], threads: number): unknown;
  runAsync(values: readonly unknown[], threads: number): Promise<unknown>;
}

/** `values` are the roots, with the outputs replaced. */
interface Outcome {
  readonly values?: unknown[];
  readonly exit?: string;
  readonly returned?: unknown;
}

export type BuiltProgram = Omit<Program, 'bytes'> & { readonly base64: string };

export interface BuiltVersion {
  readonly program: BuiltProgram;
  /** The values to pass, if the inputs have the types that the code assumes. */
  admit(roots: unknown[], isTyped: typeof isTypedAs): unknown[] | false;
  wrap?(executable: Executable): Code;
  /** Undefined if the run was undone, and true if it is to be tried again. */
  finish?(results: Float64Array, roots: unknown[], values: unknown[]): Outcome | true | undefined;
}

export interface BuiltKernel {
  /** The file and the line, for messages. */
  readonly at: string;
  readonly captures?: object;
  readonly regions: readonly (readonly BuiltVersion[])[];
  /** The function and its resumable form, which call the regions. Without it, the one region is the whole function. */
  rebuild?(original: Callable, captures: object | undefined, ...regions: Region[]): readonly Callable[];
  /** Of a function that is one region. */
  readonly parameters?: number;
}

interface Region {
  readonly active: boolean;
  run(roots: unknown[]): Outcome | undefined;
  runAsync(roots: unknown[]): Promise<Outcome | undefined>;
  ranPlain(): void;
}

interface Options {
  readonly threads?: number;
  readonly fallback?: string;
}

export const builtFormat = 1;

/** With less, entering compiled code costs more than it saves. The region is then not asked again for a while. */
const leastWork = 200;
const pause = 15;

export function checkFormat(format: number): void {
  if (format > builtFormat) throw new Error(`polyloom: format ${format} needs a newer runtime`);
}

export const loadBuilt = (program: BuiltProgram): Executable =>
  new Executable({ ...program, bytes: fromBase64(program.base64) });

const isTypedAs = (value: unknown, tag: string): boolean =>
  classOf(value) === tag && (value as Int8Array).length === lengthOf(value);

function regionOf(
  versions: readonly BuiltVersion[],
  threads: number,
  isForced: boolean,
  fail: (why: string) => undefined,
): Region {
  const loaded: Code[] = [];
  let resting = 0;
  function choose(roots: unknown[]): [Code, unknown[], BuiltVersion] | undefined {
    let why = 'it was not built for such inputs';
    try {
      for (let at = 0; at < versions.length; at++) {
        const version = versions[at];
        const values = version.admit(roots, isTypedAs);
        if (!values) continue;
        const code = (loaded[at] ??= version.wrap?.(loadBuilt(version.program)) ?? loadBuilt(version.program));
        const work = code.plan(values);
        if (work >= (isForced ? 0 : leastWork)) return [code, values, version];
        if (work >= 0) return void (resting = pause);
      }
    } catch (error) {
      why = String(error);
    }
    return fail(why);
  }
  const conclude = (results: unknown, roots: unknown[], values: unknown[], version: BuiltVersion) =>
    !(results instanceof Float64Array)
      ? fail('its arrays overlap, or the heap is full')
      : version.finish
        ? version.finish(results, roots, values)
        : {};
  const region: Region = {
    get active() {
      return resting-- <= 0;
    },
    run(roots) {
      const chosen = choose(roots);
      if (!chosen) return undefined;
      const results = chosen[0].run(chosen[1], Math.min(threads, availableThreads(true)));
      const outcome = conclude(results, roots, chosen[1], chosen[2]);
      return outcome === true ? region.run(roots) : outcome;
    },
    async runAsync(roots) {
      const chosen = choose(roots);
      if (!chosen) return undefined;
      const results = await chosen[0].runAsync(chosen[1], Math.min(threads, availableThreads(false)));
      const outcome = conclude(results, roots, chosen[1], chosen[2]);
      return outcome === true ? region.runAsync(roots) : outcome;
    },
    ranPlain() {},
  };
  return region;
}

/** Stands in for `kernel` at one place in a built module. */
export function built(format: number, kernel: BuiltKernel): (fn: Callable, options?: Options) => Callable {
  checkFormat(format);
  return (fn, { threads = Infinity, fallback } = {}) => {
    let isSilent = fallback === 'silent';
    const fail = (why: string): undefined => {
      const text = `polyloom: ${kernel.at}: the original code has to run: ${why}`;
      if (fallback === 'throw') throw Object.assign(new Error(text), { name: 'FallbackError' });
      if (!isSilent) warn(text);
      isSilent = true;
    };
    const regions = kernel.regions.map((it) => regionOf(it, threads, fallback === 'throw', fail));
    const [whole] = regions;
    const rootsOf = (self: unknown, args: unknown[]) => {
      const roots = [];
      for (let at = 0; at < (kernel.parameters as number); at++) roots.push(args[at]);
      roots.push(self, kernel.captures);
      return roots;
    };
    const rebuilt = kernel.rebuild?.(fn, kernel.captures, ...regions);
    function wrapper(this: unknown, ...args: unknown[]): unknown {
      // What is not built may be a class, or read `new.target`.
      if (!whole && (new.target as unknown)) return Reflect.construct(fn, args, new.target);
      const outcome = rebuilt ? undefined : whole.run(rootsOf(this, args));
      return outcome ? outcome.returned : (rebuilt?.[0] ?? fn).apply(this, args);
    }
    let queue: Promise<unknown> = Promise.resolve();
    function async(this: unknown, ...args: unknown[]): Promise<unknown> {
      const self = this === wrapper ? undefined : this;
      const result = queue.then(async () => {
        const outcome = rebuilt ? undefined : await whole.runAsync(rootsOf(self, args));
        return outcome ? outcome.returned : (rebuilt?.[1] ?? fn).apply(self, args);
      });
      queue = result.catch(() => {});
      return result;
    }
    const explain = () => ({ compiled: regions.length > 0, target: 'wasm', remarks: [], loopNest: '' });
    return Object.defineProperties(Object.assign(wrapper, { async, explain, prototype: fn.prototype as unknown }), {
      name: { value: fn.name },
      length: { value: fn.length },
    });
  };
}
