/** A float that is about to become an integer has no use for the sign of zero, so its clamps can be the cheap kind. */

import { evaluate } from '../core/operations.ts';
import { apply, applyTo, constant, operationOf } from './expressions.ts';
import type { Expr } from './ir.ts';

/** A value, and what the clamps around it make of each number. */
interface Clamped {
  readonly inner: Expr;
  readonly at: (x: number) => number;
}

/** Takes off minima and maxima with constants, and selects that turn NaN into 0. */
function withoutClamps(e: Expr): Clamped {
  const [a, b, c] = e.operands;
  const operation = operationOf(e);
  if (operation === 'select' && a === apply('feq', b, b) && c === constant(e.type, 0)) {
    const { inner, at } = withoutClamps(b);
    return { inner, at: (x) => at(x) || 0 };
  }
  const clamps = operation === 'fmin' || operation === 'fmax' || operation === 'lesser' || operation === 'greater';
  if (!clamps || b.kind !== 'constant' || b.range.nan) return { inner: e, at: (x) => x };
  const { inner, at } = withoutClamps(a);
  return { inner, at: (x) => Number(evaluate(operation, [at(x), b.value], e.type, e.type)) };
}

/** The same number but for the sign of zero, by at most one `lesser` and one `greater` where that can be done. */
export function cheaplyClamped(x: Expr): Expr {
  const { inner, at } = withoutClamps(x);
  const [low, high, forNaN] = [-Infinity, Infinity, NaN].map(at);
  const below = applyTo('lesser', inner, high);
  if (!inner.range.nan || Number.isNaN(forNaN)) return applyTo('greater', below, low);
  // `greater` gives its first operand when the second is NaN.
  return forNaN === Math.max(low, x.range.min) ? apply('greater', constant(x.type, forNaN), below) : x;
}
