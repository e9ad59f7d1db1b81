/** Compiles one version of a region, for inputs like those of one call. */

import { Declined, remark, WhollyDeclined, type Remark } from '../core/diagnostics.ts';
import { range } from '../core/ranges.ts';
import { index, normalize, type Buffer } from '../core/types.ts';
import type { Field } from '../js/fields.ts';
import { inferIntegers } from '../js/infer-integers.ts';
import { InputGuard } from '../js/input-guard.ts';
import type { Specimen } from '../js/input-table.ts';
import { Lessons, StartAgain } from '../js/lessons.ts';
import { RegionLowering, type Exit, type LoweredRegion } from '../js/lower-region.ts';
import type { Analysis, Region } from '../js/regions.ts';
import { withoutSizes, type Input } from '../js/specialization.ts';
import { loopsIn } from '../js/syntax.ts';
import { resultSlots } from '../js/values.ts';
import { sampler, type Pass, type PassContext } from '../loops/context.ts';
import { workOf } from '../loops/costs.ts';
import { always, integer, variable } from '../loops/expressions.ts';
import { footprintsOf, type Footprint } from '../loops/footprints.ts';
import { TooWide } from '../loops/gpu/numbers.ts';
import { hopefulSites } from '../loops/hopeful-sites.ts';
import type { Body, Procedure, Statement, Variable } from '../loops/ir.ts';
import { addTimers, slotsOf, type Timers } from '../loops/passes/add-timers.ts';
import { dischargeAssertions, type Discharged } from '../loops/passes/discharge-assertions.ts';
import { hoistColdTests } from '../loops/passes/hoist-cold-tests.ts';
import { markColdExits } from '../loops/passes/mark-cold-exits.ts';
import { threadLimit } from '../loops/passes/parallelize.ts';
import { simplify } from '../loops/passes/simplify.ts';
import { reconciled } from '../polyhedral/remarks.ts';
import type { Block } from '../ssa/ir.ts';
import { structure } from '../structure/structure.ts';
import { isSharedArray } from './cold-paths.ts';
import type { Engine, Runnable } from './engine.ts';
import { inFrame } from './frame.ts';
import { compileForGpu, gpuPasses } from './gpu/compile.ts';
import type { RegionRefusal } from './gpu/refusals.ts';
import { loopPasses } from './loop-passes.ts';
import type { Settings } from './options.ts';
import { outlineOf } from './outline.ts';
import { finishingPasses, planningPasses, ssaPasses } from './passes.ts';
import type { ArrayUse } from './staging/copy.ts';
import { withStaging } from './staging/staged-runnable.ts';

export interface Compiled {
  readonly kind: 'compiled';
  readonly inputs: readonly Input[];
  readonly guard: InputGuard;
  /** What the globals that the code takes for constants held. */
  readonly globals: ReadonlyMap<string, unknown>;
  readonly runnable: Runnable<RegionRefusal>;
  readonly exits: readonly Exit[];
  readonly remarks: readonly Remark[];
  readonly loopNest: string;
  /** The speed-up over scalar code that lanes are expected to give. */
  readonly gain: number;
  readonly isParallel: boolean;
  /** The accesses that are checked in place. */
  readonly guarded: ReadonlySet<number>;
  readonly arrays: readonly ArrayUse[];
  readonly fields: readonly Field[];
  /** By position among the inputs. */
  readonly arrayNames: ReadonlyMap<number, string>;
  readonly timers?: Timers;
}

/** With `inputs` like these the region cannot be compiled. */
export interface Refused {
  readonly kind: 'refused';
  readonly inputs: readonly Input[];
  readonly guard: InputGuard;
  readonly reason: Declined;
}

export type Version = Compiled | Refused;

export interface Job {
  /** Of the function. */
  readonly name?: string;
  readonly analysis: Analysis;
  readonly region: Region;
  readonly settings: Settings;
  readonly engine: Engine;
  /** Is given the engine's code, as plain data. */
  readonly keep?: (code: unknown) => void;
}

/** After this many rounds of finding accesses that need a guard, all get one. */
const attemptLimit = 4;
/** Lowering starts again for each thing that it learns, and no more often than this. */
const startLimit = 400;

/** `guarded` are the sites that are to be checked in place, whatever the call at hand would allow, or 'all'. */
export const compileRegion = (job: Job, specimen: Specimen, guarded: Iterable<number> | 'all'): Version =>
  lowerAndCheck(job, specimen, guarded, finish);

