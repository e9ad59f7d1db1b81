/** Chooses the versions that a built pipeline ships: some for the images that it is likely to get, and one for any. */

import { range, type Range } from '../../../core/ranges.ts';
import { callsUnder, nodesUnder } from '../../../pipeline/calls.ts';
import { expressionsOfStage, type Pipeline, type Source } from '../../../pipeline/definitions.ts';
import { PipelineError } from '../../../pipeline/errors.ts';
import { inferBounds } from '../../../pipeline/lower/index.ts';
import { assume, exactly, inBuckets, numbersOf, rankOf } from '../../pipeline/assumptions.ts';
import type { Call, Policy, Quantity } from '../../pipeline/assumptions.ts';
import { regionOf, valuation } from '../../pipeline/demands.ts';
import { nominalCall } from '../../pipeline/nominal.ts';
import { denseLayout, type Layout } from '../../pipeline/region.ts';
import type { Job } from '../../pipeline/version.ts';

export interface Choice {
  readonly policy: Policy;
  /** Those of a typical call. */
  readonly numbers: readonly number[];
}

/** Of the powers of two that bound mins and extents. With more, neighbouring coordinates would wrap. */
const [leastBits, mostBits] = [8, 29];
/** Extents up to the first are channels, up to the second those of tables, and up to the third those of photos. */
const [channelLimit, tableLimit, photoLimit] = [4, 64, 2 ** 14];

const clipped = ({ min, max }: Range, least: number, most: number) => range(Math.max(min, least), Math.min(max, most));

function judged(pipeline: Pipeline, policy: Policy, call: Call) {
  const assumptions = assume(pipeline, policy);
  const { checks, demands } = inferBounds(pipeline, assumptions.binding);
  const valueOf = valuation(assumptions, numbersOf(call));
  const regions = pipeline.inputs.map((it) => regionOf(demands.get(it), valueOf));
  return { failures: checks.filter(({ condition }) => !valueOf(condition)).length, regions };
}

const judgedExactly = (pipeline: Pipeline, call: Call) => judged(pipeline, exactly(numbersOf(call)), call);

const isBound = (source: Source, dimension: number) => source.kind === 'func' && source.schedule.bounds.has(dimension);

/**
 * Over the whole of i32 an index might wrap, and its bounds are then useless. So this looks for the widest ranges under which
 * a small call has the bounds that it would have by itself.
 */
function generalPolicy(pipeline: Pipeline, nominal: Call): Policy {
  const shrunk = (it: Layout, at: number) =>
    denseLayout({ ...it, extents: it.extents.map((n, d) => (isBound(pipeline.outputs[at], d) ? n : Math.min(n, 16))) });
  const probe = { ...nominal, outputs: nominal.outputs.map((layouts, at) => layouts.map((it) => shrunk(it, at))) };
  const policyOf =
    (bits: number, free: readonly Quantity['owner'][] = []): Policy =>
    ({ role, limits, owner }) => {
      const most = 2 ** (free.includes(owner) ? mostBits : bits);
      if (role === 'plain' || (role === 'parameter' && free.includes(owner))) return limits;
      if (role === 'stride' || role === 'offset') return clipped(limits, -(2 ** 31), 2 ** 32);
      return clipped(limits, role === 'extent' && owner.kind === 'func' ? 1 : -most, most);
    };
  const outcomeOf = (policy: Policy) => {
    try {
      return JSON.stringify(judged(pipeline, policy, probe));
    } catch (error) {
      if (error instanceof PipelineError) return undefined;
      throw error;
    }
  };
  const wanted = outcomeOf(policyOf(leastBits, pipeline.inputs));
  const fallback = outcomeOf(policyOf(leastBits + 4));
  const exact = outcomeOf(exactly(numbersOf(probe)));
  const reference = fallback === exact ? exact : (wanted ?? fallback);
  let bits = mostBits;
  while (bits > leastBits && outcomeOf(policyOf(bits)) !== reference) bits--;
  const free: Quantity['owner'][] = [];
  for (const owner of [...(bits < mostBits ? pipeline.inputs : []), ...pipeline.parameters])
    if (outcomeOf(policyOf(bits, [...free, owner])) === reference) free.push(owner);
  return policyOf(bits, free);
}

/** The params that coordinates are made from. Where an index may wrap it is right, but it is not seen to be a dense row. */
function geometricIn({ funcs, parameters }: Pipeline): Quantity['owner'][] {
  const indexes = funcs
    .flatMap(({ stages }) => stages)
    .flatMap((stage) => [
      ...stage.indexes,
      ...(stage.domain?.variables ?? []).flatMap(({ min, extent }) => [min, extent]),
      ...callsUnder(expressionsOfStage(stage)).flatMap((it) => it.indexes),
    ]);
  const nodes = new Set(nodesUnder(indexes));
  return parameters.filter(({ variable }) => nodes.has(variable));
}

function interleavedLayout({ mins, extents }: Layout): Layout {
  const [width, , channels] = extents;
  return { mins, extents, strides: [channels, channels * width, 1], offset: 0 };
}

