/** Shares out the points of one stage among the blocks and threads of a GPU, and writes that as schedule calls. */

import type { Variable } from '../../loops/ir.ts';
import { atomicUpdateOf } from '../lower/atomics.ts';
import { channelLimit } from '../lower/loop-plan.ts';
import { bitOf, product, type Span } from './coordinates.ts';
import type { Argument, ScheduleCall, VariableName } from './schedule.ts';
import type { StageFacts } from './survey.ts';
import { innerNameFor, unused } from './writer.ts';

/** Every device allows this many threads in a block. */
const blockThreads = 256;
/** In threads, and where those compute strips, in points. */
const [blockSide, stripSide] = [16, 32];
/** With fewer points than this, a kernel leaves most of a GPU idle. */
export const fewPoints = 4096;
/** A sum of this many terms is worth a tile of registers, of this side. */
const [longSum, registerSide] = [16, 4];
const mostCopies = 16;

/** Axes are given by their place among the stage's. */
export interface Tile {
  /** Along x and y: the threads of a block, and the neighbouring points that each computes. */
  readonly sides: readonly { readonly axis: number; readonly threads: number; readonly run: number }[];
  /** A block has one point of each. */
  readonly layers: readonly number[];
  /** Each thread runs through these: the channels, and then those that have to keep their order. */
  readonly channels: readonly number[];
  readonly ordered: readonly number[];
  readonly isAtomic: boolean;
}

export type Namer = (variable: Variable) => VariableName;

const powerOfTwoFrom = (count: number) => 2 ** Math.ceil(Math.log2(Math.max(1, count)));

/** Whether a long sum has a factor that is the same all along an axis, as each of a matrix product's is along one. */
export function isReusedAlong({ axes, reads, func }: StageFacts, axis: number): boolean {
  const summed = [...axes.keys()].filter((at) => axes[at].isOrdered);
  const terms = summed.reduce((mask, at) => mask | bitOf(at), 0);
  const masks = reads
    .filter(({ layout }) => layout.source !== func)
    .map(({ coordinates }) => coordinates.reduce((mask, it) => mask | it.mask, 0));
  return (
    axes.filter(({ dimension }) => dimension >= 0).length === func.variables.length &&
    axes[axis].extent >= registerSide * 8 &&
    product(summed.map((at) => axes[at].extent)) >= longSum &&
    masks.some((mask) => mask & terms && !(mask & bitOf(axis)))
  );
}

/** A thread computes a strip of so many `rows`, where nothing else asks for a run of them. */
export function tileOf(stage: StageFacts, rows = 1): Tile {
  const { axes, write, func, position } = stage;
  const all = [...axes.keys()];
  const pointsOf = (some: readonly number[]) => product(some.map((at) => axes[at].extent));
  const [racy, free] = [true, false].map((isOrdered) => all.filter((at) => axes[at].isOrdered === isOrdered));
  const scatters = write.coordinates.some(({ mask }) => racy.some((at) => mask & bitOf(at)));
  const isAtomic =
    stage.commutes &&
    scatters &&
    pointsOf(free) < fewPoints &&
    pointsOf(racy) > blockThreads &&
    atomicUpdateOf(func, func.stages[position]) !== undefined;
  const open = isAtomic ? all : free;
  const strideOf = (axis: number) =>
    Math.abs(write.coordinates.reduce((sum, it, at) => sum + it.slopes[axis] * write.layout.strides[at], 0));
  // Neighbouring threads are to touch neighbouring elements, which under atomics are those that they read.
  const long = open
    .filter((at) => axes[at].extent > channelLimit)
    .toSorted((a, b) => (isAtomic ? 0 : strideOf(a) - strideOf(b)));
  // A word that one thread fills needs no atomic operation.
  const filling = (axis: number) => [1, 2, 4].find((run) => (run * strideOf(axis) * write.layout.bytes) % 4 === 0) ?? 1;
  const runs = long.slice(0, 2).map((axis, side) => {
    if (isAtomic) return 1;
    return pointsOf(free) >= fewPoints && isReusedAlong(stage, axis) ? registerSide : side === 0 ? filling(axis) : rows;
  });
  const [across, down = 1] = runs.map((run, side) => powerOfTwoFrom(axes[long[side]].extent / run));
  const height = Math.min(down, rows > 1 ? stripSide / rows : blockThreads / Math.min(blockSide, across));
  const threads = [Math.min(across, rows > 1 ? stripSide : blockThreads / height), height];
  return {
    sides: runs.map((run, side) => ({ axis: long[side], threads: threads[side], run })),
    layers: long.slice(2),
    channels: open.filter((at) => !long.includes(at)),
    ordered: isAtomic ? [] : racy,
    isAtomic,
  };
}