/** How many accesses would be checked in place. Infinite if the region is refused. */
export function countGuarded(job: Job, specimen: Specimen): number {
  const count = lowerAndCheck(job, specimen, [], (...[, , , , lessons]) => lessons.guarded.size);
  return typeof count === 'number' ? count : Infinity;
}

function lowerAndCheck<Result>(
  job: Job,
  specimen: Specimen,
  guarded: Iterable<number> | 'all',
  conclude: (...checked: Parameters<typeof finish>) => Result,
): Result | Refused {
  const { analysis, region, settings } = job;
  const lessons = new Lessons(guarded === 'all' ? [] : guarded, specimen.lessons ?? []);
  lessons.singlePrecision = settings.math === 'fast';
  for (let attempt = 1, starts = 1; ; attempt++, starts++) {
    let lowering: RegionLowering | undefined;
    try {
      lowering = new RegionLowering(analysis, region, specimen, lessons);
      const lowered = lowering.lower();
      const guardAll = guarded === 'all' || attempt > attemptLimit;
      if (learnFromLowering(lowered, lessons, guardAll)) continue;
      const hopes = mayHope(job, lowered, lessons);
      // Under fast math, a sum of floats may run on lanes, which a test of it would prevent.
      const bounds = hopes && settings.math === 'exact' && !lessons.knows('huge', '');
      const refuted = (site: number) => guardAll || lessons.guarded.has(site);
      const { procedure, context, threads } = toLoops(job, lowered, refuted, bounds);
      const discharged = dischargeAssertions(procedure.body, context);
      for (const site of discharged.failed) lessons.guarded.add(site);
      if (discharged.failed.size > 0 && hopes)
        for (const site of hopefulSites(procedure.body, discharged.failed, context)) lessons.hopeful.add(site);
      if (discharged.failed.size === 0)
        return conclude(job, lowered, { ...procedure, ...discharged, threads }, context, lessons);
    } catch (error) {
      if (error instanceof StartAgain && starts < startLimit) {
        attempt--;
        continue;
      }
      if (error instanceof TooWide && specimen.tableLength < Infinity)
        return lowerAndCheck(job, { ...specimen, tableLength: Infinity }, guarded, conclude);
      const at = analysis.source.locate(region);
      const overflowed = error instanceof RangeError && /stack/i.test(error.message);
      if (!(error instanceof Declined) && !(error instanceof StartAgain) && !overflowed) throw error;
      const excess = overflowed ? 'its chains of operations are too long' : 'it uses too many arrays and objects';
      const reason = error instanceof Declined ? error : new Declined(at, excess, 'split the loop');
      if (specimen.precision !== 'exact' && !specimen.keepsFlags)
        return lowerAndCheck(job, { ...specimen, keepsFlags: true }, guarded, conclude);
      const inputs = lowering?.table.inputs ?? [];
      // Whether a region suits a GPU may depend on its sizes.
      const guard = new InputGuard(reason instanceof WhollyDeclined ? inputs : inputs.map(withoutSizes));
      return { kind: 'refused', inputs, guard, reason };
    }
  }
}

/** Tells whether lowering assumed something that it then found to be wrong, and has to be done again. */
function learnFromLowering({ table, written, sites }: LoweredRegion, lessons: Lessons, guardAll: boolean): boolean {
  const count = () => lessons.guarded.size + Number(!lessons.singlePrecision);
  const before = count();
  let isWritten = false;
  for (const { buffer, contents, position, array } of table.arrays) {
    if (contents && written.has(buffer) && lessons.note('written', table.inputs[position].path)) isWritten = true;
    if (array.name === 'f64' && (!array.plain || written.has(buffer))) lessons.singlePrecision = false;
  }
  if (guardAll) for (const site of sites.keys()) lessons.guarded.add(site);
  return isWritten || count() > before;
}

/** Whether an access that is out of range may be a cold path. Arrays that are written in place would have to be saved. */
const mayHope = ({ engine, settings }: Job, { table, written }: LoweredRegion, lessons: Lessons) =>
  engine.target !== 'native' &&
  settings.target !== 'webgpu' &&
  !lessons.knows('strays', '') &&
  !table.arrays.some(({ buffer, position }) => written.has(buffer) && isSharedArray(table.values[position]));

