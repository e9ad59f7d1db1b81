/** Whether an integer is linear over bits: each of its bits is the exclusive or of some bits of the inputs. */

import { operationOf } from './expressions.ts';
import type { Expr } from './ir.ts';

const isConstant = (e: Expr) => e.kind === 'constant';
const isZero = (e: Expr) => isConstant(e) && e.range.max === 0;
const isPowerOfTwo = (e: Expr) => isConstant(e) && e.range.min > 0 && e.range.step === e.range.min;

/** It is 0, or else has one certain bit set. */
const isBit = (e: Expr) =>
  operationOf(e) === 'and' ? isPowerOfTwo(e.operands[1]) : e.range.min === 0 && e.range.max === 1;

export function linearityTest(inputs: ReadonlySet<Expr>): (e: Expr) => boolean {
  const known = new Map<Expr, boolean>();
  const isLinear = (e: Expr): boolean => {
    if (!known.has(e)) known.set(e, inputs.has(e) || isZero(e) || examine(e));
    return known.get(e) as boolean;
  };

  /** A constant is added or not, as one bit says. */
  function isSwitch([condition, yes, no]: readonly Expr[]): boolean {
    const [bit, other] = condition.operands;
    const test = operationOf(condition);
    const isSet = test === 'slt' && isZero(bit) ? other : (test === 'ne' || test === 'eq') && isZero(other) && bit;
    if (!isSet || !isBit(isSet) || !isLinear(isSet)) return false;
    const [set, clear] = test === 'eq' ? [no, yes] : [yes, no];
    const adds = operationOf(set) === 'xor' && set.operands[0] === clear && isConstant(set.operands[1]);
    return isLinear(clear) && (adds || (isZero(clear) && isConstant(set)));
  }

  function examine(e: Expr): boolean {
    const [a, b] = e.operands;
    switch (operationOf(e)) {
      case 'xor':
        return isLinear(a) && isLinear(b);
      case 'zext':
      case 'sext':
      case 'trunc':
        return isLinear(a);
      case 'and':
      case 'shl':
      case 'ashr':
      case 'lshr':
        return isLinear(a) && isConstant(b);
      case 'mul':
        return isLinear(a) && (isPowerOfTwo(b) || (isBit(a) && isConstant(b)));
      case 'sub':
        return isZero(a) && isBit(b) && isLinear(b);
      case 'select':
        return isSwitch(e.operands);
      default:
        return false;
    }
  }
  return isLinear;
}