/** Images of rank 3 are taken to have 3 or 4 channels, in planes or interleaved, unless their extents are known. */
function typicalCalls({ pipeline, settings }: Job, nominal: Call): Call[] {
  const sources = [...pipeline.inputs, ...pipeline.outputs];
  const layouts = [...nominal.inputs, ...nominal.outputs].map(([it]) => it);
  const isKnown = (at: number, d: number) =>
    Object.hasOwn(settings.estimates, sources[at].name) || isBound(sources[at], d);
  const isFirst =
    layouts.some(({ extents }) => extents.length === 3 && extents[0] <= channelLimit) ||
    pipeline.outputs.some(({ variables }) => variables.length === 3 && /^c(h|$)/i.test(variables[0].name));
  const channel = isFirst ? 0 : 2;
  const known = layouts.flatMap(({ extents }, at) =>
    extents.length === 3 && isKnown(at, channel) ? extents[channel] : [],
  );
  const hasBytes = pipeline.inputs.some((it) => rankOf(it) === 3 && it.types[0].name === 'u8');

  const callOf = (channels: number, interleaved: readonly Source[]): Call => {
    const groups = sources.map((source, at) => {
      const { mins, extents } = layouts[at];
      const isOpen = extents.length === 3 && !isKnown(at, channel);
      const dense = denseLayout({ mins, extents: isOpen ? extents.with(channel, channels) : extents });
      const isMixed = !isFirst && extents.length === 3 && dense.extents[2] <= channelLimit;
      return source.types.map(() => (isMixed && interleaved.includes(source) ? interleavedLayout(dense) : dense));
    });
    return { ...nominal, inputs: groups.slice(0, nominal.inputs.length), outputs: groups.slice(nominal.inputs.length) };
  };
  if (isFirst && known.length === 0)
    for (const [at, it] of layouts.entries())
      if (it.extents.length === 3) layouts[at] = { ...it, extents: it.extents.with(2, it.extents[1]) };
  return [
    ...(known.length > 0 ? known.slice(0, 1) : [3, 4]).flatMap((it) => [callOf(it, []), callOf(it, sources)]),
    // As a canvas has them.
    ...(hasBytes ? [callOf(4, sources), callOf(4, pipeline.inputs)] : []),
  ];
}

/** Like the buckets of a compiled pipeline, with one bucket for all sizes of photo. Undefined if the call would be refused. */
function typicalPolicy({ pipeline, settings }: Job, call: Call, general: Policy, unit: Policy): Policy | undefined {
  const { failures, regions } = judgedExactly(pipeline, call);
  if (failures > 0) return undefined;
  const isEstimated = ({ name }: { name: string }) => Object.hasOwn(settings.estimates, name);
  // Nothing says how large these are, and little is read of them.
  const tables: Quantity['owner'][] = pipeline.inputs.filter(
    (it, at) =>
      !isEstimated(it) &&
      (regions[at]?.extents ?? []).every((n, d) => n <= tableLimit || n > call.inputs[at][0].extents[d] * 2),
  );
  const geometric = geometricIn(pipeline);
  const isShifted = regions.some((it) => it?.mins.some((min) => min < 0));
  const numbers = numbersOf(call);
  return (quantity, position) => {
    const { role, owner } = quantity;
    const [widest, value] = [general(quantity, position), numbers[position]];
    if (tables.includes(owner)) return unit(quantity, position);
    if (role === 'parameter' && !isEstimated(owner))
      return geometric.includes(owner) ? clipped(widest, -photoLimit, photoLimit) : widest;
    if (role === 'min' && isShifted) return clipped(widest, -photoLimit, photoLimit);
    if (role === 'stride' && value > channelLimit) return range(channelLimit + 1, 2 ** 30);
    if (role !== 'extent' || value <= channelLimit) return inBuckets(numbers)(quantity, position);
    const rank = rankOf(owner as Source);
    if (value <= tableLimit) return clipped(widest, channelLimit + 1, isEstimated(owner) ? tableLimit : photoLimit);
    return clipped(widest, tableLimit + 1, rank === 1 ? Infinity : Math.max(photoLimit, 4 * value));
  };
}

/** Those that assume most come first, and the last takes any layout. */
export function choicesFor(job: Job): Choice[] {
  const { pipeline, settings } = job;
  const nominal = nominalCall(pipeline, settings);
  const general = generalPolicy(pipeline, nominal);
  const ordinary = numbersOf(nominal);
  // Rows without gaps, of any size and anywhere.
  const firstStrides = new Set<number>();
  const { terms, binding } = assume(pipeline, general);
  for (const { strides } of [...binding.inputs.values(), ...binding.outputs].flat())
    firstStrides.add(terms.indexOf(strides[0]));
  const geometric = geometricIn(pipeline);
  const unit: Policy = (quantity, position) => {
    const widest = general(quantity, position);
    if (geometric.includes(quantity.owner)) return clipped(widest, -(2 ** (mostBits - 2)), 2 ** (mostBits - 2));
    return firstStrides.has(position) ? range(1, 1) : widest;
  };

  const typical = typicalCalls(job, nominal).flatMap((call) => {
    const policy = typicalPolicy(job, call, general, unit);
    return policy ? { policy, numbers: numbersOf(call) } : [];
  });
  const all = [...typical, { policy: unit, numbers: ordinary }, { policy: general, numbers: ordinary }];
  const choices = all.map(({ policy, numbers }) => {
    const { ranges } = assume(pipeline, policy);
    const inRange = numbers.map((it, at) => Math.min(Math.max(it, ranges[at].min), ranges[at].max));
    return [ranges.map(({ min, max }) => `${min} ${max}`).join(), { policy, numbers: inRange }] as const;
  });
  return choices.filter(([key], at) => choices.findLastIndex(([other]) => other === key) === at).map(([, it]) => it);
}