const givesUp = (s: Statement, { results, exits }: LoweredRegion) =>
  s.kind === 'store' &&
  s.buffer === results &&
  s.index === integer(resultSlots.exit) &&
  s.value.kind === 'constant' &&
  exits[Number(s.value.value) - 1]?.kind === 'bail';

/** The same in SSA, where a cold path ends in a block that only says which it was. */
function leadsToBail(block: Block, lowered: LoweredRegion): boolean {
  const [store, ...others] = block.instructions.filter(({ kind }) => kind !== 'operation');
  const [next, other] = block.successors;
  if (next) return !store && !other && next.successors.length === 0 && leadsToBail(next, lowered);
  if (store?.kind !== 'store' || others.length > 0 || store.buffer !== lowered.results) return false;
  const [, code] = store.operands;
  return (code.kind === 'phi' ? code.operands : [code]).every(
    (it) => it.kind === 'constant' && lowered.exits[Number(it.value) - 1]?.kind === 'bail',
  );
}

function toLoops(
  { settings, engine }: Job,
  lowered: LoweredRegion,
  refuted: (site: number) => boolean,
  bounds: boolean,
) {
  const { fn, table, sites } = lowered;
  for (const pass of ssaPasses) {
    if (pass === inferIntegers && bounds) inferIntegers(fn, lowered.giveUp);
    else pass(fn);
    engine.inspect?.(pass.name, fn);
  }
  const { parameters, body } = structure(fn, refuted, (block) => leadsToBail(block, lowered));
  engine.inspect?.('structure', { parameters, body });
  const lengthOf = (position: number) => table.sampleLength(position);
  const samples = new Map(
    table.arguments.map(({ position, isLength }, at) => {
      const value = isLength ? lengthOf(position) : Number(table.values[position]);
      return [parameters[at], normalize(parameters[at].type, value)];
    }),
  );
  const threads = variable('threads', index, range(1, threadLimit));
  const context: PassContext = {
    samples: samples.set(threads, 1n),
    lengths: new Map(
      table.arrays.map(({ buffer, position }) => {
        const given = parameters[table.arguments.findIndex((it) => it.position === position)];
        return [buffer, given ?? integer(lengthOf(position))];
      }),
    ),
    threads: settings.threads > 1 ? threads : undefined,
    machine: engine.machine(settings.threads),
    fastMath: settings.math === 'fast',
    eager: engine.eager ?? false,
    remarks: [],
    describe: (site) => sites.get(site)?.text() ?? 'a result',
  };
  const simple = simplify(body);
  return {
    procedure: {
      parameters,
      body: lowered.exits.some(({ kind }) => kind === 'bail')
        ? simplify(markColdExits(simple, (s) => givesUp(s, lowered)))
        : simple,
    },
    context,
    threads,
  };
}

function usesOf({ table, written: buffers, loaded }: LoweredRegion): ArrayUse[] {
  const { inputs } = table;
  return table.arrays.flatMap(({ position, buffer, staging: given }) => {
    const { type } = inputs[position];
    if (type.kind !== 'array') return [];
    const written = buffers.has(buffer) || !!given?.grows;
    const stores = inputs.flatMap(({ aspect, parent, key }, at) =>
      aspect === 'store' && parent === position ? [[key, at] as const] : [],
    );
    const held = inputs.findIndex(({ path }) => path === given?.holds);
    const twin = inputs[held]?.type;
    const holds = twin?.kind === 'alias' ? twin.position : held;
    const rest = { tag: type.tag, stores: Object.fromEntries(stores), reserved: table.reserved.get(position) ?? 0 };
    return {
      position,
      written,
      isRead: loaded.has(buffer),
      staging: given,
      holds: holds < 0 ? undefined : holds,
      ...rest,
    };
  });
}

/** What the region makes holds nothing beforehand, and what it leaves unwritten there is never looked at. */
function withoutCopiesIn(footprints: Map<Buffer, Footprint>, { table }: LoweredRegion): Map<Buffer, Footprint> {
  for (const { buffer, position } of table.arrays) {
    const { aspect, key, parent } = table.inputs[position];
    const isMade =
      aspect === 'local' || (aspect === 'store' && key !== 'top' && table.inputs[parent].aspect === 'local');
    const nothing = { start: integer(0), end: integer(0) };
    const footprint = footprints.get(buffer) as Footprint;
    if (isMade)
      footprints.set(buffer, {
        ...footprint,
        needed: nothing,
        written: { start: integer(0), end: footprint.length },
        dense: always,
      });
  }
  return footprints;
}

