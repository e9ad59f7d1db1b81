/** What a computation does in the sample call: how often it runs, how it moves through memory, and what it computes. */

import { operations } from '../core/operations.ts';
import { index as indexType } from '../core/types.ts';
import { laneBits, scalarCost } from '../loops/costs.ts';
import { nodesOf } from '../loops/expressions.ts';
import type { Expr, Variable } from '../loops/ir.ts';
import { expressionsOf, isLoop, statementsIn } from '../loops/traversal.ts';
import { linearPart } from './bands.ts';
import { isScalar, type Computation, type Model, type Reference } from './model.ts';
import { dot, same, zeros, type Vector } from './vectors.ts';

export interface Access {
  readonly reference: Reference;
  /** In elements, for a step of each iterator. */
  readonly strides: Vector;
  /** At the centre of the domain. */
  readonly offset: number;
  readonly bytes: number;
  /** For a read of what the computation writes, the cycles from there to the write. */
  readonly latency: number;
}

/** Accesses that move together, as those of a stencil do. */
export interface Stream {
  readonly first: Access;
  /** The iterators that move it, by rising stride. */
  readonly axes: readonly number[];
  /** How many steps of each iterator its accesses lie apart. */
  readonly halo: Vector;
  readonly isWritten: boolean;
}

export interface Work {
  readonly cycles: number;
  /** A bit for each iterator that its value changes with. */
  readonly varies: number;
  /** The bytes of a lane, or Infinity if it has no vector form. */
  readonly bytes: number;
}

export interface Profile {
  readonly count: number;
  /** The average number of iterations of each loop. */
  readonly extents: Vector;
  readonly accesses: readonly Access[];
  readonly streams: readonly Stream[];
  readonly work: readonly Work[];
  /** The bytes of its widest element or float. */
  readonly widest: number;
}

/** Evaluates expressions for the sample call, with these values of the counters. */
export type Sampler = (counters: ReadonlyMap<Variable, number>) => (e: Expr) => number;

/** Stands for the stride of an index that depends on data. */
const scattered = 1009;
/** What is assumed of a loop inside a computation. */
const innerTrips = 16;

export const supportOf = (vector: Vector): number =>
  vector.reduce((bits, it, at) => (it === 0 ? bits : bits | (1 << at)), 0);

/** Integrates over the domain, with a few points in each loop. */
function measure(s: Computation, samples: Vector): { counts: number[]; centre: Vector } {
  const depth = s.loops.length;
  const first = samples.length;
  const levelOf = (row: Vector) => linearPart(s, row).findLastIndex((it) => it !== 0);
  const rows = Array.from({ length: depth + 1 }, (_, level) =>
    s.constraints.filter((row) => levelOf(row) === level - 1),
  );
  const [counts, sums] = [zeros(depth + 1), zeros(depth)];
  const point = [...samples, ...zeros(depth)];
  const visit = (level: number, weight: number): void => {
    counts[level] += weight;
    if (level === depth) return sums.forEach((_, at) => (sums[at] += weight * point[first + at]));
    let [least, most] = [-Infinity, Infinity];
    point[first + level] = 0;
    for (const row of rows[level + 1]) {
      const bound = -dot(row, point) / row[first + level];
      if (row[first + level] > 0) least = Math.max(least, Math.ceil(bound));
      else most = Math.min(most, Math.floor(bound));
    }
    const trips = most - least + 1;
    const steps = Math.min(trips, level === depth - 1 ? 1 : depth > 4 ? 2 : 4);
    for (let step = 0; step < steps; step++) {
      point[first + level] = least + Math.floor((trips * (step + 0.5)) / steps);
      visit(level + 1, (weight * trips) / steps);
    }
    point[first + level] = 0;
  };
  if (rows[0].every((row) => dot(row, point) >= 0)) visit(0, 1);
  return { counts, centre: [...samples, ...sums.map((sum) => Math.round(sum / counts[depth]) || 0)] };
}

function streamsOf(accesses: readonly Access[]): Stream[] {
  const groups: Access[][] = [];
  for (const access of accesses) {
    const group = groups.find(
      ([it]) => it.reference.storage === access.reference.storage && same(it.strides, access.strides),
    );
    if (!group?.push(access)) groups.push([access]);
  }
  return groups.map((group) => {
    const [first] = group;
    const { strides } = first;
    const axes = [...strides.keys()]
      .filter((at) => strides[at] !== 0)
      .toSorted((a, b) => strides[a] ** 2 - strides[b] ** 2);
    const [low, high] = [zeros(strides.length), zeros(strides.length)];
    for (const { offset } of group) {
      let left = offset - first.offset;
      for (const axis of axes.toReversed()) {
        const steps = Math.round(left / strides[axis]);
        left -= steps * strides[axis];
        [low[axis], high[axis]] = [Math.min(low[axis], steps), Math.max(high[axis], steps)];
      }
    }
    const halo = high.map((it, axis) => Math.min(it - low[axis], group.length - 1));
    return { first, axes, halo, isWritten: group.some(({ reference }) => reference.isWrite) };
  });
}

const latencyOf = (e: Expr) =>
  e.kind !== 'operation' ? 0 : e.type.kind === 'float' ? 3 + scalarCost(e) * 1.3 : scalarCost(e);

