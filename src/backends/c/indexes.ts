/** Widens indexes to 64 bits term by term, so that a C compiler can turn them into running pointers. */

import { Polynomial } from '../../core/polynomial.ts';
import { asSigned, magnitude } from '../../core/ranges.ts';
import { i64, signed } from '../../core/types.ts';
import { constant, convert, ramp } from '../../loops/expressions.ts';
import { Ranks } from '../../loops/facts.ts';
import type { Body, Expr } from '../../loops/ir.ts';
import { expressionOf, sumOf } from '../../loops/polynomials.ts';
import { boundIn, mapStatements } from '../../loops/traversal.ts';

const wide = (e: Expr) => convert('sext', i64, e);

function widened(index: Expr, ranks: Ranks): Expr {
  let [sum, most] = [Polynomial.constant<Expr>(0), 0];
  for (const { coefficient, factors } of sumOf(index).terms) {
    const by = signed(index.type, BigInt.asUintN(32, coefficient));
    sum = sum.plus(factors.reduce((all, it) => all.times(sumOf(wide(it))), Polynomial.constant<Expr>(by)));
    most += factors.reduce((all, it) => all * magnitude(asSigned(it.range, it.type)), Math.abs(Number(by)));
  }
  // Otherwise the index may be right only modulo 2^32.
  return most < 2 ** 31 ? expressionOf(sum, i64, (atom) => ranks.of(atom)) : wide(index);
}

export function widenIndexes(body: Body): Body {
  const ranks = new Ranks();
  for (const variable of boundIn(body)) ranks.bind(variable);
  return mapStatements(body, (s) => {
    if (s.kind !== 'load' && s.kind !== 'store') return s;
    const { index } = s;
    const [base, stride] = index.operands;
    if (index.kind === 'ramp') return { ...s, index: ramp(widened(base, ranks), wide(stride), index.type.lanes) };
    return index.type.lanes === 1 ? { ...s, index: widened(index, ranks) } : s;
  });
}

/** A widened index as what varies and a constant. */
export function splitIndex(index: Expr): { dynamic: Expr; offset: number } {
  if (index.kind === 'constant') return { dynamic: constant(i64, 0), offset: index.range.min };
  const [dynamic, added] = index.operands;
  const isOffset = index.kind === 'operation' && index.operation === 'add' && added.kind === 'constant';
  return isOffset ? { dynamic, offset: added.range.min } : { dynamic: index, offset: 0 };
}
