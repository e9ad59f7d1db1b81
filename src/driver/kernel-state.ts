/** One wrapped function: its analysis, its regions, and what happens when they cannot run. */

import { warn } from '#host';
import { Declined, formatRemark, remark, type Remark } from '../core/diagnostics.ts';
import { linkOf } from '../js/links.ts';
import { allRegions, rebuild, type Detour } from '../js/rebuild.ts';
import { analyze, type Analysis, type Region } from '../js/regions.ts';
import { sourceOf, type Callable } from '../js/syntax.ts';
import { Backoff } from './backoff.ts';
import type { Engine } from './engine.ts';
import { FallbackError } from './fallback-error.ts';
import { HelperKernels, isLive } from './helper-kernels.ts';
import type { Settings } from './options.ts';
import { ProfiledRunner } from './profile/profiled-runner.ts';
import { Profiler } from './profile/profiler.ts';
import { RegionRunner, type Owner } from './region-runner.ts';
import { scratchSource } from './scratch.ts';
import { reporterFor } from './trace/kernel.ts';

/** Makes an object like the new one that it is applied to, which takes that one's place. */
function applicable(type: Callable): Callable {
  return function (this: unknown, ...args: unknown[]): unknown {
    const prototype: unknown = Object.getPrototypeOf(this);
    const target = prototype === type.prototype ? type : Object.assign(function () {}, { prototype });
    return Reflect.construct(type, args, target);
  };
}

export class KernelState implements Owner {
  readonly original: Callable;
  readonly alwaysCompiled: boolean;
  /** Outer regions first. */
  readonly runners: RegionRunner[] = [];
  /** What happened outside any one version. */
  readonly remarks: Remark[] = [];
  /** Why nothing in the function can be compiled. */
  hopeless: Remark | undefined;
  readonly settings: Settings;
  readonly helpers: HelperKernels;
  readonly analysis: Analysis | undefined;
  readonly profiler: Profiler | undefined;
  /** The original, in a form that can be applied to a new object if it is a class. */
  private readonly plain: Callable;
  private readonly whole: RegionRunner | undefined;
  private readonly handles = new Map<Region, RegionRunner>();
  private readonly rebuilt: (Callable | Declined | undefined)[] = [];
  private readonly parameterCount: number = 0;
  /** It has no captures, so the original can stand in for the rebuilt function. */
  private readonly isSelfContained: boolean = false;
  /** The arguments alone tell whether a call is so small that the original should simply run. */
  private readonly goesByArguments: boolean = false;
  /** The original sees the same captures, and may run in place of the rebuilt function. */
  private readonly mayBackOff: boolean = false;
  /** Set once the original is likely to be faster. */
  private backoff: Backoff | undefined;
  /** Why the function itself has no region. Its helpers may have some. */
  readonly noRegions: Remark | undefined;
  private detours: readonly Detour[] | undefined;
  private readonly isHelper: boolean;
  private hasWarned = false;

  /** `caller` is given for a helper. */
  constructor(original: Callable, settings: Settings, engine: Engine, alwaysCompiled: boolean, caller?: KernelState) {
    this.original = this.plain = original;
    this.settings = settings;
    this.isHelper = !!caller;
    this.alwaysCompiled = alwaysCompiled;
    this.profiler = caller
      ? caller.profiler
      : settings.profile
        ? new Profiler(original.name || 'kernel', 'JavaScript')
        : undefined;
    this.helpers =
      caller?.helpers ??
      new HelperKernels((fn, by) => {
        // A helper's loop is no failure of a function that has loops of its own.
        const fallback = by.noRegions ? by.settings.fallback : 'silent';
        return new KernelState(fn, { ...settings, fallback }, engine, alwaysCompiled, by);
      });
    try {
      const found = analyze(original, settings.captures, caller?.analysis);
      this.analysis = settings.trace ? { ...found, regions: [], whole: undefined, remarks: [] } : found;
    } catch (error) {
      if (!(error instanceof Declined)) throw error;
      this.note((this.hopeless = error.remark));
      return;
    }
    const { analysis, profiler } = this;
    if (this.isClass) this.plain = applicable(original);
    this.parameterCount = analysis.source.node.params.length;
    this.isSelfContained = analysis.captured.size === 0;
    const add = (region: Region, parent: RegionRunner | undefined): RegionRunner => {
      const job = { name: original.name || 'kernel', analysis, region, settings, engine };
      const runner = profiler ? new ProfiledRunner(job, this, parent, profiler) : new RegionRunner(job, this, parent);
      this.runners.push(runner);
      this.handles.set(region, runner);
      for (const inner of region.inner) add(inner, runner);
      return runner;
    };
    this.whole = analysis.whole && add(analysis.whole, undefined);
    this.goesByArguments =
      this.isSelfContained && !alwaysCompiled && !this.whole?.tiering.estimate.roots.has(this.parameterCount);
    if (!analysis.whole) for (const region of analysis.regions) add(region, undefined);
    this.remarks.push(...analysis.remarks);
    this.mayBackOff =
      !caller && !alwaysCompiled && [...analysis.captured].every((name) => isLive(settings.captures, name));
    if (!this.isSelfContained || this.runners.some(({ isInLoop }) => isInLoop)) this.doubtRebuilt();
    if (settings.trace)
      this.note(remark('fallback', { line: 1, column: 1 }, 'it is traced, and so runs as JavaScript'));
    if (analysis.regions.length > 0 || analysis.whole || settings.trace) return;
    const noLoops = remark(
      'declined',
      { line: 1, column: 1 },
      'the function has no loop of its own',
      'wrap the function that holds the loops',
    );
    this.noRegions = analysis.remarks.at(-1) ?? noLoops;
  }

