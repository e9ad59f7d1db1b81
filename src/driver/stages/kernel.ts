/** The stages of a kernel. They are taken from runs on copies of its arguments, as `explain` makes them. */

import type { Remark } from '../../core/diagnostics.ts';
import { row, rowsOf, type Row } from '../../core/rows.ts';
import { sourceOf, type Callable } from '../../js/syntax.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Procedure } from '../../loops/ir.ts';
import type { Machine } from '../../loops/machine.ts';
import { listProcedure } from '../../loops/text.ts';
import type { SsaFunction } from '../../ssa/ir.ts';
import { listFunction } from '../../ssa/text.ts';
import type { Engine, Loadable } from '../engine.ts';
import type { Explanation } from '../explain.ts';
import { describeKernel, kernelOn } from '../kernel.ts';
import { settingsOf, type KernelOptions, type Settings } from '../options.ts';
import { engineFor } from '../targets.ts';
import { listC, listWasm, listWgsl } from './code.ts';
import { snapshotOf, type Snapshot } from './passes.ts';
import { listRecurrences } from './recurrences.ts';
import { linkedByMention, paragraphs, stagesOf, type Stage } from './stage.ts';

/** One version of a region, as far as it has come. */
interface RecordedRegion {
  readonly fn: SsaFunction;
  /** After each pass that was asked for. */
  readonly snapshots: Snapshot[];
  /** After the last pass before it gets its frame. */
  planned?: Procedure;
  loadable?: Loadable;
  kernels: readonly GpuKernel[];
  /** The text of the helper that it stands in, if it is not the kernel's own. */
  helper?: string;
}

interface Recording {
  readonly regions: readonly RecordedRegion[];
  readonly explanation: Explanation;
  readonly machine: () => Machine;
}

/** The options that a kernel was made with count unless others are given. */
const optionsOf = (fn: Callable, options: KernelOptions | undefined) => ({
  ...describeKernel(fn)?.options,
  ...options,
});

function recordKernel(
  fn: Callable,
  args: readonly unknown[],
  given?: KernelOptions,
  wanted: readonly string[] = [],
): Recording {
  // Either would change the code that is shown.
  const options = { ...optionsOf(fn, given), profile: undefined, trace: undefined };
  const settings = settingsOf(options);
  const own = sourceOf(describeKernel(fn)?.original ?? fn, settings.captures);
  const real = engineFor(settings);
  const regions: RecordedRegion[] = [];
  // A region may be lowered several times, and only the attempt that is finished counts.
  let attempt: RecordedRegion | undefined;
  const engine: Engine = {
    ...real,
    storage: undefined,
    inspect(pass, code) {
      const isSsa = 'blocks' in code;
      if (isSsa && attempt?.fn !== code) attempt = { fn: code, snapshots: [], kernels: [] };
      if (!attempt) return;
      if (!isSsa && pass !== 'narrow') attempt.planned = code;
      attempt.snapshots.push(...snapshotOf(pass, code, wanted));
    },
    finished(source, kernels) {
      if (attempt) regions.push(Object.assign(attempt, { kernels, helper: source === own ? undefined : source }));
    },
    load(region) {
      if (attempt) attempt.loadable = region;
      return real.load(region);
    },
  };
  const recorded = kernelOn(engine, fn as (...args: unknown[]) => unknown, options);
  // With a receiver, a function without parameters is run too.
  const explanation = recorded.explain.call(args.length === 0 ? {} : undefined, ...args);
  return { regions, explanation, machine: () => real.machine(settings.threads) };
}

/** A helper's lines count from its own first one, so they would point to the wrong place. */
const linked = (rows: Row[], { helper }: RecordedRegion) =>
  helper === undefined ? rows : rows.map(({ text }) => row(text));

export const kernelSnapshots = (fn: Callable, args: readonly unknown[], passes: readonly string[]): Snapshot[] =>
  recordKernel(fn, args, undefined, passes).regions.flatMap((region) =>
    region.snapshots.map(({ pass, rows }) => ({ pass, rows: linked(rows, region) })),
  );

