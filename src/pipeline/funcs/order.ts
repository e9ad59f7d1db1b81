/** Follows variables through splits and fusions, to tell whether loops visit a reduction's points in their order. */

import type { Variable } from '../../loops/ir.ts';
import type { Loop, Transformation } from '../definitions.ts';

/** The variables, and every axis that was made from one of them. */
export function madeFrom(variables: Iterable<Variable>, transformations: readonly Transformation[]): Set<Variable> {
  const axes = new Set(variables);
  for (const step of transformations) {
    if (step.kind === 'split') {
      if (axes.has(step.whole)) axes.add(step.inner).add(step.outer);
    } else if (axes.has(step.inner) || axes.has(step.outer)) axes.add(step.fused);
  }
  return axes;
}

/** Whether the loops keep the order of `variables`, innermost first. It undoes the transformations, the last first. */
export function keepsOrder(
  variables: ReadonlySet<Variable>,
  { loops, transformations }: { readonly loops: readonly Loop[]; readonly transformations: readonly Transformation[] },
): boolean {
  const relevant = madeFrom(variables, transformations);
  const order = loops.map(({ axis }) => axis).filter((axis) => relevant.has(axis));
  for (const step of transformations.toReversed()) {
    if (step.kind === 'fuse' && relevant.has(step.fused)) {
      order.splice(order.indexOf(step.fused), 1, ...[step.inner, step.outer].filter((axis) => relevant.has(axis)));
    } else if (step.kind === 'split' && relevant.has(step.whole)) {
      const at = order.indexOf(step.inner);
      if (order[at + 1] !== step.outer) return false;
      order.splice(at, 2, step.whole);
    }
  }
  return [...variables].every((variable, at) => order[at] === variable);
}
