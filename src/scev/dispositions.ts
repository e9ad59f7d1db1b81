/** How an expression relates to a loop: the same in every iteration, changing in a known way, or neither. */

import { isDefinedIn, type Loop } from '../ssa/control-flow.ts';
import { isInstruction } from '../ssa/ir.ts';
import type { Scev } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

export type Disposition = 'Invariant' | 'Computable' | 'Variant';

/** Without a loop, the question is about the function as a whole. */
export function dispositionOf(se: ScalarEvolution, e: Scev, loop: Loop | undefined): Disposition {
  if (e.kind === 'constant') return 'Invariant';
  if (e.kind === 'unknown') return (loop ? se.varies(e.value, loop) : isInstruction(e.value)) ? 'Variant' : 'Invariant';
  return se.memoized(e, `disposition ${loop?.header.id}`, (): Disposition => {
    if (e.kind === 'addRec') {
      if (e.loop === loop) return 'Computable';
      if (!loop || se.flow.dominates(loop.header, e.loop.header)) return 'Variant';
      return e.loop.blocks.has(loop.header) || e.operands.every((operand) => isInvariant(se, operand, loop))
        ? 'Invariant'
        : 'Variant';
    }
    const parts = new Set(e.operands.map((operand) => dispositionOf(se, operand, loop)));
    return parts.has('Variant') ? 'Variant' : parts.has('Computable') ? 'Computable' : 'Invariant';
  });
}

export const isInvariant = (se: ScalarEvolution, e: Scev, loop: Loop | undefined): boolean =>
  dispositionOf(se, e, loop) === 'Invariant';

/** Whether it is invariant, and all that it needs has been computed by the time the loop is entered. */
export function isAvailableAtEntry(se: ScalarEvolution, e: Scev, loop: Loop): boolean {
  if (!isInvariant(se, e, loop)) return false;
  if (e.kind === 'unknown')
    return !isInstruction(e.value) || isDefinedIn(e.value, loop) || se.flow.dominates(e.value.block, loop.header);
  if (e.kind === 'addRec' && !se.flow.dominates(e.loop.header, loop.header)) return false;
  return se.memoized(e, `available ${loop.header.id}`, () =>
    e.operands.every((operand) => isAvailableAtEntry(se, operand, loop)),
  );
}