const nameByLine = ({ location: { line, column } }: Statement) =>
  line > 0 ? `loop at ${line}:${column}` : 'added by the compiler';
const loopNaming = { loop: nameByLine, allocation: nameByLine };

function finish(
  { name, analysis, region, engine, settings, keep }: Job,
  lowered: LoweredRegion,
  { parameters, threads, assumptions, body: checked }: Procedure & Discharged & { threads: Variable },
  context: PassContext,
  { guarded }: Lessons,
): Compiled {
  const run = (passes: readonly Pass[], start: Body) =>
    passes.reduce((body, pass) => {
      const result = pass(body, context);
      engine.inspect?.(pass.name, { parameters: [...parameters, threads], body: result });
      return result;
    }, start);
  const tested = run([hoistColdTests], checked);
  const footprints = withoutCopiesIn(footprintsOf(tested, context), lowered);
  const isForGpu = settings.target === 'webgpu';
  const planned = run(isForGpu ? gpuPasses : planningPasses(settings.polyhedral), tested);
  const work = workOf(planned, context);
  const body = isForGpu ? [] : run([...loopPasses, ...finishingPasses], planned);
  const arrays = usesOf(lowered);
  const passed = lowered.table.arrays.map((it) =>
    arrays.some(({ position, staging }) => staging && position === it.position)
      ? { ...it, array: { ...it.array, plain: false } }
      : it,
  );
  const { body: timed = body, timers } =
    settings.profile && !isForGpu ? addTimers(body, lowered.results, lowered.resultCount, loopNaming, context) : {};
  const resultCount = lowered.resultCount + slotsOf(timers);
  const title = name && `${name} (line ${analysis.source.locate(region).line})`;
  const signature = { ...lowered, resultCount, title, table: { arguments: lowered.table.arguments, arrays: passed } };
  const loadable = inFrame(signature, { parameters, threads, body: timed, assumptions, footprints, work });
  engine.inspect?.('narrow', loadable.plan);
  engine.inspect?.('narrow', loadable.run);

  const { source } = analysis;
  const place = { at: source.locate(region), settings };
  const gpu = isForGpu ? compileForGpu({ parameters, body: planned }, lowered, loadable, place, context) : undefined;
  engine.finished?.(source.original, gpu?.kernels ?? []);
  // Loops that the compiler made itself have no line.
  const remarks = reconciled(context.remarks.filter(({ line }) => line > 0));
  for (const [site, { location }] of lowered.sites) {
    if (!guarded.has(site)) continue;
    const message = `\`${context.describe(site)}\` is checked each time, since it may be out of range`;
    remarks.push(remark('guarded', location, message, 'a mask or a clamp on the index makes the check needless'));
  }
  for (const { line, column } of region.statements.flatMap(loopsIn).map((loop) => source.locate(loop))) {
    if (remarks.some((it) => it.line === line && it.column === column)) continue;
    remarks.push(
      remark('removed', { line, column }, 'this loop is gone: it never repeats, or its result is known without it'),
    );
  }
  for (const exit of lowered.exits) {
    if (exit.kind !== 'bail' || !exit.reason?.help) continue;
    remarks.push({
      ...exit.reason,
      kind: 'cold',
      message: `a call that gets here runs as JavaScript: ${exit.reason.message}`,
    });
  }
  const sample = sampler(context);
  return {
    kind: 'compiled',
    inputs: lowered.table.inputs,
    guard: new InputGuard(lowered.table.inputs),
    globals: lowered.table.globals,
    runnable: withStaging(gpu?.runnable ?? engine.load(loadable, keep), {
      arrays,
      exits: lowered.exits,
      fields: lowered.fields,
      inputs: lowered.table.inputs,
    }),
    exits: lowered.exits,
    fields: lowered.fields,
    remarks,
    loopNest: gpu?.loopNest ?? outlineOf(body),
    gain: sample(workOf(planned, context, false)) / sample(work) || 1,
    isParallel: !gpu && remarks.some(({ kind }) => kind === 'parallel'),
    guarded,
    arrays,
    timers,
    arrayNames: new Map(lowered.table.arrays.map(({ position, buffer }) => [position, buffer.name])),
  };
}
