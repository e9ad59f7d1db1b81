/** Lets the members of a group share their loops where they have enough in common, as the two slopes of an image do. */

import { layoutOf, type Group, type Member } from './members.ts';
import type { Point } from './point.ts';
import type { Layout, StageFacts } from './survey.ts';

/** The most calls in one body, and the most of what they make apart that they may still make together. */
const [sizeLimit, mostLeft] = [100, 0.85];

/** Two with the same have the same loops over the same box. */
const loopsKey = ([{ stage, store }, ...updates]: Member) =>
  updates.length > 0
    ? undefined
    : JSON.stringify([stage.axes.map(({ name }) => name.id), store.layout.mins, store.layout.extents]);

/** Members at one depth below the host do not need each other, and can be computed depth by depth. */
export function withJoins({ host, members }: Group, pointFor: (stages: readonly StageFacts[]) => Point): Group {
  const depths = new Map<Layout, number>();
  const levels: Member[][] = [];
  for (const member of members) {
    const depth = depths.get(layoutOf(member)) ?? 0;
    for (const { layout } of member.flatMap(({ loads }) => loads))
      if (layout !== layoutOf(member)) depths.set(layout, Math.max(depths.get(layout) ?? 0, depth + 1));
    const level = (levels[depth] ??= []);
    const key = level.length > 0 ? loopsKey(member) : undefined;
    const [own] = member;
    const isJoined = level.some((other, at) => {
      const [{ stage, partners, size }] = other;
      if (!key || key !== loopsKey(other) || Math.max(size, own.size) > sizeLimit) return false;
      const joined = pointFor([stage, ...partners, own.stage]);
      return joined.size <= Math.min(sizeLimit, size + own.size * mostLeft) && (level[at] = [joined]);
    });
    if (!isJoined) level.push(member);
  }
  return { host, members: levels.flat() };
}
