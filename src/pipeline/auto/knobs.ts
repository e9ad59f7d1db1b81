/** The ways in which the search varies a shape, one at a time. */

import type { Machine } from '../../loops/machine.ts';
import { bitOf, product } from './coordinates.ts';
import type { Point } from './point.ts';
import { isChannel, laneChoices, levelsOf, longAxes, loopsOf, withVector, type Shape } from './shapes.ts';

export interface Freedom {
  /** It is at the root, so it may be cut into tiles and strips. */
  readonly isRoot: boolean;
  readonly hasMembers: boolean;
  /** It is computed several rows at a time. */
  readonly hasRows: boolean;
  /** Otherwise only what can change its cost by much is varied. */
  readonly isThorough: boolean;
}

/** Each gives the shapes that differ from one in one respect. */
export type Knob = (shape: Shape) => Shape[];

/** The most calls in the unrolled rows of a stencil. */
const jammedSize = 100;
const [tileSide, mostPhases] = [64, 4];

const powersFrom = (least: number, below: number, ratio: number) =>
  Array.from({ length: 6 }, (_, at) => least * ratio ** at).filter((it) => it < below);

const each = <Key extends keyof Shape>(shape: Shape, key: Key, values: readonly Shape[Key][]): Shape[] =>
  values.flatMap((value) => (value === shape[key] ? [] : { ...shape, [key]: value }));

