/**
 * A schedule that is safe for any pipeline and computes nothing twice that is worth keeping. What is cheap or used at
 * one place is inlined. The rest is computed at the root, on lanes along its first long dimension and on
 * threads along its last.
 */

import { index } from '../../core/types.ts';
import { integer, variable } from '../../loops/expressions.ts';
import type { Expr } from '../../loops/ir.ts';
import type { Box } from '../binding.ts';
import { call, callsUnder, nodesUnder, rewriter } from '../calls.ts';
import {
  expressionsOfStage,
  type FuncDefinition,
  type Level,
  type Loop,
  type Pipeline,
  type Source,
  type StageSchedule,
} from '../definitions.ts';
import { extentOf } from './intervals.ts';
import { channelLimit } from './loop-plan.ts';

/** A func with one call and no more operations than this on its value costs less to compute again than to store. */
const cheapOperations = 4;
/** Inlining stops after so many funcs in a row, which bounds the depth of expressions. */
const chainLimit = 24;
/** A func of one variable is cut into pieces of this length for the threads. */
const pieceLength = 8192;

function isCheap({ stages }: FuncDefinition): boolean {
  const calls = callsUnder(stages[0].values);
  const inIndexes = nodesUnder(calls.flatMap(({ indexes }) => indexes));
  const work = [...nodesUnder(stages[0].values)].filter(
    (it) => it.kind === 'operation' && !inIndexes.has(it) && !/^(trunc|.ext)$/.test(it.operation),
  );
  const isSlow = work.some(
    (it) =>
      it.kind === 'operation' &&
      !/^(f?(add|sub|mul)|select|from.*|fconvert|[sf](min|max)|and|or|sl[te])$/.test(it.operation),
  );
  return stages.length === 1 && calls.length <= 1 && work.length <= cheapOperations && !isSlow;
}

/** The loops of a stage that is computed over `box`. Channels are unrolled innermost, where they share work and stores. */
export function defaultLoops(func: FuncDefinition, schedule: StageSchedule, box: Box): StageSchedule {
  const as =
    (kind: Loop['kind']) =>
    (loop: Loop): Loop => ({ ...loop, kind });
  const pure = schedule.loops.filter(({ axis }) => func.variables.includes(axis));
  const reduced = schedule.loops.filter((it) => !pure.includes(it));
  const isChannel = ({ axis }: Loop) => extentOf(box[func.variables.indexOf(axis)]).range.max <= channelLimit;
  const inner = [...reduced, ...pure.filter(isChannel).map(as('unrolled'))];
  const [first, ...others] = pure.filter((it) => !isChannel(it));
  // With no long pure variable, the loop passes may still find that it is a histogram or a sum.
  if (!first) return { ...schedule, loops: inner.map((it) => ({ ...it, isRacy: reduced.includes(it) })) };
  if (others.length > 0)
    return {
      ...schedule,
      loops: [...inner, as('vectorized')(first), ...others.slice(0, -1), ...others.slice(-1).map(as('parallel'))],
    };
  const [within, piece] = [first.name.name, 'piece'].map((name) => variable(name, index));
  return {
    ...schedule,
    transformations: [
      {
        kind: 'split',
        whole: first.axis,
        outer: piece,
        inner: within,
        factor: integer(reduced.length > 0 ? pieceLength / 64 : pieceLength),
      },
    ],
    loops: [
      ...inner,
      { ...first, axis: within, kind: 'vectorized' },
      { ...first, axis: piece, name: piece, kind: 'parallel' },
    ],
  };
}

/** Funcs that have a schedule keep it, and the `endless` ones are inlined. */
export function withDefaultSchedule(pipeline: Pipeline, endless?: ReadonlySet<FuncDefinition>): Pipeline {
  const { funcs, outputs } = pipeline;
  const levels = funcs.flatMap(({ schedule }) => [schedule.compute, schedule.store, schedule.hoist]);
  const hosts = new Set(levels.flatMap((level) => (level?.kind === 'loop' ? level.func : [])));
  // How often each func is computed for one point of the funcs that have storage, and through how many inlined ones.
  const uses = new Map<Source, { count: number; chain: number }>();
  const stored = new Set<FuncDefinition>();
  const placed = new Set<Source>();
  for (const func of funcs) {
    const callees = func.stages.flatMap((stage) => callsUnder(expressionsOfStage(stage)).map(({ source }) => source));
    // A func that is computed in a loop needs its consumers to stay in that loop.
    const callsPlaced = callees.some((it) => placed.has(it));
    if (func.schedule.compute.kind === 'loop' || (callsPlaced && !hosts.has(func))) placed.add(func);
  }
  for (const func of funcs.toReversed()) {
    const { count, chain } = uses.get(func) ?? { count: 0, chain: 0 };
    const isPointwise = func.stages.every(({ indexes }) => indexes.every((it, at) => it === func.variables[at]));
    const isInlined =
      !outputs.includes(func) &&
      !hosts.has(func) &&
      (placed.has(func) || endless?.has(func) || (isPointwise && chain < chainLimit && (count <= 1 || isCheap(func))));
    if (!isInlined) stored.add(func);
    for (const stage of func.stages) {
      const sites = new Map(callsUnder(expressionsOfStage(stage)).map((it) => [call(it.source, it.indexes), it]));
      for (const { source, indexes } of sites.values()) {
        const isRepeated =
          stage.domain !== undefined ||
          indexes.length < func.variables.length ||
          !indexes.every((it) => it.kind === 'constant' || func.variables.includes(it as never));
        const before = uses.get(source) ?? { count: 0, chain: 0 };
        uses.set(source, {
          count: before.count + (isInlined ? count : 1) * (isRepeated ? 2 : 1),
          chain: Math.max(before.chain, isInlined ? chain + 1 : 0),
        });
      }
    }
  }

  const copies = new Map(funcs.map((func) => [func as Source, { ...func }]));
  const copyOf = (func: FuncDefinition) => copies.get(func) as FuncDefinition;
  const map = rewriter(new Map<Expr, Expr>(), ({ source, indexes, component }) =>
    call(copies.get(source) ?? source, indexes, component),
  );
  const moved = (level: Level) => (level.kind === 'loop' ? { ...level, func: copyOf(level.func) } : level);
  for (const [func, copy] of copies as Map<
    FuncDefinition,
    { -readonly [Key in keyof FuncDefinition]: FuncDefinition[Key] }
  >) {
    const { compute, store, hoist, isScheduled } = func.schedule;
    const isChosen = !isScheduled && stored.has(func);
    copy.schedule = {
      ...func.schedule,
      compute: isChosen ? { kind: 'root' } : moved(compute),
      store: store && moved(store),
      hoist: hoist && moved(hoist),
    };
    copy.stages = func.stages.map((stage) => {
      const { computeWith } = stage.schedule;
      const kept = {
        ...stage.schedule,
        computeWith: computeWith && { ...computeWith, func: copyOf(computeWith.func) },
      };
      return {
        ...stage,
        indexes: stage.indexes.map(map),
        values: stage.values.map(map),
        domain: stage.domain && { ...stage.domain, predicate: map(stage.domain.predicate) },
        schedule: isChosen && !hosts.has(func) ? { ...kept, isOpen: true } : kept,
      };
    });
  }
  return { ...pipeline, funcs: funcs.map(copyOf), outputs: outputs.map(copyOf) };
}
