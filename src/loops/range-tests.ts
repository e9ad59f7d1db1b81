/** Finds, in a conjunction, the two tests that a value lies between bounds. One unsigned comparison does for both. */

import { index } from '../core/types.ts';
import { apply, operationOf } from './expressions.ts';
import type { Expr } from './ir.ts';

/** `0 <= offset < size`, or with `isClosed` `<= size`. The size is never negative. */
export interface RangeTest {
  readonly offset: Expr;
  readonly size: Expr;
  readonly isClosed: boolean;
}

const termLimit = 24;

export function rangeTestsIn(conjunction: Expr): { ranges: RangeTest[]; others: Expr[] } {
  const terms = [conjunction];
  for (let at = 0; at < terms.length && terms.length < termLimit;) {
    if (operationOf(terms[at]) === 'and') terms.splice(at, 1, ...terms[at].operands);
    else at++;
  }
  const others = new Set(terms);
  const ranges = terms.flatMap((lower) => {
    const [low, value] = lower.operands;
    if (operationOf(lower) !== 'sle' || low.kind !== 'constant' || low.type !== index || !others.has(lower)) return [];
    const upper = [...others].find(
      (it) =>
        (operationOf(it) === 'slt' || operationOf(it) === 'sle') &&
        it.operands[0] === value &&
        it.operands[1].range.min >= low.range.min,
    );
    if (!upper) return [];
    for (const used of [lower, upper]) others.delete(used);
    const [offset, size] = upper.operands.map((operand) => apply('sub', operand, low));
    return { offset, size, isClosed: operationOf(upper) === 'sle' };
  });
  return { ranges, others: [...others] };
}
