/** What ties an entry of a tuning file to a pipeline and to calls of it. */

import { operations } from '../../core/operations.ts';
import type { Expr } from '../../loops/ir.ts';
import { callOf } from '../../pipeline/calls.ts';
import { expressionsOfStage, type FuncDefinition, type Pipeline } from '../../pipeline/definitions.ts';
import type { Assumptions } from '../pipeline/assumptions.ts';
import { valuation } from '../pipeline/demands.ts';
import { digestOf, type ImageShape } from './format.ts';

const hashOf = (text: string) => BigInt(`0x${digestOf(text)}`);

/**
 * The order of terms depends on the order in which the process made them, and must not count. So integer sums and
 * products are computed, modulo 2^64, and other operands that may change places are sorted.
 */
function hasher(known: Map<Expr, bigint>): (e: Expr) => bigint {
  function compute(e: Expr): bigint {
    if (e.kind === 'constant') return typeof e.value === 'bigint' ? e.value : hashOf(String(e.value));
    const call = callOf(e);
    if (call) return hashOf(`${call.source.name} ${call.component} ${call.indexes.map(hash).join()}`);
    const head = e.kind === 'operation' ? e.operation : e.kind === 'variable' ? e.name : e.kind;
    const parts = e.operands.map(hash);
    if (e.kind !== 'operation') return hashOf(`${head} ${parts.join()}`);
    if (head === 'add') return parts[0] + parts[1];
    if (head === 'sub') return parts[0] - parts[1];
    if (head === 'mul') return parts[0] * parts[1];
    return hashOf(`${head} ${(operations[e.operation].commutative ? parts.map(String).toSorted() : parts).join()}`);
  }
  function hash(e: Expr): bigint {
    if (!known.has(e)) known.set(e, BigInt.asUintN(64, compute(e)));
    return known.get(e) as bigint;
  }
  return hash;
}

function describeFunc({ name, variables, types, stages, schedule }: FuncDefinition, pipeline: Pipeline): unknown {
  const formulas = stages.map((stage) => {
    const domain = stage.domain?.variables ?? [];
    const known = new Map<Expr, bigint>(pipeline.parameters.map((it) => [it.variable, hashOf(`param ${it.name}`)]));
    [...variables, ...domain.map((it) => it.variable)].forEach((it, at) => known.set(it, hashOf(`#${at}`)));
    return [...expressionsOfStage(stage), ...domain.flatMap(({ min, extent }) => [min, extent])]
      .map(hasher(known))
      .join();
  });
  return [name, variables.length, types.map((it) => it.name), schedule.isScheduled, formulas];
}

const fingerprints = new WeakMap<Pipeline, string>();

/**
 * Of the names, types and formulas, and of which funcs the user has scheduled. Unlike the key of the disk cache it names
 * each field that it reads, so that it stays the same when a release adds another.
 */
export function pipelineFingerprint(pipeline: Pipeline): string {
  if (!fingerprints.has(pipeline)) {
    const sorted = (parts: readonly unknown[]) => parts.map((it) => JSON.stringify(it)).toSorted();
    const parts = [
      pipeline.outputs.map(({ name }) => name),
      sorted(pipeline.inputs.map(({ name, types, mins }) => [name, mins.length, types.map((it) => it.name)])),
      sorted(pipeline.funcs.map((it) => describeFunc(it, pipeline))),
    ];
    fingerprints.set(pipeline, digestOf(JSON.stringify(parts)));
  }
  return fingerprints.get(pipeline) as string;
}

/** The inputs by name, and then the outputs. */
export function imageShapesOf(assumptions: Assumptions, numbers: readonly number[]): ImageShape[] {
  const { inputs, outputs } = assumptions.binding;
  const valueOf = valuation(assumptions, numbers);
  const byName = [...inputs].toSorted(([a], [b]) => (a.name < b.name ? -1 : 1)).map(([, images]) => images);
  return [...byName, ...outputs].map(([image]) => {
    const extents = image.extents.map((it) => valueOf(it));
    const steps = image.strides.map((it, at) => (extents[at] > 1 ? Math.abs(valueOf(it)) : Infinity));
    return { extents, innermost: Math.max(0, steps.indexOf(Math.min(...steps))) };
  });
}

/** Extents up to this are channels, which a schedule may unroll. */
const channelLimit = 4;
const sizeTolerance = 4;

const areClose = (a: number, b: number) =>
  a === b || (Math.min(a, b) > channelLimit && Math.max(a, b) <= sizeTolerance * Math.min(a, b));

/** Whether a measurement on the one says anything about the other. */
export const areAlike = (first: readonly ImageShape[], second: readonly ImageShape[]): boolean =>
  first.length === second.length &&
  first.every(({ extents, innermost }, at) => {
    const other = second[at];
    return (
      innermost === other.innermost &&
      extents.length === other.extents.length &&
      extents.every((extent, dimension) => areClose(extent, other.extents[dimension]))
    );
  });
