/** Finds the funcs of a pipeline by name, so that a schedule can reach those that no variable holds. */

import { callGraphOf } from './call-graph.ts';
import { listOf } from './define.ts';
import { funcOf, type AnyFunc } from './func.ts';
import { distinctNames, draftsOfOutputs } from './snapshot.ts';

/** Every func that the outputs depend on, under the name that `explain` shows. */
export function funcsOf(outputs: AnyFunc | readonly AnyFunc[]): Record<string, AnyFunc> {
  const roots = draftsOfOutputs(listOf(outputs));
  const names = distinctNames([...roots, ...callGraphOf(roots, undefined).keys()]);
  return Object.fromEntries(Array.from(names, ([draft, name]) => [name, funcOf(draft)]));
}
