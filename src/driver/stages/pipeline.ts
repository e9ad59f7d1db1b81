/** The stages of a pipeline. It is compiled for a call, and not run. */

import { row, rowsOf, type Row } from '../../core/rows.ts';
import { UnsupportedOnGpu } from '../../loops/gpu-kernel.ts';
import type { Machine } from '../../loops/machine.ts';
import { listProcedure } from '../../loops/text.ts';
import { PipelineError } from '../../pipeline/errors.ts';
import type { AnyFunc } from '../../pipeline/funcs/func.ts';
import type { Engine, Loadable } from '../engine.ts';
import { checkArguments, checkFuncs } from '../pipeline/arguments.ts';
import type { Args, Outputs, Size } from '../pipeline/compile.ts';
import type { GpuVersion } from '../pipeline/gpu/version.ts';
import { Graph } from '../pipeline/graph.ts';
import type { Image } from '../pipeline/image.ts';
import { Invocation } from '../pipeline/invocation.ts';
import { located, Misuse, withinStack } from '../pipeline/misuse.ts';
import { nominalCall } from '../pipeline/nominal.ts';
import { settingsOf, type PipelineOptions } from '../pipeline/options.ts';
import type { Version } from '../pipeline/version.ts';
import { engineFor } from '../targets.ts';
import { listC, listWasm, listWgsl } from './code.ts';
import { snapshotOf, type Snapshot } from './passes.ts';
import { paragraphs, stagesOf, type Stage } from './stage.ts';

type Funcs = AnyFunc | readonly AnyFunc[];

interface PipelineRecording {
  /** One for each part of the pipeline. */
  readonly versions: readonly Version[];
  readonly loadables: readonly Loadable[];
  /** After each pass that was asked for. Each nest goes through the passes by itself. */
  readonly snapshots: readonly Snapshot[];
  /** The line of each stage of the funcs that are defined in the same file as the first output. */
  readonly funcs: ReadonlyMap<string, readonly number[]>;
  readonly machine: () => Machine;
}

function recordPipeline(
  outputs: Funcs,
  args: Args<Image | Size> | undefined,
  target: Outputs | undefined,
  options?: PipelineOptions,
  wanted: readonly string[] = [],
): PipelineRecording {
  const settings = settingsOf({ ...options, profile: undefined, trace: undefined });
  const real = engineFor({ ...settings, target: settings.target === 'native' ? 'native' : 'wasm' });
  const loadables: Loadable[] = [];
  const snapshots: Snapshot[] = [];
  const engine: Engine = {
    ...real,
    storage: undefined,
    inspect: (pass, code) => void snapshots.push(...snapshotOf(pass, code, wanted)),
    load(region) {
      const runnable = real.load(region);
      loadables.push(region);
      return runnable;
    },
  };
  const funcs = checkFuncs(outputs, 'compile');
  const graph = withinStack(funcs, () => new Graph(engine, settings, funcs, Array.isArray(outputs)));
  const signature = { ...graph.signature, isOnGpu: settings.target === 'webgpu' };
  const versions =
    args === undefined && target === undefined
      ? graph.runners.map((it) => it.sketch(nominalCall(it.pipeline, settings)))
      : new Invocation(graph, checkArguments(signature, args, target, 'sizes')).versions();
  for (const version of versions) if (!version.target) version.load();
  const { file } = graph.main.pipeline.outputs[0].stages[0].site.location;
  const lines = graph.runners
    .flatMap(({ pipeline }) => pipeline.funcs)
    .filter(({ stages }) => stages[0].site.location.file === file)
    .map(({ name, stages }) => [name, stages.map(({ site }) => site.location.line)] as const);
  return { versions, loadables, snapshots, funcs: new Map(lines), machine: () => real.machine(settings.threads) };
}

/** A row knows no file, so one that comes from another has to lose its line. */
function inOwnFile(rows: readonly Row[], { funcs }: PipelineRecording): Row[] {
  const lines = new Set([...funcs.values()].flat());
  return rows.map((it) => (lines.has(it.line ?? 0) ? it : row(it.text)));
}

export function pipelineSnapshots(
  outputs: Funcs,
  args: Args<Image | Size> | undefined,
  target: Outputs | undefined,
  options: PipelineOptions | undefined,
  passes: readonly string[],
): Snapshot[] {
  const recording = located(() => recordPipeline(outputs, args, target, options, passes));
  return recording.snapshots.map(({ pass, rows }) => ({ pass, rows: inOwnFile(rows, recording) }));
}

/** Links each row to the definition of the first func that it names. */
function linkedByFunc(text: string, funcs: PipelineRecording['funcs']): Row[] {
  return text
    ? text.split('\n').flatMap((it) => {
        const found = Array.from(it.matchAll(/([\w$]+)(?:\.update\((\d+)\))?/g)).find(([, name]) => funcs.has(name));
        const line = found && funcs.get(found[1])?.at(found[2] ? Number(found[2]) + 1 : 0);
        return rowsOf(it, { line: line ?? 0 });
      })
    : [];
}

const isForGpu = (version: Version): version is GpuVersion => version.target === 'webgpu';

/** `args` and `target` are what the compiled pipeline would be called with. Without both, typical sizes are assumed. */
export function pipelineStages(
  outputs: Funcs,
  args: Args<Image | Size> | undefined,
  target: Outputs | undefined,
  options: PipelineOptions = {},
): Stage[] {
  const record = (changes: PipelineOptions) => recordPipeline(outputs, args, target, { ...options, ...changes });
  const elsewhere = { device: undefined, tuning: undefined, fallback: 'silent' } as const;

  function listShaders(own: PipelineRecording): Row[] | string {
    const head = 'This pipeline cannot run on a GPU';
    try {
      const { versions } = options.target === 'webgpu' ? own : record({ ...elsewhere, target: 'webgpu', math: 'fast' });
      const kernels = versions.filter(isForGpu).flatMap(({ launches }) => launches.map(({ kernel }) => kernel));
      const reason = versions.flatMap(({ remarks }) => remarks).find(({ kind }) => kind === 'fallback');
      return kernels.length > 0
        ? inOwnFile(paragraphs(kernels.map(listWgsl)), own)
        : `${head}${reason ? `: ${reason.message}` : ''}.`;
    } catch (error) {
      if (![PipelineError, Misuse, UnsupportedOnGpu].some((it) => error instanceof it)) throw error;
      return `${head}: ${(error as Error).message.split('\n')[0]}.`;
    }
  }

  return located(() => {
    const own = record({});
    const wasm = (options.target ?? 'wasm') === 'wasm' ? own : record({ ...elsewhere, target: 'wasm' });
    const cpu = own.loadables.length > 0 ? own : wasm;
    const schedule = paragraphs(
      own.versions.flatMap((it) => [it.schedule, it.loopNest].map((text) => linkedByFunc(text, own.funcs))),
    );
    const orNothing = (parts: Row[][]) =>
      parts.length > 0 ? inOwnFile(paragraphs(parts), own) : 'This call computes nothing.';
    return stagesOf({
      ssa: 'A pipeline is lowered straight to loops, and has no SSA form.',
      recurrences: 'A pipeline states its indexes outright, so there are no recurrences to find.',
      schedule: orNothing(schedule.length > 0 ? [schedule] : []),
      loops: orNothing(cpu.loadables.map(({ run }) => listProcedure(run))),
      wasm: orNothing(wasm.loadables.map(listWasm)),
      c: orNothing(cpu.loadables.map((it) => listC(it, cpu.machine(), options.math === 'fast'))),
      wgsl: listShaders(own),
    });
  });
}
