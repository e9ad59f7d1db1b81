/** The loop nests that the search tries for a stage. Each is given by a few choices. */

import { laneCountsOf, type Machine } from '../../loops/machine.ts';
import type { LoopKind } from '../definitions.ts';
import { channelLimit } from '../lower/loop-plan.ts';
import { bitOf } from './coordinates.ts';
import type { Point } from './point.ts';
import type { Axis } from './survey.ts';

/**
 * From the inside out: unrolled channels, `jam` unrolled rows, a reduction, lanes along `vector` for `width` points, other
 * axes, `height` rows along `row`, yet other axes, tiles and strips. An axis is given by its position, or -1 for none.
 */
export interface Shape {
  readonly vector: number;
  readonly lanes: number;
  /** So many neighbours along `vector` are unrolled, so that lanes read `x / 2` side by side. */
  readonly phases: number;
  readonly row: number;
  readonly width: number;
  readonly height: number;
  readonly jam: number;
  readonly channels: 'unrolled' | 'inner' | 'outer';
  readonly others: 'inner' | 'outer';
  /** Inside the lanes, with its sums in registers, or around them, a row at a time. */
  readonly reduction: 'inner' | 'outer';
  /** What every row of a tile reads is first copied side by side. */
  readonly packs: boolean;
  /** Other funcs are computed at this one of the loops around the lanes, counted from the innermost. */
  readonly level: number;
}

export interface PlannedLoop {
  readonly axis: number;
  /** The points of the axis that it covers, with the loops inside it. */
  readonly span: number;
  readonly kind: LoopKind;
}

export const isChannel = ({ extent, isOrdered }: Axis): boolean => extent <= channelLimit && !isOrdered;
export const longAxes = (axes: readonly Axis[]): number[] =>
  [...axes.keys()].filter((at) => !axes[at].isOrdered && !isChannel(axes[at]));

/** Innermost first. With `isShared`, the outermost loop is for the threads. */
export function loopsOf({ stage: { axes } }: Point, shape: Shape, isShared: boolean): PlannedLoop[] {
  const { vector, row, width, height, jam, channels, others, reduction } = shape;
  const loops: PlannedLoop[] = [];
  const add = (axis: number, kind: LoopKind = 'serial', span = Infinity) => loops.push({ axis, span, kind });
  const addEach = (isMeant: (axis: Axis) => boolean, kind?: LoopKind) =>
    axes.forEach((it, at) => at !== vector && at !== row && isMeant(it) && add(at, kind));
  const addRest = (where: 'inner' | 'outer') =>
    addEach((it) => !it.isOrdered && (isChannel(it) ? channels : others) === where);
  const isAround = reduction === 'outer' || axes[vector]?.isOrdered;

  if (channels === 'unrolled') addEach(isChannel, 'unrolled');
  if (jam > 1) add(row, 'unrolled', jam);
  if (!isAround) addEach((it) => it.isOrdered);
  if (vector >= 0) add(vector, 'vectorized', width);
  if (isAround) addEach((it) => it.isOrdered);
  addRest('inner');
  if (row >= 0) add(row, 'serial', height);
  addRest('outer');
  if (width < Infinity) add(vector);
  if (height < Infinity) add(row);

  const last = loops.at(-1);
  if (isShared && last?.kind === 'serial' && !axes[last.axis].isOrdered)
    loops[loops.length - 1] = { ...last, kind: 'parallel' };
  return loops;
}

/** The positions of the loops in which other funcs may be computed. */
export function levelsOf(loops: readonly PlannedLoop[]): number[] {
  const first = Math.max(
    loops.findIndex(({ kind }) => kind === 'vectorized'),
    loops.findIndex(({ kind }) => kind !== 'unrolled'),
  );
  return first < 0 ? [] : [...loops.keys()].slice(first + 1);
}

/** Lowering gives a step at most four registers of the widest value that is stored, or is a float. */
export function laneChoices({ stage, loads }: Point, axis: number, machine: Machine): number[] {
  const floats = loads.flatMap(({ layout }) => (layout.source.types[0].kind === 'float' ? layout.bytes : []));
  const most = Math.min(
    (4 * machine.registerBytes) / Math.max(stage.write.layout.bytes, ...floats),
    stage.axes[axis].extent,
  );
  return laneCountsOf(machine).filter((it, at) => at === 0 || it <= most);
}

export function withVector(point: Point, shape: Shape, vector: number, machine: Machine): Shape {
  const { axes, write } = point.stage;
  const wanted = (2 * machine.registerBytes) / write.layout.bytes;
  const lanes = vector < 0 ? 1 : (laneChoices(point, vector, machine).findLast((it) => it <= wanted) ?? 4);
  const rest = longAxes(axes).filter((it) => it !== vector);
  const row = rest.reduce((best, it) => (axes[it].extent > axes[best].extent ? it : best), rest[0] ?? -1);
  return { ...shape, vector, lanes, phases: 1, row, width: Infinity, height: Infinity, jam: 1, packs: false };
}

/** Lanes along what is stored innermost, and nothing split. */
export function plainShape(point: Point, machine: Machine): Shape {
  const { axes, write } = point.stage;
  const long = longAxes(axes);
  const along = write.layout.order.flatMap((it) => long.filter((axis) => write.coordinates[it].mask & bitOf(axis)));
  const rest = { channels: 'unrolled', others: 'outer', reduction: 'inner', level: 0 };
  return withVector(point, rest as Shape, along[0] ?? long[0] ?? -1, machine);
}