export function profileOf(s: Computation, model: Model, sampler: Sampler): Profile {
  const { counts, centre } = measure(s, [1, ...model.parameters.map(({ sample }) => sample)]);
  const depth = s.loops.length;
  const extents = s.loops.map((_, at) => Math.max(1, counts[at + 1] / counts[at] || 0));
  const samplers = [-1, ...s.loops.keys()].map((moved) => {
    const point = centre.map((it, at) => (moved >= 0 && at === centre.length - depth + moved ? it + 1 : it));
    return sampler(new Map(s.loops.map((loop, at) => [loop.variable, dot(s.counters[at], point)])));
  });

  const all = statementsIn(s.body);
  const everything = (1 << depth) - 1;
  const written = new Set(s.references.flatMap(({ storage, isWrite }) => (isWrite ? storage : [])));
  const supports = new Map<Expr, number>(
    s.loops.map((loop, at) => [loop.variable, supportOf(linearPart(s, s.counters[at]))]),
  );
  const variesWith = (e: Expr): number => {
    if (!supports.has(e))
      supports.set(
        e,
        e.operands.reduce((bits, it) => bits | variesWith(it), 0),
      );
    return supports.get(e) as number;
  };
  /** The iterators with which the data in an index changes. */
  const throughData = (index: Expr) =>
    [...nodesOf([index])].reduce(
      (bits, e) => (all.some((it) => 'variable' in it && it.variable === e) ? bits | variesWith(e) : bits),
      0,
    );
  const stridesOf = ({ storage, index, subscripts }: Reference): Vector => {
    if (index && !isScalar(storage)) {
      const data = subscripts ? 0 : throughData(index);
      return extents.map((_, at) =>
        data & (1 << at) ? scattered * (depth - at) : samplers[at + 1](index) - samplers[0](index),
      );
    }
    const own = subscripts?.length ?? 0;
    return extents.map((_, at) => (at < own ? extents.slice(at + 1, own).reduce((a, b) => a * Math.ceil(b), 1) : 0));
  };

  const strides = new Map<Reference, Vector>();
  const valueOf = new Map<Reference, Variable>();
  for (const it of all) {
    if (it.kind !== 'load' && it.kind !== 'read') {
      if ('variable' in it) supports.set(it.variable, everything);
      continue;
    }
    const [storage, index] = it.kind === 'load' ? [it.buffer, it.index] : [it.local, undefined];
    const reference = s.references.find(
      (other) => other.storage === storage && other.index === index && !other.isWrite,
    );
    if (reference) strides.set(reference, stridesOf(reference));
    if (reference) valueOf.set(reference, it.variable);
    const isUpdated = s.references.some((other) => other.isWrite && other.storage === storage && other.index === index);
    supports.set(it.variable, reference && !isUpdated ? supportOf(strides.get(reference) as Vector) : everything);
  }

  const results = all.flatMap((it) => (it.kind === 'store' || it.kind === 'assign' ? it.value : []));
  const pathFrom = (from: Expr) => {
    const lengths = new Map<Expr, number>([[from, 0]]);
    const lengthOf = (e: Expr): number => {
      if (!lengths.has(e)) lengths.set(e, Math.max(-Infinity, ...e.operands.map(lengthOf)) + latencyOf(e));
      return lengths.get(e) as number;
    };
    return Math.max(0, ...results.map(lengthOf));
  };
  const accesses = s.references.map((reference): Access => {
    const { storage, index } = reference;
    const value = written.has(storage) ? valueOf.get(reference) : undefined;
    return {
      reference,
      strides: strides.get(reference) ?? stridesOf(reference),
      offset: index ? samplers[0](index) : 0,
      bytes: isScalar(storage) ? laneBits(storage) / 8 : storage.element.bits / 8,
      latency: value ? pathFrom(value) : 0,
    };
  });

  const repeated = new Set(all.flatMap((it) => (isLoop(it) ? statementsIn(it.body) : [])));
  const isRegular = (e: Expr) => s.references.some(({ index, subscripts }) => subscripts && index === e);
  const workOf = (roots: readonly Expr[], times: number) =>
    [...nodesOf(roots.filter((e) => !isRegular(e)))].flatMap((e): Work | [] => {
      if (e.kind !== 'operation') return [];
      const bits = Math.max(...[e, ...e.operands].map((it) => Math.min(laneBits(it), it.type === indexType ? 32 : 64)));
      const cycles = scalarCost(e) * (e.type.kind === 'float' ? 0.5 : 0.35) * times;
      return { cycles, varies: variesWith(e), bytes: operations[e.operation].host ? Infinity : bits / 8 };
    });
  const work = [
    ...workOf(all.filter((it) => !repeated.has(it)).flatMap(expressionsOf), 1),
    ...workOf([...repeated].flatMap(expressionsOf), innerTrips),
    ...all.filter((it) => it.kind === 'if').map(() => ({ cycles: 1, varies: everything, bytes: 8 })),
    ...[...repeated].map(() => ({ cycles: innerTrips / 2, varies: everything, bytes: Infinity })),
  ];
  const widest = Math.max(1, ...[...accesses, ...work].map(({ bytes }) => (bytes === Infinity ? 8 : bytes)));
  return { count: counts[depth], extents, accesses, streams: streamsOf(accesses), work, widest };
}
