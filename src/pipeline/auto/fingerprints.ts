/** Tells which indexes become equal when funcs are inlined, without inlining them: each is evaluated at a random point. */

import type { Expr } from '../../loops/ir.ts';
import { callOf } from '../calls.ts';
import { hashOf, scrambled } from './coordinates.ts';

/** Sums and products are exact modulo 2^32, as their normal form would be. Anything else only scrambles its operands. */
export function fingerprinter(known: Map<Expr, number>): (e: Expr) => number {
  function compute(e: Expr): number {
    if (e.kind === 'constant') return e.type.kind === 'float' ? hashOf(String(e.value)) : e.range.min | 0;
    const found = callOf(e);
    const parts = (found?.indexes ?? e.operands).map(printOf);
    const name =
      e.kind === 'operation' ? e.operation : e.kind === 'variable' ? `${e.name} ${found?.component}` : e.kind;
    const [a, b] = parts;
    switch (name) {
      case 'add':
        return (a + b) | 0;
      case 'sub':
        return (a - b) | 0;
      case 'mul':
        return Math.imul(a, b);
      case 'sext':
      case 'trunc':
        return a;
      default:
        return parts.reduce(scrambled, hashOf(name));
    }
  }
  function printOf(e: Expr): number {
    if (!known.has(e)) known.set(e, compute(e));
    return known.get(e) as number;
  }
  return printOf;
}