function eachRegion({ regions }: Recording, comment: string, list: (region: RecordedRegion) => Row[]): Row[] {
  return paragraphs(
    regions.map((region, at) => {
      const { helper } = region;
      const rows = linked(list(region), region);
      if (rows.length === 0 || (regions.length === 1 && helper === undefined)) return rows;
      const place = helper === undefined ? '' : `, in ${helper.split(/\s*[{\r\n]/, 1)[0].slice(0, 60)}`;
      return [row(`${comment} region ${at + 1} of ${regions.length}${place}`), ...rows];
    }),
  );
}

function whyNot(head: string, { explanation: { remarks } }: Recording): string {
  const reason = remarks.find(({ kind }) => kind === 'declined') ?? remarks.find(({ kind }) => kind === 'fallback');
  return `${head}: ${reason?.message.replace(/^this loop stays JavaScript: /, '') ?? 'it has no loop that is left to run'}.`;
}

function listSchedules(remarks: readonly Remark[]): Row[] | string {
  const reports = remarks.filter(({ kind, message }) => kind === 'scheduled' && message.includes('\n'));
  const refusals = remarks.filter(({ kind }) => kind === 'unscheduled');
  if (reports.length === 0) {
    const reason = refusals.at(0)?.message.replace(/^.*keeps its order: /, '');
    return `The loops keep the order in which they are written: ${reason ?? 'there is no nest that could gain from another'}.`;
  }
  return paragraphs(
    [...reports, ...refusals].map((it) => {
      const [head, ...rest] = it.message.split('\n');
      const rows = linkedByMention(rest.join('\n'));
      const lines = new Map(rows.map(({ text, line }) => [/^ +line \d+: .*?\b(S\w+)\[/.exec(text)?.[1], line]));
      const lineOf = (text: string) => lines.get(/\bS\w+/.exec(text)?.[0] ?? '') ?? 0;
      return [...rowsOf(head, it), ...rows.map(({ text, line }) => row(text, { line: line ?? lineOf(text) }))];
    }),
  );
}

/** `fn` is a function or a kernel. It is run once for each target that has to be compiled for, and `args` stay as they are. */
export function kernelStages(fn: Callable, args: readonly unknown[], options?: KernelOptions): Stage[] {
  const given = optionsOf(fn, options);
  const { target, math, polyhedral } = settingsOf(given);
  const own = recordKernel(fn, args, given);
  const recordFor = (other: Settings['target']) =>
    other === target ? own : recordKernel(fn, args, { ...given, target: other, device: undefined, tuning: undefined });
  const wasm = recordFor('wasm');
  const native = own.explanation.target === 'native' ? own : wasm;
  // What the CPU's passes refuse, the GPU's do too.
  const gpu = target === 'webgpu' || wasm.regions.length > 0 ? recordFor('webgpu') : wasm;
  const main = own.regions.length > 0 ? own : wasm;

  const uncompiled = whyNot('No loop is compiled', main);
  const listed = (
    from: Recording,
    comment: string,
    list: (region: RecordedRegion) => Row[],
    otherwise = uncompiled,
  ) => {
    const rows = eachRegion(from, comment, list);
    return rows.length > 0 ? rows : from.regions.length > 0 ? otherwise : uncompiled;
  };
  const loops = listed(main, '//', ({ loadable, planned }) => {
    const procedure = loadable?.run ?? planned;
    return procedure ? listProcedure(procedure) : [];
  });
  const shaders = eachRegion(gpu, '//', ({ kernels }) => paragraphs(kernels.map(listWgsl)));
  const unscheduled = main.regions.length === 0 ? uncompiled : !polyhedral && 'The option `polyhedral` is false.';
  return stagesOf({
    ssa: listed(main, '//', (it) => listFunction(it.fn).rows),
    recurrences: listed(main, '//', (it) => listRecurrences(it.fn, listFunction(it.fn).nameOf), 'No loop is left.'),
    schedule: unscheduled || listSchedules(main.explanation.remarks),
    loops: typeof loops === 'string' ? loops : paragraphs([linkedByMention(main.explanation.loopNest), loops]),
    wasm: listed(wasm, ';;', ({ loadable }) => (loadable ? listWasm(loadable) : [])),
    c: listed(native, '//', ({ loadable }) => (loadable ? listC(loadable, native.machine(), math === 'fast') : [])),
    wgsl: shaders.length > 0 ? shaders : whyNot('This kernel cannot run on a GPU', gpu),
  });
}
