/**
 * Groups do not nest in the search. But a root func that has members of its own often has one reader that takes it row by
 * row, as the division after a weighted sum does. It then moves into that reader's strips, and nothing is computed twice.
 */

import type { FuncDefinition } from '../definitions.ts';
import { bitOf } from './coordinates.ts';
import type { GroupPlan } from './groups.ts';
import type { Point } from './point.ts';
import { loopsOf } from './shapes.ts';

export interface PlacedPlan extends GroupPlan {
  /** It is computed in the outermost loop of this func. */
  readonly inside?: FuncDefinition;
}

const funcOf = ({ host }: GroupPlan) => host.stage.func;
const loadsOf = ({ loads }: Point, func: FuncDefinition) => loads.filter(({ layout }) => layout.source === func);
const pointsOf = ({ host, members }: GroupPlan) => [host, ...members.flatMap((it) => it.stages.map((s) => s.point))];

/** How many rows along `dimension` an iteration of the outermost loop computes, if it shares nothing with the next. */
function rowsOf({ host, shape, loops, level, members }: GroupPlan, dimension: number): number {
  const isAlong = loops.at(-1)?.axis === shape.row && host.stage.axes[shape.row].dimension === dimension;
  if (!isAlong || (level === loops.length - 1 && members.some(({ slides }) => slides))) return NaN;
  return shape.height < Infinity ? shape.height : shape.jam;
}

/** The dimension of `func` of which each row of the reader needs one row. */
function dimensionAlong({ host, shape, loops }: GroupPlan, func: FuncDefinition): number {
  const [read, ...others] = loadsOf(host, func);
  const moving = read.coordinates.filter(({ mask }) => mask & bitOf(shape.row));
  if (others.length > 0 || moving.length !== 1 || loops.at(-1)?.axis !== shape.row) return -1;
  const [{ mask, slopes, low, high, irregular }] = moving;
  const isRow = mask === bitOf(shape.row) && slopes[shape.row] === 1 && low === high && !irregular;
  return isRow ? read.coordinates.indexOf(moving[0]) : -1;
}

export function nest(
  plans: readonly GroupPlan[],
  isFree: (func: FuncDefinition) => boolean,
  outputs: readonly FuncDefinition[],
): PlacedPlan[] {
  const result: PlacedPlan[] = [...plans];
  for (const func of new Set(plans.filter(({ members }) => members.length > 0).map(funcOf))) {
    const own = result.filter((it) => funcOf(it) === func);
    const readers = result.filter((it) => !own.includes(it) && pointsOf(it).some((p) => loadsOf(p, func).length > 0));
    const [reader] = readers;
    if (readers.length !== 1 || reader.inside || reader.members.length > 0 || reader.shape.jam > 1) continue;
    const inside = funcOf(reader);
    if (outputs.includes(func) || !isFree(func) || !isFree(inside) || inside.stages.length > 1) continue;
    const dimension = dimensionAlong(reader, func);
    const rows =
      dimension < 0 || func.schedule.bounds.has(dimension) ? NaN : Math.max(...own.map((it) => rowsOf(it, dimension)));
    if (Number.isNaN(rows) || result.some((it) => it.inside === inside)) continue;

    const shape = { ...reader.shape, width: Infinity, height: rows > 1 ? rows : Infinity };
    const isShared = own.some(({ loops }) => loops.at(-1)?.kind === 'parallel');
    const loops = loopsOf(reader.host, shape, isShared);
    if (loops.at(-1)?.axis !== shape.row) continue;
    result[result.indexOf(reader)] = { ...reader, shape, loops };
    for (const it of own) result[result.indexOf(it)] = { ...it, loops: loopsOf(it.host, it.shape, false), inside };
  }
  return result;
}
