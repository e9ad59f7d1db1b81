/**
 * Index set splitting (Griebl, Feautrier and Lengauer). Where a statement reads one row or column of the array that it
 * sweeps over, as Floyd and Warshall's does, the instances before, on and after that line depend on each other in
 * opposite directions. Apart, each part is parallel.
 */

import type { Computation, Model } from './model.ts';
import { isZero, plus, same, scaled, shifted, type Vector } from './vectors.ts';

const cutLimit = 2;

function cutsOf({ references, domain, loops }: Computation): Vector[] {
  const cuts: Vector[] = [];
  const innermost = (row: Vector) => row.slice(row.length - loops.length).findLastIndex((it) => it !== 0);
  for (const { storage, subscripts: written } of references.filter(({ isWrite }) => isWrite)) {
    for (const { subscripts: read } of references.filter((it) => it.storage === storage && !it.isWrite)) {
      if (!written || !read) continue;
      const differing = written.flatMap((row, at) => (isZero(plus(row, read[at], -1)) ? [] : at));
      const [at] = differing;
      if (differing.length !== 1 || innermost(read[at]) >= innermost(written[at])) continue;
      const cut = plus(written[at], read[at], -1);
      const isCrossed = [cut, scaled(cut, -1)].every((side) => !domain.with([shifted(side, -1)]).isSurelyEmpty());
      if (isCrossed && !domain.with([], [cut]).isSurelyEmpty() && !cuts.some((it) => same(it, cut))) cuts.push(cut);
    }
  }
  return cuts.length > cutLimit ? [] : cuts.toSorted((a, b) => innermost(a) - innermost(b));
}

function split(s: Computation, cut: Vector): Computation[] {
  const back = scaled(cut, -1);
  return [[shifted(back, -1)], [cut, back], [shifted(cut, -1)]]
    .map((rows) => ({ ...s, constraints: [...s.constraints, ...rows], domain: s.domain.with(rows) }))
    .filter(({ domain }) => !domain.isSurelyEmpty());
}

export const splitDomains = (model: Model): Model => ({
  ...model,
  computations: model.computations.flatMap((s) =>
    cutsOf(s).reduce((pieces, cut) => pieces.flatMap((it) => split(it, cut)), [s]),
  ),
});