/** The points of a block in the middle of the stage. */
export function spanOfTile({ axes }: StageFacts, { sides, layers }: Tile): Span {
  const sizes = axes.map(({ extent }, at) => {
    const side = sides.find(({ axis }) => axis === at);
    return Math.min(extent, side ? side.threads * side.run : layers.includes(at) ? 1 : Infinity);
  });
  const lows = axes.map(({ min, extent }, at) => min + Math.floor((extent - sizes[at]) / 2));
  return { lows, highs: lows.map((low, at) => low + sizes[at] - 1) };
}

function callsOn({ func, position: stage }: StageFacts) {
  const calls: ScheduleCall[] = [];
  const add = (method: ScheduleCall['method'], ...args: Argument[]) =>
    calls.push({ on: func.name, stage, method, args });
  return { calls, add };
}

/** The loop over blocks along x keeps the name of its axis. */
export function tileCalls(
  stage: StageFacts,
  { sides, layers, channels, ordered, isAtomic }: Tile,
  nameOf: Namer,
): ScheduleCall[] {
  if (sides.length === 0) return [];
  const { axes, func } = stage;
  const { calls, add } = callsOn(stage);
  const taken = [...axes.map(({ name }) => name), ...func.variables].map(({ name }) => name);
  const fresh = (name: string) => taken[taken.push(name) - 1];
  const named = (some: readonly number[]) => some.map((at) => nameOf(axes[at].name));
  const runs: string[] = [];
  const blocks = named(sides.map(({ axis }) => axis));
  const threads = sides.map(({ axis, threads: count, run }, side) => {
    const inner = fresh(innerNameFor(axes[axis].name, taken));
    add('split', blocks[side], blocks[side], inner, count * run);
    if (run > 1) add('split', inner, inner, runs[runs.push(fresh(unused(`${inner}i`, taken))) - 1], run);
    return inner;
  });
  add('reorder', ...named(channels), ...runs, ...named(ordered), ...threads, ...blocks, ...named(layers));
  const [first, ...others] = named(layers);
  for (const other of others) add('fuse', first, other, first);
  if (isAtomic) add('atomic');
  add('gpuBlocks', ...blocks, ...(first ? [first] : []));
  add('gpuThreads', ...threads);
  let copies = product(sides.map(({ run }) => run));
  const unrolled = channels.filter((at) => axes[at].extent > 1 && (copies *= axes[at].extent) <= mostCopies);
  for (const name of [...runs, ...named(unrolled)]) add('unroll', name);
  // A test for the end of the sum would keep its tile out of registers.
  const [term] = ordered;
  if (runs.length > 1 && ordered.length > 0 && axes[term].extent % registerSide === 0)
    add('unroll', ...named([term]), registerSide);
  return calls;
}

/** For a func that a block computes over so many points of each axis. */
export function memberCalls(stage: StageFacts, extents: readonly number[], nameOf: Namer): ScheduleCall[] {
  const { calls, add } = callsOn(stage);
  const names = stage.axes.map(({ name }) => nameOf(name));
  const threads = names.filter((_, at) => extents[at] > 1).slice(0, 3);
  const order = [...names.filter((it) => !threads.includes(it)), ...threads];
  if (order.some((it, at) => it !== names[at])) add('reorder', ...order);
  if (threads.length > 0) add('gpuThreads', ...threads);
  return calls;
}
