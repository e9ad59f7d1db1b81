/** Makes kernels of the helpers that a kernel's JavaScript calls, so that their loops become regions too. */

import type { Location } from '../core/diagnostics.ts';
import { variableNamesOf } from '../js/closures.ts';
import { holderOf } from '../js/links.ts';
import { dependsOnMode, outerCallsOf, propertyOf, type OuterCall } from '../js/outer-calls.ts';
import { descriptorOf, trapped } from '../js/properties.ts';
import type { Detour } from '../js/rebuild.ts';
import { textOf, type Callable } from '../js/syntax.ts';
import { Backoff } from './backoff.ts';
import type { KernelState } from './kernel-state.ts';

/** The most helpers that are looked at for one kernel. */
export const helperKernelLimit = 64;

export interface HelperKernel {
  readonly state: KernelState;
  /** The kernel's own call that first led to it. */
  readonly at: Location;
  readonly backoff: Backoff;
  /** In its text, there is no telling whether it is strict. */
  readonly mayBeSloppy: boolean;
  /** It leads to no loops, and is rebuilt so that the variables of the closures that it returns can be read. */
  readonly onlyMakes: boolean;
}

/** An accessor stands for the variable itself, which the original function then sees too. */
export const isLive = (captures: object, name: string): boolean =>
  ![undefined, trapped.get].includes(descriptorOf(holderOf(captures, name), name)?.get);

function isClassMethod(fn: Callable, receiver: unknown): boolean {
  for (let holder = Object(receiver) as object | null; holder; holder = Reflect.getPrototypeOf(holder)) {
    const own = (key: string): unknown => Reflect.getOwnPropertyDescriptor(holder, key)?.value;
    const text = textOf(own('constructor'));
    if (own(fn.name) === fn) return !!text && /^class\b/.test(text) && text.includes(textOf(fn) ?? '');
  }
  return false;
}

const isLocked = (value: unknown) => typeof value === 'object' && value !== null && !Object.isExtensible(value);

export class HelperKernels {
  /** Grows whenever a region of the kernel or its helpers runs compiled, or comes closer to that. */
  progress = 0;
  compiledRuns = 0;
  private readonly known = new Map<unknown, HelperKernel | undefined>();
  private readonly create: (fn: Callable, caller: KernelState) => KernelState;

  constructor(create: (fn: Callable, caller: KernelState) => KernelState) {
    this.create = create;
  }

  get all(): HelperKernel[] {
    return [...this.known.values()].filter((it): it is HelperKernel => it?.onlyMakes === false);
  }

  /** The calls of `caller` that lead to loops, going by one call's arguments. */
  detoursOf(caller: KernelState, self: unknown, args: readonly unknown[], from?: Location): Detour[] {
    const { analysis, settings } = caller;
    if (!analysis) return [];
    return outerCallsOf(analysis, settings.captures, self, args).flatMap((call) => {
      const at = from ?? this.known.get(caller.original)?.at ?? analysis.source.locate(call.node);
      const find = (callee: unknown, receiver: unknown) => this.find(callee, receiver, caller, at);
      const helper = find(call.callee, call.receiver);
      return helper
        ? { node: call.node, isNew: call.isNew, redirect: this.redirection(call, find), onlyMakes: helper.onlyMakes }
        : [];
    });
  }

  private redirection(
    { key, isNew }: OuterCall,
    find: (callee: unknown, receiver: unknown) => HelperKernel | undefined,
  ) {
    return (value: unknown): unknown => {
      const receiver = key === undefined ? undefined : value;
      const helper = find(key === undefined ? value : propertyOf(value, key), receiver);
      if (!helper || (!helper.state.alwaysCompiled && !helper.onlyMakes && helper.backoff.rests())) return value;
      if (isNew) return this.constructorFor(helper) ?? value;
      if (helper.state.isClass) return value;
      const call = (...args: unknown[]) => this.call(helper, receiver, args);
      return key === undefined ? call : { [key]: call };
    };
  }

  private constructorFor(helper: HelperKernel): unknown {
    const { original } = helper.state;
    const { prototype } = original as { prototype?: unknown };
    if (!Object.hasOwn(original, 'prototype')) return undefined;
    const call = (self: unknown, args: unknown[]) => this.call(helper, self, args);
    function make(this: unknown, ...args: unknown[]): unknown {
      return call(this, args);
    }
    return Object.assign(make, { prototype });
  }

  private call({ state, backoff, mayBeSloppy }: HelperKernel, receiver: unknown, args: unknown[]): unknown {
    // Strict code would throw where sloppy code drops a write, or sees the global object as `this`.
    if (
      mayBeSloppy &&
      (args.some(isLocked) || (receiver === undefined && state.analysis?.source.original.includes('this')))
    )
      return Reflect.apply(state.original, receiver, args);
    const before = this.progress;
    const result = state.call(receiver, args);
    backoff.tried(this.progress > before);
    return result;
  }

  private find(callee: unknown, receiver: unknown, caller: KernelState, at: Location): HelperKernel | undefined {
    const { known } = this;
    if (known.has(callee) || known.size >= helperKernelLimit || textOf(callee) === undefined) return known.get(callee);
    if (variableNamesOf(callee) !== undefined) return undefined;
    known.set(callee, undefined);
    const state = this.create(callee as Callable, caller);
    const { analysis, settings } = state;
    if (!analysis || !caller.analysis) return undefined;
    const { source, scopes } = analysis;
    const mayBeSloppy = source.mode === 'unknown' && !isClassMethod(state.original, receiver);
    if (mayBeSloppy && dependsOnMode(analysis)) return undefined;
    for (const { name, references } of scopes.free.values()) {
      if (caller.analysis.mayBeLocal(name, source.original)) return undefined;
      if (references.some(({ writes }) => writes) && !isLive(settings.captures, name)) return undefined;
    }
    const detours = state.noRegions && this.detoursOf(state, receiver, [], at);
    if (detours?.length === 0 && !analysis.closures.some(({ isReturned }) => isReturned)) return undefined;
    const onlyMakes = !!detours?.every((it) => it.onlyMakes);
    const helper = { state, at, backoff: new Backoff(), mayBeSloppy, onlyMakes };
    known.set(callee, helper);
    return helper;
  }
}
