/** Restates a stage's loops in a form that the vectorizer and the threads serve better. Points keep their order. */

import { variable } from '../../loops/expressions.ts';
import type { Variable } from '../../loops/ir.ts';
import type { Loop, LoopKind, StageSchedule } from '../definitions.ts';

export type Arrangement = Pick<StageSchedule, 'loops' | 'transformations'>;

/** A loop of no more iterations than this runs over channels. */
export const channelLimit = 4;

/**
 * Lanes along a fused variable would each divide to find their coordinates, so its two loops come back, both vectorized.
 * `isHost` tells whether funcs are computed in a loop.
 */
export function unfused(arrangement: Arrangement, isHost: (loop: Loop) => boolean): Arrangement {
  const { loops, transformations } = arrangement;
  for (const [at, loop] of loops.entries()) {
    if (isHost(loop)) break;
    if (loop.kind !== 'vectorized' || loop.isRacy) continue;
    const split = transformations.find((it) => it.kind === 'split' && it.inner === loop.axis);
    const next = loops[at + 1];
    const isWhole = split?.kind === 'split' && next?.axis === split.outer && next.kind === 'serial' && !isHost(next);
    const axis = isWhole ? split.whole : loop.axis;
    const fusion = transformations.find((it) => it.kind === 'fuse' && it.fused === axis);
    if (fusion?.kind !== 'fuse') continue;
    const over = (part: Variable): Loop => ({ ...loop, axis: part, name: variable(part.name, part.type) });
    const rest = transformations.filter((it) => it !== fusion && it !== split);
    const parts = loops.toSpliced(at, isWhole ? 2 : 1, over(fusion.inner), over(fusion.outer));
    return unfused({ loops: parts, transformations: rest }, isHost);
  }
  return arrangement;
}

/** Of several loops that ask for lanes or threads, those over channels give way to a longer one. Innermost first. */
export function withoutShortRivals(loops: readonly Loop[], lengthOf: (loop: Loop) => number): readonly Loop[] {
  const givesWay = (loop: Loop, at: number): LoopKind | undefined => {
    if (loop.isRacy || (loop.kind !== 'vectorized' && loop.kind !== 'parallel')) return undefined;
    const others = loop.kind === 'vectorized' ? loops.slice(at + 1) : loops.slice(0, at);
    const rivals = others.filter(({ kind, isRacy }) => kind === loop.kind && !isRacy);
    if (rivals.length === 0 || lengthOf(loop) > channelLimit) return undefined;
    if (!rivals.some((it) => lengthOf(it) > lengthOf(loop))) return undefined;
    return loop.kind === 'vectorized' ? 'unrolled' : 'serial';
  };
  return loops.map((loop, at) => ({ ...loop, kind: givesWay(loop, at) ?? loop.kind }));
}
