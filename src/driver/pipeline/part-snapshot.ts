/** The snapshot of one part of a pipeline. A func whose loop lies in another part is computed at the root of this one. */

import type { FuncSchedule, Level, Pipeline } from '../../pipeline/definitions.ts';
import { callGraphOf } from '../../pipeline/funcs/call-graph.ts';
import { draftOf } from '../../pipeline/funcs/drafts.ts';
import type { AnyFunc } from '../../pipeline/funcs/func.ts';
import { snapshot, type SnapshotOptions } from '../../pipeline/funcs/snapshot.ts';

/** `isCut` is asked once `replace` has seen every func. A pipeline in one piece is left to be refused for such a loop. */
export function snapshotOfPart(outputs: readonly AnyFunc[], options: SnapshotOptions, isCut: () => boolean): Pipeline {
  const roots = outputs.map(({ draft }) => draft);
  const members = callGraphOf(roots, options.replace);
  if (!isCut()) return snapshot(outputs, options);

  const isOutside = (level: Level | undefined) => level?.kind === 'loop' && !members.has(draftOf(level.func));
  const inside = ({ compute, store, hoist, ...rest }: FuncSchedule): FuncSchedule =>
    isOutside(compute)
      ? { ...rest, compute: { kind: 'root' }, store: undefined, hoist: undefined, folds: new Map() }
      : {
          ...rest,
          compute,
          store: isOutside(store) ? { kind: 'root' } : store,
          hoist: isOutside(hoist) ? { kind: 'root' } : hoist,
        };
  const written = new Map(Array.from(members.keys(), (func) => [func, func.schedule]));
  try {
    for (const [func, schedule] of written) func.schedule = inside(schedule);
    return snapshot(outputs, options);
  } finally {
    for (const [func, schedule] of written) func.schedule = schedule;
  }
}
