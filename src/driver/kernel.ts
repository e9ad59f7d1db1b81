/** `kernel`: wraps a function so that its loops run compiled. Nothing is read or compiled before the first call. */

import { copyLink, linkedCaptures, type Link } from '../js/links.ts';
import type { Callable } from '../js/syntax.ts';
import { bufferTest, withPrivateCopies } from './buffer-readers.ts';
import { copyValues, currentValues, keepAccessors } from './copy-values.ts';
import type { Engine } from './engine.ts';
import { explanationOf, type Explanation } from './explain.ts';
import { notAwaited } from './gpu/refusals.ts';
import { KernelState } from './kernel-state.ts';
import { settingsOf, type KernelOptions, type Settings } from './options.ts';
import type { Profile } from './profile/profiler.ts';
import { show } from './show.ts';
import { engineFor } from './targets.ts';
import { tunedSetup, type Setup } from './tuning/kernels.ts';

/** The function, with the same signature, `this`, result and effects. */
export type Kernel<F extends Callable> = F & {
  /** Leaves the calling thread free while the loops run. The arguments are not to be touched until it settles. */
  async(...args: Parameters<F>): Promise<Awaited<ReturnType<F>>>;
  /** What was done to each loop, and why not more: for a run on copies of the arguments, or without any for the calls so far. */
  explain(...args: Parameters<F> | []): Explanation;
  /** Where the calls so far have spent their time. It needs the option `profile`. */
  profile(): Profile;
};

export interface KernelDescription {
  readonly original: Callable;
  readonly options: KernelOptions;
}

/** Registered, so that the command line knows a kernel that another copy of the package made. */
const description = Symbol.for('polyloom.kernel');

export function describeKernel(value: unknown): KernelDescription | undefined {
  return typeof value === 'function' ? (Reflect.get(value, description) as KernelDescription | undefined) : undefined;
}

export function kernel<F extends Callable>(fn: F, options?: KernelOptions): Kernel<F>;
/** Only the plugin passes a link. */
export function kernel<F extends Callable>(fn: F, options?: KernelOptions, link?: Link): Kernel<F> {
  return kernelOn(engineFor, fn, options, link);
}

export function kernelOn<F extends Callable>(
  choice: Engine | typeof engineFor,
  fn: F,
  options?: KernelOptions,
  link?: Link,
): Kernel<F> {
  if (typeof fn !== 'function') throw new TypeError(`kernel: expected a function, not ${show(fn)}`);
  const original = describeKernel(fn)?.original ?? fn;
  const settings = settingsOf(options);
  const engine = typeof choice === 'function' ? choice(settings) : choice;
  // Without `new`, it has to throw.
  const isClass = /^class\b/.test(Function.prototype.toString.call(original)) && Object.hasOwn(original, 'prototype');
  const needsCopies = bufferTest(original, settings.captures);
  let state: KernelState | undefined;
  let queue: Promise<unknown> = Promise.resolve();
  let setup: Setup | undefined;
  const linked = () => (link?.source ? linkedCaptures(original, link, settings.captures) : settings.captures);
  const setUp = () => (setup ??= tunedSetup(original, { ...settings, captures: linked() }, engine));
  const newState = (changes: Partial<Settings>, alwaysCompiled: boolean) => {
    const { settings: own, engine: tuned, remark } = setUp();
    const made = new KernelState(original, { ...own, ...changes }, tuned, alwaysCompiled);
    if (remark) made.note(remark);
    return made;
  };
  const prepared = () => (state ??= newState({}, settings.fallback === 'throw' || !!settings.trace));
  const copiesOf = (self: unknown, args: unknown[]) =>
    withPrivateCopies(original.name || 'the kernel', args, [self, settings.captures]);

  function wrapper(this: unknown, ...args: unknown[]): unknown {
    // TypeScript takes `new.target` to be always defined.
    const target = new.target as Callable | undefined;
    if (isClass && !target) return Reflect.apply(original, this, args);
    if (settings.profile) return prepared().timed(() => carefully(this, args, target), false);
    return needsCopies || target ? carefully(this, args, target) : (state ?? prepared()).call(this, args);
  }

  function carefully(self: unknown, args: unknown[], target: Callable | undefined): unknown {
    const copies = needsCopies?.(self, args) ? copiesOf(self, args) : undefined;
    const given = copies?.args ?? args;
    let result: unknown;
    try {
      result = target
        ? prepared().construct(self, given, target === wrapper ? original : target)
        : prepared().call(self, given);
    } finally {
      if (copies) result = copies.restore(result);
    }
    return result;
  }

  async function inTurn(self: unknown, args: unknown[]): Promise<unknown> {
    if (isClass) return Reflect.apply(original, self, args);
    const copies = needsCopies?.(self, args) ? copiesOf(self, args) : undefined;
    let result: unknown;
    try {
      result = await prepared().timed(() => prepared().callAsync(self, copies?.args ?? args), true);
    } finally {
      if (copies) result = copies.restore(result);
    }
    return result;
  }

  const callable = settings.target === 'webgpu' ? refuse : wrapper;
  // Called as `k.async(…)`, a method's `this` is the kernel itself, which the function is not meant to see.
  const receiver = (self: unknown) => (self === callable ? undefined : self);

  function async(this: unknown, ...args: unknown[]): Promise<unknown> {
    const result = queue.then(() => inTurn(receiver(this), args));
    queue = result.then(ignore, ignore);
    return result;
  }

  function explain(this: unknown, ...given: unknown[]): Explanation {
    if (given.length === 0 && receiver(this) === undefined) return explanationOf(prepared());
    const real = setUp().settings.captures;
    const current = currentValues(real);
    const { self, args, captures } = copyValues({ self: receiver(this), args: given, captures: current });
    keepAccessors(real, captures);
    copyLink(real, captures);
    const trial = newState({ captures, fallback: 'silent', profile: false, trace: undefined }, true);
    trial.prepare(self, args);
    const result = trial.hopeless
      ? undefined
      : trial.call(isClass ? Object.create(original.prototype as object) : self, args);
    // Nobody waits for the rest of an async function, so its failure must not end the process.
    if (result instanceof Promise) result.catch(ignore);
    if (settings.target === 'webgpu') trial.forget(notAwaited);
    return explanationOf(trial);
  }

  function profile(): Profile {
    const { profiler } = prepared();
    if (!profiler) throw new TypeError('polyloom: `.profile()` needs the option `profile: true`');
    return profiler.report();
  }

  function refuse(): never {
    const name = original.name || 'kernel';
    throw new TypeError(`polyloom: the target 'webgpu' offers only \`.async\`: call \`await ${name}.async(…)\``);
  }

  return Object.defineProperties(callable, {
    name: { value: original.name },
    length: { value: original.length },
    prototype: { value: original.prototype as unknown },
    async: { value: async },
    explain: { value: explain },
    profile: { value: profile },
    [description]: { value: { original, options: options ?? {} } },
  }) as unknown as Kernel<F>;
}

function ignore(): void {}
