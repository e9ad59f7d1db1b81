/** The stages of a pipeline. It is compiled for a call, and not run. */

import { rowsOf, type Row } from '../../core/rows.ts';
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
import { paragraphs, stagesOf, type Stage } from './stage.ts';

type Funcs = AnyFunc | readonly AnyFunc[];

export interface PipelineRecording {
  /** One for each part of the pipeline. */
  readonly versions: readonly Version[];
  readonly loadables: readonly Loadable[];
  /** After each pass that was asked for. Each nest goes through the passes by itself. */
  readonly snapshots: readonly { readonly pass: string; readonly rows: Row[] }[];
  readonly funcs: ReadonlyMap<string, readonly number[]>;
  readonly machine: () => Machine;
}

export function recordPipeline(
  outputs: Funcs,
  args: Args<Image | Size> | undefined,
  target: Outputs | undefined,
  options?: PipelineOptions,
  isWanted: (pass: string) => boolean = () => false,
): PipelineRecording {
  const settings = settingsOf(options);
  const real = engineFor({ ...settings, target: settings.target === 'native' ? 'native' : 'wasm' });
  const loadables: Loadable[] = [];
  const snapshots: { pass: string; rows: Row[] }[] = [];
  const engine: Engine = {
    ...real,
    storage: undefined,
    inspect(pass, code) {
      if (isWanted(pass) && 'body' in code) snapshots.push({ pass, rows: listProcedure(code) });
    },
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
  const lines = graph.runners
    .flatMap(({ pipeline }) => pipeline.funcs)
    .map(({ name, stages }) => [name, stages.map(({ site }) => site.location.line)] as const);
  return { versions, loadables, snapshots, funcs: new Map(lines), machine: () => real.machine(settings.threads) };
}

/** Links each row to the definition of the last func that it names, or else to that of the row above. */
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
      return kernels.length > 0 ? paragraphs(kernels.map(listWgsl)) : `${head}${reason ? `: ${reason.message}` : ''}.`;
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
    const orNothing = (parts: Row[][]) => (parts.length > 0 ? paragraphs(parts) : 'This call computes nothing.');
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
