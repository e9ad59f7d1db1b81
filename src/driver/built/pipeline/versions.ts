/** Compiles the versions of a pipeline ahead of time, each with a small program that works out the bounds of a call. */

import { nowhere } from '../../../core/diagnostics.ts';
import { range } from '../../../core/ranges.ts';
import { f64, index, isBool, type Buffer } from '../../../core/types.ts';
import { always, constant, convert, integer, never, nodesOf, toWidth, variable } from '../../../loops/expressions.ts';
import type { Expr, Statement } from '../../../loops/ir.ts';
import type { Machine } from '../../../loops/machine.ts';
import type { Check } from '../../../pipeline/binding.ts';
import type { Pipeline } from '../../../pipeline/definitions.ts';
import type { Engine, Loadable, Runnable } from '../../engine.ts';
import { inFrame } from '../../frame.ts';
import { checkFuncs, type Signature } from '../../pipeline/arguments.ts';
import { assume, rankOf } from '../../pipeline/assumptions.ts';
import { Graph } from '../../pipeline/graph.ts';
import { Misuse, withinStack } from '../../pipeline/misuse.ts';
import { checkEstimates, nominalCall } from '../../pipeline/nominal.ts';
import type { Settings } from '../../pipeline/options.ts';
import { checkTuning } from '../../pipeline/scheduling.ts';
import { compileVersion, type Job, type Version } from '../../pipeline/version.ts';
import { pipelineFingerprint } from '../../tuning/pipelines.ts';
import { buildingEngine } from '../kernel.ts';
import { choicesFor } from './policies.ts';

/** A pipeline as it stood when it was given to `compile`. */
export interface Snapshot extends Omit<Job, 'engine'> {
  readonly signature: Signature;
  /** For each output, whether its result is a list. */
  readonly tuples: readonly boolean[];
}

/** Numbers stand for results of the bounds program. */
export interface Verdicts {
  readonly checks: readonly { readonly holds: number; readonly message: readonly (string | number)[] }[];
  /** For each input. */
  readonly demands: readonly { readonly holds: number; readonly box: readonly (readonly number[])[] }[];
}

export interface PipelineCode extends Verdicts {
  readonly version: Version;
  readonly code: Loadable;
  /** It takes the numbers of a call. */
  readonly bounds: Loadable;
}

/** A message would otherwise name a folder of the building machine. */
export const withoutSite = (message: string): string => message.replaceAll(/\n {2}at .*/g, '');

/** A tuned schedule is only used for images like those that it was measured on, so a version has to be built for those. */
function withTunedSizes(open: Pipeline | undefined, settings: Settings): Settings {
  const images = open && settings.tuning?.entryFor({ ...settings, program: pipelineFingerprint(open) })?.images;
  if (!open || !images) return settings;
  const sources = [...open.inputs.toSorted((a, b) => (a.name < b.name ? -1 : 1)), ...open.outputs];
  const sizes = sources.flatMap((it, at) => {
    const extents = images.at(at)?.extents;
    return extents?.length === rankOf(it) && !extents.includes(0) ? [[it.name, extents] as const] : [];
  });
  return { ...settings, estimates: { ...Object.fromEntries(sizes), ...settings.estimates } };
}

/** Throws what `compile` would, and a `Misuse` if the pipeline cannot be built. */
export function snapshotOf(given: unknown, settings: Settings): Snapshot {
  const funcs = checkFuncs(given, 'compile');
  const { parts, main, signature } = withinStack(
    funcs,
    () => new Graph(buildingEngine, settings, funcs, Array.isArray(given)),
  );
  if (parts.size > 0) {
    const stage = [...parts].find(([, it]) => it.kind === 'external')?.[0];
    if (stage) throw new Misuse(stage.name, 'an external stage needs the compiler', 'pass its image as an input');
    throw new Misuse(funcs[0].name, 'a memoized func needs the compiler', 'use computeRoot alone');
  }
  checkEstimates(signature, settings);
  main.validate(nominalCall(main.pipeline, settings));
  checkTuning([main], settings);
  const tuples = funcs.map((it, at) => it.draft.isTuple || signature.outputs[at].types.length > 1);
  return { pipeline: main.pipeline, open: main.open, settings: withTunedSizes(main.open, settings), signature, tuples };
}

function asNumber(e: Expr): Expr {
  if (e.type.kind === 'float') return toWidth(e, 64);
  return convert('fromInteger', f64, isBool(e.type) ? convert('zext', index, e) : e);
}

/** Has the error made with a marker in place of each number. */
function messageOf(check: Check, resultOf: (e: Expr) => number): (string | number)[] {
  const base = 8_675_000_000_000;
  const { message } = check.error((e) => base + resultOf(e));
  return withoutSite(message)
    .split(/8675(\d{9})/)
    .map((part, at) => (at % 2 === 1 ? Number(part) : part));
}

function boundsOf({ pipeline }: Snapshot, version: Version): Verdicts & Pick<PipelineCode, 'bounds'> {
  const values = new Map<Expr, number>();
  const resultOf = (e: Expr) => values.get(e) ?? values.set(e, values.size).size - 1;
  const checks = version.checks.map((it) => ({ holds: resultOf(it.condition), message: messageOf(it, resultOf) }));
  const demands = pipeline.inputs.map((input) => {
    const { condition = never, box = [] } = version.demands.get(input) ?? {};
    return { holds: resultOf(condition), box: box.map(({ min, max }) => [resultOf(min), resultOf(max)]) };
  });
  const results: Buffer = { name: 'bounds', element: f64 };
  const access = { kind: 'store', buffer: results, mask: always, site: -1, location: nowhere } as const;
  const body = Array.from(values, ([e, at]): Statement => ({ ...access, index: integer(at), value: asNumber(e) }));
  const used = nodesOf(values.keys());
  const scalars = version.terms.flatMap((it, position) =>
    it.kind === 'variable' && used.has(it) ? { parameter: it, position, isLength: false } : [],
  );
  const bounds = inFrame(
    { table: { arguments: scalars, arrays: [] }, results, resultCount: values.size, written: new Set() },
    {
      parameters: scalars.map((it) => it.parameter),
      threads: variable('threads', index, range(1, 1)),
      body,
      assumptions: [],
      footprints: new Map(),
      work: constant(f64, 0),
    },
  );
  return { checks, demands, bounds };
}

/** Those that assume most come first. */
export function codesOf(snapshot: Snapshot, machine: (threads: number) => Machine): PipelineCode[] {
  let code: Loadable | undefined;
  const engine: Engine = { machine, load: (region) => (code = region) as unknown as Runnable };
  const job = { ...snapshot, engine };
  return withinStack(job.pipeline.outputs, () =>
    choicesFor(job).map(({ policy, numbers }) => {
      const version = compileVersion(job, assume(job.pipeline, policy), numbers);
      version.load();
      return { version, code: code as Loadable, ...boundsOf(snapshot, version) };
    }),
  );
}
