/** A group is a stage at the root with the funcs that are computed in its loops. This says what those loops ask of each. */

import { channelLimit } from '../lower/loop-plan.ts';
import { reach, type Span } from './coordinates.ts';
import type { Loads, Point } from './point.ts';
import type { Layout } from './survey.ts';

/** A func with a point for each of its stages, or several pure funcs with one point for all. */
export type Member = readonly Point[];

export interface Group {
  readonly host: Point;
  /** Each before those that it calls. */
  readonly members: readonly Member[];
}

export const layoutOf = ([{ store }]: Member): Layout => store.layout;

export const layoutsOf = ([{ stage, partners }]: Member): Layout[] =>
  [stage, ...partners].map(({ write }) => write.layout);

/** The stage's axes, when its func is wanted over a box. */
export function axesOver({ stage: { axes } }: Point, box: Span): Span {
  return {
    lows: axes.map(({ dimension, min }) => (dimension < 0 ? min : box.lows[dimension])),
    highs: axes.map(({ dimension, min, extent }) => (dimension < 0 ? min + extent - 1 : box.highs[dimension])),
  };
}

/** Whether every stage computes each point of a dimension from the same point of the stage before. */
export const isPureIn = (member: Member, at: number): boolean =>
  !member[0].stage.func.schedule.bounds.has(at) &&
  member.every(({ stage }) => stage.axes.some(({ dimension }) => dimension === at));

/** Such a member is computed along all of a dimension at once, which only some shapes suit. */
export const scans = (member: Member): boolean => layoutOf(member).extents.some((_, at) => !isPureIn(member, at));

/** Whether it reads an array across the direction in which it writes. */
export function transposes({ store, loads }: Point): boolean {
  const along = ({ coordinates, layout }: Loads) =>
    coordinates[layout.order.find((it) => layout.extents[it] > channelLimit) ?? 0];
  const own = along(store)?.mask ?? 0;
  return loads.some((it) => it.mask & own && !(along(it).mask & own));
}

interface Region extends Span {
  /** Where its consumers start to read. That moves even in a dimension which is computed whole. */
  readonly starts: readonly number[];
}

/** What is wanted of each member for a box in the middle of the host, `shift` points along from there. */
export function regionsFor({ host, members }: Group, covered: readonly number[], axis = -1, shift = 0): Region[] {
  const lows = host.stage.axes.map(
    ({ min, extent }, at) => min + Math.floor((extent - covered[at]) / 2) + (at === axis ? shift : 0),
  );
  const boxes = new Map<Layout, Span>();
  for (const member of members) {
    const box = { lows: [], highs: [] };
    for (const layout of layoutsOf(member)) boxes.set(layout, box);
  }
  const request = ({ loads, store }: Point, axes: Span) => {
    for (const { layout, coordinates } of loads) {
      const box = layout === store.layout ? undefined : boxes.get(layout);
      if (box) reach(coordinates, axes, box);
    }
  };
  request(host, { lows, highs: lows.map((low, at) => low + covered[at] - 1) });
  return members.map((member) => {
    const { mins, extents } = layoutOf(member);
    const box = boxes.get(layoutOf(member)) as Span;
    const starts = [...box.lows];
    extents.forEach((extent, at) => {
      if (isPureIn(member, at) && box.highs[at] - box.lows[at] < extent) return;
      box.lows[at] = mins[at];
      box.highs[at] = mins[at] + extent - 1;
    });
    for (const point of member) request(point, axesOver(point, box));
    return { lows: box.lows, highs: box.highs, starts };
  });
}