  get isClass(): boolean {
    return this.analysis?.source.className !== undefined;
  }

  /** Looks for helpers with loops, going by the first call that needs to know. */
  prepare(self: unknown, args: readonly unknown[]): readonly Detour[] {
    if (this.detours) return this.detours;
    this.detours = this.helpers.detoursOf(this, self, args);
    const isMaker = this.isHelper && !!this.analysis?.closures.some(({ isReturned }) => isReturned);
    const leadsOn = this.detours.some(({ onlyMakes }) => this.isHelper || !onlyMakes);
    if (this.noRegions && !isMaker && !leadsOn) this.note((this.hopeless = this.noRegions));
    return this.detours;
  }

  /** Books one call of the kernel itself. */
  timed<Result>(run: () => Result, isAsync: boolean): Result {
    const { profiler, helpers } = this;
    if (!profiler) return run();
    const [start, before] = [performance.now(), helpers.compiledRuns];
    const close = () => {
      profiler.close(profiler.root, start);
      if (helpers.compiledRuns === before) profiler.root.fallbacks++;
    };
    if (isAsync) return (run() as Promise<unknown>).finally(close) as Result;
    try {
      return run();
    } finally {
      close();
    }
  }

  call(self: unknown, args: unknown[]): unknown {
    const { backoff, helpers } = this;
    if (backoff === undefined) return this.callWithRegions(self, args);
    if (backoff.restsUntimed()) return Reflect.apply(this.plain, self, args);
    const rests = backoff.rests();
    const { progress, compiledRuns } = helpers;
    const started = performance.now();
    const result: unknown = rests ? Reflect.apply(this.plain, self, args) : this.callWithRegions(self, args);
    const elapsed = performance.now() - started;
    if (rests) backoff.rested(elapsed);
    else backoff.tried(helpers.progress > progress, elapsed);
    const ranCompiled = helpers.compiledRuns > compiledRuns;
    if (ranCompiled ? this.isInDoubt : !rests && helpers.progress > progress && backoff.hasWaited(elapsed))
      backoff.raced(elapsed);
    else if (ranCompiled) backoff.succeeded();
    return result;
  }

  madeProgress(ranCompiled = false): void {
    this.helpers.progress++;
    if (ranCompiled) this.helpers.compiledRuns++;
    else if (!this.whole && this.runners.some(({ tiering }) => tiering.hasRaced)) this.doubtRebuilt();
  }

  /** V8 compiles a loop less well where its variables may also come from a region. */
  private doubtRebuilt(): void {
    if (this.mayBackOff) this.backoff ??= new Backoff();
  }

  private get isInDoubt(): boolean {
    return (
      !!this.analysis?.remarks.length ||
      !!this.detours?.some(({ onlyMakes }) => !onlyMakes) ||
      this.runners.some(({ isInDoubt }) => isInDoubt)
    );
  }

  private callWithRegions(self: unknown, args: unknown[]): unknown {
    const { whole } = this;
    if (whole === undefined) return Reflect.apply(this.surroundings(false, self, args), self, args);
    if (this.goesByArguments && whole.tiering.isPlainlySmall(args)) return Reflect.apply(this.plain, self, args);
    const outcome = whole.run(this.rootsOf(self, args));
    if (outcome !== undefined) return outcome.returned;
    const result: unknown = Reflect.apply(
      this.isSelfContained && !whole.isRefused ? this.plain : this.surroundings(false, self, args),
      self,
      args,
    );
    whole.ranPlain();
    return result;
  }

