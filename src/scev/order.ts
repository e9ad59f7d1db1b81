/** The canonical order of operands. It is LLVM's, so that equal expressions print alike. */

import { kinds, type Scev } from './expression.ts';
import type { ScalarEvolution } from './scalar-evolution.ts';

const depthLimit = 32;

/** NaN when the two are too deep to tell apart. */
function compare(se: ScalarEvolution, a: Scev, b: Scev, depth: number): number {
  if (a === b) return 0;
  if (a.kind !== b.kind) return kinds.indexOf(a.kind) - kinds.indexOf(b.kind);
  if (depth > depthLimit) return NaN;
  if (a.kind === 'unknown' && b.kind === 'unknown') return se.source.compareValues(a.value, b.value, depth + 1);
  if (a.kind === 'constant' && b.kind === 'constant') return a.bits - b.bits || (a.value < b.value ? -1 : 1);
  if (a.kind === 'addRec' && b.kind === 'addRec' && a.loop !== b.loop)
    return se.flow.dominates(a.loop.header, b.loop.header) ? 1 : -1;
  if (a.operands.length !== b.operands.length) return a.operands.length - b.operands.length;
  if (se.ties.get(a)?.has(b)) return 0;
  for (let at = 0; at < a.operands.length; at++) {
    const order = compare(se, a.operands[at], b.operands[at], depth + 1);
    if (order !== 0) return order;
  }
  se.ties.set(a, (se.ties.get(a) ?? new Set<Scev>()).add(b));
  return 0;
}

/** Sorted, with equal operands next to each other. */
export function inCanonicalOrder(se: ScalarEvolution, operands: readonly Scev[]): Scev[] {
  if (operands.length < 2) return operands.slice();
  if (operands.length === 2)
    return compare(se, operands[1], operands[0], 0) < 0 ? operands.toReversed() : operands.slice();
  const counts = new Map<Scev, number>();
  for (const operand of operands) counts.set(operand, (counts.get(operand) ?? 0) + 1);
  const distinct = [...counts.keys()].toSorted((a, b) => compare(se, a, b, 0) || 0);
  return distinct.length === operands.length
    ? distinct
    : distinct.flatMap((it) => Array.from({ length: counts.get(it) ?? 1 }, () => it));
}
