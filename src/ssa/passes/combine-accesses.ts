/** Makes one access chain of a chain into a chain, and drops a chain with no index. */

import { controlFlowOf } from '../control-flow.ts';
import { applyReplacements, resolveOperands, type SsaFunction } from '../ir.ts';

/** The most indexes in one chain, which keeps the pass linear. */
const indexLimit = 32;

export function combineAccesses(fn: SsaFunction): void {
  let hasReplaced = false;
  for (const block of controlFlowOf(fn).order) {
    for (const it of block.instructions) {
      if (it.kind !== 'access') continue;
      resolveOperands(it);
      const [base, ...indexes] = it.operands;
      if (indexes.length === 0 && base.type === it.type) {
        it.replacement = base;
        hasReplaced = true;
      } else if (base.kind === 'access' && base.operands.length + indexes.length <= indexLimit) {
        it.operands = [...base.operands, ...indexes];
      }
    }
  }
  if (hasReplaced) applyReplacements(fn);
}