  /** `self` is the new object. What cannot be analysed, as for its use of `new.target`, has to make its own. */
  construct(self: unknown, args: unknown[], target: Callable): unknown {
    if (this.analysis && Object.hasOwn(this.original, 'prototype')) return this.call(self, args);
    const reason = this.hopeless ?? this.noRegions;
    if (reason) this.fallBack(reason);
    return Reflect.construct(this.original, args, target);
  }

  async callAsync(self: unknown, args: unknown[]): Promise<unknown> {
    const outcome = await this.whole?.runAsync(this.rootsOf(self, args));
    return outcome ? outcome.returned : Reflect.apply(this.surroundings(true, self, args), self, args);
  }

  private rootsOf(self: unknown, args: unknown[]): unknown[] {
    const count = this.parameterCount;
    // oxlint-disable-next-line no-new-array -- `Array.from` is far slower, and this is on every call
    const roots = new Array<unknown>(count + 2);
    for (let at = 0; at < count; at++) roots[at] = args[at];
    roots[count] = self;
    roots[count + 1] = this.settings.captures;
    return roots;
  }

  /** The function as JavaScript, with whatever regions can still be compiled. */
  private surroundings(resumable: boolean, self: unknown, args: unknown[]): Callable {
    const { analysis, whole, plain: original } = this;
    if (whole?.isRefused === false && this.isSelfContained) return original;
    const detours = this.prepare(self, args);
    if (!analysis || this.hopeless) {
      this.fallBack(this.hopeless as Remark);
      if (!analysis?.captured.size) return original;
    }
    const rebuilt = (this.rebuilt[Number(resumable)] ??= this.rebuild(analysis, detours, resumable));
    if (!(rebuilt instanceof Declined)) return rebuilt;
    const refusal = whole?.versions.findLast((version) => version.kind === 'refused');
    if (whole?.isRefused !== false) this.fallBack((refusal?.reason ?? rebuilt).remark);
    return original;
  }

  private rebuild(analysis: Analysis, detours: readonly Detour[], resumable: boolean): Callable | Declined {
    const handles = allRegions(analysis.regions).flatMap((region) => this.handles.get(region) ?? []);
    try {
      const isInHeap = () =>
        this.helpers.compiledRuns > 0 &&
        this.runners.some(({ versions }) => versions.some(({ kind }) => kind === 'compiled'));
      const { target, trace } = this.settings;
      const scratch = target === 'wasm' ? scratchSource(isInHeap) : undefined;
      const reporter = trace && reporterFor(trace);
      return rebuild(analysis, this.original, this.settings.captures, handles, detours, resumable, {
        scratch,
        reporter,
      });
    } catch (error) {
      if (error instanceof Declined) return error;
      throw error;
    }
  }

  note(it: Remark): void {
    if (
      !this.remarks.some(
        ({ line, column, message }) => line === it.line && column === it.column && message === it.message,
      )
    ) {
      this.remarks.push(it);
    }
  }

  forget({ message }: Pick<Remark, 'message'>): void {
    this.remarks.splice(0, Infinity, ...this.remarks.filter((it) => it.message !== message));
  }

  /** A loop over strings or objects is no failure of a function that has other loops, until those fail too. */
  refused(runner: RegionRunner, { remark: reason, wrongType }: Declined): void {
    this.doubtRebuilt();
    const isOpen = ({ versions, isLeaf }: RegionRunner) =>
      versions.some(({ kind }) => kind === 'compiled') || (isLeaf && versions.length === 0);
    if ((wrongType && !runner.isOnTrial) || !this.runners.some((other) => !runner.isWithin(other) && isOpen(other)))
      this.fallBack(reason);
    else this.note(reason);
  }

  fallBack(reason: Remark): void {
    this.note(reason);
    const { fallback } = this.settings;
    if (fallback === 'silent' || (fallback === 'warn' && this.hasWarned)) return;
    const text = `polyloom: ${this.format(reason)}`;
    if (fallback === 'throw') throw new FallbackError(text, reason);
    this.hasWarned = true;
    warn(`${text}\n  The original code runs instead.`);
  }

  format(it: Remark): string {
    const {
      original,
      settings: { captures },
    } = this;
    return formatRemark(it, linkOf(captures)?.file ?? (original.name || 'kernel'), sourceOf(original, captures));
  }
}
