/** Marks the labels behind which the run is given up, and drops the assignments that were only made for the way there. */

import type { Body, Label, Statement } from '../ir.ts';
import { exitsOf, mapBodies } from '../traversal.ts';

/** A run is undone once it has reached a statement that `givesUp`. */
export function markColdExits(root: Body, givesUp: (s: Statement) => boolean): Body {
  const cold = new Map<Label, Label>();
  const isGivenUp = (rest: Body) => {
    const first = rest.find((s) => givesUp(s) || exitsOf([s]).size > 0);
    return first !== undefined && givesUp(first);
  };
  function visit(body: Body): Body {
    const result = body.map((s, at) => {
      if (s.kind === 'block' && isGivenUp(body.slice(at + 1))) cold.set(s.label, { ...s.label, isCold: true });
      return mapBodies('label' in s ? { ...s, label: cold.get(s.label) ?? s.label } : s, visit);
    });
    const last = result.at(-1);
    const isIdle = (s: Statement) => s.kind === 'assign' || s.kind === 'read' || s === last;
    return last?.kind === 'exit' && last.label.isCold && result.every(isIdle) ? [last] : result;
  }
  return visit(root);
}