export function knobsOf(point: Point, machine: Machine, { isRoot, hasMembers, hasRows, isThorough }: Freedom): Knob[] {
  const { axes, commutes, position } = point.stage;
  const long = longAxes(axes);
  const reduces = axes.some(({ isOrdered }) => isOrdered);
  const mayPack = isRoot && !hasMembers && point.loads.some(({ via }) => via);
  const isSum = commutes && axes[0].isOrdered && !(point.store.mask & bitOf(0));
  const isFree = ({ vector }: Shape) => vector >= 0 && !axes[vector].isOrdered;
  const isBlock = ({ jam }: Shape) => reduces && jam > 1;
  const lanesOf = ({ vector, width, phases }: Shape) =>
    laneChoices(point, vector, machine).filter((it) => it * phases <= width);
  const rowsOf = ({ vector }: Shape) => long.filter((it) => it !== vector);

  const vector: Knob = (shape) =>
    [...long, ...(isSum ? [0] : []), -1].flatMap((it) =>
      it === shape.vector ? [] : withVector(point, shape, it, machine),
    );
  const lanes: Knob = (shape) => (isFree(shape) && !isBlock(shape) ? each(shape, 'lanes', lanesOf(shape)) : []);
  const channels: Knob = (shape) => each(shape, 'channels', ['unrolled', 'inner', 'outer']);
  const reduction: Knob = (shape) =>
    isFree(shape) && !isBlock(shape) ? each(shape, 'reduction', ['inner', 'outer']) : [];
  const row: Knob = (shape) => (shape.jam > 1 || shape.height < Infinity ? [] : each(shape, 'row', rowsOf(shape)));
  const others: Knob = (shape) => each(shape, 'others', ['inner', 'outer']);
  const level: Knob = (shape) => each(shape, 'level', [...levelsOf(loopsOf(point, shape, false)).keys()]);
  const packs: Knob = (shape) => (isBlock(shape) ? each(shape, 'packs', [false, true]) : []);
  const height: Knob = (shape) => {
    const heights = shape.row < 0 ? [] : powersFrom(16, axes[shape.row].extent, 2);
    return each(shape, 'height', [...heights.map((it) => Math.ceil(it / shape.jam) * shape.jam), Infinity]);
  };
  const width: Knob = (shape) => {
    if (!isFree(shape) || isBlock(shape)) return [];
    const widths = powersFrom(reduces ? 32 : 64, axes[shape.vector].extent, shape.row < 0 && !reduces ? 4 : 2);
    return each(shape, 'width', [...widths.filter((it) => it >= shape.lanes * shape.phases), Infinity]);
  };
  /** The width and the height of a tile pay only together. */
  const tiles: Knob = (shape) =>
    isFree(shape) &&
    !isBlock(shape) &&
    shape.phases === 1 &&
    [shape.vector, shape.row].every((it) => axes[it]?.extent > tileSide)
      ? [8, 16, 32, tileSide].map((width) => ({
          ...shape,
          lanes: Math.min(shape.lanes, width),
          width,
          height: tileSide,
        }))
      : [];
  const phases: Knob = (shape) => {
    const periods = point.loads.flatMap(({ coordinates }) =>
      coordinates.flatMap(({ irregular, period }) =>
        irregular & bitOf(shape.vector) && period <= mostPhases ? period : [],
      ),
    );
    const fits = (it: number) => it * shape.lanes < Math.min(shape.width, axes[shape.vector].extent);
    return isFree(shape) && !isBlock(shape) ? each(shape, 'phases', [...new Set(periods)].filter(fits)) : [];
  };
  /** Members that are computed for a whole strip, as scans and transposed reads have to be. */
  const strips: Knob = (shape) =>
    [16, 32, tileSide].flatMap((height) => {
      if (!(axes[shape.row]?.extent > height) || shape.jam > 1) return [];
      const strip = { ...shape, height, width: Infinity };
      return { ...strip, level: levelsOf(loopsOf(point, strip, false)).findIndex((at) => at > rowAt(strip)) };
    });
  const rowAt = (shape: Shape) => loopsOf(point, shape, false).findIndex(({ axis }) => axis === shape.row);
  /** Sums for several rows and vectors stay in registers. */
  const blocks: Knob = (shape) => {
    if (!isFree(shape)) return [];
    const block = {
      ...shape,
      reduction: 'inner',
      phases: 1,
      width: Infinity,
      height: Infinity,
      packs: mayPack,
    } as const;
    const room = (machine.registers * machine.registerBytes) / point.store.layout.bytes;
    const sizes = lanesOf(block).flatMap((lanes) =>
      [2, 3, 4, 6, 8].flatMap((jam) => (jam * lanes < room ? { lanes, width: lanes, jam } : [])),
    );
    return rowsOf(shape).flatMap((row) => sizes.map((size) => ({ ...block, ...size, row })));
  };
  /** Rows of a stencil share what they load, if that fits in registers. */
  const jam: Knob = (shape) => {
    if (!isFree(shape) || shape.row < 0 || shape.width === shape.lanes) return [];
    const overlaps = point.loads.some(({ coordinates }) =>
      coordinates.some(({ mask, irregular, low, high }) => mask & bitOf(shape.row) && !irregular && high > low),
    );
    const size =
      point.size * product(axes.map((it) => (isChannel(it) && shape.channels === 'unrolled' ? it.extent : 1)));
    const jams = [1, 2, 4, 8].filter((it) => it === 1 || (it * size <= jammedSize && 4 * it <= axes[shape.row].extent));
    const narrower = { ...shape, lanes: Math.max(4, shape.lanes / 2) };
    return overlaps ? [...each(shape, 'jam', jams), ...each(narrower, 'jam', jams)] : [];
  };

  const knobs: [Knob, isUsed: boolean, isMajor?: boolean][] = [
    [height, hasMembers],
    [level, hasMembers, true],
    [strips, hasMembers],
    [vector, true],
    [reduction, reduces],
    [channels, axes.some(isChannel), true],
    [blocks, reduces && hasRows],
    [packs, mayPack],
    [phases, point.loads.some(({ coordinates }) => coordinates.some(({ irregular }) => irregular)), true],
    [lanes, true],
    [jam, position === 0 && isRoot, true],
    [row, long.length > 2],
    [others, long.length > 2],
    [width, isRoot],
    [tiles, isRoot && !hasMembers],
    [height, isRoot && !hasMembers],
  ];
  return knobs.flatMap(([knob, isUsed, isMajor]) => (isUsed && (isMajor || isThorough || reduces) ? knob : []));
}

/** Coordinate descent, which ends when no knob brings anything. `costOf` may give up on a shape that costs more than `limit`. */
export function descend(
  start: Shape,
  knobs: readonly Knob[],
  costOf: (shape: Shape, limit: number) => number,
): [Shape, number] {
  let [best, least] = [start, costOf(start, Infinity)];
  const seen = new Set([Object.values(start).join()]);
  for (let at = 0, idle = 0; idle < knobs.length && at < 3 * knobs.length; at++, idle++) {
    for (const shape of knobs[at % knobs.length](best)) {
      const key = Object.values(shape).join();
      if (seen.size === seen.add(key).size) continue;
      const cost = costOf(shape, least);
      // Of two that cost about the same, the plainer one stays.
      if (cost < least * 0.995) [best, least, idle] = [shape, cost, 0];
    }
  }
  return [best, least];
}
