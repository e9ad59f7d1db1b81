/** Peels the first iterations off an innermost loop in which a phi is invariant from then on, as a `first` flag is. */

import { Budget, canPeel, duplicateLoops, innermostLoops, peel, type SimpleLoop } from '../cloning.ts';
import { isDefinedIn } from '../control-flow.ts';
import { nestingOf, normalizeLoops } from '../edges.ts';
import type { Phi, SsaFunction, Value } from '../ir.ts';
import { isAskedToStay } from '../structure.ts';

const countLimit = 3;
/** For all the peeled iterations of one loop together. */
const sizeLimit = 200;

export function peelLoops(fn: SsaFunction): void {
  const flow = normalizeLoops(fn);
  const budget = new Budget(fn);
  const changes = new Map<SimpleLoop, () => void>();
  for (const it of innermostLoops(fn, flow)) {
    if (!canPeel(nestingOf(fn, flow), it) || isAskedToStay(it.header)) continue;
    const count = it.header.phis.reduce((most, phi) => Math.max(most, iterationsToSettle(phi, it)), 0);
    if (count > 0 && budget.spend(count * it.size, it.location, 'this loop is not peeled', sizeLimit))
      changes.set(it, () => peel(fn, it, count));
  }
  duplicateLoops(fn, flow, changes);
}

/** 0 if it does not settle soon, or never changes. */
function iterationsToSettle(phi: Phi, { loop, header, entry, back }: SimpleLoop): number {
  if (phi.operands[entry] === phi.operands[back]) return 0;
  let value: Value = phi;
  for (let count = 1; count <= countLimit && value.kind === 'phi' && value.block === header; count++) {
    value = value.operands[back];
    if (!isDefinedIn(value, loop)) return count;
  }
  return 0;
}
