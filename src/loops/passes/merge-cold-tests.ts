/** Of cold tests in a row that differ by a constant, as those of `a[p]` to `a[p + 3]` do, makes only the strictest, first. */

import { index } from '../../core/types.ts';
import { apply, operationOf } from '../expressions.ts';
import type { Body, Expr, Statement } from '../ir.ts';
import { difference, expressionOf, sumOf, type Sum } from '../polynomials.ts';
import { bodiesOf, leavesEarly, mapBodies } from '../traversal.ts';

/** For a test with nothing but a cold exit, the sum that is at least 0 when that is taken. */
function gapOf(s: Statement): Sum | undefined {
  if (s.kind !== 'if' || s.then[0]?.kind !== 'exit' || !s.then[0].label.isCold || s.otherwise.length > 0)
    return undefined;
  const operation = operationOf(s.condition);
  const [a, b] = s.condition.operands;
  if ((operation !== 'slt' && operation !== 'sle') || a.type !== index) return undefined;
  return difference(b, a).minus(operation === 'slt' ? 1n : 0n);
}

export function mergeColdTests(body: Body): Body {
  const result: Statement[] = [];
  /** By the part of the sum that is not constant. */
  const earlier = new Map<string, { at: number; test: Expr; gap: Sum }>();
  for (const s of body) {
    const gap = gapOf(s);
    if (!gap || s.kind !== 'if') {
      if (leavesEarly([s])) earlier.clear();
      result.push(bodiesOf(s).length > 0 ? mapBodies(s, mergeColdTests) : s);
      continue;
    }
    const { key } = gap.minus(gap.constantTerm);
    const first = earlier.get(key);
    if (!first) earlier.set(key, { at: result.push(s) - 1, test: s.condition, gap });
    else if (gap.constantTerm > first.gap.constantTerm) {
      // Only what the first test names is sure to be bound there.
      const [low] = first.test.operands;
      result[first.at] = { ...s, condition: apply('sle', low, expressionOf(gap.plus(sumOf(low)))) };
      first.gap = gap;
    }
  }
  return result;
}
